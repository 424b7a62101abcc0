"""The claims about what the known factors leave unexplained, and about each candidate."""

from collections.abc import Callable

import pandas as pd
from scipy.special import ndtr

from analysis.cells import Row
from analysis.grain import without
from analysis.significance.adjustment import benjamini_hochberg, holm
from analysis.significance.wordings import reversals, with_other_wordings
from engine.claims import Claim, ClaimList, effect_of, number, text
from reporting import apa
from reporting.wording import spoken, spoken_rater

_HALF_AN_INTERVAL = 1.96


def confirmations(tests: pd.DataFrame, claims: ClaimList) -> pd.DataFrame:
    """Adjust the candidates' tests by Holm's method, and add their verdicts and `confirmed`.

    The tests that the report states are one family. Any other is adjusted over all the tests.
    """
    if tests.empty:
        return tests
    is_stated = _on_study_measure(tests, claims)
    tested = tests.reindex(columns=["checked_p_value"]).assign(is_stated=is_stated, every=True)
    own, every = (holm(tested, [family], "checked_p_value") for family in ("is_stated", "every"))
    counts = tested["checked_p_value"].notna()
    stated = f"{(counts & is_stated).sum()} test(s): those in each rater's measure and main wording"
    families = is_stated.map({True: stated, False: f"{counts.sum()} test(s): all of the study's"})
    tests = tests.assign(p_adjusted=own.where(is_stated, every), family=families.where(counts))
    tests = with_other_wordings(tests, ["predictors_from", "question"]).assign(is_stated=is_stated)
    tests = _judged(tests, claims, _candidate)
    return tests.assign(confirmed=tests["is_supported"].eq(True))


def with_verdicts(gains: pd.DataFrame, claims: ClaimList) -> pd.DataFrame:
    """Add the verdict on whether the sentences add to the factors, by each gain's interval."""
    if gains.empty:
        return gains
    gain, low = gains.reindex(columns=["held_out_r2_gain", "ci_low"]).to_numpy(float).T
    p = 2 * ndtr(-_HALF_AN_INTERVAL * gain.clip(0) / (gain - low))
    gains = gains.assign(p_value=p, is_stated=_on_study_measure(gains, claims))
    gains["p_adjusted"] = benjamini_hochberg(
        gains, [*without("rater", "measure"), "is_stated"], "p_value"
    )
    return _judged(gains, claims, _gain)


def _on_study_measure(rows: pd.DataFrame, claims: ClaimList) -> "pd.Series[bool]":
    """Say which rows are in the main wording, and in the measure of the predictors' rater."""
    measures = rows["predictors_from"].map(claims.measures).astype(object).fillna(rows["measure"])
    return (rows["measure"] == measures) & (rows["wording"] == (claims.wording or rows["wording"]))


def _judged(
    rows: pd.DataFrame, claims: ClaimList, claim_of: Callable[[Row], Claim]
) -> pd.DataFrame:
    """Judge rows whose `measure` is that of the predictors, though people's outcome is written."""
    of_outcome = rows["measure"].mask(rows["rater"] == "human", "written")
    return claims.judged(rows.assign(measure=of_outcome), claim_of).assign(measure=rows["measure"])


def _source(row: Row) -> str:
    is_own = row["predictors_from"] == row["rater"]
    return "" if is_own else f", as rated by {spoken_rater(row['predictors_from'])}"


def _candidate(row: Row) -> Claim:
    name = spoken(row["question"]) + " (model-written)" * row["is_model_written"] + _source(row)
    gain, doubts = number(row, "held_out_r2_gain"), [*filter(None, [text(row, "flag")])]
    doubts += ["it does not predict held-out items better"] * (not gain > 0)
    way = "rose" if number(row, "estimate") > 0 else "fell"
    return Claim(
        f"candidate: {row['question']}{_source(row)}",
        "factor",
        effect_of(row, doubts=[*doubts, *reversals(row)]),
        f"what is added to the known factors by {name}",
        f"beyond the known factors, acceptability {way} with {name}",
        "β",
        statistics=f"held-out ΔR² = {apa.decimal(gain, 3, is_bounded=True)}" * pd.notna(gain),
        is_stated=row["is_stated"],
    )


def _gain(row: Row) -> Claim:
    return Claim(
        f"unexplained variance{_source(row)}",
        "factor",
        effect_of(row, "held_out_r2_gain", expect="positive"),
        f"what the sentences themselves add to the factors{_source(row)}",
        f"the sentences themselves predicted acceptability beyond the factors{_source(row)}",
        "ΔR²",
        is_stated=row["is_stated"],
    )
