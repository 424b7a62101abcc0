"""The small tables that stand under a result, on the page and in the terminal."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import pandas as pd

from reporting.wording import rater_heading

MARKS = (
    "Brackets hold 95% intervals. * A supported claim: significant at .05 after adjustment, and in "
    "every check on it. † Rests on unhealthy ratings, or on a fit that is not usable."
)
"""The key to the marks in these tables."""


_MOST_RATERS = 4


Row = Mapping[Any, Any]
Columns = dict[str, Callable[[Row], str]]
"""What each column of a table makes of a row, by the column's heading."""


class ResultTable(NamedTuple):
    """A table whose cells are already text."""

    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    labels: int
    """How many columns name a row. The rest hold numbers, each of which may have an interval."""


def table(rows: pd.DataFrame, labels: Columns, numbers: Columns) -> ResultTable:
    """Return a table with a line for each row. A column that stays empty is left out."""
    records = rows.to_dict("records")
    columns = {name: [*map(cell, records)] for name, cell in {**labels, **numbers}.items()}
    kept = {name: cells for name, cells in columns.items() if any(cells)}
    return ResultTable(
        tuple(kept), tuple(zip(*kept.values(), strict=True)), len(kept.keys() & labels)
    )


def number(
    column: str, ends: str | None = "ci", digits: int = 2, *, is_tested: bool = False
) -> Callable[[Row], str]:
    """Return a function that makes a cell such as "0.54* [0.38, 0.70]" of a row's `column`.

    The interval is in the columns `ends`_low and `ends`_high, if the row has them. If the number
    `is_tested` by the row's claim, it has a star where that claim is supported.
    """

    def cell(row: Row) -> str:
        value, low, high = (row.get(key) for key in (column, f"{ends}_low", f"{ends}_high"))
        if pd.isna(value):
            return ""
        shown = f"{value:z.{digits}f}" + "*" * (is_tested and row["is_starred"] is True)
        return f"{shown} [{low:z.{digits}f}, {high:z.{digits}f}]" if pd.notna(low) else shown

    return cell


def is_unhealthy(row: Row) -> bool:
    """Say whether a row's `health` names a problem, and the row is not marked usable."""
    return bool(pd.notna(row.get("health")) and row.get("is_usable") is not True)


def who(row: Row) -> str:
    """Return the heading of a row's rater, with a dagger if the row is unhealthy."""
    return rater_heading(row["rater"]) + " †" * is_unhealthy(row)


WHOSE: Columns = {
    "Rater": who,
    "Ratings": lambda row: "" if row["rater"] == "human" else row["measure"],
}
"""The columns that name a row's rater and measure."""


ITEMS: Columns = {"Items": lambda row: f"{row['n']:,.0f}"}
"""The column that counts a row's items."""


def side_by_side(raters: list[str]) -> list[list[str]]:
    """Split raters into groups that each fit the width of one table."""
    return [raters[start : start + _MOST_RATERS] for start in range(0, len(raters), _MOST_RATERS)]
