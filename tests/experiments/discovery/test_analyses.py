import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from statsmodels.stats.multitest import multipletests

from analysis.regression.specifications import ACCEPTABILITY
from benchmarks.nulls.discovery import FACTORS, World
from experiments.discovery.analyses.embeddings import PENALTIES, folds_of, ridge, unexplained


@pytest.fixture
def world():
    return World(240, np.random.default_rng(1))


def test_a_candidates_row_equals_plain_fits_to_the_second_half(world):
    world.true[ACCEPTABILITY] = world.true[ACCEPTABILITY] + 0.8 * (planted := world.draw())
    state = world.random.bit_generator.state
    rows = world.tested(candidates := {"planted": planted, "noise": planted[::-1]})
    world.random.bit_generator.state = state
    written = next(t for t in world.targets(candidates) if t.key["measure"] == "written")
    ratings = written.cell.own[world.halves == 2]
    z, subjects = (ratings - ratings.mean()) / ratings.std(), world.subjects[world.halves == 2]

    def fit(columns, kept):
        return sm.OLS(z[ACCEPTABILITY][kept], sm.add_constant(z[columns])[kept]).fit()

    def missed(columns):
        x = sm.add_constant(z[columns])
        held = (fit(columns, subjects != s).predict(x[subjects == s]) for s in set(subjects))
        return ((pd.concat(held) - z[ACCEPTABILITY]) ** 2).mean()

    row, both = rows.iloc[0], [*FACTORS, "planted"]
    assert (row["question"], row["n"], row["confirmed"]) == ("planted", len(z), True)
    assert row["estimate"] == pytest.approx(fit(both, subjects >= 0).params["planted"])
    gain = (missed(FACTORS) - missed(both)) / z[ACCEPTABILITY].var(ddof=0)
    assert row["held_out_r2_gain"] == pytest.approx(gain)
    holm = multipletests(rows["checked_p_value"], method="holm")[1]
    assert list(rows["p_adjusted"]) == pytest.approx(list(holm))
    assert not rows["confirmed"][rows["question"] == "noise"].any()


def test_a_copy_of_acceptability_or_of_a_factor_is_flagged_and_never_confirmed(world):
    rows = world.tested(
        {"again": world.true[ACCEPTABILITY], "often": world.true["prevalence"]}, reliability=0.95
    )
    flagged = rows.groupby("question")["restates"].agg(set).to_dict()
    assert flagged == {"again": {ACCEPTABILITY}, "often": {"prevalence"}}
    assert not rows["confirmed"].any()


@pytest.mark.parametrize("width", [8, 60])
def test_ridge_equals_the_normal_equations_at_the_penalty_that_refitting_chooses(width):
    random = np.random.default_rng(0)
    subjects = np.sort(random.integers(20, size=40))
    x = np.column_stack([np.ones(40), random.normal(size=40)])
    vectors = random.normal(size=(40, width)) / width**0.5
    y = x[:, 1] + vectors[:, :8].sum(axis=1) * width**0.5 + random.normal(size=40)
    both = np.hstack([x, vectors])

    def weights(penalty, kept):
        inner = both[kept].T @ both[kept] + np.diag([0, 0, *[penalty] * width])
        return np.linalg.solve(inner, both[kept].T @ y[kept])

    def missed(penalty):
        errors = ((y - both @ weights(penalty, subjects != s))[subjects == s] for s in {*subjects})
        return sum(each @ each for each in errors)

    wanted = weights(min(PENALTIES, key=missed), subjects >= 0)[2:]
    assert ridge(y, x, vectors, subjects) == pytest.approx(wanted, abs=1e-6)


def test_an_embedding_that_only_tells_the_subject_adds_nothing(world):
    """Half of what is left over is the subject's, which folds of items would give away."""
    own = np.random.default_rng(0).normal(size=(240, 200)) / 200**0.5
    embeddings = {str(item): own[subject] for item, subject in enumerate(world.subjects)}
    row = unexplained(world.targets({})[0], embeddings, 0)
    assert row["held_out_r2_gain"] < 0.01 < row["r2_factors"]
    assert pd.Series(folds_of(world.subjects, 0)).groupby(world.subjects).nunique().max() == 1
