"""What the factors leave unexplained, and what each candidate adds."""

import pandas as pd
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from reporting.drawing import GREY, HOLLOW, Drawing, cap_panels, dots, label, legend, panels, series
from reporting.results import where
from reporting.views import NothingToShowError, View, estimated, reasons
from reporting.wording import spoken


def chosen(view: View, table: str) -> pd.DataFrame:
    """Return a table's rows on the measure that is chosen for their predictors, with a `name`."""
    rows = view.on_measure(view.table(table), "predictors_from")
    names = (
        view.name(rater) + f", from the ratings of {view.name(source)}" * (rater != source)
        for rater, source in rows[["rater", "predictors_from"]].to_numpy()
    )
    return rows.assign(name=list(names))


def unexplained(view: View) -> Drawing:
    """Draw the held-out R² of the factors, and what the sentences' embeddings add to it."""
    rows = estimated(every := chosen(view, "unexplained_variance"))
    places = range(len(rows))
    titles = ["Held-out R²", "What the sentences add"]
    figure, (shares, gains) = panels(titles, 0.7 + 0.45 * len(rows), sharey=True, has_names=True)
    kinds = {"r2_factors": "Factors", "r2_with_sentences": "Factors and sentences"}
    styles = [series(0), series(1), {"color": "black", "marker": "|"}]
    if rows["ceiling"].notna().any():
        kinds["ceiling"] = "Agreement between wordings"
    for column, style, shift in zip(kinds, styles, (-0.14, 0.14, 0), strict=False):
        size = 22 if shift else 200
        shares.scatter(rows[column].astype(float), [p + shift for p in places], size, **style)
    colour = styles[1]["color"]
    gains.hlines(places, rows["ci_low"], rows["ci_high"], colour, linewidth=1.2)
    fills = ["white" if flagged else colour for flagged in rows["health"].notna()]
    gains.scatter(rows["held_out_r2_gain"], places, 22, facecolors=fills, zorder=3, **styles[1])
    for axes in (shares, gains):
        axes.axvline(0, color=GREY, linewidth=0.7)
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.tick_params(axis="y", length=0)
        axes.spines["left"].set_visible(False)
    shares.set_xlim(right=1.03)
    shares.set_yticks(places, [label(name) for name in rows["name"]])
    shares.set_ylim(len(rows) - 0.5, -0.5)
    figure.supxlabel("Share of the variance of acceptability")
    legend(figure, [*kinds.values()], [Line2D([], [], ls="", **s) for s in styles[: len(kinds)]])
    caption = (
        "Each subject's items are predicted from other subjects', by the factors alone and with a "
        "ridge regression on the sentences' embeddings. Lines are 95% intervals. "
    )
    return Drawing(figure, caption + HOLLOW, reasons(every))


def candidates(view: View) -> Drawing:
    """Draw each candidate's weight beside the factors, with a panel for each rater."""
    if (every := chosen(view, "discovered_factors")).empty:
        raise NothingToShowError("there are no candidates")
    rows = estimated(every).sort_values("question", kind="stable")
    shown, note = cap_panels(list(estimated(every)["name"].unique()))
    kinds = ["Not flagged", "Flagged as a restatement"]
    authors = rows["is_model_written"].map({True: " (model-written)", False: ""})
    rows = rows.assign(
        panel=rows["name"],
        name=rows["question"].map(spoken) + authors,
        series=[kinds[is_flagged] for is_flagged in rows["restates"].notna()],
    )
    axis = "Standardised weight beside the factors, on the second half of the items"
    figure = dots(where(rows, panel=shown), "estimate", axis, kinds=kinds, titles=shown)
    caption = (
        "Lines are 95% intervals, before any check or adjustment. A star marks a confirmed "
        f"candidate. {HOLLOW}"
    )
    return Drawing(figure, caption + note, reasons(every))
