"""What the report says of the rule of human studies, the speaker model, and further factors.

Each sentence on the rule and the factors rests on a test that benchmarks/calibration.py simulates.
"""

from collections.abc import Callable, Iterator

import pandas as pd

from reporting.apa import p_text
from reporting.drawing import with_interval
from reporting.results import where
from reporting.sentences import Caveat, Sentences, for_each, named, significant, trusted, verdict
from reporting.tables import ITEMS, WHOSE, Row, number, table
from reporting.views import NothingToShowError, View, estimated
from reporting.wording import FACTORS, PSYCHOLOGICAL, listed, spoken, spoken_rater

PRODUCT = "prevalence:cue_validity"
_WEIGHT = number("estimate", is_tested=True)


def rule(view: View) -> Sentences:
    """Say how much of acceptability prevalence, cue validity and their product explain."""
    fits, remarks = _fits(view, "interaction")
    terms, explains = _terms(view), _explains(view, fits)
    factors = "prevalence, cue validity and their product"
    if explains.any():
        yield (
            f"The share of variance in acceptability that {factors} explain is "
            f"{for_each(fits[explains], 'r2')}."
        )
    if not explains.all():
        yield f"For {named(fits[~explains])}, {factors} explain no more than chance would."
    for factor in FACTORS[:2]:
        weights = where(terms, term=factor, rater=list(fits[explains]["rater"]))
        if len(falls := weights[significant(weights) & (weights["estimate"] < 0)]):
            reversal = f"acceptability falls as {spoken(factor)} rises"
            yield f"For {named(falls)}, the sign is reversed: {reversal}."
    held_out = view.chosen("held_out_fits", analysis="interaction")
    clear = where(held_out, rater=list(fits[explains]["rater"]))
    if len(poor := clear[clear["r2"].astype(float) <= 0]):
        yield f"For {named(poor)}, they predict held-out items no better than the mean does."

    columns = {"R²": number("r2"), "Held-out R²": _from(held_out, number("r2", None))}
    for factor in FACTORS[:2]:
        columns[spoken(factor).capitalize()] = _from(where(terms, term=factor), _WEIGHT)
    rows = estimated(view.chosen("regression_fits", analysis="interaction"))
    yield table(rows, WHOSE, ITEMS | columns)
    yield Caveat("The weights are standardized, and the held-out R² is cross-validated.")
    yield from remarks


def interaction(view: View) -> Sentences:
    """Say for whom cue validity counts most at low prevalence, in both kinds of fit."""
    every = where(_terms(view), term=PRODUCT)
    terms = where(every, rater=list(_fits(view, "interaction")[0]["rater"]))
    yield from _perfect(terms)
    if (terms := terms.dropna(subset="p_value")).empty:
        return
    holds, negative = terms["is_supported"].eq(True), terms["estimate"] < 0
    yield (
        "The interaction in which cue validity counts most at low prevalence is "
        f"{verdict(terms, holds & negative)}."
    )
    if (holds & ~negative).any():
        yield f"Its opposite is significant for {named(terms[holds & ~negative])}."
    logit = _from(in_ordered_logit(every), number("estimate"))
    yield table(every, WHOSE, {"P × C, linear": _WEIGHT, "P × C, ordered logit": logit})
    yield Caveat("It counts as significant only if a linear fit and an ordered logit both find it.")
    linear_only = significant(terms) & ~holds & ~terms["rater"].isin(view.noise_raters)
    for row in terms[linear_only].to_dict("records"):
        bounded = "has no estimate"
        if pd.notna(row["bounded_estimate"]):
            bounded = f"gives {row['bounded_estimate']:+z.2f} ({p_text(row['bounded_p_adjusted'])})"
        yield Caveat(
            f"For {spoken_rater(row['rater'])} the linear fit gives {row['estimate']:+z.2f} "
            f"({p_text(row['p_adjusted'])}) but the ordered logit {bounded}, so a ceiling or "
            "floor of the scale may be all that there is to it."
        )
    for row in _pooled(view, terms, "interaction", PRODUCT).to_dict("records"):
        found = "finds no interaction that both fits show"
        if row["is_supported"]:
            which = "the interaction" if row["estimate"] < 0 else "its opposite"
            found = f"finds {which}, with a mean weight of {row['estimate']:+z.2f}"
            found += f" ({p_text(max(row['p_value'], row['bounded_p_value']))})"
        yield _over_all_models(row, terms, found)


