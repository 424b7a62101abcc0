"""Each rater has one measure for the whole study."""

import re

import pytest

from flows.runner.run import run_study
from lake.queries import query
from tests.scripted_server import reply, scripted_server
from tests.studies import numbered, write_study

pytestmark = [pytest.mark.long, pytest.mark.usefixtures("prefect_api")]

TOP = """
questions = ["acceptability"]
preamble = "{context}"
conditions.context = { none = "Plain.", told = "Told." }
regressions = [{ name = "main", formula = "acceptability ~ context", random = "maximal" }]
"""


def script(body):
    """`strong` writes one number under one condition, and `stuck` under both."""
    number, is_told = int(re.search(r"do (\d+)", body["text"])[1]), "Told." in body["text"]
    said = "3" if body["model"] == "stuck" or is_told else str(number % 3)
    other = 0.05 + 0.02 * (number % 7) + 0.01 * (number % 3) * is_told
    return reply(said, {said: 1 - other, "-1": other}, model=body["model"])


def test_one_constant_condition_switches_no_measure_and_the_study_file_fixes_it(
    lake, engine, tmp_path
):
    def measures(key):
        run_study(lake, write_study(tmp_path, items=numbered(20), top=key + TOP, models=models))
        found = [
            sorted(query(engine, f"select distinct rater, measure from {table}").rows)
            for table in ("report.claims", "report.means", "marts.rater_measures")
        ]
        assert found[0] == found[1] == [row for row in found[2] if row[0][0] != "("]
        return found[0]

    with scripted_server(script) as server:
        hosted = {"backend": "openai", "base_url": server.url}
        models = [{"name": name, "id": name, **hosted} for name in ("strong", "stuck")]
        assert measures("") == [("strong", "written"), ("stuck", "expected")]
        assert measures('measure = "written"') == [("strong", "written"), ("stuck", "written")]
    stuck = "select distinct verdict from report.claims where rater = 'stuck'"
    assert query(engine, stuck).rows == [("inconclusive",)]
