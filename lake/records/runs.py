"""The record of each run."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from uuid import UUID

from sqlalchemy import Connection, Engine, Row, func, insert, select, text, update
from sqlalchemy.exc import OperationalError

from lake.errors import UserError, keeping_interrupts, storable_message
from lake.tables.materials import raters
from lake.tables.runs import publications, run_failures, run_raters, runs
from lake.writes import insert_one

IS_ALIVE = """
    status = 'running'
    and exists (select from pg_locks where locktype = 'advisory' and granted and pid = backend_pid)
"""
"""The SQL condition that a row of `core.runs` is still running.

A killed run cannot say so itself, but its connection, and the lock held by that, are gone.
"""


class RunLostError(UserError):
    """Another run of the study may have begun, so this one must write no more."""


@contextmanager
def record_run(lock: Connection, study: str, **details: Any) -> Iterator[int]:
    """Open a run and close it with its outcome. `lock` is the connection of `lock_study`."""
    # We hold the study's lock, so a run of it that still looks alive was killed.
    dead = (runs.c.study == study) | text(f"not ({IS_ALIVE})")
    killed = update(runs).where(dead, runs.c.status == "running")
    lock.execute(killed.values(status="interrupted"))
    start = insert(runs).values(
        study=study, status="running", backend_pid=func.pg_backend_pid(), **details
    )
    run_id: int = lock.execute(start.returning(runs.c.id)).scalar_one()
    status, error = "interrupted", None
    try:
        with keeping_interrupts():
            yield run_id
        status = "completed"
    except Exception as cause:
        status, error = "failed", storable_message(cause)
        raise
    finally:
        end = update(runs).where(runs.c.id == run_id)
        try:
            with lock.engine.begin() as connection:  # the lock's own may have been cut since
                connection.execute(end.values(status=status, error=error, finished_at=func.now()))
        except OperationalError:
            if not error:  # otherwise it would hide the cause
                raise


def record_report(engine: Engine, run_id: int, page: Path) -> None:
    """Record the page that a run has written, or has found up to date."""
    with engine.begin() as connection:
        connection.execute(update(runs).filter_by(id=run_id).values(report_path=str(page)))


def has_whole_results(engine: Engine, study: str) -> bool:
    """Say whether the study's published results are more than a trial's.

    A whole run that found a trial's results up to date has made them its own.
    """
    published = publications.c.run_id
    confirmed = (runs.c.id > published) & (runs.c.status == "completed")
    query = select(runs.c.id).join(publications, (runs.c.id == published) | confirmed)
    query = query.where(runs.c.study == study, publications.c.study == study)
    with engine.connect() as connection:
        return connection.scalar(query.where(runs.c.is_trial.is_not(True))) is not None


def check_alive(connection: Connection, run_id: int) -> None:
    """Raise RunLostError unless the run is still alive."""
    if not connection.scalar(select(runs.c.id).where(runs.c.id == run_id, text(IS_ALIVE))):
        raise RunLostError(
            "the run's connection to the database was cut. Finished batches are kept"
        )


def record_accelerators(connection: Connection, run_id: int, names: Sequence[str]) -> None:
    """Add the kinds of GPU that a worker has used to those in the run's record of its hardware."""
    hardware: dict[str, Any] = connection.execute(
        select(runs.c.hardware).filter_by(id=run_id)
    ).scalar_one()
    known = hardware.get("accelerators", [])
    if new := [name for name in dict.fromkeys(names) if name not in known]:
        hardware = hardware | {"accelerators": known + new}
        connection.execute(update(runs).filter_by(id=run_id).values(hardware=hardware))


def record_failure(connection: Connection, run_id: int, rater: str, error: str) -> None:
    """Record why a model did not finish its part of a run, after any earlier round's reason."""
    if (earlier := failures_of(connection, run_id).get(rater)) and error not in earlier:
        change = update(run_failures).filter_by(run_id=run_id, rater=rater)
        connection.execute(change.values(error=f"{earlier}\nIn a later round: {error}"))
    models = settings_of(connection, run_id)["models"]
    group = next(model.get("group") for model in models if model["name"] == rater)
    row = {"run_id": run_id, "rater": rater, "rater_group": group, "error": error}
    insert_one(connection, run_failures, row)


def failures_of(connection: Connection, run_id: int) -> dict[str, str]:
    """Return the error of each model that did not finish a run, by its name in the study."""
    query = select(run_failures).filter_by(run_id=run_id).order_by(run_failures.c.rater)
    return {row.rater: row.error for row in connection.execute(query)}


def settings_of(connection: Connection, run_id: int) -> Any:
    """Return the study's settings as a run stored them, with every default filled in."""
    return connection.scalar(select(runs.c.settings).where(runs.c.id == run_id))


def models_of(connection: Connection, run_id: int) -> dict[str, Row[Any]]:
    """Return what is needed to load each model of a run, by its name in the study."""
    query = select(run_raters, *raters.c["backend", "revision", "dtype", "quantize"]).join(raters)
    query = query.where(run_raters.c.run_id == run_id).order_by(run_raters.c.rater)
    return {row.rater: row for row in connection.execute(query)}


def record_work(
    connection: Connection, run_id: int, rater: str, tokens: int, path: tuple[str, str | None]
) -> None:
    """Add to the tokens that a model has computed in a run.

    `path` is the inference engine that computed them, with the reason if that was not the token
    tree.
    """
    engine, reason = path
    used = {"engine": engine, "engine_reason": reason}
    total = run_raters.c.tokens_computed + tokens
    _update_model(connection, run_id, rater, tokens_computed=total, **used)


def record_pace(
    connection: Connection, run_id: int, rater: str, *, seconds: float = 0, effort: int = 0
) -> None:
    """Add to the seconds that a model's batches took in a run, and to its finished effort."""
    all_seconds = func.coalesce(run_raters.c.seconds, 0) + seconds
    all_effort = func.coalesce(run_raters.c.effort, 0) + effort
    _update_model(connection, run_id, rater, seconds=all_seconds, effort=all_effort)


def _update_model(connection: Connection, run_id: int, rater: str, **values: Any) -> None:
    connection.execute(update(run_raters).filter_by(run_id=run_id, rater=rater).values(**values))


def seconds_per_token(
    connection: Connection, rater_id: UUID, device: str, processor: str
) -> float | None:
    """Return a model's seconds per token of planned effort, or None if it has not been timed.

    The pace is that of its last five completed runs on this device and processor.
    """
    query = select(*run_raters.c["seconds", "effort"]).join(runs)
    query = query.where(
        (run_raters.c.rater_id == rater_id) & (run_raters.c.device == device),
        (runs.c.status == "completed") & (runs.c.hardware["processor"].astext == processor),
        (run_raters.c.seconds > 0) & (run_raters.c.effort > 0),
    )
    last = query.order_by(runs.c.id.desc()).limit(5).subquery()
    pace = connection.scalar(select(func.sum(last.c.seconds) / func.sum(last.c.effort)))
    return float(pace) if pace else None


def record_model(connection: Connection, **columns: Any) -> None:
    """Add a model to a run, as a row of `core.run_raters`."""
    insert_one(connection, run_raters, columns | {"tokens_computed": 0})
