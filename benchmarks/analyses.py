"""dbt and the analyses on simulated studies, in a scratch lake, within one run.

python -m benchmarks.analyses [--items N] [--models N]
"""

import argparse
from functools import partial

from benchmarks.scratch import scratch_lake
from benchmarks.simulation import analyse_study, answers, store_study, true_scores
from benchmarks.workload import timed
from engine.study.design import Study
from ingest.languages.questions import paper_questions
from lake.database import Lake
from lake.records.materials import Dataset, Entry, HumanRating, Item

PAPER_ITEMS, RATERS = 816, 12
SMALL = 30, 2
"""The items and models of a small study."""


def simulate(lake: Lake, name: str, items: int, raters: int) -> Study:
    """Store a simulated study of this many items and models, with people's ratings."""
    models = [{"name": f"m{n}", "id": "simulated", "group": f"g{n % 3}"} for n in range(raters)]
    settings = {"name": name, "datasets": [{"name": "simulated", "path": "-"}], "models": models}
    study, scores = Study.from_stored(settings), true_scores(items)
    questions = list(paper_questions().values())
    people = {q: answers(scores[q.name], q, 0)["expected_rating"] for q in questions[:3]}
    entries = [
        Entry(
            Item(f"{name} {n}.", generic_type="feature" if n % 5 else "is_a"),
            ("minority_characteristic", "majority_statistical", "striking")[n % 3],
            tuple(HumanRating(q, said[n], q.scale_low, q.scale_high) for q, said in people.items()),
        )
        for n in range(items)
    ]
    asked = [(model.name, question) for model in study.file.models for question in questions]
    judgments = {(m, q): answers(scores[q.name], q, seed) for seed, (m, q) in enumerate(asked, 1)}
    store_study(lake, study, Dataset("simulated", entries), judgments)
    return study


def measure(lake: Lake, study: Study) -> float:
    """Analyse a study, and print and return the seconds that it took."""
    seconds, _ = timed(partial(analyse_study, lake, study))
    print(f"{study.name}: {seconds:.0f} s", flush=True)
    return seconds


def main() -> None:
    """Time the analyses at the paper's size, at ten times that, and for a small study."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=PAPER_ITEMS)
    parser.add_argument("--models", type=int, default=RATERS)
    size = parser.parse_args()
    with scratch_lake() as lake:
        analyse_study(lake, simulate(lake, "first", *SMALL))  # so that no timing has dbt's parse
        alone = measure(lake, simulate(lake, "small", *SMALL))
        paper = measure(lake, simulate(lake, "paper", size.items, size.models))
        tenfold = measure(lake, simulate(lake, "tenfold", 10 * size.items, size.models))
        beside = measure(lake, simulate(lake, "small-again", *SMALL))
    print(f"ten times the items: {tenfold / paper:.1f} times as long")
    print(f"the small study beside the others: {beside / alone:.2f} times as long")


if __name__ == "__main__":
    main()
