import csv
import io
import json
import math
from datetime import date
from decimal import Decimal

import pytest

from lake.errors import UserError
from lake.queries import Result
from reporting.formats import write_csv, write_json, write_table


def written(writer, columns, *rows):
    out = io.StringIO()
    writer(Result(columns, list(rows)), out)
    return out.getvalue()


def test_json_is_one_array_of_objects_with_numbers_as_numbers():
    row = (Decimal("0.540"), Decimal(3), math.nan, [0.5, math.inf], date(2026, 1, 2), "=1+1")
    assert json.loads(written(write_json, list("abcdef"), row)) == [
        {"a": 0.54, "b": 3, "c": None, "d": [0.5, None], "e": "2026-01-02", "f": "=1+1"}
    ]
    assert json.loads(written(write_json, ["a"])) == []


def test_json_refuses_to_drop_a_column():
    with pytest.raises(UserError, match="two columns are named a"):
        written(write_json, ["a", "a"], (1, 2))


def test_csv_keeps_formulas_inert_and_negative_ratings_numbers():
    row = ("=1+1", "@x", "-3", -1.5, 'a,"b"\nc', None)
    [_, cells] = csv.reader(io.StringIO(written(write_csv, list("abcdef"), row)))
    assert cells == ["'=1+1", "'@x", "-3", "-1.5", 'a,"b"\nc', ""]


def test_a_carriage_return_stays_in_its_cell():
    assert written(write_csv, ["a", "b"], ("x\r=1+1", 2)) == 'a,b\n"x\r=1+1",2\n'


def test_a_table_shows_markup_and_escape_codes_as_text():
    table = written(write_table, ["[b]"], ("[red]x[/red] :duck: \x1b[2J",))
    assert "[b]" in table
    assert "[red]x[/red] :duck: \\x1b[2J" in table
