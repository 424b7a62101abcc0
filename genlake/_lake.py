"""An open lake. pandas and psycopg are imported late, since the command line starts here too."""

from __future__ import annotations

import atexit
import fcntl
import json
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any
from unicodedata import normalize

from genlake._process import UserError, call, end_waiting_children

if TYPE_CHECKING:
    import pandas as pd
    import psycopg
    from matplotlib.figure import Figure

Study = str | os.PathLike[str] | Mapping[str, Any]


@dataclass(frozen=True, repr=False)
class Plan:
    """What a run would do."""

    study: str
    datasets: pd.DataFrame
    """Each data set's items and people's ratings."""
    work: pd.DataFrame
    """The requests that are stored, missing and skipped, for each model."""
    notes: list[str]
    """What to know before it starts: skips, downloads, time, and results that it replaces."""
    prompts: list[str]
    """A prompt for each question and condition, as the models get it, with the answers scored."""

    def __repr__(self) -> str:
        tables = (
            frame.to_string(index=False) for frame in (self.datasets, self.work) if len(frame)
        )
        return "\n\n".join([*tables, "\n".join(self.notes)]).strip()


@dataclass(frozen=True, repr=False)
class Run:
    """A study whose results are published."""

    study: str
    report: Path
    """The page to open in a browser."""
    summary: str
    """The tables that the command line prints."""

    def __repr__(self) -> str:
        return self.summary.strip()


@dataclass(frozen=True)
class Lake:
    """A lake, as `genlake.open` gives it. Its methods raise `UserError` for what you can mend."""

    home: Path
    """The lake's folder."""
    _environment: Mapping[str, str] = field(repr=False, hash=False)

    def plan(self, study: Study, *, models: Sequence[str] = (), limit: int | None = None) -> Plan:
        """Check a study and count its work. It takes what `run` does, and loads no weights."""
        name, *tables, notes, prompts = call(
            self._environment, "plan", _sent(study), _listed(models), limit
        )
        datasets, work = (_frame(columns, rows) for columns, rows in tables)
        return Plan(name, datasets, work, notes, prompts)

    def run(
        self,
        study: Study,
        *,
        models: Sequence[str] = (),
        limit: int | None = None,
        workers: int | str | None = None,
        slurm: str | None = None,
        replace: bool = False,
        delete_missing_answers: bool = False,
    ) -> Run:
        """Compute what a study lacks, analyse it and publish the results.

        `study` is a file, the name of a shipped study, or a dict with a file's keys, whose paths
        start from the working directory. The rest are as the options of `genlake run`.
        """
        self.unload()  # the study's models may need the memory
        count = None if workers is None else str(workers)
        allowed = {"replace": replace, "delete_missing_answers": delete_missing_answers}
        chosen = _sent(study), _listed(models), limit
        return Run(*call(self._environment, "run", *chosen, (count, None, slurm), allowed))

    def rate(
        self,
        model: str | os.PathLike[str] | Mapping[str, Any],
        sentences: Sequence[str],
        questions: Sequence[str] = ("acceptability",),
        *,
        language: str = "en",
    ) -> pd.DataFrame:
        """Return a model's judgments of sentences, as rows of `marts.judgments`, in their order.

        `model` is a name on the Hub, a folder, or a dict with the keys of a study's model. The
        judgments are stored and reused like any others, and no study is left behind. The model
        stays loaded for the next call, until `unload` or ten idle minutes.
        """
        columns, rows = call(
            self._environment,
            "rate",
            _sent(model),
            _listed(sentences),
            _listed(questions),
            language,
        )
        return _frame(columns, rows)

    def unload(self) -> None:
        """Free the memory, on the GPU too, of the model that `rate` has left loaded."""
        end_waiting_children()

    def sql(self, query: str, parameters: Sequence[object] | None = None) -> pd.DataFrame:
        """Return the rows of one statement, run as the read-only role. %s marks a parameter."""
        return self._read(query.encode(), parameters)

    def table(self, name: str, *, study: str | None = None) -> pd.DataFrame:
        """Return a table such as "marts.judgments": one study's rows, or those of all."""
        from psycopg.sql import SQL, Identifier

        parts = name.split(".") if "." in name else ["report", name]
        every = SQL("select * from {}").format(Identifier(*parts))
        if study is None:
            return self._read(every)
        known = list(self.sql("select name from core.studies order by 1")["name"])
        if study not in known and (study := normalize("NFC", study)) not in known:
            raise UserError(
                f"no study is named {study}. This lake has {', '.join(known) or 'none'}"
            )
        return self._read(every + SQL(" where study = %s"), [study])

    def trials(self, study: str | os.PathLike[str]) -> pd.DataFrame:
        """Return a study's `report.trials`, with a column for each factor and item column."""
        trials: pd.DataFrame = call(self._environment, "trials", os.fspath(study))
        return trials

    def figures(self, study: str) -> dict[str, Figure]:
        """Return a published study's matplotlib figures, by their file names in its report."""
        figures: dict[str, Figure] = call(self._environment, "figures", study)
        return figures

    @cached_property
    def _reader(self) -> str:
        return str(call(self._environment, "reader"))

    def _connect(self) -> psycopg.Connection[Any]:
        import psycopg

        try:
            return psycopg.connect(self._reader, client_encoding="utf8", connect_timeout=10)
        except psycopg.OperationalError:  # the embedded server may have been stopped since
            del self.__dict__["_reader"]
            return psycopg.connect(self._reader, client_encoding="utf8", connect_timeout=10)

    def _read(self, statement: Any, parameters: Sequence[object] | None = None) -> pd.DataFrame:
        import psycopg
        from psycopg.types.numeric import FloatLoader

        try:
            with self._connect() as db:
                db.read_only = True
                db.adapters.register_loader("numeric", FloatLoader)
                cursor = db.execute(statement, parameters, prepare=True)  # so only one statement
                columns = cursor.description or []
                frame = _frame(range(len(columns)), cursor.fetchall() if columns else [])
        except psycopg.Error as error:
            raise UserError(f"the query failed: {error}") from None
        # A column of numbers that are all missing is still one of numbers.
        real = (
            n for n, c in enumerate(columns) if c.type_display in ("float8", "float4", "numeric")
        )
        return frame.astype(dict.fromkeys(real, float)).set_axis([c.name for c in columns], axis=1)


