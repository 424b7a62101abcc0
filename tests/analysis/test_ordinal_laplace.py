"""Ordered logits with random effects, against dense matrices and R's covariances."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import block_diag
from scipy.optimize import minimize
from scipy.special import expit

from analysis.formulas import ordinal
from analysis.formulas.curvature import Layout
from analysis.formulas.design import Columns
from analysis.formulas.fit import SINGULAR, roots
from analysis.formulas.grouping import Block
from analysis.formulas.laplace import OrdinalLaplace

FOLDER = Path(__file__).with_name("lme4")


def block(groups, *slopes, correlated=True):
    values = np.column_stack([np.ones(len(groups)), *slopes])
    names = [str(index) for index in range(values.shape[1])]
    columns = Columns(values=values, names=names, terms=[()] * len(names))
    return Block("group", np.unique(groups, return_inverse=True)[1], columns, correlated)


@pytest.mark.parametrize("leading", range(3))
def test_the_loss_and_its_gradient_are_those_of_dense_matrices(leading):
    random, n = np.random.default_rng(0), 40
    ranks, item, person, side = (random.integers(size, size=n) for size in (4, 6, 3, 2))
    x = random.normal(size=(n, 2))
    blocks = [
        block(item, x[:, 0]),
        block(person, x[:, 1], correlated=False),
        block(item * 2 + side * (item > 1)),
    ]
    loss = OrdinalLaplace(ranks, x, blocks, Layout(blocks, blocks[leading].codes))
    at = random.normal(scale=0.6, size=len(loss.start()[0]))
    edges = np.r_[-np.inf, np.cumsum([at[2], *np.exp(at[3:5])]), np.inf]
    z = [np.eye(b.levels)[b.codes][:, :, None] * b.standard()[0][:, None] for b in blocks]
    factors = [
        np.kron(np.eye(b.levels), r) for b, r in zip(blocks, roots(blocks, at[5:]), strict=True)
    ]
    a = np.hstack([part.reshape(n, -1) for part in z]) @ block_diag(*factors)

    def by_row(u, shift=0.0):
        linear = x @ at[:2] + a @ u + shift
        return -np.log(expit(edges[ranks + 1] - linear) - expit(edges[ranks] - linear))

    best = minimize(lambda u: by_row(u).sum() + u @ u / 2, np.zeros(a.shape[1]))
    weights = (by_row(best.x, 1e-3) - 2 * by_row(best.x) + by_row(best.x, -1e-3)) / 1e-6
    determinant = np.linalg.det(a.T * weights @ a + np.eye(a.shape[1]))
    value, gradient = loss(at)
    assert value == pytest.approx(best.fun + np.log(determinant) / 2, abs=1e-4)
    slopes = [(loss(at + h)[0] - loss(at - h)[0]) / 2e-4 for h in 1e-4 * np.eye(len(at))]
    assert list(gradient) == pytest.approx(slopes, abs=1e-4)


def test_the_whole_covariance_is_that_of_clmm():
    trials = pd.read_csv(FOLDER / "trials.csv")
    told, artifact = 1.0 * (trials.context == "told"), 1.0 * (trials.domain == "artifact")
    x = np.column_stack([np.ones(len(trials)), told, artifact, told * artifact])
    blocks = [block(trials.participant, told), block(trials.item)]
    ours = ordinal.mixed(trials.y.to_numpy() - 1, x, blocks).covariance[1:, 1:]
    theirs = json.loads((FOLDER / "fits.json").read_text())["ordinal_slope"]["covariance"]
    theirs = np.roll(theirs, 3, (0, 1))  # R puts the thresholds first
    errors = np.sqrt(np.diag(theirs))
    assert np.abs((ours - theirs) / np.outer(errors, errors)).max() < 0.002


@pytest.mark.parametrize("has_slope", [False, True])
def test_groups_that_are_all_alike_give_the_fit_without_them(has_slope):
    ranks, told = np.tile([0, 0, 1, 2, 0, 1, 2, 2], 10), np.tile(np.repeat([0.0, 1.0], 4), 10)
    x = np.column_stack([np.ones(80), told])
    fit = ordinal.mixed(ranks, x, [block(np.arange(80) // 8, *[told] * has_slope)])
    without = ordinal.plain(ranks, x)
    assert fit.problems == [SINGULAR]
    assert fit.estimates == pytest.approx(without.estimates, abs=1e-4)
    assert fit.covariance == pytest.approx(without.covariance, abs=1e-4)
