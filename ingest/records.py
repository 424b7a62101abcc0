"""A sheet's rows as values by column. A bad cell is named by its row and column."""

import logging
from collections.abc import Callable, Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from ingest.sheets import Sheet
from lake.errors import UserError

log = logging.getLogger("genlake")

Readers = Mapping[str, Callable[[str], Any]]
Record = dict[str, Any]
"""Holds no key for a cell that is empty or missing."""


def read_records(path: Path, sheet: Sheet, readers: Readers) -> Iterator[tuple[int, Record]]:
    _check_header(path, sheet, readers)
    # Only leading columns may go unnamed: R and pandas put row numbers there.
    width = max(index for index, name in enumerate(sheet.header, 1) if name)
    for number, row in sheet.rows:
        if "".join(row[width:]).strip():
            raise UserError(
                f"{path}, row {number}: has a cell under no column name. Name the column or, "
                "if a cell holds the separator, put quotation marks around it"
            )
        values = {}
        for name, cell in zip(sheet.header, row, strict=False):
            try:
                if name in readers and (value := readers[name](cell)) is not None:
                    values[name] = value
            except ValueError as error:
                raise UserError(f"{path}, row {number}, column {name}: {error}") from None
        yield number, values


def require_columns(path: Path, sheet: Sheet, names: tuple[str, ...]) -> None:
    if absent := [name for name in names if name not in sheet.header]:
        raise UserError(f"{path}: has no column named {absent[0]}. It needs {', '.join(names)}")


def _check_header(path: Path, sheet: Sheet, readers: Readers) -> None:
    for name in dict.fromkeys(filter(None, sheet.header)):
        if name not in readers:
            hint = "".join(f" (did you mean {c}?)" for c in get_close_matches(name, readers, 1))
            log.warning("%s: ignoring the column %s%s", path, name, hint)
        elif sheet.header.count(name) > 1:
            raise UserError(f"{path}: has two columns named {name}")