def open(home: str | os.PathLike[str] | None = None, url: str | None = None) -> Lake:
    """Open the lake in the folder `home`, with its embedded Postgres or the one at `url`.

    With neither, it is the command line's lake: GENLAKE_HOME and GENLAKE_DATABASE_URL apply.
    """
    chosen = {"GENLAKE_DATABASE_URL": url or ""} if home or url else {}
    if home:
        chosen["GENLAKE_HOME"] = os.fspath(home)
    environment, users_file = call(chosen, "opened")
    if users_file:
        _keep_server_until_exit(environment, users_file)
    return Lake(Path(environment["GENLAKE_HOME"]), environment)


def _keep_server_until_exit(environment: Mapping[str, str], users_file: Path) -> None:
    """Count this process as a user of a batch job's server, which stops with its last one."""

    def leave() -> None:
        held.close()
        with suppress(UserError):
            call(environment, "opened")  # that child is now the last, and stops it

    fcntl.flock(held := users_file.open("a+"), fcntl.LOCK_SH)
    atexit.register(leave)


def _frame(columns: Sequence[Any], rows: Sequence[Any]) -> pd.DataFrame:
    import pandas as pd

    return pd.DataFrame(rows, columns=list(columns))


def _listed(values: Sequence[str]) -> list[str]:
    """One string is one value, not its letters."""
    listed = [values] if isinstance(values, str | os.PathLike) else list(values)
    for value in listed:
        if not isinstance(value, str | os.PathLike):
            raise UserError(f"{value!r} is not text")
    return list(map(str, listed))


def _sent(given: Study) -> Any:
    """Convert to plain values, as a study file has them. A key whose value is None is left out."""

    def plain(value: Any) -> object:
        if isinstance(value, Mapping):
            return dict(value)
        return value.tolist() if hasattr(value, "tolist") else os.fspath(value)

    try:
        text = json.dumps(given, default=plain)
    except TypeError as error:
        raise UserError(f"a study holds only text, numbers, lists and dicts: {error}") from None
    return json.loads(
        text, object_hook=lambda keys: {k: v for k, v in keys.items() if v is not None}
    )
