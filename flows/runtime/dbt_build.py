"""Build and test one study's marts with dbt, in a process of its own."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import Engine, text

from flows.runtime import dbt_project
from flows.runtime.custom_dbt_models import CustomDbtModels
from lake import settings
from lake.database import Lake
from lake.errors import UserError
from lake.locks import hold
from lake.publishing.publish import build_schema, has_every_mart
from lake.queries import query
from lake.server import kept
from lake.writes import content_id, driver

# dbt's parse holds the schema's name. So studies take turns in this one, which is then renamed.
_SCHEMA = "genlake_build_next"


class DbtSession(ExitStack):
    """A connection to dbt for one study, until the end of a `with` block. dbt parses at once.

    The process is the one that the lake keeps. Custom models, which may do anything, get their own.
    """

    def __init__(self, lake: Lake, study: str, custom: CustomDbtModels | None = None) -> None:
        super().__init__()
        self._home, self._is_kept, folder = lake.folder, not custom, _folder(lake, study, custom)
        options = dbt_project.options(folder, custom) | {"target": "lake", "log-level-file": "info"}
        self._message = {
            "folder": str(folder),
            "options": ["-q", "--no-use-colors", *(f"--{k}={v}" for k, v in options.items())],
            "environment": dbt_project.environment(lake.engine, study, _SCHEMA),
        }
        self._connect()

    def _connect(self) -> None:
        """Connect to dbt's process, starting it if need be, and have it parse the project."""
        program = kept.Program("dbt", "flows.runtime.dbt_process", {}, [settings.bundled("dbt")])
        self.link = self.enter_context(kept.connect(self._home, program, keep=self._is_kept))
        self.link.send(self._message)

    def begin(self, *command: str) -> None:
        """Have dbt begin on a command."""
        self._command = command
        self.link.send(self._message | {"command": command})

    def answer(self, clean_up: Callable[[], object] = lambda: None) -> dict[str, Any]:
        """Wait for the command to end. Return its `success`, what dbt `said`, and its `nodes`.

        If dbt has died, as it does with another run's build, `clean_up` and try once more.
        """
        if answer := self.link.receive():
            return answer
        clean_up()
        self._connect()
        self.begin(*self._command)
        said = f"Its process has died. See {self._home / 'dbt.log'}"
        return self.link.receive() or {"success": False, "said": said, "nodes": []}


@contextmanager
def building(
    lake: Lake,
    study: str,
    early: DbtSession | None = None,
    unused: Sequence[str] = (),
    custom: CustomDbtModels | None = None,
) -> Iterator[None]:
    """Start building a study's marts on entering, and wait for the build on leaving.

    `early` is a session for this study, if one has been opened. The models in the folders of
    `unused` experiments are left out. Raises UserError if a model or a test fails.
    """
    engine = lake.engine
    with (
        early or DbtSession(lake, study, custom) as dbt,
        hold(engine, "genlake dbt", "another study's marts to be built") as lock,
        dbt,  # a build that is interrupted stops before the lock is given up
    ):
        # A lake's first build makes every mart, so that any query works, and so does any `ref`.
        skipped = unused if has_every_mart(driver(lock)) and not custom else ()
        drop = text(f"drop schema if exists {_SCHEMA}, {build_schema(study)} cascade")
        lock.execute(drop)
        dbt.begin("build", *(f"--exclude=genlake.*.{name}.*" for name in skipped))
        yield
        if not (answer := dbt.answer(lambda: lock.execute(drop)))["success"]:
            said = dbt_project.with_original_paths(answer["said"].strip(), custom)
            rows = _failed_rows(engine, answer["nodes"])
            details = f"{said}\n{rows}".strip() if custom else rows or said
            lock.execute(drop)
            raise UserError(
                f"dbt failed, so the earlier results of {study} stand. Its log is "
                f"{_folder(lake, study, custom) / 'dbt.log'}\n{details}"
            )
        lock.execute(text(f"alter schema {_SCHEMA} rename to {build_schema(study)}"))


def _folder(lake: Lake, study: str, custom: CustomDbtModels | None) -> Path:
    """Return dbt's working folder: one for each database, and for each study with custom models.

    dbt would parse its project afresh whenever either changed.
    """
    return lake.folder / "dbt" / content_id(str(lake.engine.url), *[study] * bool(custom)).hex[:16]


def _failed_rows(engine: Engine, nodes: Sequence[dict[str, Any]]) -> str:
    """Show some rows of each test that has failed."""
    lines = []
    for test in (node for node in nodes if node["failures"]):
        lines.append(f"{test['id']} fails on {test['failures']} row(s), such as:")
        rows = query(engine, f"select * from ({test['sql']}) as failed limit 3")
        lines += [f"  {row}" for row in rows.records()]
    return "\n".join(lines)
