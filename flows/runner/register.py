"""Write a plan into the lake, from where the flow's tasks read it by id."""

from collections.abc import Mapping
from itertools import product

from sqlalchemy import Connection, delete
from sqlalchemy.dialects.postgresql import insert

from engine import registry
from engine.design_checks import attribute_rows, condition_rows, count_rows, persona_rows, text_rows
from engine.stages.prompts import question_sets
from engine.study.design import Study
from flows.runner.freshness import mark_outdated
from flows.runner.plan import ModelPlan, RunPlan
from lake.admin.history import remember_uses
from lake.locks import lock_transaction
from lake.records.materials import Question, store_dataset, store_questions, store_raters
from lake.records.runs import check_alive, record_failure, record_model
from lake.tables import studies
from lake.tables.catalog import study_tables
from lake.writes import copy_rows, insert_new


def register_name(connection: Connection, plan: RunPlan) -> None:
    """Store the study's name, with the path of its file."""
    row = insert(studies.studies).values(name=plan.study.name, path=str(plan.path.resolve()))
    connection.execute(
        row.on_conflict_do_update(index_elements=["name"], set_={"path": row.excluded.path})
    )


def register_study(plan: RunPlan) -> None:
    """Store new items, questions and requests, and replace the study's rows, all or nothing."""
    study, owner = plan.study, {"study": plan.study.name}
    with plan.engine.begin() as connection:
        lock_transaction(connection, "genlake materials")
        register_name(connection, plan)
        mark_outdated(connection, plan)
        remember_uses(connection, study.name)
        for table in reversed(study_tables()):
            connection.execute(delete(table).filter_by(**owner))
        shown = {question: _as_first_asked(study, question) for question in study.asked_questions()}
        by_wording = study.questions_by_wording()
        for coding in study.coding_questions():
            shown[coding] = _as_first_asked(study, coding)
            by_wording = {name: [*questions, coding] for name, questions in by_wording.items()}
        if not shown:  # people's ratings are analysed under a wording too
            entries = (entry for dataset in plan.datasets.values() for entry in dataset.entries)
            shown = {r.question: r.question for entry in entries for r in entry.human_ratings}
            by_wording = {study.analysed_wordings()[0]: [*{q.name: q for q in shown}.values()]}
        store_questions(connection, shown.values())
        wordings = (
            owner | {"wording": wording, "question_id": shown[question].id, "is_main": place == 0}
            for place, (wording, questions) in enumerate(by_wording.items())
            for question in questions
        )
        copy_rows(connection, studies.study_wordings, wordings)
        copy_rows(
            connection, studies.study_personas, ({**owner, **row} for row in persona_rows(study))
        )
        for name, dataset in plan.datasets.items():
            store_dataset(connection, dataset)
            link = owner | {"dataset": name, "dataset_id": dataset.id}
            spoken = study.language_of(name)
            about = {"language": spoken.code, "language_name": spoken.name}
            about |= {"language_credit": spoken.credit} if spoken.credit else {}
            copy_rows(connection, studies.study_datasets, [link | about])
            for table, rows in (
                (studies.study_conditions, condition_rows(study, name, dataset)),
                (studies.study_attributes, attribute_rows(dataset)),
                (studies.study_texts, text_rows(study, name, dataset)),
                (studies.study_responses, count_rows(dataset)),
            ):
                copy_rows(connection, table, ({**link, **row} for row in rows))
        for table, added in (pair for each in plan.follow_ups for pair in each.rows.items()):
            insert_new(connection, table, ({**owner, **row} for row in added))
        for model in plan.models:
            sets = question_sets(study, model.name, model.experiments)
            asked = [*(q for each in sets for q in each.questions), *study.coding_questions()]
            pairs = product(asked, plan.datasets)
            store_questions(connection, {study.script_for(*pair).question for pair in pairs})
            _register_model(connection, study, model)
        for experiment in registry.experiments(study.file.experiments):
            for table, settings in experiment.setting_rows(study).items():
                copy_rows(connection, table, ({**owner, **row} for row in settings))


def _as_first_asked(study: Study, question: Question) -> Question:
    """Return a question in the language of the first data set that it is asked of."""
    names = (each.name for each in study.file.datasets if study.is_asked_of(question, each.name))
    scripts = (study.script_for(question, name) for name in names)
    return next((script.question for script in scripts if not script.untranslated), question)


def _register_model(connection: Connection, study: Study, planned: ModelPlan) -> None:
    model, keys = planned.model, {"study": study.name, "rater": planned.name}
    later = study.file.next_wave(model.section)
    store_raters(connection, [model.rater])
    member = keys | {"rater_id": model.rater.id, "rater_group": model.section.group}
    waves = {"wave": model.section.wave, "next_wave": later and later.name}
    copy_rows(connection, studies.study_raters, [member | waves])
    for stage, stage_plan in planned.stages.items():
        if stage.tables:
            requests, trials = stage.tables
            insert_new(connection, requests, (each.row() for each in stage_plan.missing.values()))
            rows = (
                {**keys, **trial._asdict(), **trial.columns, "item_id": trial.entry.item.id}
                for trial in stage_plan.trials
            )
            copy_rows(connection, trials, rows)


def register_models(plan: RunPlan, run_id: int) -> None:
    """Record with the run how each of its models is to be loaded, for its jobs to read."""
    with plan.engine.begin() as connection:
        for planned in plan.models:
            model = planned.model
            record_model(
                connection,
                run_id=run_id,
                rater=planned.name,
                rater_id=model.rater.id,
                source=model.rater.model,
                device=model.device,
                inference_version=model.inference_version,
                batch_tokens=model.batch_tokens,
                prompts_missing=len(planned.missing),
            )


def register_failures(plan: RunPlan, run_id: int, reasons: Mapping[str, str]) -> None:
    """Record with the run why these models, by name, could not do their work."""
    with plan.engine.begin() as connection:
        check_alive(connection, run_id)
        for rater, reason in reasons.items():
            record_failure(connection, run_id, rater, reason)
