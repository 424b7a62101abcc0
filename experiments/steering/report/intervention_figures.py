"""Two pushes at once, pushes with a mediator held, and erasures."""

import pandas as pd
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from reporting.drawing import HOLLOW, Drawing, cap_panels, dots, label, legend, panels
from reporting.views import View, estimated, reasons
from reporting.wording import spoken

_GRID = """
    select dose, second_dose, avg(expected_rating - baseline_rating) as change
    from marts.joint_judgments
    where study = %(study)s and dataset = %(dataset)s and rater = %(rater)s
        and condition = %(condition)s and factor = %(factor)s and second_factor = %(second_factor)s
    group by 1, 2
    order by 1, 2
"""


def named_pairs(view: View) -> pd.DataFrame:
    """Return the joint effects of two factors, without the random controls."""
    return view.table("joint_effects", is_random=False)


def pairs(view: View) -> Drawing:
    """Draw the change in acceptability over the grid of two doses, for each model and pair."""
    shown, note = cap_panels(estimated(every := named_pairs(view)).to_dict("records"))
    figure, grid = panels([row["rater"] for row in shown], 2.8, 3, sharey=True)
    for axes, row in zip(grid, shown, strict=True):
        place = {k: row[k] for k in ("dataset", "rater", "condition", "factor", "second_factor")}
        means = view.results.read(_GRID, **place).astype(float)
        doses = sorted(means["dose"].unique())
        colours = [colormaps["viridis"](0.9 * n / (len(doses) - 1)) for n in range(len(doses))]
        for colour, (_, line) in zip(colours, means.groupby("dose"), strict=True):
            axes.plot(line["second_dose"], line["change"], color=colour, marker="o", markersize=3)
        first, second = spoken(row["factor"]), spoken(row["second_factor"])
        axes.set_xlabel(label(f"Dose of {second}, with a line for each of {first}", 36))
    figure.supylabel("Change in expected acceptability")
    keys = [Line2D([], [], color=colour) for colour in colours]
    legend(figure, [f"dose {dose:+g}" if dose else "no push" for dose in doses], keys)
    caption = (
        "Means over items. Lines that are not parallel show an interaction, which the ends of the "
        "scale can make by themselves."
    )
    return Drawing(figure, caption + note, reasons(every))


def with_a_total(view: View) -> pd.DataFrame:
    """Return the mediation rows. One whose total is too small for a share counts as ok."""
    rows = view.table("mediation_effects")
    return rows.assign(status=rows["status"].where(rows["total"].isna(), "ok"))


def mediation(view: View) -> Drawing:
    """Draw each push's effect with nothing, the mediator or a random direction held."""
    rows = estimated(every := with_a_total(view))
    held = {
        "total": "Nothing held",
        "remaining": f"{spoken(rows['mediator'].iloc[0]).capitalize()} held",
        "random_remaining": "A random direction held",
    }
    each = (
        rows.assign(
            series=name,
            is_starred=False,
            value=rows[k],
            ci_low=rows[f"{k}_low"],
            ci_high=rows[f"{k}_high"],
        )
        for k, name in held.items()
    )
    figure = _dots(pd.concat(each), "value", "Change in expected acceptability for a dose of one")
    return Drawing(figure, f"Lines are 95% t intervals. {HOLLOW}", reasons(every))


def erasure(view: View) -> Drawing:
    """Draw the fall of each erased factor's weight, beside that under shuffled ratings."""
    rows = estimated(every := view.table("erasure_effects"))
    erased = rows.assign(series="The factor erased")
    controls = rows.assign(
        series="Shuffled ratings erased", estimate=rows["shuffled_fall"], is_starred=False
    )
    controls = controls.assign(ci_low=float("nan"), ci_high=float("nan")).dropna(subset="estimate")
    axis = "Fall of the factor's weight in acceptability, in points per standard deviation"
    caption = "Lines are 95% intervals. A star marks a supported claim."
    figure = _dots(pd.concat([erased, controls]), "estimate", axis)
    return Drawing(figure, f"{caption} {HOLLOW}", reasons(every))


def _dots(rows: pd.DataFrame, value: str, axis: str) -> Figure:
    rows = rows.reset_index(drop=True).astype({value: float})
    return dots(rows.assign(panel=rows["rater"], name=rows["factor"].map(spoken)), value, axis)
