"""Replace a study's results in one transaction.

dbt builds one study's marts in a schema of its own. Their rows are then copied into lasting tables,
which are never dropped: users' views survive, and readers see the old results or the new.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from uuid import UUID

from psycopg.sql import SQL, Identifier, Literal
from sqlalchemy import Connection, Engine, Table, delete, insert, select, update

from lake import settings
from lake.locks import lock_transaction
from lake.publishing.custom_marts import custom_marts, publish_custom_marts
from lake.publishing.history import add_to_history
from lake.publishing.mart_tables import Database, make_room
from lake.queries import query
from lake.tables.catalog import report_tables
from lake.tables.runs import publications
from lake.tables.studies import studies
from lake.writes import Row, content_id, copy_rows, driver

if TYPE_CHECKING:
    import pandas as pd

_MARTS = """
    select relname from pg_class join pg_attribute on attrelid = oid
    where relnamespace = to_regnamespace(%s) and relkind = 'r' and attname = 'study'
"""


def build_schema(study: str) -> str:
    """Return the name of the schema that holds a study's marts until they are published."""
    return f"genlake_build_{content_id(study).hex[:16]}"


@dataclass(frozen=True)
class Build:
    """A study's tested dbt tables, from which analyses read."""

    engine: Engine
    study: str
    is_published: bool = False
    """Whether to read the published marts instead, which hold other studies' rows too."""

    def statement(self, text: str) -> str:
        """Return SQL with the tables' schema in place of {0}, and the study's name for {study}."""
        schema = "marts" if self.is_published else build_schema(self.study)
        return text.format(schema, study=Literal(self.study).as_string())

    def records(self, text: str) -> list[dict[str, Any]]:
        """Run a query, written as for `statement`, and return its rows as dictionaries."""
        return query(self.engine, self.statement(text), bulk=True).records()

    def frame(self, text: str) -> "pd.DataFrame":
        """Run a query, written as for `statement`, and return its rows as a data frame."""
        import pandas as pd

        result = query(self.engine, self.statement(text), bulk=True)
        return pd.DataFrame(result.rows, columns=result.columns)


def drop_build(engine: Engine, study: str) -> None:
    """Drop the schema in which a study's marts were built, if it exists."""
    with engine.begin() as connection:
        drop = SQL("drop schema if exists {} cascade").format(Identifier(build_schema(study)))
        driver(connection).execute(drop)


def publish(
    engine: Engine, study: str, run_id: int, reports: Mapping[Table, Iterable[Row]]
) -> None:
    """Replace a study's published rows by its built marts and these rows of `report`."""
    build = build_schema(study)
    with engine.begin() as connection:
        lock_transaction(connection, "genlake marts")
        db = driver(connection)
        marts, shipped = db.execute(_MARTS, [build]).fetchall(), shipped_models()
        columns = {name: make_room(db, build, name) for (name,) in marts if name in shipped}
    with engine.begin() as connection:
        db = driver(connection)
        for stale in {*published_tables(db), *(f"marts.{name}" for name in columns)}:
            db.execute(f"delete from {stale} where study = %s".encode(), [study])
        for name, names in columns.items():
            mart, listed = Identifier("marts", name), SQL(", ").join(map(Identifier, names))
            fill = SQL("insert into {0} ({1}) select {1} from {2}")
            db.execute(fill.format(mart, listed, Identifier(build, name)))
        publish_custom_marts(db, build, study, shipped)
        add_reports(connection, study, run_id, reports)


def add_reports(
    connection: Connection, study: str, run_id: int, reports: Mapping[Table, Iterable[Row]]
) -> None:
    """Add rows to `report`, mark all the study's results as this run's, and keep their history."""
    for table, rows in reports.items():
        copy_rows(connection, table, ({**row, "study": study} for row in rows))
    connection.execute(delete(publications).filter_by(study=study))
    row = {"study": study, "run_id": run_id, "rows": _count_rows(driver(connection), study)}
    connection.execute(insert(publications).values(**row, path=_path(study)))
    add_to_history(connection, study)


def shipped_models() -> set[str]:
    """Return the names of the dbt models and seeds that ship with genlake."""
    project = settings.bundled("dbt")
    return {file.stem for file in [*project.glob("models/**/*.sql"), *project.glob("seeds/*.csv")]}


def _marts() -> list[str]:
    models = sorted(file.stem for file in settings.bundled("dbt").glob("models/marts/**/*.sql"))
    if not models:
        raise FileNotFoundError("dbt's project has no marts")
    return [f"marts.{name}" for name in models]


def published_tables(db: Database) -> list[str]:
    """Return the tables of `marts` and `report` that runs fill. A user may have added others."""
    names = [*_marts(), *(f"report.{name}" for name in report_tables())]
    names += [f"marts.{name}" for name in custom_marts(db)]
    present = "select name from unnest(%s::text[]) as name where to_regclass(name) is not null"
    return [name for (name,) in db.execute(present, [names])]


def has_every_mart(db: Database) -> bool:
    """Say whether each shipped mart has its lasting table."""
    return set(_marts()) <= set(published_tables(db))


def _count_rows(db: Database, study: str) -> int:
    counts = (f"(select count(*) from {t} where study = %(study)s)" for t in published_tables(db))
    [(total,)] = db.execute(f"select {' + '.join(counts)}".encode(), {"study": study}).fetchall()
    return int(total)


def mark_inputs(connection: Connection, study: str, inputs: UUID | None) -> None:
    """Record the fingerprint of what made a study's results, or forget it with None.

    A fingerprint also marks the results as those of the study file that was run last.
    """
    moved = {"path": _path(study)} if inputs else {}
    connection.execute(update(publications).filter_by(study=study).values(inputs=inputs, **moved))


def _path(study: str) -> Any:
    return select(studies.c.path).filter_by(name=study).scalar_subquery()


def is_current(connection: Connection, study: str, inputs: UUID) -> bool:
    """Say whether these inputs made the published results, and no row has been deleted since."""
    rows = connection.scalar(select(publications.c.rows).filter_by(study=study, inputs=inputs))
    return rows is not None and rows == _count_rows(driver(connection), study)


def last_publication(engine: Engine, study: str) -> dict[str, Any]:
    """Return a study's publication with its run's `settings` and `versions`, or else {}."""
    found = """select publications.*, settings, versions from core.publications
        join core.runs on id = run_id where publications.study = %s"""
    return next(iter(query(engine, found, [study]).records()), {})


def published_models(engine: Engine, study: str) -> dict[str, str]:
    """Return, by name, the study file's `id` of each model that took part in the published run."""
    last = last_publication(engine, study)
    ran = query(engine, "select rater from core.run_raters where run_id = %s", [last.get("run_id")])
    models = last.get("settings", {}).get("models", [])
    return {model["name"]: model["id"] for model in models if (model["name"],) in ran.rows}