def speaker(view: View) -> Sentences:
    """Say whether the speaker model predicts held-out properties better than the rule does."""
    rows, remarks = trusted(every := view.chosen("speaker_fits"))
    low, high = (rows[f"difference_{end}"].astype(float) for end in ("low", "high"))
    sides = {"better than": low > 0, "worse than": high < 0}
    sides["not clearly better or worse than"] = pd.notna(low) & (low <= 0) & (high >= 0)
    yield "The speaker model sets a kind's prevalence against that of other kinds."
    for how, which in sides.items():
        if which.any():
            yield (
                f"For {named(rows[which])}, it predicts held-out properties {how} prevalence, cue "
                "validity and their product do."
            )
    columns = {
        "λ": number("estimate"),
        "Held-out R²": number("held_out_r2", None),
        "That of the rule": number("rule_held_out_r2", None),
        "Difference": number("r2_difference", "difference"),
    }
    yield table(estimated(every), WHOSE, ITEMS | columns)
    yield from remarks


def psychological(view: View) -> Sentences:
    """Say what characteristicness and strikingness add to prevalence and cue validity."""
    return _adding(view, "psychological", listed(PSYCHOLOGICAL), "prevalence and cue validity")


def model_derived(view: View) -> Sentences:
    """Say what factuality and overreach add to the four other factors."""
    return _adding(view, "all_factors", "factuality and overreach", "the four other factors")


def _adding(view: View, analysis: str, factors: str, before: str) -> Sentences:
    fits, remarks = _fits(view, analysis)
    yield from _perfect(fits)
    if (fits := fits.dropna(subset="p_value")).empty:
        return
    holds = fits["is_supported"].eq(True)
    yield f"The gain from adding {factors} to {before} is {verdict(fits, holds)}."
    columns = {
        "R² before": number("compared_r2", None, 3),
        "R² after": number("r2", digits=3),
        "Gain": number("r2_change", None, 3, is_tested=True),
    }
    every = estimated(view.chosen("regression_fits", analysis=analysis))
    yield table(every, WHOSE, ITEMS | columns)
    yield Caveat("Neither of these two regressions has the product of prevalence and cue validity.")
    yield from map(Caveat, _reliability(fits[holds]))
    away = significant(fits) & ~holds & ~fits["rater"].isin(view.noise_raters)
    if away.any():
        yield Caveat(
            f"For {named(fits[away])}, the plain F test passes, but not once the other factors "
            "are corrected for their unreliability, which can explain the gain."
        )
    for row in _pooled(view, fits, analysis, "(gain)").to_dict("records"):
        found = "finds no gain"
        if row["is_supported"]:
            p = pd.Series([row["p_value"], row["corrected_p_value"]], dtype=float).max()
            found = f"finds a gain ({p_text(p)})"
            if pd.notna(lowest := row["lowest_reliability"]):
                found += f", which a reliability under {lowest:.2f} would explain away"
        yield _over_all_models(row, fits, found)
    yield from remarks


def _reliability(gains: pd.DataFrame) -> Iterator[str]:
    if len(corrected := gains.dropna(subset="corrected_p_value")):
        yield (
            f"For {named(corrected)}, that is after correcting the other factors for their "
            "unreliability, as far as wordings or participants show it."
        )
    if len(unknown := gains.dropna(subset="lowest_reliability")):
        yield (
            "Error in the other factors' ratings can make such a gain. Where no second wording or "
            "participant measures that error, it would explain the gain away at a reliability "
            f"under {for_each(unknown, 'lowest_reliability', '{:.2f}')}."
        )


