"""The parts that the claims about ratings have in common."""

from collections.abc import Collection
from dataclasses import dataclass
from math import isnan

from analysis.cells import Row
from engine.claims import number, text
from reporting import apa
from reporting.wording import spoken

_SCORES = {"p_acceptability": "P-Acceptability", "slor": "SLOR"}
"""The measures that stand in for a model's acceptability, but are not ratings."""


@dataclass(frozen=True)
class Headlines:
    """Which of the paper's results lead the report of a study that planned no claim."""

    questions: Collection[tuple[str, str]] = ()
    """Each data set with the question on which agreement with people does."""
    types: Collection[tuple[str, str]] = ()
    """Each data set with the type of item on which the rule's weights do."""


def is_of_ratings(row: Row) -> bool:
    """Say whether a row's measure is a rating, and no score of the sentence's probability."""
    return row["measure"] not in _SCORES


def outcome(row: Row, question: str) -> str:
    """Return what was measured: the question in words, or the score that stands in for it."""
    return _SCORES.get(row["measure"], spoken(question))


def with_measure(name: str, row: Row) -> str:
    """Return a claim's name, which also names a score that stands in for ratings."""
    return name if is_of_ratings(row) else f"{name}, {row['measure']}"


def by_sign(value: float, positive: str, negative: str) -> str:
    """Choose the words for an estimate's direction."""
    return negative if value < 0 else positive


def statistics(row: Row, test: str = "", unit: str = "items") -> str:
    """Return a test statistic with the size of its sample, and how that was clustered."""
    clusters = text(row, "clustered_by")
    sample = f"{row['n']:,.0f} {unit}" + f" clustered by {clusters}" * bool(clusters)
    return ", ".join(filter(None, [test, sample]))


def t_test(row: Row, estimate: str = "estimate") -> str:
    """Return a row's t statistic in words, or nothing if it has none."""
    error = number(row, "std_error")
    return apa.t_text(row[estimate] / error, number(row, "df")) if error > 0 else ""


def f_test(f: float, df1: float, df2: float) -> str:
    """Return an F statistic in words, or nothing if there is none."""
    return "" if isnan(f) else apa.f_text(float(f), df1, df2)
