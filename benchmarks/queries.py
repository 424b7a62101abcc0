"""The manual's queries on a published study of a million judgments, against one scan of them.

python -m benchmarks.queries [JUDGMENTS]

The study has ten models and two questions. It is stored as if it had run, built by dbt and
published. Only the regressions are left out, as these queries read none.
"""

import re
import sys
import time
from pathlib import Path

import pandas as pd
from sqlalchemy import Engine, text

from benchmarks.scratch import scratch_lake
from benchmarks.simulation import answers, store_study, true_scores
from engine.study.design import Study
from experiments.ratings.marts.summaries import summaries
from flows.runner.publishing import rows_of
from flows.runtime.dbt_build import building
from lake.database import Lake
from lake.publishing.publish import Build, publish
from lake.queries import query
from lake.records.materials import Dataset, Entry, HumanRating, Item
from lake.tables.catalog import report_tables

MODELS, QUESTIONS = 10, ["acceptability", "prevalence"]
_MANUAL = Path(__file__).parents[1] / "docs/queries.md"
_SCAN = "select sum(written_rating) from marts.judgments where study = 'ducks'"
_OTHERS = [
    "select * from report.means where study = 'ducks'",
    "select * from report.runs",
    "select * from report.trials where study = 'ducks' and sentence = 'Wug7s have spot7s.'",
]


def published(lake: Lake, items: int) -> None:
    """Publish a study of so many items, with people's mean ratings."""
    models = [{"name": f"model{n}", "id": f"model{n}"} for n in range(MODELS)]
    keys = {"name": "ducks", "questions": QUESTIONS, "models": models}
    study = Study.from_stored(keys | {"datasets": [{"name": "mine", "path": "simulated.csv"}]})
    scores, asked = true_scores(items), study.asked_questions()
    people = {q: answers(scores[q.name], q, seed=99)["expected_rating"].to_numpy() for q in asked}
    entries = [
        Entry(
            Item(f"Wug{n}s have spot{n}s.", category=f"a wug{n}", feature=f"has spot{n}s"),
            human_ratings=tuple(
                HumanRating(q, people[q][n], q.scale_low, q.scale_high) for q in asked
            ),
            attributes={"domain": ["animal", "social"][n % 2]},
        )
        for n in range(items)
    ]
    judgments = {
        (model.name, q): answers(scores[q.name], q, seed)
        for seed, model in enumerate(study.file.models)
        for q in asked
    }
    store_study(lake, study, Dataset("simulated", entries, columns={"domain": None}), judgments)
    with building(lake, study.name):
        pass
    means: pd.DataFrame = summaries(Build(lake.engine, study.name), study)["means"]
    table = report_tables()["means"]
    publish(lake.engine, study.name, 1, {table: rows_of(table, means)})


def seconds(engine: Engine, statement: str) -> tuple[float, int]:
    """Return the median time of three tries, with connecting and fetching, and the rows."""
    times = []
    for _ in range(3):
        began = time.perf_counter()
        rows = len(query(engine, statement).rows)
        times.append(time.perf_counter() - began)
    return sorted(times)[1], rows


def main(judgments: str = "1000000") -> None:
    """Print each query's seconds and its ratio to the scan."""
    first_ten = re.findall(r"\n\n(.*\?).*\n(?:.+\n)*\n```sql\n([^`]*)```", _MANUAL.read_text())[:10]
    with scratch_lake() as lake:
        published(lake, int(judgments) // MODELS // len(QUESTIONS))
        with lake.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.execute(text("vacuum analyze"))  # as Postgres does by itself, in a minute
        scan, _ = seconds(lake.engine, _SCAN)
        print(f"One scan of marts.judgments: {scan:.2f} s")
        for title, statement in [*first_ten, *zip(_OTHERS, _OTHERS, strict=True)]:
            took, rows = seconds(lake.engine, statement)
            print(f"{took:.2f} s, {took / scan:.1f} scans, {rows:,} rows: {title}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
