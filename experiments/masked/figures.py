"""What models' probabilities and states say of quantifiers."""

from collections.abc import Iterable
from typing import Any

import pandas as pd
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from experiments.masked.settings import MaskedSection
from reporting.drawing import COLOURS, Drawing, band, label, legend, panels, series, within
from reporting.results import where
from reporting.views import NotAskedError, NothingToShowError, View, estimated, reasons
from reporting.wording import listed

_FRAMES = {"bare": "alone", "implied": "after the generic"}
_MOST_LABELS = 4
_HATCHES = ["", "////", "....", "xxxx"]


def quantifier_boxes(view: View) -> Drawing:
    """Draw box plots of each quantifier's log-probability, alone and after the generic."""
    rows = view.table("quantifier_scores")
    if (found := rows.dropna(subset="log_prob")).empty:
        raise NothingToShowError("; ".join(rows["reason"].unique()[:3]) or "no model scored them")
    labels = sorted(found["label"].fillna("no label").unique())
    split = 1 < len(labels) <= _MOST_LABELS
    found = found.assign(label=found["label"].fillna("no label") if split else "")
    labels, words = labels if split else [""], _in_order(view, found["quantifier"])
    pairs = found[["rater", "style"]].drop_duplicates().to_numpy()
    places = [(rater, style, frame) for rater, style in pairs for frame in _FRAMES]
    styled = found["style"].nunique() > 1
    titles = [f"{r}{f' ({style})' * styled}, {_FRAMES[frame]}" for r, style, frame in places]
    figure, grid = panels(titles, 2.0, 2, sharey="row")
    width = 0.75 / len(labels)
    for axes, (rater, style, frame) in zip(grid, places, strict=True):
        here = where(found, rater=rater, style=style, frame=frame)
        for number, name in enumerate(labels):
            shift = (number + 0.5) * width - 0.375
            axes.boxplot(
                [where(here, label=name, quantifier=w)["log_prob"].astype(float) for w in words],
                positions=[place + shift for place in range(len(words))],
                widths=width * 0.8,
                manage_ticks=False,
                patch_artist=True,
                boxprops=_box_style(number),
                medianprops={"color": "black"},
                flierprops={"markersize": 2, "markeredgewidth": 0.4},
            )
        slant: dict[str, Any] = {"rotation": 45, "ha": "right"} if len(words) > 6 else {}
        axes.set_xticks(range(len(words)), [label(word, 14) for word in words], **slant)
    figure.supylabel("Log-probability")
    if split:
        legend(figure, labels, [Patch(**_box_style(number)) for number in range(len(labels))])
    caption = (
        "Over sentences: the median, the quartiles, and whiskers to 1.5 times their distance. A "
        "masked model's probabilities are over its vocabulary, a causal model's over these "
        "quantifiers."
    )
    long = where(found, scoring="pseudo_likelihood").groupby("rater")["quantifier"]
    if named := "; ".join(f"{listed(_in_order(view, some))} on {rater}" for rater, some in long):
        caption += f" These take several tokens, and are pseudo-log-likelihoods: {named}."
    skipped = rows[rows["log_prob"].isna()]
    return Drawing(figure, caption, reasons(skipped.assign(status=skipped["reason"]))[:10])


def _box_style(number: int) -> dict[str, Any]:
    colour = series(number)["color"]
    return {"facecolor": (colour, 0.45), "edgecolor": colour, "hatch": _HATCHES[number]}


def _with_subject_intervals(view: View, means: pd.DataFrame) -> pd.DataFrame:
    keys = ["rater", "label", "quantifier", "layer"]
    ends = view.table("similarity_intervals")[[*keys, "ci_low", "ci_high"]]
    both = means.astype({"layer": int}).merge(ends.astype({"layer": int}), "left", keys)
    return within(both, (-1, 1))


def _bands_in_words(means: pd.DataFrame) -> str:
    intervals = ", with 95% intervals that allow for shared subjects"
    return "the mean over sentences" + (intervals if means["ci_low"].notna().any() else "")


def similarity(view: View) -> Drawing:
    """Draw, by layer, how far each quantifier leaves the subject's hidden state unchanged."""
    rows = view.table("similarity_by_layer", label="(all)")
    found = _with_subject_intervals(view, estimated(rows))
    raters, words = list(found["rater"].unique()), _in_order(view, found["quantifier"])
    figure, grid = panels(raters, 2.6, 2)
    for axes, rater in zip(grid, raters, strict=True):
        for number, word in enumerate(words):
            some = where(found, rater=rater, quantifier=word)
            band(axes, some, "layer", "mean_similarity", series(number))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.supxlabel("Layer")
    figure.supylabel("Spearman's correlation")
    legend(figure, words)
    caption = (
        "How like the subject's state in the generic is its state after each quantifier: "
        f"{_bands_in_words(found)}. Each panel has its own scale."
    )
    return Drawing(figure, caption, reasons(rows))


def similarity_by_label(view: View) -> Drawing:
    """Draw the similarities for each label of item, and star layers where labels differ."""
    rows = view.table("similarity_by_layer")
    rows = rows[rows["label"] != "(all)"]
    if rows["label"].nunique() < 2:
        raise NotAskedError("it needs items of two labels or more")
    sizes = estimated(rows).groupby("label")["n"].max().sort_values(ascending=False, kind="stable")
    labels = sorted(sizes.index[: len(COLOURS)])
    found = _with_subject_intervals(view, where(estimated(rows), label=labels))
    tests = view.table("similarity_label_tests", label=labels, other_label=[*labels, "(others)"])
    words = _in_order(view, found["quantifier"])
    places = [(rater, word) for rater in found["rater"].unique() for word in words]
    figure, grid = panels([rater for rater, _ in places], 1.6, min(len(words), 5))
    for place, (axes, (rater, word)) in enumerate(zip(grid, places, strict=True)):
        axes.set_title(f"{axes.get_title()}\n{label(word, 14)}")
        if along := place % len(words):
            axes.sharey(grid[place - along])
            axes.tick_params(labelleft=len(words) > 5)
        for number, name in enumerate(labels):
            some = where(found, rater=rater, quantifier=word, label=name)
            band(axes, some, "layer", "mean_similarity", series(number))
        differ = where(tests, is_starred=True, rater=rater, quantifier=word)
        for layer in differ["layer"].unique():
            axes.text(layer, 0, " *", ha="center", transform=axes.get_xaxis_transform())
        axes.margins(y=0.12)
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    figure.supxlabel("Layer")
    figure.supylabel("Spearman's correlation")
    legend(figure, labels)
    caption = f"Similarity to the generic for each label: {_bands_in_words(found)}. "
    if tests["is_starred"].any():
        caption += "A star marks a layer where labels differ by subject, as a supported claim. "
    elif tests["is_supported"].notna().any():
        caption += "By subject, no difference between labels is supported at any layer. "
    left_out = reasons(rows) + reasons(tests)
    if len(sizes) > len(labels):
        left_out.append(f"all but the {len(labels)} largest of {len(sizes)} labels")
    return Drawing(figure, f"{caption}Each model has its own scale.", left_out)


def _in_order(view: View, words: Iterable[str]) -> list[str]:
    """Return distinct quantifiers in the order of the study file."""
    named = view.results.experiment_settings("masked", MaskedSection).quantifiers
    present = dict.fromkeys(words)
    if not present.keys() <= set(named):  # the language has its own words for them
        summaries = view.table("quantifier_summaries")
        named = list(summaries.sort_values("quantifier_number")["quantifier"])
    return [word for word in dict.fromkeys([*named, *present]) if word in present]
