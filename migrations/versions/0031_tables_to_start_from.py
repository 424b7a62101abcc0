"""The tables to start from: report.trials, report.runs and report.history

A published study gets its trials, without `shown`, and its present results begin its history.
"""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0031"
down_revision = "0030"

_TIME = sa.DateTime(timezone=True)
_RUN_COLUMNS: list[Any] = [
    ("items", sa.Integer, "The items that it used."),
    ("human_answers", sa.Integer, "People's answers in its data sets."),
    ("results_at", _TIME, "When it published results, if it did."),
    ("report_path", sa.Text, "The page that it wrote, or found up to date."),
]
# A row is a name, a type, whether it may be NULL, and a comment.
_STUDY_TEXTS = [
    ("study", sa.Text, False, "The study."),
    ("dataset", sa.Text, False, "The study's name for the data set."),
    ("item_id", sa.Uuid, False, "The item."),
    ("question", sa.Text, False, "The question's name."),
    ("condition", sa.Text, False, "Such as context=exception, rate=10. Empty without factors."),
    ("shown", sa.Text, False, "The preamble and the stem, filled in."),
]
_HISTORY = [
    ("study", sa.Text, False, "The study."),
    ("run_id", sa.Integer, False, "The run that published it."),
    ("dataset", sa.Text, False, "The data set."),
    ("rater", sa.Text, False, "A model, human, a group, (all models), or (people and models)."),
    ("claim", sa.Text, False, "As in report.claims, or such as mean: prevalence (context=none)."),
    ("kind", sa.Text, False, "mean, or the claim's kind, such as hypothesis or drift."),
    ("published_at", _TIME, False, "When it was published."),
    ("wave", sa.Text, True, "The rater's wave, if it is one."),
    ("question", sa.Text, True, "A mean's question."),
    ("condition", sa.Text, False, "The condition that it is confined to, or else empty."),
    ("measure", sa.Text, False, "The rater's measure then, or what else was measured."),
    ("n", sa.Integer, True, "The items behind a mean."),
    ("estimate", sa.Double, True, "The mean, or the claim's effect."),
    ("ci_low", sa.Double, True, "The lower end of its 95% interval."),
    ("ci_high", sa.Double, True, "Its upper end."),
    ("verdict", sa.Text, True, "A claim's verdict. NULL for a mean."),
    ("sentence", sa.Text, True, "The claim as the report worded it."),
]
_FIRST_HISTORY = """
    insert into report.history
    select
        study, run_id, dataset, rater, claim, kind, published_at, null, null, condition, measure,
        null, estimate, ci_low, ci_high, verdict, sentence
    from report.claims join core.publications using (study)
    union all
    select
        study, run_id, dataset, rater,
        'mean: ' || question || coalesce(' (' || nullif(condition, '') || ')', ''), 'mean',
        published_at, null, question, condition, measure, n, mean, ci_low, ci_high, null, null
    from report.means join core.publications using (study)
"""

