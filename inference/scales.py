import re
from typing import NamedTuple

NUMBER_THEN_OTHER_TEXT = re.compile(rb"([^0-9]*[0-9]+)[^0-9]")
"""Where an answer ends, for local and hosted models alike."""


class Scale(NamedTuple):
    """The integers from `low` to `high`, both included."""

    low: int
    high: int

    @property
    def values(self) -> range:
        return range(self.low, self.high + 1)

    def spellings(self) -> dict[bytes, int]:
        """Every way of writing an answer, the lowest answer first."""
        return {
            f"{space}{sign}{abs(value)}".encode(): value
            for value in self.values
            for sign in (("-", "−") if value < 0 else ("", "+"))
            for space in ("", " ")
        }

    @property
    def tolerance(self) -> float:
        """How far an expected rating may lie from that of an exhaustive walk."""
        span = self.high - self.low
        return 0.01 if span <= 10 else 0.003 * span
