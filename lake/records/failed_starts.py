"""Record a run that ended on its files or its plan, so that SQL shows its results to be stale."""

from pathlib import Path

from sqlalchemy import Engine, func, insert, select

from lake.tables.runs import runs
from lake.tables.studies import studies
from lake.writes import insert_one


def record_failed_start(engine: Engine, name: str | None, path: Path, **outcome: object) -> None:
    """Add a finished run, with the `status`, `error` and `started_at` of `outcome`.

    Without a `name`, it is of the study that last ran from `path`. If there is none, there is no
    study to which it could belong, and nothing is recorded.
    """
    with engine.begin() as connection:
        last = select(studies.c.name).join(runs).where(studies.c.path == str(path))
        if not (name := name or connection.scalar(last.order_by(runs.c.id.desc()).limit(1))):
            return
        insert_one(connection, studies, {"name": name, "path": str(path)})
        unknown = {"has_plan": False, "settings": {}, "versions": {}, "hardware": {}}
        ended = {"backend_pid": func.pg_backend_pid(), "finished_at": func.now()}
        connection.execute(insert(runs).values(study=name, **unknown, **ended, **outcome))
