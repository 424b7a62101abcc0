"""Pairs, mediation and erasure in sentences, and in the terminal's tables."""

import pandas as pd

from experiments.steering.report.intervention_figures import named_pairs, with_a_total
from reporting.apa import p_text
from reporting.claims import claims_of
from reporting.sentences import Sentences
from reporting.tables import ITEMS, Columns, number, table, who
from reporting.views import View, estimated
from reporting.wording import spoken

METHODS = {
    "pairs": "Pairs of factors were pushed together at the headline layer, over the grid of doses. "
    "An interaction is claimed only if it holds in points, in log-odds and beside a curve of the "
    "summed pushes, and exceeds those with either factor's shuffled controls.",
    "mediator": "Each push was repeated with the position along the direction of {mediator} held "
    "at its unpushed value in all later layers. The share mediated has Fieller's interval, and is "
    "claimed only if the hold changes the effect more than holding a random direction does.",
    "erase": "Each factor, net of the others, was erased from the headline layer with LEACE "
    "(Belrose et al., 2023), fitted on half of the items and tested on the others, beside erasers "
    "of shuffled ratings.",
}
"""The methods' sentences on each intervention, by the key of [steering] that asks for it."""
WHICH: Columns = {
    "Model": who,
    "Factor": lambda row: " with ".join(
        spoken(row[key]) for key in ("factor", "second_factor") if key in row
    ),
}
"""The columns that name a row's model and factor."""
AGAINST_CONTROLS: Columns = {
    "Against shuffled controls": lambda row: (
        p_text(p) if pd.notna(p := row["p_shuffled_adjusted"]) else ""
    )
}


def _interval(name: str, low: str, high: str) -> str:
    rounded = (f"round({column}::numeric, 3)" for column in (name, low, high))
    return "{} || ' [' || {} || ', ' || {} || ']'".format(*rounded)


_NOTE = "nullif(concat_ws('; ', nullif(status, 'ok'), health), '') as note"
_ADJUSTED = 'round(p_shuffled_adjusted::numeric, 3) as "p vs shuffled"'
TABLES = {
    "Pairs of pushes: their interaction, with 95% intervals": f"""
        select
            dataset, rater, condition, factor, second_factor as "with", n,
            {_interval("estimate", "ci_low", "ci_high")} as "in points",
            {_interval("log_odds", "log_odds_low", "log_odds_high")} as "in log-odds",
            {_ADJUSTED}, {_NOTE}
        from report.joint_effects where study = %s
        order by dataset, rater, condition, is_random, factor, second_factor
    """,
    "Mediation: the effect of a push, and the share that goes with the mediator held": f"""
        select
            dataset, rater, condition, factor, mediator, n,
            round(total::numeric, 3) as total, round(remaining::numeric, 3) as remaining,
            {_interval("estimate", "ci_low", "ci_high")} as share,
            round(random_share::numeric, 3) as "with random held", {_NOTE}
        from report.mediation_effects where study = %s
        order by dataset, rater, condition, factor
    """,
    "Erasure: the fall of each factor's weight in acceptability": f"""
        select
            dataset, rater, condition, factor, n, round(weight_before::numeric, 3) as weight,
            {_interval("estimate", "ci_low", "ci_high")} as fall,
            round(shuffled_fall::numeric, 3) as "if shuffled", {_ADJUSTED},
            round(erased_valid_mass::numeric, 3) as "valid mass", {_NOTE}
        from report.erasure_effects where study = %s
        order by dataset, rater, condition, factor
    """,
}


def pairs(view: View) -> Sentences:
    """Say for each pair of factors whether their pushes interact."""
    rows = estimated(named_pairs(view))
    yield from claims_of(view, rows)
    columns = {
        "In points": number("estimate", digits=3, is_tested=True),
        "In log-odds": number("log_odds", "log_odds"),
    }
    yield table(rows, WHICH, ITEMS | columns | AGAINST_CONTROLS)


def mediation(view: View) -> Sentences:
    """Say what share of a push's effect goes when the mediator is held.

    A share is told only of an effect that has passed the sweep's test against shuffled controls.
    """
    rows = estimated(with_a_total(view))
    yield from claims_of(view, rows)
    columns = {key.capitalize(): number(key, key, 3) for key in ("total", "remaining")}
    rows = rows.assign(estimate=rows["estimate"].where(rows["is_starred"]))
    yield table(
        rows, WHICH, ITEMS | columns | {"Share mediated": number("estimate", is_tested=True)}
    )


def erasure(view: View) -> Sentences:
    """Say which factors' weights in acceptability fall when they are erased."""
    rows = estimated(view.table("erasure_effects"))
    yield from claims_of(view, rows)
    columns = {
        "Weight": number("weight_before", None),
        "Its fall": number("estimate", is_tested=True),
    }
    yield table(rows, WHICH, ITEMS | columns | AGAINST_CONTROLS)
