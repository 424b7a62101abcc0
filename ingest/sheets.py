"""A file as numbered rows of text cells, whatever its format."""

import csv
import io
import json
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import openpyxl
from bs4.dammit import UnicodeDammit

from lake.errors import UserError

MAX_FILE_MB = 100
MAX_ROWS = 200_000
_TITLE_ROWS = 50

Row = tuple[int, list[str]]
"""Its number as an editor or a spreadsheet shows it, and its cells."""


@dataclass(frozen=True)
class Sheet:
    header: list[str]
    rows: list[Row]


def as_name(text: str) -> str:
    """Both "Cue validity" and "cue-validity" name cue_validity."""
    return re.sub(r"[\s_\-]+", "_", text.strip().lower())


def read_sheet(path: Path, key: str) -> Sheet:
    """The table whose header row names the column `key`. Plain text is that column alone."""
    reader = _READERS.get(path.suffix.lower())
    try:
        if path.stat().st_size > MAX_FILE_MB * 2**20:
            raise UserError(f"{path}: larger than the limit of {MAX_FILE_MB} MB")
        if reader is None:
            raise UserError(f"{path}: the name must end in .csv, .tsv, .xlsx, .jsonl or .txt")
        sheet = reader(path, key)
    except OSError as error:
        raise UserError(f"{path}: {error.strerror or error}") from None
    if sheet is None:
        raise UserError(f"{path}: found no header row with a column named {key}")
    return sheet


def _below_header(path: Path, rows: Iterable[Row], key: str) -> Sheet | None:
    rows = iter(rows)
    for _, cells in islice(rows, _TITLE_ROWS):
        if key in map(as_name, cells):
            return Sheet([as_name(cell) for cell in cells], _filled(path, rows))
    return None


def _filled(path: Path, rows: Iterable[Row]) -> list[Row]:
    filled = list(islice((row for row in rows if "".join(row[1]).strip()), MAX_ROWS + 1))
    if len(filled) > MAX_ROWS:
        raise UserError(f"{path}: more than the limit of {MAX_ROWS:,} rows")
    return filled


def _text(path: Path) -> str:
    return UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "cp1252"]).unicode_markup or ""


def _lines(text: str) -> Iterator[tuple[int, str]]:
    return enumerate(io.StringIO(text, newline=None), 1)


def _delimited(path: Path, key: str) -> Sheet | None:
    text = _text(path)
    delimiter = _delimiter(text, key) or ("\t" if path.suffix.lower() == ".tsv" else ",")
    return _table(path, text, delimiter, key)


def _table(path: Path, text: str, delimiter: str, key: str) -> Sheet | None:
    sheet = _below_header(path, _split(path, text, delimiter), key)
    if sheet is None:
        return None
    for number, cells in sheet.rows:
        # Even an empty cell too many may mean that the others have moved a column along.
        if len(cells) > len(sheet.header):
            raise UserError(
                f"{path}, row {number}: has more cells than the header. "
                f"A cell that holds {delimiter!r} needs quotation marks around it"
            )
    return sheet


def _delimiter(text: str, key: str) -> str | None:
    """The one that stands beside `key` in the header."""
    for _, line in islice(_lines(text), _TITLE_ROWS):
        for delimiter in "\t;,|":
            cells = [as_name(cell.strip().strip('"')) for cell in line.split(delimiter)]
            if len(cells) > 1 and key in cells:
                return delimiter
    return None


def _split(path: Path, text: str, delimiter: str) -> Iterator[Row]:
    lines = io.StringIO(text, newline=None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    number = 0
    try:
        for number, cells in enumerate(reader, 1):
            yield number, cells
    except csv.Error as error:
        raise UserError(
            f"{path}, row {number + 1}: its quotation marks do not pair up ({error}). "
            "Put the whole cell in quotation marks, and double those inside it"
        ) from None


def _plain(path: Path, key: str) -> Sheet | None:
    text = _text(path)
    first_line = text.strip().partition("\n")[0]
    headed_table = _delimiter(first_line, key) and not first_line.strip().endswith(".")
    delimiter = _delimiter(text, key)
    if delimiter == "\t" or headed_table:
        return _table(path, text, delimiter or ",", key)  # what a spreadsheet saves as "Text"
    rows = _filled(path, ((number, line.rstrip().split("\t")) for number, line in _lines(text)))
    headed = bool(rows) and as_name(rows[0][1][0]) == key
    return Sheet([key], rows[1:] if headed else rows)


def _json_lines(path: Path, key: str) -> Sheet | None:
    records = {}
    for number, [line] in _filled(path, ((n, [line]) for n, line in _lines(_text(path)))):
        try:
            record = json.loads(line, parse_float=str, parse_int=str, parse_constant=str)
        except (ValueError, RecursionError) as error:
            raise UserError(f"{path}, row {number}: not JSON ({error})") from None
        if not isinstance(record, dict):
            raise UserError(f'{path}, row {number}: expected an object, like {{"{key}": "..."}}')
        records[number] = {
            as_name(name): value if isinstance(value, str) else json.dumps(value)
            for name, value in record.items()
            if value is not None
        }
    header = list(dict.fromkeys(name for record in records.values() for name in record))
    rows = [(n, [record.get(name, "") for name in header]) for n, record in records.items()]
    return Sheet(header, rows) if key in header else None


def _workbook(path: Path, key: str) -> Sheet | None:
    contents = path.read_bytes()
    try:
        with zipfile.ZipFile(io.BytesIO(contents)) as archive:
            if sum(part.file_size for part in archive.infolist()) > 5 * MAX_FILE_MB * 2**20:
                raise UserError(f"{path}: unpacks to more than the limit of {5 * MAX_FILE_MB} MB")
        with warnings.catch_warnings(action="ignore"):
            values, formulas = (
                openpyxl.load_workbook(io.BytesIO(contents), True, data_only=computed)
                for computed in (True, False)
            )
            found = {
                tab.title: sheet
                for tab in values.worksheets
                if (sheet := _below_header(path, _cells(tab, formulas[tab.title]), key))
            }
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError) as error:
        raise UserError(f"{path}: not an xlsx workbook ({error})") from None
    if len(found) > 1:
        raise UserError(f"{path}: the sheets {', '.join(found)} each have a {key} column; keep one")
    return next(iter(found.values()), None)


def _cells(values: Any, formulas: Any) -> Iterator[Row]:
    """A formula that was never calculated shows as itself, so that it is not taken for a blank."""
    for tab in (values, formulas):
        tab.reset_dimensions()  # some programs understate them, which would hide rows
    for number, rows in enumerate(zip(values.iter_rows(), formulas.iter_rows(), strict=True), 1):
        pairs = zip(*rows, strict=True)
        yield number, [_shown(f if v.value is None and v.data_type == "n" else v) for v, f in pairs]


def _shown(cell: Any) -> str:
    """A cell that shows 75% holds 0.75, unless its percent sign is quoted or escaped."""
    if isinstance(cell.value, int | float) and "%" in re.sub(r'".*?"|\\.', "", cell.number_format):
        return f"{cell.value * 100:.12g}%"
    return "" if cell.value is None else str(cell.value)


_READERS = {
    ".csv": _delimited,
    ".tsv": _delimited,
    ".txt": _plain,
    ".xlsx": _workbook,
    ".jsonl": _json_lines,
    ".ndjson": _json_lines,
}
