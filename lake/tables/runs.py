"""The tables of runs: when, where and with what each number was made."""

from sqlalchemy import BigInteger, Boolean, DateTime, Double, ForeignKey, Integer, Table, Text, Uuid
from sqlalchemy.dialects.postgresql import JSONB

from lake.tables.base import check, key, metadata, optional, required, serial_key, timestamp

runs = Table(
    "runs",
    metadata,
    serial_key(),
    optional("study", ForeignKey("studies.name"), "NULL if deleted or unpacked.", index=True),
    required("status", Text, "running, completed, failed, interrupted or skipped."),
    optional("error", Text, "Why it failed."),
    timestamp("started_at", "When it began."),
    optional("finished_at", DateTime(timezone=True), "When it ended, unless it was killed."),
    required("backend_pid", Integer, "The database connection that it keeps open while it lives."),
    required("settings", JSONB, "The study file, with every default filled in."),
    required("versions", JSONB, "The versions of Python, Postgres and the libraries."),
    required("hardware", JSONB, "The system, processor, memory and accelerators."),
    optional(
        "is_trial",
        Boolean,
        "Whether --limit or --model left out part of the study. NULL if that is not known.",
    ),
    required(
        "has_plan",
        Boolean,
        "False if it ended on its files or its plan, and so has no settings.",
        server_default="true",
    ),
    optional("items", Integer, "The items that it used."),
    optional("human_answers", Integer, "People's answers in its data sets."),
    optional("results_at", DateTime(timezone=True), "When it published results, if it did."),
    optional("report_path", Text, "The page that it wrote, or found up to date."),
    check("status", "status in ('running', 'completed', 'failed', 'interrupted', 'skipped')"),
    comment="One row per run of a study.",
)

run_raters = Table(
    "run_raters",
    metadata,
    key("run_id", ForeignKey("runs.id"), "The run."),
    key("rater", Text, "The study's name for the model."),
    required("rater_id", ForeignKey("raters.id"), "The model."),
    required("source", Text, "The name or folder that it is loaded from."),
    required("device", Text, "Where it runs."),
    required("batch_tokens", Integer, "The most tokens in a batch."),
    required("prompts_missing", Integer, "The prompts and probes that were missing when it began."),
    required("tokens_computed", BigInteger, "The tokens that went through the model."),
    optional("steers", Boolean, "Unused. Packs of format 1 hold it."),
    optional("engine", Text, "tree, masked, forked or plain; NULL if the model was not loaded."),
    optional("engine_reason", Text, "Why it did not take the token tree."),
    optional("seconds", Double, "How long its batches took, if they ran on this machine."),
    optional("effort", BigInteger, "The tokens that the plan counted for the work it finished."),
    optional("inference_version", Integer, "How a local model was run. NULL stands for 1."),
    comment="One row per model of a run.",
)

run_failures = Table(
    "run_failures",
    metadata,
    key("run_id", ForeignKey("runs.id"), "The run."),
    key("rater", Text, "The study's name for the model."),
    optional("rater_group", Text, "Its group."),
    required("error", Text, "Why it did not finish."),
    comment="One row per model that did not finish its part of a run.",
)

publications = Table(
    "publications",
    metadata,
    key("study", ForeignKey("studies.name"), "The study."),
    required("run_id", ForeignKey("runs.id"), "The run whose results are in marts and report."),
    timestamp("published_at", "When."),
    optional("inputs", Uuid, "A hash of all that made them. NULL if the next run must redo them."),
    required("rows", BigInteger, "How many rows they are."),
    optional("path", Text, "The study file that made them."),
    comment="One row per study that has published results.",
)
