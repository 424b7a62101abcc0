"""How often the report's tests pass when nothing is there, and how often its intervals cover.

python -m benchmarks.calibration [GROUP ...]

Prints the manual's table, and fails if a rate is out of bounds.
"""

import pkgutil
import sys
from collections.abc import Iterable
from importlib import import_module
from zlib import crc32

import numpy as np
import pandas as pd

from benchmarks import nulls

SIZES = (28, 64, 582)
MOST_FALSE_POSITIVES, LEAST_COVERAGE = 0.075, 0.9
GROUPS = [module.name for module in pkgutil.iter_modules(nulls.__path__)]


def rates(group: str, sizes: Iterable[int] = SIZES, share: float = 1) -> pd.DataFrame:
    """Return a row per claim and size, from this share of the group's simulated studies."""
    rows = []
    for simulate, studies in import_module(f"{nulls.__name__}.{group}").SIMULATIONS.items():
        for items in sizes:
            random = np.random.default_rng([crc32(simulate.__name__.encode()), items])
            for _ in range(round(studies * share)):
                rows += [(*outcome, items) for outcome in simulate(items, random)]
    outcomes = pd.DataFrame(rows, columns=[*nulls.CheckResult._fields, "items"])
    grouped = outcomes.astype({"happened": float}).groupby(["claim", "kind", "items"], sort=False)
    return grouped["happened"].agg(rate="mean", studies="size").reset_index()


def out_of_bounds(found: pd.DataFrame, errors: float = 0) -> pd.DataFrame:
    """Return the rows that miss their bound by more than this many standard errors."""
    is_test = found["kind"] == "false positives"
    allowed = np.where(is_test, MOST_FALSE_POSITIVES, 1 - LEAST_COVERAGE)
    wrong = found["rate"].where(is_test, 1 - found["rate"])
    slack = errors * np.sqrt(allowed * (1 - allowed) / found["studies"]) + 1e-9
    missed: pd.Series[bool] = (is_test | (found["kind"] == "coverage")) & (wrong > allowed + slack)
    return found[missed]


def main(groups: list[str]) -> None:
    """Print the rates of these groups, or of all, and fail if any is out of bounds."""
    print(f"| Test or interval | Rate of | {' | '.join(f'{n} items' for n in SIZES)} |")
    print("| --- " * (2 + len(SIZES)) + "|")
    failed = []
    for group in groups or GROUPS:
        found = rates(group)
        for (claim, kind), rows in found.groupby(["claim", "kind"], sort=False):
            rate = dict(zip(rows["items"], rows["rate"], strict=True))
            cells = (f"{rate[n]:.1%}" if n in rate else "–" for n in SIZES)
            print(f"| {claim} | {kind} | {' | '.join(cells)} |", flush=True)
        failed += list(out_of_bounds(found)["claim"].unique())
    sys.exit(f"Out of bounds: {'; '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main(sys.argv[1:])
