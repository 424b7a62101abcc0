"""A formula with crossed random slopes, fitted to 100,000 simulated answers.

python -m benchmarks.formulas
"""

import sys
import time

import numpy as np
import pandas as pd
from numpy.random import Generator

from analysis.formulas.results import fit_formulas
from analysis.formulas.syntax import Formula, parse
from benchmarks.designs import CONTEXTS, observed

FORMULA = "y ~ context * domain + (1 + context * domain | participant) + (1 + context | item)"
MOST_SECONDS = 120


def experiment(
    random: Generator, items: int, people: int, each: int, interaction: float = 0
) -> pd.DataFrame:
    """Simulate participants who each rate `each` items, in one context an item.

    Social items are 1 higher. The effect of context is zero on average, but varies by item and by
    participant.
    """
    person = np.repeat(np.arange(people), each)
    item = np.concatenate([random.choice(items, each, replace=False) for _ in range(people)])
    context, social = random.integers(2, size=len(item)), item % 2
    by_person, by_item = random.normal(size=(3, people)), random.normal(size=(2, items))
    y = social + interaction * context * social + random.normal(size=len(item))
    y += 0.7 * (by_person[0, person] + by_item[0, item])
    y += 0.8 * (context - 0.5) * (by_person[1, person] + by_item[1, item])
    y += 0.8 * (social - 0.5) * by_person[2, person]
    labels = {
        "context": np.take(CONTEXTS, context),
        "domain": np.take(["animal", "social"], social),
    }
    return pd.DataFrame({"participant": person, "item": item, "y": y, **labels})


def main() -> None:
    """Time the fit, and fail if it is too slow or unusable."""
    trials = experiment(np.random.default_rng(0), 500, 1000, 100, interaction=-0.5)
    study = observed(trials, {"context": CONTEXTS}, y=(-10, 10))
    wall, cpu = time.perf_counter(), time.process_time()
    terms = fit_formulas([Formula("large", parse(FORMULA))], study)["regression_terms"]
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(terms.reindex(columns=["term", "estimate", "std_error", "df", "health"]).to_string())
    print(f"{len(trials):,} answers: {cpu:.0f} s of CPU time, {wall:.0f} s in all")
    if min(cpu, wall) > MOST_SECONDS or not terms["is_usable"].all():
        sys.exit(f"It should give a usable fit within {MOST_SECONDS} s")


if __name__ == "__main__":
    main()
