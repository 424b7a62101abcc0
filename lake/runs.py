"""The record of each run."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import Connection, Row, func, insert, select, update

from lake.tables.materials import raters
from lake.tables.runs import run_raters, runs


@contextmanager
def record_run(lock: Connection, study: str, **details: Any) -> Iterator[int]:
    """Open a run and close it with its outcome. `lock` is the connection of `lock_study`."""
    # We hold the study's lock, so a run that still looks alive was killed.
    killed = update(runs).where(runs.c.study == study, runs.c.status == "running")
    lock.execute(killed.values(status="interrupted"))
    start = insert(runs).values(
        study=study, status="running", backend_pid=func.pg_backend_pid(), **details
    )
    run_id: int = lock.execute(start.returning(runs.c.id)).scalar_one()
    status, error = "interrupted", None
    try:
        yield run_id
        status = "completed"
    except Exception as cause:
        status, error = "failed", str(cause) or type(cause).__name__
        raise
    finally:
        with lock.engine.begin() as connection:  # the lock's own may have been cut since
            end = update(runs).where(runs.c.id == run_id)
            connection.execute(end.values(status=status, error=error, finished_at=func.now()))


def settings_of(connection: Connection, run_id: int) -> Any:
    return connection.scalar(select(runs.c.settings).where(runs.c.id == run_id))


def models_of(connection: Connection, run_id: int) -> dict[str, Row[Any]]:
    """How to load each model of a run, by its name in the study."""
    query = select(run_raters, raters.c.revision, raters.c.dtype).join(raters)
    query = query.where(run_raters.c.run_id == run_id).order_by(run_raters.c.rater)
    return {row.rater: row for row in connection.execute(query)}


def record_work(
    connection: Connection, run_id: int, rater: str, tokens: int, path: tuple[str, str | None]
) -> None:
    engine, reason = path
    connection.execute(
        update(run_raters)
        .where(run_raters.c.run_id == run_id, run_raters.c.rater == rater)
        .values(
            tokens_computed=run_raters.c.tokens_computed + tokens,
            engine=engine,
            engine_reason=reason,
        )
    )
