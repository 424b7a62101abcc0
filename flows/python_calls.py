"""What the methods of `import genlake` do, in a child process.

The child makes a call for each line on its standard input, and is interrupted when that closes.
Only after `rate` does it wait for another. Its results are plain values, because the parent cannot
import genlake's internal packages.
"""

import csv
import io
import os
import pickle
import secrets
import signal
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from queue import Empty, Queue
from threading import Thread, main_thread
from typing import Any

from sqlalchemy.exc import OperationalError

from engine import registry
from engine.study.design import Study
from engine.study.reading import check_study, find_study, read_study
from flows.admin.models import model_settings, options_for, with_models
from flows.cli import prepare_process
from flows.cli.options import name_of, the_lake
from flows.runner.options import RunOptions
from flows.runtime.messages import plain_message
from flows.runtime.orchestrator import prefect_server, set_defaults
from flows.runtime.workers import Workers
from lake import settings
from lake.admin.reader import NoReaderError, open_reader
from lake.database import Lake, libpq_url
from lake.errors import UserError, keeping_interrupts
from lake.server import batch_jobs, kept
from lake.server.kept_side import is_gone

Given = str | dict[str, Any]
"""A study or model as the caller gave it: a name or path, or its keys."""

IDLE_SECONDS = 10 * 60
"""The time for which the child of `rate` waits for another call."""


def opened(lake: Lake) -> tuple[dict[str, str], Path | None]:
    """Return the lake's variables and, in a batch job, the file whose lock keeps its server up."""
    lake.engine.connect().close()
    variables = {key: value for key, value in lake.environment().items() if "DATA_DIR" not in key}
    is_temporary = batch_jobs.in_batch_job() and not lake.url
    return variables, batch_jobs.users_file(lake.home) if is_temporary else None


def reader(lake: Lake) -> str:
    """Return the database's URL for the read-only role, or without one for the owner."""
    try:
        return libpq_url(open_reader(lake))
    except NoReaderError:
        return libpq_url(lake.engine)


def plan(lake: Lake, given: Given, models: list[str], limit: int | None) -> tuple[Any, ...]:
    """Return a study's name, its tables of data sets and of work, its notes and example prompts."""
    from flows.runner.losses import stop_notes
    from flows.runner.plan import make_plan
    from flows.runner.summary import dataset_table, examples, notes, work_table

    path, study, options = _study(given, models, limit)
    (planned := make_plan(lake, path, study=study)).check_someone_takes_part()
    tables = ((each.columns, each.rows) for each in (dataset_table(planned), work_table(planned)))
    said = [*notes(planned), *stop_notes(planned, options)]
    return study.name, *tables, said, list(examples(planned))


def run(
    lake: Lake,
    given: Given,
    models: list[str],
    limit: int | None,
    workers: tuple[str | None, ...],
    allowed: dict[str, bool],
) -> tuple[str, Path, str]:
    """Run a study, and return its name, its report's path and the terminal's summary.

    `workers` has the fields of `Workers`. `allowed` holds the `RunOptions` that let a run replace
    results or delete answers.
    """
    from flows.runner.failed_starts import recording_failure
    from flows.runner.run import run_study

    with recording_failure(lake, _path(given), isinstance(given, dict) and given.get("name")):
        path, study, options = _study(given, models, limit, workers=Workers(*workers), **allowed)
    run_study(lake, path, study=study, options=options)
    from reporting.terminal.summary import write_summary

    write_summary(lake, study.name, out := io.StringIO(), registry.report_sections())
    return study.name, lake.report_folder(study.name) / "index.html", out.getvalue()


def _study(
    given: Given, models: list[str], limit: int | None, **options: Any
) -> tuple[Path, Study, RunOptions]:
    """Return the study's path, the study with these models and this limit, and a run's options."""
    if limit is not None and not (isinstance(limit, int) and limit > 0):
        raise UserError("`limit` must be a whole number from 1")
    path = _path(given)
    study = read_study(path) if isinstance(given, str) else check_study(given, path)
    chosen = with_models(study, models, path, limit)
    return path, chosen, options_for(study, chosen, **options)


def _path(given: Given) -> Path:
    return find_study(given) if isinstance(given, str) else Path("(dict)")


