"""Item columns in formulas: codes, numbers far from zero or very small, and rows left out."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from analysis.formulas.results import fit_formulas
from analysis.formulas.syntax import Formula, parse
from benchmarks.designs import observed


def trials(groups=24, each=8):
    random = np.random.default_rng(1)
    rows = pd.DataFrame({"item": [f"s{n}" for n in range(groups * each)], "rater": "m"})
    group = np.arange(len(rows)) // each
    rows["set"], rows["kind"] = [f"g{n}" for n in group], random.choice(["a", "b"], len(rows))
    rows["x"], rows["z"] = random.integers(-150, 150, (2, len(rows))).astype(float)
    intercepts, slopes = random.normal(size=(2, groups))
    noise = random.normal(size=len(rows))
    rows["y"] = intercepts[group] + (1 + slopes[group] / 2) * rows.x / 100 + noise
    return rows


def fit(text, study, family="gaussian", scale=(-9, 9)):
    study = observed(study, {}, y=scale) if isinstance(study, pd.DataFrame) else study
    found = fit_formulas([Formula("f", parse(text), family)], study)
    return found | {"terms": found["regression_terms"].set_index("term")}


@pytest.mark.parametrize(("offset", "unit"), [(1.7e9, 1), (1.7e12, 1), (0, 1e-13), (0, 1e13)])
@pytest.mark.parametrize(
    ("family", "formula"),
    [
        ("gaussian", "y ~ x"),
        ("gaussian", "y ~ center(x)"),
        ("gaussian", "y ~ kind * x + (1 + x | set)"),
        ("gaussian", "y ~ 0 + kind / x"),
        ("binomial", "y ~ x"),
        ("binomial", "y ~ x + (1 | set)"),
        ("ordinal", "y ~ x"),
    ],
)
def test_a_slope_does_not_depend_on_its_offset_or_unit(family, formula, offset, unit):
    rows, scale = trials(), (0, 1) if family == "binomial" else (-9, 9)
    rows["y"] = {"binomial": (rows.y > 0) * 1.0, "ordinal": rows.y.round().clip(-2, 2)}.get(
        family, rows.y
    )
    near = fit(formula, rows, family, scale)
    far = fit(formula, rows.assign(x=rows.x * unit + offset), family, scale)
    assert set(far["terms"].status) == {"ok"}
    slopes = near["terms"].index.str.contains("x")
    for column in ("estimate", "std_error"):
        wanted = near["terms"][column][slopes].to_numpy()
        assert far["terms"][column][slopes].to_numpy() * unit == pytest.approx(wanted, 1e-3)
    means = (each["condition_means"][["estimate", "std_error"]].to_numpy() for each in (far, near))
    assert next(means) == pytest.approx(next(means), 1e-3)


def test_coefficients_and_variances_stay_in_the_variables_own_units():
    rows = trials()
    far = rows.assign(x=rows.x + 1e5, z=rows.z + 2e5)
    x = np.column_stack([np.ones(len(far)), far.x, far.z, far.x * far.z])
    sizes = np.linalg.norm(x, axis=0)
    wanted = np.linalg.lstsq(x / sizes, far.y)[0] / sizes
    assert fit("y ~ x * z", far)["terms"].estimate.to_numpy() == pytest.approx(wanted, 1e-5)
    slope = (far.x @ far.y) / (far.x @ far.x)
    assert fit("y ~ 0 + x", far)["terms"].estimate["x"] == pytest.approx(slope)

    near, moved = (
        fit("y ~ x + (1 + x | set)", each)["variance_components"] for each in (rows, far)
    )
    intercept, of_x, both = near.estimate[:3]
    wanted = [intercept - 2e5 * both + 1e10 * of_x, of_x, both - 1e5 * of_x]
    assert list(moved.estimate[:3]) == pytest.approx(wanted, 1e-3)


def test_a_time_and_the_time_elapsed_are_still_collinear():
    rows = trials()
    terms = fit("y ~ x + z", rows.assign(z=rows.x, x=rows.x + 1.7e12))["terms"]
    assert "collinear" in terms.status["z"]


@pytest.mark.parametrize(
    "codes",
    [
        [f"1.{n}" for n in range(1, 25)],
        ["01", "1", "001", "1.0", "1e3", "1000", *map(str, range(2, 20))],
        [f"12345678901234567{n:02}" for n in range(24)],
    ],
)
def test_codes_that_are_one_number_stay_apart(codes):
    rows = trials()
    rows["code"] = [codes[int(name[1:])] for name in rows.set]
    as_codes, as_words = (fit(f"y ~ x + (1 | {name})", rows) for name in ("code", "set"))
    assert as_codes["variance_components"].n[0] == 24
    columns = ["estimate", "std_error", "df"]
    wanted = as_words["terms"][columns].to_numpy()
    assert as_codes["terms"][columns].to_numpy() == pytest.approx(wanted, 1e-4)
    means = fit("y ~ factor(code)", rows)["condition_means"].set_index("condition").estimate
    assert means.to_dict() == pytest.approx(rows.groupby("code=" + rows.code).y.mean().to_dict())


def test_rows_that_are_left_out_are_counted_under_their_first_reason():
    rows = trials()
    rows.loc[:1, "y"], rows.loc[1:5, "x"] = np.nan, np.nan
    items = pd.DataFrame({"dataset": "d", "sentence": [*rows.item, "never rated"]})
    found = fit("y ~ x", replace(observed(rows, {}, y=(-9, 9)), items=items))
    why = (
        "3 with no rating of y (“s0”, “s1”, “never rated”); "
        "4 with no value of x (such as “s2”, “s3”, “s4”)"
    )
    for name in ("regression_terms", "regression_fits"):
        assert list(found[name].loc[0, ["n", "n_left_out", "left_out"]]) == [186, 7, why]
    whole = fit("y ~ z", trials())["regression_fits"]
    assert (whole.n_left_out[0], whole.left_out[0]) == (0, None)
