"""Leave a record of a run that fails before it has a plan."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from pydantic import TypeAdapter, ValidationError
from sqlalchemy.exc import SQLAlchemyError

from engine.study.sections import Name
from engine.study.toml_files import read_toml
from flows.runner.unfinished_files import StillWritingError
from lake.database import Lake
from lake.errors import UserError, keeping_interrupts, storable_message
from lake.records.failed_starts import record_failed_start
from lake.server.postgres import data_folder


@contextmanager
def recording_failure(lake: Lake, path: Path, name: object = None) -> Iterator[None]:
    """If the block raises an error, record a failed run of the study in `path`, and raise it again.

    A `name` stands in for the one in the file.
    """
    began = datetime.now(UTC)
    try:
        with keeping_interrupts():
            yield
    except Exception as error:
        if not (lake.url or data_folder(lake.home).exists()):
            raise  # there are no results to pass for current, and a typo should install nothing
        status = "skipped" if isinstance(error, StillWritingError) else "failed"
        outcome = {"status": status, "error": storable_message(error), "started_at": began}
        with suppress(UserError, SQLAlchemyError, OSError):  # the lake may be what failed
            record_failed_start(lake.engine, _valid_name(path, name), path.resolve(), **outcome)
        raise


def _valid_name(path: Path, name: object) -> str | None:
    try:
        given = name or read_toml(path, "a study file").get("name")
        return TypeAdapter[str](Name).validate_python(given)
    except (UserError, ValidationError):
        return None