def rate(
    lake: Lake, model: Given, sentences: list[str], questions: list[str], language: str
) -> tuple[Any, ...]:
    """Have a model rate sentences, and return the columns and rows of `marts.judgments`.

    It measures a temporary study, so that the rows are the very ones that any study would get.
    """
    from flows.admin.studies import delete
    from flows.runner.rate import rate_items

    if not sentences:
        raise UserError("there are no sentences to rate")
    keys = {"id": model} if isinstance(model, str) else model
    named = model_settings(str(keys.get("id", "")))
    name, path = f"rate-{secrets.token_hex(4)}", Path("rate()")
    with tempfile.TemporaryDirectory() as folder:
        items = Path(folder, "sentences.csv")
        with items.open("w", encoding="utf-8", newline="") as out:
            rows = ([sentence] for sentence in ["sentence", *dict.fromkeys(sentences)])
            csv.writer(out, quoting=csv.QUOTE_ALL).writerows(rows)
        given = {"name": name, "questions": questions, "models": [named | keys]}
        dataset = {"name": "sentences", "path": str(items), "language": language}
        study = check_study(given | {"datasets": [dataset]}, path)
        try:
            found = rate_items(lake, path, study)
        finally:
            with suppress(UserError):  # it may have failed before it had a name
                delete(lake, name)
    return found.columns, [(None, *row[1:]) for row in found.rows]


def trials(lake: Lake, study: str) -> Any:
    """Return a published study's tidy trials, as a data frame."""
    from reporting.exports.trials import tidy_trials
    from reporting.results import open_results

    with open_results(lake.engine, name_of(study)) as results:
        return tidy_trials(results)


def figures(lake: Lake, study: str) -> dict[str, Any]:
    """Return the figures of a published study's report, by name."""
    from reporting.page.writer import draw_figures

    return draw_figures(lake.engine, name_of(study), registry.report_sections())


def _listen(calls: Queue[bytes]) -> None:
    while line := os.read(0, 1):
        calls.put(line)
    signal.pthread_kill(main_thread().ident or 0, signal.SIGINT)


def _answer(lake: Lake, letter: Path, reply: Path) -> bool:
    """Make the call in `letter`, pickle its outcome to `reply`, and say if it succeeded."""
    function, arguments = pickle.loads(letter.read_bytes())
    try:
        with keeping_interrupts():
            outcome: tuple[str | None, Any] = (None, globals()[function](lake, *arguments))
    except Exception as error:
        if (message := plain_message(error)) is None:
            raise
        outcome = (message, None)
    reply.write_bytes(pickle.dumps(outcome))
    return outcome[0] is None


def _installed() -> object:
    """Return a value that changes with genlake's code, its dbt project and its libraries."""
    from flows.runner.freshness import code_folders

    return settings.code_hash(code_folders()), kept.libraries()


def _answer_while_wanted(calls: Queue[bytes], letter: Path, reply: Path) -> None:
    """Answer calls of `rate` until one fails, or this process is idle, stopped or out of date."""
    installed, lake = _installed(), the_lake()
    with ExitStack() as stack:
        if batch_jobs.in_batch_job():  # the lake keeps no Prefect server there
            set_defaults(lake)
            stack.enter_context(prefect_server(lake))()
        mark = stack.enter_context(kept.marked(lake.folder, "rate"))
        while _answer(lake, letter, reply):
            print("\0stays", flush=True)
            idle_since = time.time()
            while not _takes(calls):
                if time.time() - idle_since > IDLE_SECONDS or is_gone(mark):
                    return
            if is_gone(mark) or _installed() != installed or not _is_reached(lake):
                return


def _is_reached(lake: Lake) -> bool:
    """Say whether the database still answers. If not, a new process starts it again."""
    with suppress(OperationalError), lake.engine.connect():
        return True
    return False


def _takes(calls: Queue[bytes]) -> bool:
    with suppress(Empty):
        return bool(calls.get(timeout=1))
    return False


def main(letter: Path, reply: Path) -> None:
    """Make each call that is pickled in `letter`, and pickle its message or result to `reply`."""
    prepare_process()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # the parent may have ignored it
    Thread(target=_listen, args=[calls := Queue[bytes]()], daemon=True).start()
    calls.get()
    if pickle.loads(letter.read_bytes())[0] == "rate":
        _answer_while_wanted(calls, letter, reply)
    else:
        _answer(the_lake(), letter, reply)
