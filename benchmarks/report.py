"""The report of many small data sets against their whole run, and again with one of them changed.

python -m benchmarks.report [--datasets N]
"""

import argparse
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.processes import GENLAKE, measure
from benchmarks.scratch import scratch_lake
from benchmarks.simulation import true_scores
from benchmarks.workload import timed
from engine.registry import report_sections
from reporting.page.writer import write_report

_ITEMS = 30


def _write_items(file: Path, seed: int) -> None:
    rated = true_scores(_ITEMS, seed)[["acceptability", "prevalence", "cue_validity"]].clip(-3, 3)
    rated["prevalence"] = (rated["prevalence"] + 3) / 6 * 100
    sentences = [f"Things do {number}." for number in range(_ITEMS)]
    rated.assign(sentence=sentences, generic_type="feature").round(2).to_csv(file, index=False)


def main() -> None:
    """Time the first report, and the report after one data set has changed."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", type=int, default=20)
    count = parser.parse_args().datasets
    with scratch_lake() as lake, TemporaryDirectory() as name:
        tables = (
            f'[[datasets]]\nname = "d{n}"\npath = "{n}.csv"\nbuild = false\n' for n in range(count)
        )
        (study := Path(name, "study.toml")).write_text(f'name = "many"\n{"".join(tables)}')
        for number in range(count):
            _write_items(Path(name, f"{number}.csv"), number)
        whole, _ = measure(GENLAKE, "run", study)
        write = partial(write_report, lake.engine, "many", Path(name, "report"), report_sections())
        first, _ = timed(write)
        _write_items(Path(name, "0.csv"), count)
        measure(GENLAKE, "run", study)
        again, _ = timed(write)
    print(f"The report takes {first:.1f} s, {first / whole:.0%} of a first run's {whole:.0f} s")
    print(f"With one data set changed it takes {again:.1f} s, {again / first:.0%} of that")


if __name__ == "__main__":
    main()
