"""The matrix A'WA + I of a mixed model, whose determinant Laplace's approximation needs.

A has a row for each answer and a column for each random effect, and W is diagonal. The effects of
one grouping factor, with those nested in it, meet only within a level. These leading effects are
eliminated level by level, which leaves a dense matrix of the rest: their Schur complement.
"""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from analysis.formulas.grouping import Block
from analysis.resampling.bootstrap import Array
from analysis.resampling.clusters import Codes


class Layout:
    """An order of the random effects: `size` for each of `levels` leading groups, then `rest`.

    A group with fewer effects is padded with some that no row has, which change nothing.
    """

    def __init__(self, blocks: Sequence[Block], leading: Codes) -> None:
        self.levels, self.size, self.rest = int(leading.max()) + 1, 0, 0
        places, leads = [], []
        for block in blocks:
            width = len(block.columns.names)
            pairs, pair = np.unique(leading * block.levels + block.codes, return_inverse=True)
            is_nested = len(pairs) == block.levels
            if is_nested:
                within = pair - np.searchsorted(pairs, leading * block.levels)
                first = self.size + within * width
                self.size += (int(within.max()) + 1) * width
            else:
                first = self.rest + block.codes * width
                self.rest += block.levels * width
            places += [first + column for column in range(width)]
            leads += [is_nested] * width
        self._places, self._leads = np.column_stack(places), np.array(leads)
        self.led = self.levels * self.size
        self.count = self.led + self.rest
        self.effects = self._places + np.where(leads, leading[:, None] * self.size, self.led)
        """The effect that each of the blocks' columns stands for in each row, as [row, column]."""

    @property
    def operations(self) -> int:
        """About how many multiplications one factorisation takes."""
        return self.led * (self.size + self.rest) ** 2 + self.rest**3

    @property
    def ends(self) -> Codes:
        """Where the three stored parts end: within leading groups, across, and among the rest."""
        return np.cumsum([self.led * self.size, self.led * self.rest, self.rest**2])

    def pairs(self) -> Codes:
        """Return where each pair of a row's effects is stored, as [row, column, column]."""
        effect, place = self.effects[:, :, None], self._places[:, None, :]
        first, second = self._leads[:, None], self._leads[None, :]
        across = self.ends[0] + effect * self.rest + place
        return np.select(
            [first & second, first, second],
            [effect * self.size + place, across, across.transpose(0, 2, 1)],
            self.ends[1] + (effect - self.led) * self.rest + place,
        )

    def totals(self, values: Array) -> Array:
        """Sum `values` [row, column] by effect."""
        return np.bincount(self.effects.ravel(), values.ravel(), self.count).astype(float)


def cheapest_layout(blocks: Sequence[Block]) -> Layout:
    """Lead with the grouping factor that leaves the least work."""
    return min((Layout(blocks, block.codes) for block in blocks), key=lambda one: one.operations)


class Curvature:
    """A'WA + I, factorised. `values` [row, column] are A's entries, and `weights` are W's."""

    def __init__(self, layout: Layout, pairs: Codes, values: Array, weights: Array) -> None:
        self._layout, self._pairs = layout, pairs
        levels, size, rest = layout.levels, layout.size, layout.rest
        products = (values * weights[:, None])[:, :, None] * values[:, None, :]
        stored = np.bincount(pairs.ravel(), products.ravel(), layout.ends[2])
        within, across, among = np.split(stored, layout.ends[:2])
        root = np.linalg.cholesky(within.reshape(levels, size, size) + np.eye(size))
        self._whiten = np.linalg.inv(root)
        # Both orders of a pair were added to the one part that is stored across.
        self._across = self._whiten / 2 @ across.reshape(levels, size, rest)
        flat = self._across.reshape(layout.led, rest)
        schur = among.reshape(rest, rest) + np.eye(rest) - flat.T @ flat
        self._schur = cho_factor(schur, check_finite=False)
        diagonal = np.r_[np.diagonal(root, axis1=1, axis2=2).ravel(), np.diag(self._schur[0])]
        self.log_determinant = 2 * float(np.log(diagonal).sum())

    def solve(self, vector: Array) -> Array:
        """Return the matrix's inverse times a vector that has a number for each effect."""
        layout = self._layout
        led = self._whiten @ vector[: layout.led].reshape(layout.levels, layout.size, 1)
        flat = self._across.reshape(layout.led, layout.rest)
        rest = cho_solve(self._schur, vector[layout.led :] - led.ravel() @ flat, check_finite=False)
        led = self._whiten.mT @ (led - (flat @ rest).reshape(led.shape))
        return np.concatenate([led.ravel(), rest])

    def inverse_by_row(self) -> Array:
        """Return the inverse's entries among each row's effects, as [row, column, column]."""
        layout = self._layout
        among = cho_solve(self._schur, np.eye(layout.rest), check_finite=False)
        carried = self._whiten.mT @ self._across
        across = -(carried.reshape(layout.led, layout.rest) @ among).reshape(carried.shape)
        within = self._whiten.mT @ self._whiten - across @ carried.mT
        return np.concatenate([within.ravel(), across.ravel(), among.ravel()])[self._pairs]
