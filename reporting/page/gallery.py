"""The report's figures as files. One is drawn again only if what it read has changed."""

import hashlib
import json
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
import pandas as pd

from reporting.results import Results
from reporting.topics import PlannedFigure
from reporting.views import NotAskedError, NothingToShowError

_RECORD = ".genlake-figures.json"
_UNDRAWN_KEYS = ("name", "datasets", "regressions", "hypotheses")
"""The settings whose change redraws nothing by itself: a figure reads their effects."""


class Picture(NamedTuple):
    """A planned figure as the page shows it."""

    planned: PlannedFigure
    caption: str
    """The caption, or why there is no figure. Empty if that goes without saying."""
    left_out: list[str]
    files: dict[str, bytes]
    """The files by suffix. Empty if it could not be drawn."""


class Gallery:
    """The figures of one report, drawn or taken from those that `folder` already holds."""

    def __init__(self, results: Results, folder: Path) -> None:
        self._results, self._folder = results, folder
        settings = {
            k: v for k, v in results.publication["settings"].items() if k not in _UNDRAWN_KEYS
        }
        shared = [_code(), settings, results.conditions, results.scales, results.measures]
        self._shared = json.dumps(shared, sort_keys=True)
        self._digests: dict[str, str] = {}
        self._before: dict[str, Any] = {}
        self._record: dict[str, Any] = {}
        self._files: dict[str, bytes] = {}
        with suppress(OSError, ValueError):
            self._before = json.loads((folder / _RECORD).read_bytes())

    @property
    def files(self) -> dict[str, bytes]:
        """The files of the pictures given so far, and the record of what each one read."""
        return self._files | {_RECORD: json.dumps(self._record).encode()}

    def picture(self, planned: PlannedFigure) -> Picture:
        """Return a figure's files, drawing it only if those in the folder are out of date."""
        try:
            record, files = self._kept(planned) or self._drawn(planned)
        except NothingToShowError as reason:
            why = "" if isinstance(reason, NotAskedError) else str(reason)
            return Picture(planned, why, [], {})
        self._record[planned.name] = record
        self._files |= {f"figures/{planned.name}.{kind}": data for kind, data in files.items()}
        return Picture(planned, record["caption"], record["left_out"], files)

    def _kept(self, planned: PlannedFigure) -> tuple[dict[str, Any], dict[str, bytes]] | None:
        record = self._before.get(planned.name)
        if not record or record["key"] != _hash(self._shared + planned.given):
            return None
        if any(self._digest(call) != digest for call, digest in record["reads"].items()):
            return None
        with suppress(OSError):
            stem = self._folder / "figures" / planned.name
            files = {kind: Path(f"{stem}.{kind}").read_bytes() for kind in record["files"]}
            if {kind: _hash(data) for kind, data in files.items()} == record["files"]:
                return record, files
        return None

    def _drawn(self, planned: PlannedFigure) -> tuple[dict[str, Any], dict[str, bytes]]:
        reads = self._results.read_log = {}
        try:
            drawn = planned.draw()
        finally:
            self._results.read_log = None
        files = drawn.files()
        return {
            "key": _hash(self._shared + planned.given),
            "reads": {call: self._digest(call, rows) for call, rows in reads.items()},
            "files": {kind: _hash(data) for kind, data in files.items()},
            "caption": drawn.caption,
            "left_out": drawn.left_out,
        }, files

    def _digest(self, call: str, rows: pd.DataFrame | None = None) -> str:
        """Hash a read's rows in any order, and without the last digits, which order can change."""
        if call not in self._digests:
            rows = self._results.repeat_read(call) if rows is None else rows
            lines = map(repr, rows.round(9).to_numpy(object).tolist())
            self._digests[call] = _hash("\n".join(sorted(lines)))
        return self._digests[call]


@cache
def _code() -> str:
    """Return a hash of all the code that draws, so that an edit or an upgrade draws again."""
    folders = [Path(__file__).parents[2] / name for name in ("reporting", "experiments")]
    files = sorted(file for folder in folders for file in folder.rglob("*.py"))
    sources = b"".join(file.read_bytes() for file in files)
    return _hash(sources + matplotlib.__version__.encode())


def _hash(contents: str | bytes) -> str:
    return hashlib.sha256(contents.encode() if isinstance(contents, str) else contents).hexdigest()
