"""Write a set of files into a folder that may hold the user's own, and an earlier set of ours."""

import json
from collections.abc import Iterable
from pathlib import Path

from lake.errors import UserError


def write_files(folder: Path, kind: str, files: Iterable[tuple[str, bytes]]) -> list[str]:
    """Write named files, remove the rest of the last set of this `kind`, and return the names.

    Left in place, those would pass for current. A hidden file in the folder records each set.
    """
    record, written = _record(folder, kind), []
    try:
        folder.mkdir(parents=True, exist_ok=True)
        before = json.loads(record.read_bytes()) if record.exists() else []
        for name, contents in files:
            (path := folder / name).parent.mkdir(exist_ok=True)
            _replace(path, contents)
            written.append(name)
        for name in set(before) - set(written):
            if (folder / name).resolve().is_relative_to(folder.resolve()):
                (folder / name).unlink(missing_ok=True)
        _replace(record, json.dumps(written).encode())
    except OSError as error:
        raise UserError(f"cannot write {error.filename or folder}: {error.strerror}") from None
    return written


def is_ours(folder: Path, kind: str, name: str) -> bool:
    """Say whether a file of this name is in the folder's last set of this `kind`."""
    return (record := _record(folder, kind)).exists() and name in json.loads(record.read_bytes())


def _record(folder: Path, kind: str) -> Path:
    return folder / f".genlake-{kind}.json"


def _replace(path: Path, contents: bytes) -> None:
    draft = path.with_name(f".{path.name}.draft")
    draft.write_bytes(contents)
    draft.replace(path)
