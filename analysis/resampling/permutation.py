"""Seeded permutation tests of many columns against one outcome.

A score is the sum of a column's products with the outcome, over the root of their sum of squares.
So the test also holds, in large samples, where only a column's spread depends on the outcome.

Every rotation of a shuffle is a permutation too, and one Fourier transform scores them all. The
first shuffle is the observed order, so the observed score is exchangeable with all the others.
"""

import numpy as np
from scipy.fft import irfft, rfft

from analysis.resampling.bootstrap import Array

_ENOUGH_AS_HIGH = 100
"""A column stops once this many permutations score as high: its p-value is known to a tenth."""
_PER_COLUMN, _PER_TEST = 1000, 100
"""The least budget of permutations for each column here, and for each test of the family.

The columns that have not stopped share it. To pass a two-sided test adjusted for the family, they
need 40 for each test.
"""
_SCORES_AT_ONCE = 1_000_000
_TIE, _ZERO, _FLOOR = 1e-3, 1e-9, 0.01


def upper_tails(columns: Array, outcome: Array, tests: int = 0, least: Array | float = 0) -> Array:
    """Return, for each column, the share of the outcome's permutations that score as high.

    `columns` is [item, column]. `tests` is the size of the family, if they are only a part of it.
    No share is below `least`, a column's tail by another test, which spares it permutations.
    """
    budget = max(_PER_COLUMN * columns.shape[1], _PER_TEST * tests)
    random, size = np.random.default_rng(0), len(outcome)
    order = random.permutation(size)  # neighbours may be alike, and rotations keep them together
    rows, outcome = columns[order].T, outcome[order]
    rows = np.where(np.abs(rows) < _ZERO, 0, rows)
    # No sum of squares is then so small that the transform's rounding matters.
    floor = _FLOOR * (rows**2).sum(axis=1) * (outcome**2).mean() + _ZERO**2
    bar = rows @ outcome / np.sqrt(rows**2 @ outcome**2 + floor) - _TIE
    spectra = [rfft((rows**power).astype(np.float32, order="C")).conj() for power in (1, 2)]
    as_high, tried = np.zeros(len(rows)), np.zeros(len(rows))
    running, shuffles = np.arange(len(rows)), outcome[None]
    while True:
        sums, squares = (
            irfft(spectrum[running, None] * rfft((shuffles**power).astype(np.float32)), size)
            for power, spectrum in enumerate(spectra, 1)
        )
        scores = sums / np.sqrt(squares + floor[running, None, None].astype(np.float32))
        as_high[running] += (scores >= bar[running, None, None]).sum(axis=(1, 2))
        tried[running] += shuffles.size
        running = running[np.maximum(as_high, least * tried)[running] < _ENOUGH_AS_HIGH]
        if not len(running) or tried[running].sum() >= budget:
            return np.asarray(np.maximum(as_high / tried, least))
        more = int(min(tried.max(), _SCORES_AT_ONCE / len(running))) // size
        shuffles = random.permuted(np.tile(outcome, (max(more, 1), 1)), axis=1)