_RUNS = """
    create view report.runs as
    select
        runs.study, runs.id as run_id, started_at, finished_at,
        case
            when status = 'running' and not exists (
                select from pg_locks where locktype = 'advisory' and granted and pid = backend_pid
            ) then 'interrupted'
            else status
        end as outcome,
        runs.error, items, human_answers,
        (select count(*) from core.judgments where run_id = runs.id)
            + (select count(*) from core.readings where run_id = runs.id)
            + (select count(*) from core.steered_judgments where run_id = runs.id) as computed,
        (
            select case when count(*) filter (where error is null) = 0 then coalesce(sum(cost), 0)
                else sum(cost) end
            from core.requests where run_id = runs.id
        ) as cost,
        (
            select jsonb_object_agg(names, to_jsonb(used) - 'rater_id')
            from (
                select
                    rater_id, sum(attempts) as requests, sum(prompt_tokens) as prompt_tokens,
                    sum(reply_tokens) as reply_tokens, sum(cost) as cost
                from core.requests join core.prompts on prompts.id = prompt_id
                where run_id = runs.id group by rater_id
            ) as used
            join (
                select rater_id, string_agg(rater, ', ' order by rater) as names
                from core.run_raters where run_id = runs.id group by rater_id
            ) as named using (rater_id)
        ) as usage,
        report_path, results_at as published_at, publications.run_id is not null as is_published,
        runs.id = (select max(id) from core.runs as later where later.study = runs.study)
            as is_latest,
        is_trial
    from core.runs left join core.publications on publications.run_id = runs.id
    where runs.study is not null
"""
_RUN_COMMENTS = {
    "study": "The study.",
    "run_id": "The run. Later runs have higher numbers.",
    "started_at": "When it began.",
    "finished_at": "When it ended, unless it was killed.",
    "outcome": "running, completed, failed, interrupted, or skipped as a file was being written.",
    "error": "Why it failed or was skipped. If only some models failed, the rest is published.",
    "items": "The items that it used. NULL if it failed before it had read them.",
    "human_answers": "People's answers in its data sets.",
    "computed": "The answers and readings of models that it added to the lake.",
    "cost": "What its requests cost, of the hosted models that have prices. NULL if none has.",
    "usage": "By hosted model: its requests, prompt_tokens, reply_tokens and cost in this run.",
    "report_path": "The page that it wrote, or found up to date. A later run replaces that page.",
    "published_at": "When it published results. NULL if it failed first, or nothing had changed.",
    "is_published": "Whether its results are those that the other tables now hold.",
    "is_latest": "Whether it is its study's latest run.",
    "is_trial": "Whether --limit or --model left out part of the study.",
}

_TRIALS = """
    create table marts.trials as
    with cells as (
        select
            study, dataset, sentence, attribute, text_value, number_value,
            count(*) over (partition by study, dataset, attribute, text_value) as copies,
            dense_rank() over (partition by study, dataset, attribute, number_value
                order by text_value) as spelling
        from marts.item_attributes
    ), typed as (
        select study, dataset, sentence, attribute, case
            when bool_and(number_value is not null and spelling = 1 and text_value !~ '^0[0-9]')
                over (partition by study, dataset, attribute) then to_jsonb(number_value)
            else to_jsonb(first_value(text_value) over (
                partition by study, dataset, attribute, lower(text_value)
                order by copies desc, text_value collate "C" desc))
        end as value
        from cells
    ), attributes as (
        select study, dataset, sentence, jsonb_object_agg(attribute, value) as attributes
        from typed group by study, dataset, sentence
    ), human_means as (
        select distinct on (study, dataset, sentence, question, whole.condition)
            study, dataset, sentence, question, whole.condition, written_rating as human_mean
        from marts.judgments as people
        join (select distinct study, dataset, condition, conditions from marts.judgments) as whole
            using (study, dataset)
        where rater = 'human' and written_rating is not null
            and whole.conditions @> people.conditions
        order by study, dataset, sentence, question, whole.condition, length(people.condition) desc
    )
    select
        study, dataset, sentence, null::text as shown, rater, rater = 'human' as is_human,
        participant,
        row_number() over (partition by study, dataset, sentence, rater, question, condition,
            participant order by answer_number)::int as sample,
        question, condition, judgments.conditions, coalesce(attributes, '{}') as attributes,
        coalesce(answers.rating,
            case measure when 'expected' then expected_rating else written_rating end) as rating,
        coalesce(measure, 'written') as measure,
        coalesce(answers.rating, written_rating) as written_rating, expected_rating, reply,
        case measure when 'expected' then expected_reason else written_reason end as reason,
        human_mean, scale_low, scale_high, item_number, items.generic_type, items.label,
        null::text as wave, served_model, prompt_id
    from marts.judgments
    join marts.items using (study, dataset, sentence)
    left join attributes using (study, dataset, sentence)
    left join human_means using (study, dataset, sentence, question, condition)
    left join marts.rater_measures using (study, rater)
    left join (select 'human' as rater, * from marts.participant_ratings) as answers
        using (study, dataset, sentence, rater, question, condition)
    where case
        when rater = 'human' then written_rating is not null
        else prompt_id is not null and not is_missing and (study, question, wording) in (
            select study, question, asked_wording from marts.wordings where is_main)
    end
"""
_TRIALS_COMMENT = "One row per answer of a person or model, in the main wording."

