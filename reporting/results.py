"""One study's published results, as they all stood at one moment."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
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
_CONDITIONS = """
    select condition, conditions from marts.conditions where study = %(study)s
    group by condition, conditions
    order by (select count(*) from jsonb_object_keys(conditions)), max(position), condition
"""
_SCALES = """
    select question, min(scale_low), max(scale_high) from marts.judgments
    where study = %(study)s group by question order by question
"""


@dataclass
class Results:
    db: psycopg.Connection[Any]
    study: str
    publication: dict[str, Any]
    _tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    noted: dict[str, pd.DataFrame] | None = None
    """While it is set, each read is noted here, as the JSON that `again` takes."""

    def read(self, statement: str, **values: object) -> pd.DataFrame:
        """In `statement`, %(study)s is the study's name."""
        return self._note("read", statement, values, self._fetch(statement, values))

    def table(self, name: str, **equal: object) -> pd.DataFrame:
        """The rows of a table of `report`, in the main wording and in every condition.

        A data set that only serves findings is left out, unless it is named.
        """
        if name not in self._tables:
            whole = name if "." in name else f"report.{name}"
            rows = self._fetch(f"select * from {whole} where study = %(study)s", {})
            if "wording" in rows and name not in _IN_EVERY_WORDING:
                rows = rows[rows["wording"] == self.wording]
            self._tables[name] = rows
        if "condition" not in self._tables[name]:
            self._tables[name] = self._tables[name].assign(condition="")
        rows = where(self._tables[name], **equal)
        if self.apart and "dataset" in rows and "dataset" not in equal:
            rows = rows[~rows["dataset"].isin(self.apart)]
        return self._note("table", name, equal, rows)

    def again(self, noted: str) -> pd.DataFrame:
        kind, first, named = json.loads(noted)
        return self.table(first, **named) if kind == "table" else self.read(first, **named)

    def _fetch(self, statement: str, values: dict[str, object]) -> pd.DataFrame:
        cursor = self.db.execute(statement.encode(), {"study": self.study, **values})
        return pd.DataFrame(cursor.fetchall(), columns=[c.name for c in cursor.description or []])

    def _note(self, kind: str, first: str, named: object, rows: pd.DataFrame) -> pd.DataFrame:
        if self.noted is not None:
            self.noted[json.dumps([kind, first, named], default=str)] = rows
        return rows

    @cached_property
    def scales(self) -> dict[str, tuple[float, float]]:
        """The ends of each question's."""
        rows = self._fetch(_SCALES, {}).itertuples(index=False)
        return {question: (low, high) for question, low, high in rows}

    @cached_property
    def apart(self) -> list[str]:
        return [each["name"] for each in self.settings.get("datasets", []) if each.get("apart")]

    def has_mart(self, name: str) -> bool:
        """Results that an earlier release published lack some."""
        return bool(self.read("select to_regclass(%(name)s)", name=f"marts.{name}").iloc[0, 0])

    @cached_property
    def conditions(self) -> dict[str, dict[str, Any]]:
        """Each one's levels by factor, in the design's order."""
        if not self.settings.get("conditions"):
            return {"": {}}
        rows = self.read(_CONDITIONS)
        return dict(zip(rows["condition"], rows["conditions"], strict=True))

    def parts(self, condition: str) -> list[str]:
        """Itself, and the conditions that have only some of its factors, at the same levels."""
        whole = self.conditions[condition].items()
        return [name for name, levels in self.conditions.items() if levels.items() <= whole]

    def in_order(self, conditions: Iterable[str]) -> list[str]:
        present = set(conditions)
        return [name for name in self.conditions if name in present]

    def whole(self, conditions: Iterable[str]) -> list[str]:
        """Those of them that are not part of another, in the design's order."""
        present = self.in_order(conditions)
        inner = {part for name in present for part in self.parts(name) if part != name}
        return [name for name in present if name not in inner]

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
    kept = [rows[key].isin(v if isinstance(v, list) else [v]) for key, v in equal.items()]
    return rows[np.logical_and.reduce(kept)] if kept else rows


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
