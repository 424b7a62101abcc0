"""One study's published results, as they all stood at one moment."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
import psycopg
from sqlalchemy import Engine

from lake.errors import UserError
from lake.writes import driver

_IN_EVERY_WORDING = ("wordings", "ratings", "asked_questions")
_PUBLICATION = """
    select published_at, run_id, settings, versions
    from core.publications join core.runs on runs.id = run_id
    where publications.study = %s
"""


@dataclass
class Results:
    db: psycopg.Connection[Any]
    study: str
    publication: dict[str, Any]
    _tables: dict[str, pd.DataFrame] = field(default_factory=dict)

    def read(self, statement: str) -> pd.DataFrame:
        """In `statement`, %(study)s is the study's name."""
        cursor = self.db.execute(statement.encode(), {"study": self.study})
        return pd.DataFrame(cursor.fetchall(), columns=[c.name for c in cursor.description or []])

    def table(self, name: str, **equal: object) -> pd.DataFrame:
        """The rows of a table of `report`, in the main wording."""
        if name not in self._tables:
            rows = self.read(f"select * from report.{name} where study = %(study)s")
            if "wording" in rows and name not in _IN_EVERY_WORDING:
                rows = rows[rows["wording"] == self.wording]
            self._tables[name] = rows
        return where(self._tables[name], **equal)

    @property
    def settings(self) -> dict[str, Any]:
        """The study file of the run that published them."""
        return dict(self.publication["settings"])

    @property
    def wording(self) -> str:
        return str(self.table("wordings", is_main=True)["wording"].iloc[0])

    @property
    def raters(self) -> list[str]:
        """People, then the models in the study file's order."""
        models = self.settings.get("models", [])
        named = [*(model["name"] for model in models), *sorted(self.table("raters")["rater"])]
        return list(dict.fromkeys(["human", *named]))


def where(rows: pd.DataFrame, **equal: object) -> pd.DataFrame:
    """A list stands for any of its values."""
    for column, value in equal.items():
        rows = rows[rows[column].isin(value if isinstance(value, list) else [value])]
    return rows


@contextmanager
def open_results(engine: Engine, study: str) -> Iterator[Results]:
    with engine.connect() as connection:
        db = driver(connection)
        db.read_only, db.isolation_level = True, psycopg.IsolationLevel.REPEATABLE_READ
        found = (
            db.cursor(row_factory=psycopg.rows.dict_row).execute(_PUBLICATION, [study]).fetchone()
        )
        if not found:
            names = db.execute("select study from core.publications order by 1").fetchall()
            known = f"These have: {', '.join(name for (name,) in names)}" if names else "None has"
            raise UserError(f"no study named {study} has published results yet. {known}")
        yield Results(db, study, found)
