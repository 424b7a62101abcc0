"""Add up a prompt's answer distribution, following only the branches that can matter.

An answer may take several tokens, so its probability is a sum over paths through a tree of
continuations. A branch that is not followed counts where it stands: "7" as 7, a lone "-" as
nothing. The walk goes on until the open branches, whatever they turned out to be, could not move
the expected rating by more than the scale's tolerance, nor valid mass by more than `MASS_TOLERANCE`
of itself.
"""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from inference.answers.answer_sets import AnswerSet
from inference.answers.spellings import AnswerTokens, Prefix

if TYPE_CHECKING:  # it imports torch, which a hosted model does not need
    from inference.answers.word_spellings import WordTokens

MASS_TOLERANCE = 0.02

Branch = tuple[int, ...]
"""Tokens that follow a prompt."""


class Tally:
    """The probability that has reached an answer, and the branches that hold the rest."""

    def __init__(self, scale: AnswerSet, root: Prefix) -> None:
        self.scale = scale
        self.open: dict[Branch, tuple[float, Prefix]] = {(): (1.0, root)}
        self._settled = np.zeros(len(scale.values))

    def distribution(self) -> NDArray[np.float64]:
        """Return each answer's probability, [answer], with open branches counted as they stand."""
        probs = self._settled.copy()
        for prob, prefix in self.open.values():
            if prefix.answer is not None:
                probs[prefix.answer] += prob
        return probs

    def wanted(self) -> list[Branch]:
        """Return the branches to follow next, or none once the result is within tolerance."""
        settled = float(self._settled.sum())
        # Only settled mass is sure to be valid, so it alone may end the walk. Before that, a
        # guess at the final mass keeps the first rounds from following every branch.
        guess = settled + 0.5 * sum(prob for prob, _ in self.open.values())
        return self._beyond_tolerance(guess) or self._beyond_tolerance(settled)

    def _beyond_tolerance(self, mass: float) -> list[Branch]:
        if not self.open:
            return []
        counted = self.distribution()
        values = np.array(self.scale.values)
        mean = counted @ values / counted.sum() if counted.any() else values.mean()
        rows = [
            (prob, prefix.lowest, prefix.highest, mean if prefix.value is None else prefix.value)
            for prob, prefix in self.open.values()
        ]
        prob, lowest, highest, standing = np.array(rows).T
        # Mass that proves invalid pulls the mean nowhere, as if it stood on the mean itself.
        risks = prob * np.array(
            [
                (np.maximum(highest, mean) - standing) / self.scale.tolerance,
                (standing - np.minimum(lowest, mean)) / self.scale.tolerance,
                np.full_like(prob, 1 / MASS_TOLERANCE),
            ]
        )
        order = np.argsort(risks.max(axis=0), kind="stable")
        too_risky = (risks[:, order].cumsum(axis=1) > mass).any(axis=0)
        branches = list(self.open)
        return [branches[index] for index in order[too_risky]]


class Walk(Tally):
    """The walk over a local model's answers, where every next token's probability is known."""

    def __init__(self, scale: AnswerSet, root: Prefix, tokens: "AnswerTokens | WordTokens") -> None:
        super().__init__(scale, root)
        self.tokens = tokens

    def follow(self, branch: Branch, next_probs: list[float], digit_prob: float = 1) -> None:
        """Replace an open branch by what comes after it.

        `next_probs` has a probability for each of `tokens.texts`. A number stands unless a digit
        follows, which has `digit_prob`. The tokens of words leave no such remainder.
        """
        prob, prefix = self.open.pop(branch)
        continues, ends = prefix.steps()
        if prefix.answer is not None:
            self._settled[prefix.answer] += prob * max(1 - digit_prob, 0)
        for token, answer in ends:
            self._settled[answer] += prob * next_probs[token]
        for token, longer in continues:
            if next_probs[token] > 0:
                self.open[(*branch, self.tokens.ids[token])] = (prob * next_probs[token], longer)
