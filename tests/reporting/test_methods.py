"""The methods' counts of what was asked and rated, on a study with a limit, skips and refusals."""

import io
import re

import pandas as pd
import pytest

from engine.registry import report_sections
from flows.runner.run import run_study
from reporting.results import open_results
from reporting.terminal.summary import write_summary
from tests.reporting.documents import methods_text
from tests.scripted_server import reply, scripted_server

pytestmark = pytest.mark.long

STUDY = """
name = "counted"
limit = 10
questions = ["acceptability", "truth"]
wordings = ["paper", "plain"]
conditions.rate = [10, 90]
datasets = [{ name = "mine", path = "items.csv", build = false, ratings_conditions.rate = 90 }]
models = [{ name = "shy", id = "shy", backend = "openai", base_url = "URL" }]
custom_questions = [{ name = "truth", stem = "{rate}% {note}. {sentence}", scale = [0, 3] }]
"""


def script(body):
    """Refuse items 0 and 1, and give no rating of item 2."""
    number = int(re.search(r"Things (\d+)", body["text"])[1])
    if number < 2:
        return reply("No.", finish="content_filter", model="shy")
    return reply("Hard to say." if number == 2 else str(number % 4), model="shy")


def test_the_methods_count_what_happened(lake, engine, prefect_api, tmp_path):
    items = pd.DataFrame({"sentence": [f"Things {n} fly." for n in range(12)]})
    items = items.assign(note=["do" if n != 5 else "" for n in range(12)], truth=items.index % 3)
    items.to_csv(tmp_path / "items.csv", index=False)
    with scripted_server(script) as server:
        (tmp_path / "study.toml").write_text(STUDY.replace("URL", server.url))
        run_study(lake, tmp_path / "study.toml")
    with open_results(engine, "counted") as results:
        text, truth = methods_text(results), results.table("ratings", question="truth")
    for words in (
        "People rated 12 items on truth. Their ratings of truth are of rate = 90 only.",
        "for 7 of 10 on acceptability; 6 of 9 on truth.",
        "38 replies to the rating questions, 8 (21.1%) were refused, and 4 (10.5%) were unreadable",
        "models got only the first 10 of the 12 items.",
        "Models were not asked about 1 item of mine on truth (item has no note).",
        "The factor rate has the levels 10 and 90.",
        "those of the wording “custom” for truth; the wording “paper” for acceptability.",
        "also asked in the wording “plain” for acceptability.",
    ):
        assert words in text
    assert set(truth["condition"][truth["rater"] == "human"]) == {"rate=90"}
    write_summary(lake, "counted", out := io.StringIO(), report_sections())
    assert not re.search(r"truth +paper", out.getvalue())
