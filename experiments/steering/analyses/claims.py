"""The claims about pushes, pairs, mediation and erasure.

Each rests on a test against controls, since nearly any direction has some effect. Any problem in a
row's `health`, such as a direction that predicts nothing, leaves its claim inconclusive.
"""

from collections.abc import Callable
from functools import partial

import pandas as pd

from analysis.cells import Row, records
from analysis.significance.rule import Expectation
from engine.claims import Claim, ClaimList, effect_of, number, text
from engine.experiment import Frames
from reporting import apa
from reporting.wording import FACTORS, spoken

_P = "p_shuffled_adjusted"
_PUSH = ["dataset", "rater", "condition", "fitted_to", "factor"]
_PREDICTED: dict[str, Expectation] = dict.fromkeys(FACTORS, "positive")
_PREDICTED["overreach"] = "negative"


def with_claims(tables: Frames, fitted_to: str) -> Frames:
    """Return steering's tables with verdicts, and the `claims` about one kind of direction."""
    claims, found = ClaimList(), dict(tables)

    def judge(name: str, claim_of: Callable[[Row], Claim | None]) -> list[Row]:
        if (rows := found.get(name, pd.DataFrame())).empty:
            return []
        judged = claims.judged(rows.assign(measure="steered", analysis=name), claim_of)
        found[name] = judged.drop(columns=["measure", "analysis"])
        return records(found[name])

    sweep = judge("steering_effects", partial(_push, "steering", fitted_to))
    judge("held_out_effects", partial(_push, "held-out steering", fitted_to))
    judge("joint_effects", _pair)
    # A push against the prediction has an effect too, and only an inconclusive one has a reason.
    real = {_push_of(row) for row in sweep if pd.notna(row["claim"]) and pd.isna(row["reason"])}
    judge("mediation_effects", partial(_mediation, real))
    judge("erasure_effects", _erasure)
    return found | {"claims": claims.frame()}


def _push_of(row: Row) -> tuple[object, ...]:
    return tuple(row[name] for name in _PUSH)


def _untested(row: Row) -> dict[str, str]:
    """Return the fault of an estimate that has no test against shuffled controls."""
    if row["status"] != "ok" or pd.notna(row.get(_P)):
        return {}
    return {"fault": "it has no test, as too few shuffled controls or doses had any effect"}


def _push(name: str, fitted_to: str, row: Row) -> Claim | None:
    if row["is_random"] or (name == "steering" and not row.get("is_headline", True)):
        return None
    factor, layer = spoken(row["factor"]), number(row, "layer")
    push = f"a push along {factor}" + f" at layer {layer:g}" * pd.notna(layer)
    where = " of held-out items" * (name != "steering")
    controls = number(row, "shuffled_directions")
    return Claim(
        f"{name}: {row['factor']}",
        "intervention",
        effect_of(
            row, "effect", _P, expect=_PREDICTED.get(row["factor"], "either"), **_untested(row)
        ),
        f"the effect of {push} on the acceptability{where}",
        f"{push} {'raised' if number(row, 'effect') > 0 else 'lowered'} the acceptability{where}",
        "b",
        "points per typical distance",
        f"against {controls:g} shuffled controls" * pd.notna(controls),
        title=f"Steering{where} along {factor}",
        is_headline=name == "steering",
        is_stated=row["fitted_to"] == fitted_to,
    )


def _pair(row: Row) -> Claim | None:
    if row["is_random"]:
        return None
    first, second = spoken(row["factor"]), spoken(row["second_factor"])
    how = "positive" if number(row, "estimate") > 0 else "negative"
    log_odds = number(row, "log_odds")
    return Claim(
        f"pair: {row['factor']} with {row['second_factor']}",
        "intervention",
        effect_of(row, p=_P, **_untested(row)),
        f"the interaction of pushes along {first} and {second}",
        f"a dose of {first} made the effect of {second} on acceptability more {how}",
        "b",
        "points",
        f"{apa.decimal(log_odds)} in log-odds" * pd.notna(log_odds),
    )


def _mediation(real: set[tuple[object, ...]], row: Row) -> Claim:
    factor, mediator = spoken(row["factor"]), spoken(row["mediator"])
    unclear = {"fault": f"the push along {factor} has no clear effect that could be mediated"}
    share, random = number(row, "estimate"), number(row, "random_share")
    return Claim(
        f"mediation: {row['factor']}",
        "intervention",
        effect_of(row, **({} if _push_of(row) in real or text(row, "health") else unclear)),
        f"the part that {mediator} has in the effect of {factor}",
        f"holding {mediator} {'took from' if share > 0 else 'added to'} the effect of {factor}",
        "share mediated",
        statistics=f"{apa.decimal(random)} with a random direction held" * pd.notna(random),
    )


def _erasure(row: Row) -> Claim:
    factor = spoken(row["factor"])
    before, after = (apa.decimal(number(row, f"weight_{when}")) for when in ("before", "after"))
    return Claim(
        f"erasure: {row['factor']}",
        "intervention",
        effect_of(row, p=_P, expect="positive", **_untested(row)),
        f"the effect of erasing {factor} on its weight in acceptability",
        f"erasing {factor} took its weight in acceptability from {before} to {after}",
        "fall",
        "points per SD",
    )
