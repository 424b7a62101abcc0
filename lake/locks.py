"""Postgres advisory locks, which hold between machines and end when their holder dies."""

import logging
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from sqlalchemy import Connection, Engine, func, select

log = logging.getLogger("genlake")


def lock_transaction(connection: Connection, name: str) -> None:
    """Wait for the lock, and hold it to the end of the transaction."""
    connection.execute(select(func.pg_advisory_xact_lock(func.hashtextextended(name, 0))))


def lock_study(engine: Engine, study: str) -> AbstractContextManager[Connection]:
    """Runs of one study take turns. The connection holding the lock is a run's sign of life."""
    return hold(engine, f"genlake study {study}", f"another run of {study} to finish")


def is_running(engine: Engine, study: str) -> bool:
    with engine.connect() as connection:
        key = func.hashtextextended(f"genlake study {study}", 0)
        return not connection.scalar(select(func.pg_try_advisory_xact_lock(key)))


@contextmanager
def hold(engine: Engine, name: str, awaited: str) -> Iterator[Connection]:
    key = func.hashtextextended(name, 0)
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        if not connection.scalar(select(func.pg_try_advisory_lock(key))):
            log.info("Waiting for %s", awaited)
            connection.execute(select(func.pg_advisory_lock(key)))
        yield connection
