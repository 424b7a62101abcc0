"""Write sheets of items for people to review, and store the decisions that come back."""

import logging
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from uuid import UUID

from engine import datasets
from engine.study.design import Study
from engine.study.reading import find_study, read_study
from flows.curation.items import with_encoding
from flows.runner.waves import with_waves
from ingest.files import cells
from ingest.items.review import standing
from ingest.items.review_sheets import (
    DECISIONS,
    Case,
    adjudication_sheet,
    read_review,
    review_sheet,
)
from ingest.languages.questions import judge_questions, objection
from lake.database import Lake
from lake.errors import UserError
from lake.records.materials import Item, Question
from lake.records.reviews import Decision, read_decisions, read_verdicts, store_decisions
from reporting.exports.sheets import write_sheet

log = logging.getLogger("genlake")


def _open(lake: Lake, name: str) -> tuple[Study, dict[str, Case]]:
    """Return the named study, and each of its items as a case for review, by the case's id."""
    study = read_study(path := find_study(name))
    given, engine = datasets.read_datasets(lake, path, with_waves(lake, study)), lake.engine
    built = datasets.build_datasets(engine, study, given)
    with engine.connect() as connection:
        decisions = read_decisions(connection, study.name)
    cases = [
        Case(original.item, entry, decisions.get(original.item.id, []), dataset, is_english)
        for dataset, is_english in ((name, study.language_of(name).is_english) for name in given)
        for original, entry in zip(given[dataset].entries, built[dataset].entries, strict=True)
        if not entry.outcome.review  # the item file itself has removed it
    ]
    return study, {case.id: case for case in cases}


def export_review(
    lake: Lake, name: str, out: Path, reviewer: str | None, *, everything: bool
) -> None:
    """Write a sheet of the study's doubtful and already reviewed items, or of `everything`.

    With a `reviewer`, the items that this person has decided are left out.
    """
    study, cases = _open(lake, name)
    checks = {dataset.name: _checks(study, dataset.name) for dataset in study.file.datasets}
    with lake.engine.connect() as connection:
        verdicts = read_verdicts(connection, study.name) if study.file.judge else {}
    if study.file.judge:
        judged = {item for item, _ in verdicts}
        checked = (case for case in cases.values() if checks[case.dataset])
        waiting = [case for case in checked if case.built.outcome.status != "rejected"]
        if count := sum(c.built.item.id not in judged and not c.decisions for c in waiting):
            log.warning("The judge has not seen %d item(s). `genlake items build` asks it", count)
    rows = [
        (case, why)
        for case in cases.values()
        if not (reviewer and _latest(case, _reviewer_name(reviewer), "reviewer"))
        # One reviewer's correction takes the item out of the judge's view, but not the next's.
        if (why := _doubts(case, checks[case.dataset], verdicts)) or everything or case.decisions
    ]
    write_sheet(review_sheet(rows), out, {"decision": DECISIONS})
    print(
        f"{out}: {len(rows):,} item(s) to review. In the column `decision`, write keep or remove, "
        "or change an item's cells and write correct"
    )


def _checks(study: Study, dataset: str) -> list[Question]:
    scripts = (study.script_for(question, dataset) for question in judge_questions().values())
    return [script.question for script in scripts if not script.untranslated]


def _doubts(
    case: Case, checks: list[Question], verdicts: Mapping[tuple[UUID, UUID], int | None]
) -> str:
    """Return what the builder and the judge hold against an item, or "" if nothing."""
    outcome = case.built.outcome
    rejection = f"rejected: {outcome.reason}" if outcome.status == "rejected" else None
    reasons = [rejection, outcome.flag]
    for question in checks:
        answer = verdicts.get((case.built.item.id, question.id), 1)
        if problem := "no verdict" if answer is None else objection(question, answer):
            reasons.append(f"judge: {problem}")
    return "; ".join(dict.fromkeys(filter(None, reasons)))


def export_disagreements(lake: Lake, name: str, out: Path) -> None:
    """Write a sheet of the items on which the study's reviewers disagree, for an adjudicator."""
    cases = [case for case in _open(lake, name)[1].values() if len(standing(case.decisions)) > 1]
    write_sheet(adjudication_sheet(cases), out)
    print(f"{out}: {len(cases):,} item(s). In the column `choice`, write the best option's number")


def import_review(
    lake: Lake, name: str, sheet: Path, reviewer: str, encoding: str | None = None
) -> None:
    """Store the decisions on one person's review or adjudication sheet."""
    reviewer = _reviewer_name(reviewer)
    study, cases = _open(lake, name)
    decided = _completed(sheet, read_review(with_encoding(sheet, encoding), reviewer, cases))
    if not decided:
        raise UserError(f"{sheet}: holds no decisions")
    new = [(case, decision) for case, decision in decided if not _is_stored(case, decision)]
    with lake.engine.begin() as connection:
        store_decisions(connection, study.name, [(case.given, d) for case, d in new])
    kinds = Counter(decision.decision for _, decision in new)
    counts = "".join(f", {kinds[kind]:,} {kind}" for kind in DECISIONS if kinds[kind])
    print(f"{sheet}: {len(decided):,} decision(s) of {reviewer}; new: {len(new):,}{counts}")
    cases |= {c.id: replace(c, decisions=[*c.decisions, d]) for c, d in new}
    if disputed := sum(len(standing(case.decisions)) > 1 for case in cases.values()):
        print(
            f"Reviewers disagree on {disputed:,} item(s). "
            "`genlake items review-export --disagreements` lists them"
        )


def _completed(sheet: Path, decided: list[tuple[Case, Decision]]) -> list[tuple[Case, Decision]]:
    """Build what a correction has left empty or out of date."""
    lacking = [
        decision.item
        for case, decision in decided
        if case.is_english
        if decision.role == "reviewer" and decision.decision == "correct" and decision.item
        if not replace(decision.item, comparison="any").is_complete
    ]
    whole: dict[Item | None, Item] = {}
    for given, (item, outcome) in datasets.build(lacking):
        if outcome.status == "rejected":
            raise UserError(
                f"{sheet}: no item can be built from {given.sentence!r}: {outcome.reason}. "
                "Give it a new category and feature"
            )
        whole[given] = replace(item, comparison=given.comparison)  # empty only by their choice
        if not (given.category and given.feature):
            log.info("%r now has %r and %r", item.sentence, item.category, item.feature)
    return [
        (case, replace(d, item=whole.get(d.item, d.item)) if d.decision == "correct" else d)
        for case, d in decided
    ]


def _is_stored(case: Case, decision: Decision) -> bool:
    latest = _latest(case, decision.reviewer, decision.role)
    ruled = [(each.role, each.item) for each in standing(case.decisions)]
    if decision.role == "adjudicator" and ruled != [(decision.role, decision.item)]:
        if ruled[0][0] == "adjudicator":
            log.warning("This replaces an earlier adjudication of %r", case.given.sentence)
        return False
    return latest is not None and replace(latest, reviewer=decision.reviewer) == decision


def _latest(case: Case, reviewer: str, role: str) -> Decision | None:
    theirs = [d for d in case.decisions if d.reviewer.casefold() == reviewer.casefold()]
    return next((decision for decision in reversed(theirs) if decision.role == role), None)


def _reviewer_name(reviewer: str) -> str:
    try:
        if name := cells.text(reviewer):
            return name
    except ValueError as error:
        raise UserError(f"--reviewer: {error}") from None
    raise UserError("--reviewer needs a name")
