"""Pairs, mediation and erasure in sentences, and in the terminal's tables."""

from collections.abc import Iterator

import pandas as pd

from experiments.steering.report.intervention_figures import named_pairs, with_a_total
from reporting.apa import p_text
from reporting.sentences import ALPHA, Caveat, Sentences, significant
from reporting.tables import ITEMS, Columns, number, table, who
from reporting.views import View, estimated
from reporting.wording import spoken

METHODS = {
    "pairs": "Pairs of factors were pushed together at the headline layer, over the grid of doses. "
    "An interaction is claimed only if it holds in points, in log-odds and beside a curve of the "
    "summed pushes, and exceeds those with either factor's shuffled controls.",
    "mediator": "Each push was repeated with the position along the direction of {mediator} held "
    "at its unpushed value in all later layers. The share mediated has Fieller's interval.",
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
    for row in rows.to_dict("records"):
        both = f"In {row['rater']}, {spoken(row['factor'])} and {spoken(row['second_factor'])}"
        if pd.isna(row["p_shuffled_adjusted"]):
            yield f"{both} were pushed together, with too few doses or controls for a test."
        elif row["p_shuffled_adjusted"] < ALPHA:
            yield (
                f"{both} interact: a dose of one changes the other's effect by "
                f"{row['estimate']:+z.2f} points, or {row['log_odds']:+z.2f} in log-odds."
            )
        else:
            yield f"{both} show no clear interaction, beside the scale's and the controls'."
    columns = {
        "In points": number("estimate", digits=3),
        "In log-odds": number("log_odds", "log_odds"),
    }
    yield table(rows, WHICH, ITEMS | columns | AGAINST_CONTROLS)
    yield from _doubts(rows)


def mediation(view: View) -> Sentences:
    """Say what share of a push's effect goes when the mediator is held.

    A share is told only of an effect that has passed the sweep's test against shuffled controls.
    """
    rows, sweep = estimated(with_a_total(view)), view.table("steering_effects", is_headline=True)
    real = sweep[significant(sweep, "p_shuffled_adjusted")]
    told = rows.merge(real[["rater", "fitted_to", "factor"]]).dropna(subset="estimate")
    for row in told.to_dict("records"):
        whose = "its own" if row["factor"] == row["mediator"] else f"{spoken(row['factor'])}'s"
        yield (
            f"In {row['rater']}, holding {spoken(row['mediator'])} takes away "
            f"{row['estimate']:z.0%} of {whose} effect (95% interval {row['ci_low']:z.0%} to "
            f"{row['ci_high']:z.0%}), and holding a random direction {row['random_share']:z.0%}."
        )
    for rater in rows["rater"][~rows["rater"].isin(told["rater"])].unique():
        yield f"In {rater}, no push has a clear effect that could be mediated."
    columns = {key.capitalize(): number(key, key, 3) for key in ("total", "remaining")}
    keys = ["rater", "fitted_to", "factor"]
    rows = rows.drop(columns="estimate").merge(told[[*keys, "estimate"]], "left", keys)
    yield table(rows, WHICH, ITEMS | columns | {"Share mediated": number("estimate")})
    yield from _doubts(told)


def erasure(view: View) -> Sentences:
    """Say which factors' weights in acceptability fall when they are erased."""
    rows = estimated(view.table("erasure_effects"))
    for rater, some in rows.groupby("rater", sort=False):
        p = some["p_shuffled_adjusted"].astype(float)
        if p.isna().all():
            yield f"In {rater}, the erasures are untested, as that takes two shuffled controls."
        elif not (p < ALPHA).any():
            yield f"In {rater}, no factor's weight falls clearly further than under the controls."
        for row in some[p < ALPHA].to_dict("records"):
            yield (
                f"In {rater}, erasing {spoken(row['factor'])} takes its weight from "
                f"{row['weight_before']:+z.2f} to {row['weight_after']:+z.2f} points per standard "
                f"deviation, and valid mass from {row['baseline_valid_mass']:.2f} to "
                f"{row['erased_valid_mass']:.2f}."
            )
    columns = {"Weight": number("weight_before", None), "Its fall": number("estimate")}
    yield table(rows, WHICH, ITEMS | columns | AGAINST_CONTROLS)
    yield from _doubts(rows)


def _doubts(rows: pd.DataFrame) -> Iterator[str]:
    problems = rows["health"].dropna().astype(str).str.split("; ").explode().unique()
    if len(problems):
        yield Caveat(f"Treat these with caution: {'; '.join(problems)}.")
