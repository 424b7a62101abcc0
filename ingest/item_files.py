"""An item file to a data set: sentences, their phrases, and people's mean ratings."""

import logging
from collections.abc import Callable, Mapping
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import Any

from ingest import cells
from ingest.questions import PHRASES
from ingest.sheets import Sheet, read_sheet
from lake.errors import UserError
from lake.materials import Dataset, Entry, Item, Question

log = logging.getLogger("genlake")

_Readers = Mapping[str, Callable[[str], Any]]

_SUMMARY_ROWS = {"total", "sum", "mean", "average", "median", "sd", "sentence"}

ITEM_COLUMNS: _Readers = {
    **dict.fromkeys(PHRASES, cells.phrase),
    "generic_type": cells.generic_type,
    "label": cells.text,
}


def read_item_file(
    path: Path, questions: Mapping[str, Question], limit: int | None = None
) -> Dataset:
    """The file's first `limit` items. A column named after one of `questions` holds ratings."""
    sheet = read_sheet(path, "sentence")
    ratings = {name: partial(cells.rating, question=q) for name, q in questions.items()}
    readers: _Readers = {**ITEM_COLUMNS, **ratings}
    _check_header(path, sheet, readers)

    entries: dict[str, tuple[int, Entry]] = {}
    repeats = []
    for number, row in sheet.rows:
        values = _read_row(f"{path}, row {number}", sheet.header, row, readers)
        rated = {questions[name]: values.pop(name) for name in ratings if name in values}
        label = values.pop("label", None)
        entry = Entry(Item(**values), label, rated)
        first, kept = entries.setdefault(entry.item.sentence, (number, entry))
        if kept != entry:
            raise UserError(
                f"{path}, row {number}: repeats the sentence of row {first}, "
                f"{entry.item.sentence!r}, with other values. Keep one row per sentence"
            )
        if first != number:
            repeats.append(number)
    if not entries:
        raise UserError(f"{path}: holds no sentences")
    if repeats:
        log.warning(
            "%s: left out %d repeated row(s), the first being row %d",
            path,
            len(repeats),
            repeats[0],
        )
    dataset = Dataset(path.name, [entry for _, entry in entries.values()][:limit])
    _warn_of_proportions(path, dataset, questions)
    return dataset


def _check_header(path: Path, sheet: Sheet, readers: _Readers) -> None:
    for name in dict.fromkeys(filter(None, sheet.header)):
        if name not in readers:
            hint = "".join(f" (did you mean {c}?)" for c in get_close_matches(name, readers, 1))
            log.warning("%s: ignoring the column %s%s", path, name, hint)
        elif sheet.header.count(name) > 1:
            raise UserError(f"{path}: has two columns named {name}")


def _read_row(place: str, header: list[str], row: list[str], readers: _Readers) -> dict[str, Any]:
    # Only leading columns may go unnamed: R and pandas put row numbers there.
    width = max(index for index, name in enumerate(header, 1) if name)
    if "".join(row[width:]).strip():
        raise UserError(
            f"{place}: has a cell under no column name. Name the column or, "
            "if a cell holds the separator, put quotation marks around it"
        )
    values = {}
    for name, cell in zip(header, row, strict=False):
        try:
            if name in readers and (value := readers[name](cell)) is not None:
                values[name] = value
        except ValueError as error:
            raise UserError(f"{place}, column {name}: {error}") from None
    if not any(character.isalpha() for character in values.get("sentence", "")):
        raise UserError(f"{place}, column sentence: holds no sentence")
    if values["sentence"].lower().rstrip(":") in _SUMMARY_ROWS:
        raise UserError(
            f"{place}: {values['sentence']!r} looks like a summary or header row. Remove it"
        )
    return values


def _warn_of_proportions(path: Path, dataset: Dataset, questions: Mapping[str, Question]) -> None:
    for name, question in questions.items():
        given = [e.human_ratings[question] for e in dataset.entries if question in e.human_ratings]
        if question.scale_high == 100 and given and 0 < max(given) <= 1:
            log.warning(
                "%s: no %s rating is above 1, but the scale runs to 100. Are they proportions?",
                path,
                name,
            )