_KEYS = """
    select relname, obj_description(pg_class.oid, 'pg_class'), array_agg(attname::text)
    from pg_class
    join pg_index on indrelid = pg_class.oid and indisprimary
    join pg_attribute on attrelid = pg_class.oid and attnum = any(indkey)
    where relnamespace = 'report'::regnamespace
        and pg_class.oid in (select conrelid from pg_constraint
            where conname = relname || '_status_ck')
    group by pg_class.oid
"""


def upgrade() -> None:
    for name in ["report.trials", "report.runs", "report.history", "marts.trials"]:
        if _exists(name):
            op.execute(f"alter table {name} rename to {name.partition('.')[2]}_yours")
    _extend_runs()
    _add_tables()
    op.execute(_FIRST_HISTORY)
    op.execute(_RUNS)
    _comment("view report.runs", "One row per run of a study, also one that failed on its files.")
    for name, comment in _RUN_COMMENTS.items():
        _comment(f"column report.runs.{name}", comment)
    if _exists("marts.rater_measures"):
        op.execute(_TRIALS)
        op.execute("create index on marts.trials (study)")
        op.execute("create view report.trials as select * from marts.trials")
        _comment("table marts.trials", _TRIALS_COMMENT)
        _comment("view report.trials", _TRIALS_COMMENT)
    tables: list[Any] = list(op.get_bind().execute(sa.text(_KEYS)))
    for table, comment, keys in tables:
        if stacked := [k for k in ("measure", "wording", "condition", "generic_type") if k in keys]:
            note = f"It stacks rows by {', '.join(stacked)}: filter or group by each."
            _comment(f"table report.{table}", f"{comment} {note}")


def _exists(table: str) -> bool:
    return op.get_bind().scalar(sa.text("select to_regclass(:name)"), {"name": table}) is not None


def _comment(target: str, comment: str) -> None:
    quoted = comment.replace("'", "''").replace(":", r"\:")
    op.execute(f"comment on {target} is '{quoted}'")


def _extend_runs() -> None:
    comment = "False if it ended on its files or its plan, and so has no settings."
    added = sa.Column(
        "has_plan", sa.Boolean, nullable=False, server_default="true", comment=comment
    )
    op.add_column("runs", added, schema="core")
    for name, kind, comment in _RUN_COLUMNS:
        op.add_column("runs", sa.Column(name, kind, comment=comment), schema="core")
    op.execute("""
        update core.runs set results_at = published_at
        from core.publications where run_id = id;
        alter table core.runs drop constraint runs_status_ck, add constraint runs_status_ck
            check (status in ('running', 'completed', 'failed', 'interrupted', 'skipped'));
        create index requests_run_id_ix on core.requests (run_id)
    """)
    _comment("column core.runs.status", "running, completed, failed, interrupted or skipped.")


def _add_tables() -> None:
    def columns(rows: list[Any]) -> list[sa.Column[Any]]:
        return [sa.Column(n, kind, nullable=null, comment=said) for n, kind, null, said in rows]

    op.create_table(
        "study_texts",
        *columns(_STUDY_TEXTS),
        sa.PrimaryKeyConstraint(*(row[0] for row in _STUDY_TEXTS[:5]), name="study_texts_pk"),
        sa.ForeignKeyConstraint(["item_id"], ["core.items.id"]),
        sa.ForeignKeyConstraint(
            ["study", "dataset"], ["core.study_datasets.study", "core.study_datasets.dataset"]
        ),
        schema="core",
        comment="One row per item, question and condition: the question in the main wording.",
    )
    op.create_table(
        "history",
        *columns(_HISTORY),
        sa.PrimaryKeyConstraint(*(row[0] for row in _HISTORY[:6]), name="history_pk"),
        sa.ForeignKeyConstraint(["study"], ["core.studies.name"]),
        sa.ForeignKeyConstraint(["run_id"], ["core.runs.id"]),
        schema="report",
        comment="One row per claim or mean of each publication, which later runs leave as it is. "
        "It stacks rows by run_id, condition: filter or group by each.",
    )
