"""Whether a study has enough items for a candidate to be confirmed, as `plan` can tell."""

from collections.abc import Iterator, Mapping
from math import sqrt
from statistics import NormalDist

from analysis.significance.rule import ALPHA
from engine.study.design import Study
from experiments.discovery.halves import FEWEST_SUBJECTS, half_of, subjects_of
from experiments.discovery.settings import DiscoverySection, factors_of, raters_of
from lake.records.materials import Dataset

_POWER = 0.8
_LOST_TO_CHECKS = 1.4
"""The factor by which the checks and shared subjects widen a weight's error, in the simulations."""
_LARGEST_LIKELY_WEIGHT = 0.5


def size_warnings(study: Study, datasets: Mapping[str, Dataset]) -> Iterator[str]:
    """Yield a warning for each data set on which only a strong candidate could be confirmed."""
    settings = study.file.settings(DiscoverySection)
    if not (candidates := len(settings.candidates) + settings.proposals * bool(settings.proposer)):
        return
    main = {name: datasets[name].entries for name in study.file.main_datasets()}
    subjects = subjects_of(entry.item for entries in main.values() for entry in entries)
    has_people = any(entry.human_ratings for entries in main.values() for entry in entries)
    tests = candidates * len(main) * max(len(raters_of(study)) * (1 + has_people), 1)
    z = sum(map(NormalDist().inv_cdf, (1 - ALPHA / 2 / tests, _POWER)))
    for name, entries in main.items():
        each = (subjects[entry.item.sentence] for entry in entries[: study.file.limit])
        tested = [subject for subject in each if half_of(subject, settings.seed) == 2]
        half, spare = f"the second half of {name}", len(tested) - len(factors_of(study)) - 5
        if (count := len(set(tested))) < FEWEST_SUBJECTS or spare < 1:
            yield (
                f"{half} has {len(tested)} items about {count} subjects, which is too few to test "
                f"a candidate. It needs {FEWEST_SUBJECTS} subjects"
            )
        elif (weight := 1 / sqrt(1 + spare / (_LOST_TO_CHECKS * z) ** 2)) > _LARGEST_LIKELY_WEIGHT:
            yield (
                f"{half} has only {len(tested)} items. With {tests} tests, a candidate is likely "
                f"to be confirmed only if its partial r is {weight:.2f} or more. Add items"
            )
