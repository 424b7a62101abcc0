"""How far apart two answers to one prompt are, and which changed answers are asked once more."""

from collections.abc import Iterable, Mapping
from typing import TypeVar

K = TypeVar("K")

SMALLEST_CHANGE = 0.02
"""The smallest change that matters, as a share of the question's scale."""
MOST_REPEATS = 40
"""The most prompts of one data set that a wave asks twice."""
LEAST_COMPARED = 0.8
"""The share of an earlier wave's answers that a later one must have too, to stand for it."""


def distance(one: float | None, other: float | None, span: float) -> float:
    """Return how far apart two ratings are, as a share of a scale of this `span`.

    A reply with no rating, such as a refusal, is the whole scale away from any that has one.
    """
    if one is None or other is None:
        return float((one is None) != (other is None))
    return abs(one - other) / span


def most_changed(distances: Mapping[K, Iterable[float]]) -> list[K]:
    """Return the prompts to ask twice, given each one's distances between the waves by measure.

    The choice takes no notice of which wave gave which answer, and so cannot favour either.
    """
    sizes = {key: [d * (d > SMALLEST_CHANGE) for d in each] for key, each in distances.items()}
    changed = sorted((key for key in sizes if any(sizes[key])), key=str)
    return sorted(changed, key=sizes.__getitem__, reverse=True)[:MOST_REPEATS]
