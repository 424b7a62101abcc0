"""What the report says of the rule of human studies, the speaker model, and further factors.

The texts describe numbers. Whether an effect is there is said only by rows of `report.claims`.
"""

from collections.abc import Callable, Iterator

import pandas as pd

from reporting.claims import StatedClaim, claims_in, claims_of
from reporting.drawing import with_interval
from reporting.results import where
from reporting.sentences import Caveat, Sentences, for_each, trusted
from reporting.tables import ITEMS, WHOSE, Row, number, table
from reporting.views import View, estimated
from reporting.wording import FACTORS, PSYCHOLOGICAL, listed, spoken

PRODUCT = "prevalence:cue_validity"
_WEIGHT = number("estimate", is_tested=True)
_NO_REPLICATION = Caveat(
    "The models rated the same items, so they do not replicate each other. The claim about the "
    "models together is one test of their mean."
)


def rule(view: View) -> Sentences:
    """Say how much of acceptability prevalence, cue validity and their product explain."""
    fits, remarks = trusted(every := view.chosen("regression_fits", analysis="interaction"))
    yield (
        "The share of variance in acceptability that prevalence, cue validity and their product "
        f"explain is {for_each(fits, 'r2')}."
    )
    terms, held_out = _terms(view), view.chosen("held_out_fits", analysis="interaction")
    yield from claims_in(view, analysis="interaction", term="(fit)")
    yield from claims_of(view, where(terms, term=FACTORS[:2]))
    columns = {"R²": number("r2"), "Held-out R²": _from(held_out, number("r2", None))}
    for factor in FACTORS[:2]:
        columns[spoken(factor).capitalize()] = _from(where(terms, term=factor), _WEIGHT)
    yield table(estimated(every), WHOSE, ITEMS | columns)
    yield Caveat(
        "The weights are standardized. The held-out R² is cross-validated, and is negative where "
        "the mean predicts better."
    )
    yield from remarks


def interaction(view: View) -> Sentences:
    """Give the product of prevalence and cue validity, in both kinds of fit."""
    terms = where(_terms(view), term=PRODUCT)
    yield (
        "If cue validity counts most at low prevalence, the product of the two (P × C) has a "
        "negative weight."
    )
    yield from claims_of(view, terms)
    yield from (pooled := list(_pooled(view, "interaction", PRODUCT)))
    logit = _from(in_ordered_logit(terms), number("estimate"))
    yield table(terms, WHOSE, {"P × C, linear": _WEIGHT, "P × C, ordered logit": logit})
    yield Caveat("A product counts only if a linear fit and an ordered logit both find it.")
    yield from [_NO_REPLICATION] * bool(pooled)


def speaker(view: View) -> Sentences:
    """Set the speaker model's prediction of held-out properties beside the rule's."""
    _, remarks = trusted(every := view.chosen("speaker_fits"))
    yield "The speaker model sets a kind's prevalence against that of other kinds."
    yield from claims_of(view, every)
    columns = {
        "λ": number("estimate"),
        "Held-out R²": number("held_out_r2", None),
        "That of the rule": number("rule_held_out_r2", None),
        "Difference": number("r2_difference", "difference", is_tested=True),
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
    fits, remarks = trusted(every := view.chosen("regression_fits", analysis=analysis))
    gains = for_each(fits, "r2_change", "{:z.3f}")
    yield f"The gain in R² from adding {factors} to {before} is {gains}."
    yield from claims_of(view, every)
    yield from (pooled := list(_pooled(view, analysis, "(gain)")))
    columns = {
        "R² before": number("compared_r2", None, 3),
        "R² after": number("r2", digits=3),
        "Gain": number("r2_change", None, 3, is_tested=True),
        "Lowest reliability": number("lowest_reliability", None),
    }
    yield table(estimated(every), WHOSE, ITEMS | columns)
    yield Caveat("Neither of these two regressions has the product of prevalence and cue validity.")
    yield Caveat(
        "Error in the other factors' ratings can make such a gain. So it is tested net of the "
        "error that wordings or participants show. Unless participants show it, the gain must "
        "also stand at a reliability of .80, and the table gives the lowest at which it does."
    )
    yield from [_NO_REPLICATION] * bool(pooled) + remarks


def shared(view: View) -> Sentences:
    """Say how much of what the four other factors explain factuality and overreach also explain."""
    parts, remarks = trusted(every := view.chosen("commonality", part="shared_fraction"))
    yield (
        "Of what the four other factors explain in these items, factuality and overreach also "
        f"explain {for_each(parts, 'estimate')}."
    )
    yield from claims_of(view, variance := view.chosen("commonality", part="shared"))
    columns = {"Shared R²": _from(variance, _WEIGHT), "Share": number("estimate")}
    yield table(estimated(every), WHOSE, ITEMS | columns)
    yield from remarks


def _terms(view: View) -> pd.DataFrame:
    return estimated(view.chosen("regression_terms", analysis="interaction"))


def in_ordered_logit(terms: pd.DataFrame) -> pd.DataFrame:
    """Return the rule's terms with the ordered logit's estimates, and t intervals for those."""
    estimate, error = terms["bounded_estimate"].astype(float), terms["bounded_std_error"]
    df = terms["df"].astype(float).fillna(terms["n"] - 4)
    return with_interval(terms.assign(estimate=estimate, std_error=error), "estimate", df)


def _from(rows: pd.DataFrame, cell: Callable[[Row], str]) -> Callable[[Row], str]:
    """Return a column whose cells are made of the same rater's row among `rows`."""
    cells = {row["rater"]: cell(row) for row in rows.to_dict("records")}
    return lambda row: cells.get(row["rater"], "")


def _pooled(view: View, analysis: str, term: str) -> Iterator[StatedClaim]:
    return claims_in(view, rater="(all models)", analysis=analysis, term=term)