def shared(view: View) -> Sentences:
    """Say how much of what the four other factors explain factuality and overreach also explain."""
    parts, remarks = trusted(every := view.chosen("commonality", part="shared_fraction"))
    _fits(view, "all_factors")  # raises if there is no checked fit
    clear = view.chosen("commonality", part="shared")
    clear = clear[(clear["ci_low"].astype(float) > 0) & ~clear["rater"].isin(view.noise_raters)]
    if (holds := parts["rater"].isin(clear["rater"])).any():
        yield (
            "Of what the four other factors explain, factuality and overreach also explain "
            f"{for_each(parts[holds], 'estimate')}."
        )
    if not holds.all():
        yield (
            f"For {named(parts[~holds])}, factuality and overreach share no more variance with the "
            "four other factors than chance would."
        )
    yield table(estimated(every), WHOSE, ITEMS | {"Share": number("estimate")})
    yield from remarks


def _fits(view: View, analysis: str) -> tuple[pd.DataFrame, list[Caveat]]:
    """Return a regression's trusted fits and their caveats. Unchecked fits support no claim."""
    fits, remarks = trusted(view.chosen("regression_fits", analysis=analysis))
    if fits["is_usable"].isna().any():
        raise NothingToShowError("its results lack today's checks, so run the study again")
    if len(noise := fits[fits["rater"].isin(view.noise_raters)]):
        said = f"The ratings of {named(noise)} agree with nothing, and may be random."
        remarks.append(Caveat(said))
    return fits, remarks


def _terms(view: View) -> pd.DataFrame:
    return estimated(view.chosen("regression_terms", analysis="interaction"))


def in_ordered_logit(terms: pd.DataFrame) -> pd.DataFrame:
    """Return the rule's terms with the ordered logit's estimates, and t intervals for those."""
    estimate, error = terms["bounded_estimate"].astype(float), terms["bounded_std_error"]
    return with_interval(
        terms.assign(estimate=estimate, std_error=error), "estimate", terms["n"] - 4
    )


def _from(rows: pd.DataFrame, cell: Callable[[Row], str]) -> Callable[[Row], str]:
    """Return a column whose cells are made of the same rater's row among `rows`."""
    cells = {row["rater"]: cell(row) for row in rows.to_dict("records")}
    return lambda row: cells.get(row["rater"], "")


def _perfect(rows: pd.DataFrame) -> Iterator[str]:
    if len(exact := rows[rows["p_value"].isna()]):
        yield f"The fit for {named(exact)} is perfect, which leaves no error to test it against."


def _explains(view: View, fits: pd.DataFrame) -> "pd.Series[bool]":
    """Say for each fit whether it explains more than chance. A perfect one has no p-value."""
    passes = significant(fits, "p_overall_adjusted") | fits["p_overall_adjusted"].isna()
    return passes & ~fits["rater"].isin(view.noise_raters)


def _pooled(view: View, rows: pd.DataFrame, analysis: str, term: str) -> pd.DataFrame:
    """Return the test over all models, on the measure that most of these models are shown in."""
    if len(models := rows[rows["rater"] != "human"]) < 2:
        return rows[:0]
    tests = view.table("pooled_tests", analysis=analysis, term=term, predictors_from="own")
    return where(tests, measure=models["measure"].mode().iloc[-1])


def _over_all_models(test: Row, rows: pd.DataFrame, found: str) -> Caveat:
    shown = ", ".join(sorted(rows["rater"][rows["rater"] != "human"]))
    who = f"all {test['models']}" if test["raters"] == shown else test["raters"]
    return Caveat(
        "The models rated the same items, so they do not replicate each other. "
        f"One test of {'both' if who == 'all 2' else who} at once {found}."
    )
