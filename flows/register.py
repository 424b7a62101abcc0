"""Write a plan into the lake, from where the flow's tasks read it by id."""

from collections.abc import Iterator

from sqlalchemy import Connection, delete
from sqlalchemy.dialects.postgresql import insert

from flows.plan import Plan
from flows.study import Study
from ingest.frequencies import frequency
from lake.locks import lock_transaction
from lake.materials import store_dataset, store_questions, store_raters
from lake.publish import mark_inputs
from lake.tables import observations, probes, runs, steering, studies
from lake.writes import copy_rows, insert_new

_OWN_TABLES = (
    steering.steering_trials,
    steering.study_directions,
    studies.trials,
    probes.probe_trials,
    probes.study_quantifiers,
    studies.study_raters,
    studies.study_datasets,
    studies.study_wordings,
)


def register_name(connection: Connection, plan: Plan) -> None:
    row = insert(studies.studies).values(name=plan.study.name, path=str(plan.path.resolve()))
    connection.execute(
        row.on_conflict_do_update(index_elements=["name"], set_={"path": row.excluded.path})
    )


def register_study(plan: Plan) -> None:
    """Store what is new, and replace the study's own rows, all or nothing."""
    study = plan.study.name
    with plan.engine.begin() as connection:
        lock_transaction(connection, "genlake materials")
        register_name(connection, plan)
        mark_inputs(connection, study, None)
        for table in _OWN_TABLES:
            connection.execute(delete(table).where(table.c.study == study))

        asked = {trial.question for model in plan.models for trial in model.trials}
        store_questions(connection, asked.union(plan.study.asked_questions()))
        wordings = (
            {"study": study, "wording": wording, "question_id": question.id, "is_main": place == 0}
            for place, (wording, questions) in enumerate(plan.study.questions_by_wording().items())
            for question in questions
        )
        copy_rows(connection, studies.study_wordings, wordings)
        store_raters(connection, [model.rater for model in plan.models])
        for name, dataset in plan.datasets.items():
            store_dataset(connection, dataset)
            link = {"study": study, "dataset": name, "dataset_id": dataset.id}
            copy_rows(connection, studies.study_datasets, [link])
        for model in plan.models:
            rater = {"study": study, "rater": model.section.name}
            member = {**rater, "rater_id": model.rater.id, "rater_group": model.section.group}
            copy_rows(connection, studies.study_raters, [member])
            insert_new(connection, observations.prompts, (p.row() for p in model.missing.values()))
            trials = (
                {
                    **rater,
                    "dataset": trial.dataset,
                    "item_id": trial.entry.item.id,
                    "question_id": trial.question.id,
                    "prompt_id": trial.prompt and trial.prompt.id,
                    "skip_reason": trial.skip_reason,
                    "purpose": trial.purpose,
                }
                for trial in model.trials
            )
            copy_rows(connection, studies.trials, trials)
            insert_new(connection, probes.probes, (p.row() for p in model.missing_probes.values()))
            copy_rows(
                connection, probes.probe_trials, (rater | t.row() for t in model.probe_trials)
            )
        if "masked" in plan.study.experiments:
            copy_rows(connection, probes.study_quantifiers, _quantifiers(plan.study))


def _quantifiers(study: Study) -> Iterator[dict[str, object]]:
    for position, word in enumerate(study.masked.quantifiers, 1):
        yield {
            "study": study.name,
            "quantifier": word,
            "position": position,
            "is_universal": word in study.masked.universal,
            "frequency": frequency(word),
        }


def register_models(plan: Plan, run_id: int) -> None:
    rows = (
        {
            "run_id": run_id,
            "rater": model.section.name,
            "rater_id": model.rater.id,
            "source": model.rater.model,
            "device": model.device,
            "batch_tokens": model.batch_tokens,
            "prompts_missing": len(model.missing) + len(model.missing_probes),
            "tokens_computed": 0,
            "steers": bool(model.steering),
        }
        for model in plan.models
    )
    with plan.engine.begin() as connection:
        copy_rows(connection, runs.run_raters, rows)
