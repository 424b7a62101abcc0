"""The one rule by which a test becomes a verdict. Every star and sentence of genlake rests on it.

An effect counts if it is significant after adjustment, its ratings and fit are usable, and no check
disagrees. It is absent if its 95% interval lies within the smallest effect that matters, which is a
test of equivalence. Absence comes first: an effect too small to matter is absent even if it is
significant.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isnan, nan
from typing import Literal, NamedTuple

ALPHA = 0.05

Expectation = Literal["positive", "negative", "none", "either"]
Verdict = Literal["supported", "contradicted", "absent", "inconclusive"]


@dataclass(frozen=True)
class Effect:
    """All that the rule needs to know of one tested effect. A missing number is NaN."""

    estimate: float = nan
    """The size, with its sign. A joint test of several differences has none."""
    ci_low: float = nan
    ci_high: float = nan
    p_adjusted: float = nan
    expect: Expectation = "either"
    smallest: float | None = None
    """The smallest effect that matters, in the estimate's unit."""
    fault: str | None = None
    """Why no test can count: there is no estimate, or the ratings or the fit are unusable."""
    doubts: Sequence[str] = ()
    """What each check that speaks against the effect found, as a clause."""
    doubts_of_absence: Sequence[str] = ()
    """What each check that speaks against the effect's absence found."""

    @property
    def is_significant(self) -> bool:
        """Whether the adjusted test passes, and any interval leaves out zero."""
        return self.p_adjusted < ALPHA and not self.ci_low <= 0 <= self.ci_high

    @property
    def is_negligible(self) -> bool:
        """Whether the whole interval is smaller than the smallest effect that matters."""
        bound = self.smallest or 0
        return -bound < self.ci_low and self.ci_high < bound


class Ruling(NamedTuple):
    """A verdict, and why it is inconclusive if it is."""

    verdict: Verdict
    reason: str | None = None


def decide(effect: Effect) -> Ruling:
    """Return the verdict on an effect."""
    if effect.fault:
        return Ruling("inconclusive", effect.fault)
    if effect.is_negligible:
        if effect.doubts_of_absence:
            return Ruling("inconclusive", "; ".join(effect.doubts_of_absence))
        return Ruling("supported" if effect.expect == "none" else "absent")
    if not effect.is_significant:
        return Ruling("inconclusive", _why_not_significant(effect))
    if effect.doubts:
        return Ruling("inconclusive", "; ".join(effect.doubts))
    if effect.expect == "none":
        if max(effect.ci_low, -effect.ci_high) > (effect.smallest or 0):
            return Ruling("contradicted")
        return Ruling("inconclusive", "it is significant, but may be too small to matter")
    opposite = {"positive": effect.estimate < 0, "negative": effect.estimate > 0}
    return Ruling("contradicted" if opposite.get(effect.expect) else "supported")


def _why_not_significant(effect: Effect) -> str:
    if isnan(effect.p_adjusted):
        return "it could not be tested"
    if effect.p_adjusted < ALPHA:
        return "its interval includes zero"
    is_clear_alone = effect.ci_low > 0 or effect.ci_high < 0
    said = "it is not significant" + " after adjustment" * is_clear_alone
    return said + ", but may be large enough to matter" * bool(effect.smallest)
