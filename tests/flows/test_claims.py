"""Whole runs on scripted raters: the report claims what is there, and nothing else."""

import html
import re

import numpy as np
import pandas as pd
import pytest

from benchmarks.nulls.agreement import agrees_with_nothing
from flows.runner.run import run_study
from lake.queries import query
from tests.rows import assert_same, published
from tests.scripted_server import reply, scripted_server
from tests.studies import numbered, write_study

pytestmark = [pytest.mark.long, pytest.mark.usefixtures("prefect_api")]

N = 150
QUESTIONS = ["acceptability", "prevalence", "cue_validity"]
P, C, PECULIAR = np.random.default_rng(0).normal(size=(3, N))


def ratings(model):
    random = np.random.default_rng(list(model.encode()))
    if model.startswith("random"):
        return [random.integers(*ends, N) for ends in ((-3, 4), (0, 101), (-3, 4))]
    latent = 3.25 + 1.2 * P + 0.9 * C + 0.7 * PECULIAR + random.normal(0, 0.5, N)
    if model.startswith("real"):
        latent -= 0.8 * P * C
    rated = latent.clip(-3, 3), (50 + 17 * P).clip(0, 100), (1.1 * C).clip(-3, 3)
    return [each.round().astype(int) for each in rated]


def script(body):
    number = int(re.search(r"do(?:es)? (\d+)", body["text"])[1])
    question = 0 if "Things do" in body["text"] else 1 if "0 to 100" in body["text"] else 2
    said = str(ratings(body["model"])[question][number])
    return reply(said, {said: 0.9, "0" if said != "0" else "1": 0.1}, model=body["model"])


def run(lake, folder, *names):
    items = pd.DataFrame({"sentence": numbered(N).splitlines()[1:], "category": "a thing"})
    items = items.assign(feature=[f"does {n}" for n in range(N)], comparison="an object")
    items = items.assign(**dict(zip(QUESTIONS, ratings("people"), strict=True)))
    with scripted_server(script) as server:
        hosted = {"backend": "openai", "base_url": server.url}
        models = [{"name": name, "id": name, **hosted} for name in names]
        top = f"questions = {QUESTIONS}"
        run_study(
            lake, write_study(folder, items=items.to_csv(index=False), top=top, models=models)
        )
    return html.unescape((lake.report_folder("ducks") / "index.html").read_text())


def people(engine):
    tables = published(engine, "ducks").items()
    found = {name: [row for row in rows if row.get("rater") == "human"] for name, rows in tables}
    return {name: rows for name, rows in found.items() if rows}


def test_the_report_claims_only_what_is_there(lake, engine, tmp_path):
    page = run(lake, tmp_path, "a", "b", "c")
    product = """select p_adjusted < 0.05, is_supported, health from report.regression_terms
        where (analysis, predictors_from, measure, generic_type) = ('interaction', 'own',
        'written', 'all') and term ~ ':' order by rater"""
    assert query(engine, product).rows == [
        (True, False, f"{rater}, acceptability: ceiling") for rater in ("a", "b", "c", "human")
    ]
    doubted = "in acceptability is inconclusive: an ordered logit does not find it"
    for whom in ("people", "a", "b", "c", "the models together"):
        assert re.search(f"For {whom}[^.]*{doubted}", page)
    before = people(engine)

    page = run(lake, tmp_path, "random1", "random2", "random3")
    assert_same(people(engine), before, ignored=["position"])  # of claims, among the models'
    flagged = """select rater, bool_and('agrees_with_nothing' = any(problem_codes))
        from marts.rater_health group by 1 order by 1"""
    assert query(engine, flagged).rows == [(f"random{n}", True) for n in (1, 2, 3)]
    own, *others = (ratings(name) for name in ("random1", "random2", "random3", "people"))
    beside = [np.corrcoef(own[q], other[q])[0, 1] for other in others for q in range(3)]
    assert agrees_with_nothing(np.corrcoef(own)[np.triu_indices(3, 1)], beside, N)
    claimed = "select from report.regression_terms where is_supported and rater != 'human'"
    assert not query(engine, claimed).rows
    assert re.search("For random2[^.]* is inconclusive: [^.]*agrees with nothing", page)

    page = run(lake, tmp_path, "real1", "real2", "random1")
    found = "the slope of acceptability on cue validity fell with prevalence"
    whose = set(re.findall(rf"For ([\w ]+?)(?: \([^)]*\))?, {found}:", page))
    assert whose == {"real1", "real2", "the models together"}
    assert "The sentence leaves out random1" in page
