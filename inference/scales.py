from typing import NamedTuple


class Scale(NamedTuple):
    """The integers from `low` to `high`, both included."""

    low: int
    high: int

    @property
    def values(self) -> range:
        return range(self.low, self.high + 1)

    @property
    def tolerance(self) -> float:
        """How far an expected rating may lie from that of an exhaustive walk."""
        span = self.high - self.low
        return 0.01 if span <= 10 else 0.003 * span
