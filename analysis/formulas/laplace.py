"""Laplace's approximation to the likelihood of an ordered logit with random effects.

The model is that of R's `ordinal::clmm`: P(rank <= k) = expit(thresholds[k] - x @ weights - A @ u),
where the effects u are standard normal, and A is the blocks' columns times the Cholesky factors of
their covariances. The loss is the negative log of the joint density at the most probable u, plus
half the log-determinant of its curvature there. Its gradient is exact.
"""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import block_diag
from scipy.special import expit, log_expit, logit

from analysis.formulas.curvature import Curvature, Layout
from analysis.formulas.fit import roots
from analysis.formulas.grouping import Block
from analysis.resampling.bootstrap import Array
from analysis.resampling.clusters import Codes

_MOST_NEWTON_STEPS = 200


class OrdinalLaplace:
    """The loss as a function of one vector of parameters.

    They are the weights, the first threshold, the logs of the gaps to the later ones, and theta,
    which is the free entries of the Cholesky factors. None has a bound.
    """

    def __init__(self, ranks: Codes, x: Array, blocks: Sequence[Block], layout: Layout) -> None:
        self._ranks, self._x, self._blocks, self._layout = ranks, x, blocks, layout
        self._z = np.hstack([block.standard()[0] for block in blocks])
        self._pairs, self._modes = layout.pairs(), np.zeros(layout.count)
        self._free = np.nonzero(
            block_diag(*roots(blocks, np.ones(sum(block.parameters for block in blocks))))
        )
        self.fixed = x.shape[1] + int(ranks.max())
        """The number of parameters that come before theta."""

    def start(self) -> tuple[Array, Array]:
        """Return parameters to search from, and a guess at the sampling variance of each."""
        n, blocks = len(self._ranks), self._blocks
        cuts = logit(np.bincount(self._ranks).cumsum()[:-1] / n)
        theta = [0.7 * np.equal(*block.free) for block in blocks]
        start = np.concatenate(
            [np.zeros(self._x.shape[1]), cuts[:1], np.log(np.diff(cuts)), *theta]
        )
        by_block = [np.full(block.parameters, 1 / block.levels) for block in blocks]
        return start, np.concatenate([np.full(self.fixed, 4 / n), *by_block])

    def estimates(self, at: Array) -> tuple[Array, Array]:
        """Return the weights and thresholds, and their derivatives as [estimate, parameter]."""
        width = self._x.shape[1]
        gaps = np.exp(at[width + 1 : self.fixed])
        cuts = np.cumsum(np.r_[at[width], gaps])
        change = np.eye(self.fixed)
        change[width:, width:] = np.tri(len(cuts)) * np.r_[1, gaps]
        return np.r_[at[:width], cuts], change

    def __call__(self, at: Array) -> tuple[float, Array]:
        """Return the loss and its gradient."""
        ranks, effects, width = self._ranks, self._layout.effects, self._x.shape[1]
        estimates, change = self.estimates(at)
        edges, linear = np.r_[-np.inf, estimates[width:], np.inf], self._x @ estimates[:width]
        values = self._z @ block_diag(*roots(self._blocks, at[self.fixed :]))
        # An answer's chance is expit(high) * expit(-low) * (1 - exp(-gap)), where low and high are
        # its two thresholds less the linear predictor. The last factor is free of the effects.
        bounds, gaps = edges[[ranks, ranks + 1]] - linear, np.diff(edges)[ranks]
        loss, (below, up_to), curvature = self._find_modes(values, bounds)
        loss += curvature.log_determinant / 2 - np.log(-np.expm1(-gaps)).sum()

        at_low, at_high = below * (1 - below), up_to * (1 - up_to)
        solved = np.einsum("rij,rj->ri", curvature.inverse_by_row(), values)
        half_leverage = (solved * values).sum(axis=1) / 2
        bend_low = half_leverage * at_low * (1 - 2 * below)
        bend_high = half_leverage * at_high * (1 - 2 * up_to)
        # The modes move with the parameters, and the determinant with the modes.
        pull = curvature.solve(self._layout.totals(values * -(bend_low + bend_high)[:, None]))
        shift, by_gap = (values * pull[effects]).sum(axis=1), 1 / np.expm1(gaps)
        by_low = below + by_gap + bend_low + shift * at_low
        by_high = up_to - 1 - by_gap + bend_high + shift * at_high
        by_linear = -(by_low + by_high)
        by_edge = np.bincount(np.r_[ranks, ranks + 1], np.r_[by_low, by_high])
        by_value = (
            by_linear[:, None] * self._modes[effects]
            + (at_low + at_high)[:, None] * solved
            - (1 - up_to - below)[:, None] * pull[effects]
        )
        by_fixed = np.r_[by_linear @ self._x, by_edge[1:-1]] @ change
        return loss, np.r_[by_fixed, (self._z.T @ by_value)[self._free]]

    def _find_modes(self, values: Array, bounds: Array) -> tuple[float, Array, Curvature]:
        """Move the effects to their most probable values, by Newton's method from the last ones.

        Return the loss there, each row's chances of a lower answer and of one no higher, and the
        curvature.
        """

        def evaluate(modes: Array) -> tuple[float, Array]:
            ends = bounds - (values * modes[self._layout.effects]).sum(axis=1)
            return modes @ modes / 2 - (log_expit(-ends[0]) + log_expit(ends[1])).sum(), ends

        loss, ends = evaluate(self._modes)
        for _ in range(_MOST_NEWTON_STEPS):
            chances = expit(ends)
            weights = (chances * (1 - chances)).sum(axis=0)
            curvature = Curvature(self._layout, self._pairs, values, weights)
            downhill = self._layout.totals(values * (chances.sum(axis=0) - 1)[:, None])
            step = curvature.solve(downhill - self._modes)
            if np.abs(step).max() < 1e-9:
                return loss, chances, curvature
            while (tried := evaluate(self._modes + step))[0] > loss * (1 + 1e-12):
                step /= 2
            self._modes, (loss, ends) = self._modes + step, tried
        raise ArithmeticError("the random effects have no most probable values")
