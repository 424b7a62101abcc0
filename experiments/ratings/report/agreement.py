"""How far each model agrees with people, and which of two agrees more."""

from dataclasses import replace

import pandas as pd

from reporting.claims import claims_of
from reporting.results import where
from reporting.sentences import Caveat, Sentences, for_each
from reporting.tables import ITEMS, WHOSE, number, table
from reporting.views import NotAskedError, View, estimated, no_room, reasons
from reporting.wording import counted, qualified, questions_in_order, spoken

_MOST_PAIRS = 6


def correlations(view: View) -> pd.DataFrame:
    """Return the correlations with people, of questions that both they and a model rated."""
    rows = view.table("correlations", analysis="human_agreement", measure=["written", "expected"])
    if (rows := rows[rows["status"] != "no human ratings"]).empty:
        raise NotAskedError("it needs ratings of the same question by people and by a model")
    return rows


def places(view: View, rows: pd.DataFrame) -> tuple[list[tuple[str, View]], int]:
    """Return each question with a view of each of its conditions, and how many have no room."""
    questions = questions_in_order(rows["y_question"])
    each = {name: view.on(name).per_condition(where(rows, y_question=name)) for name in questions}
    found = [(question, shown) for question, (views, _) in each.items() for shown in views]
    return found, sum(more for _, more in each.values())


def with_people(view: View) -> Sentences:
    """Give each model's correlation with people's mean ratings, beside the noise ceiling."""
    every = correlations(view)
    shown, more = places(view, every)
    rows = pd.concat((_chosen(question, place) for question, place in shown), ignore_index=True)
    found = estimated(rows)
    first = where(found, question=found["question"].iloc[0])
    yield (
        f"On {first['question'].iloc[0]}, the correlation with people's mean ratings is "
        f"{for_each(first, 'r', 'r = {:z.2f}')}."
    )
    yield from claims_of(view, rows)
    types = set(view.table("items", status=["ok", "repaired"])["generic_type"])
    columns = {"r": number("r", is_tested=True), "Noise ceiling": number("ceiling", None)}
    if {"feature"} < types:
        columns["r on feature items"] = number("feature_r", "feature_ci")
    yield table(found, {"Question": lambda row: row["question"], **WHOSE}, ITEMS | columns)
    if found["ceiling"].notna().any():
        yield Caveat("The noise ceiling is the highest r that people's own disagreement allows.")
    whose = rows["rater"] + "'s " + rows["measure"] + " " + rows["question"]
    yield from (Caveat(f"Not estimated: {why}.") for why in reasons(rows.assign(rater=whose)))
    yield from (Caveat(f"Unhealthy: {text}.") for text in found["health"].dropna().unique())
    if more:
        yield Caveat(no_room(more))


def _chosen(question: str, view: View) -> pd.DataFrame:
    """Return one question's correlations on all items, beside those on feature items."""

    def on(items: str) -> pd.DataFrame:
        rows = view.on_measure(replace(view, generic_type=items).table("correlations", **wanted))
        return rows[rows["status"] != "no human ratings"]

    wanted = {"analysis": "human_agreement", "y_question": question}
    keys = ["rater", "condition"]
    features = on("feature").set_index(keys)[["r", "ci_low", "ci_high"]].add_prefix("feature_")
    ceilings = view.table("noise_ceilings", question=question, status="ok")["ceiling"]
    rows = on("all").join(features, on=keys)
    return rows.assign(
        question=qualified(spoken(question), view.condition),
        name=rows["rater"].map(view.name),
        ceiling=next(iter(ceilings), None),
    )


def differences(view: View) -> Sentences:
    """Give the claims on whether one model agrees more with people than another, clearest first."""
    rows = view.on_measure(view.table("agreement_differences")).dropna(subset="claim")
    if rows.empty:
        raise NotAskedError("it needs two models and people")
    order = ["is_starred", "p_adjusted", "question", "rater", "other_rater", "condition"]
    rows = rows.sort_values(order, ascending=[name != "is_starred" for name in order])
    yield "Each pair of models is compared in its agreement with people."
    yield from claims_of(view, rows.head(_MOST_PAIRS))
    if len(rows) > _MOST_PAIRS:
        yield Caveat(
            f"These are the clearest {_MOST_PAIRS} of {counted(len(rows), 'comparison')}. "
            "report.agreement_differences has all."
        )
