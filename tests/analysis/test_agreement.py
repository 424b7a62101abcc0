import numpy as np
import pytest
from scipy import stats

from experiments.ratings.analyses.agreement import agreement_difference


def test_it_equals_a_plain_jackknife_on_the_items_that_all_rated():
    random = np.random.default_rng(0)
    ratings = np.round(random.normal(size=40) + random.normal(size=(3, 40)) * [[0.3], [0.5], [2]])
    ratings[[0, 1, 2], [0, 1, 2]] = np.nan
    complete = ratings[:, 3:]

    def difference(rows):
        r = np.corrcoef(rows)[0]
        return r[1] - r[2]

    left_out = np.array([difference(np.delete(complete, at, axis=1)) for at in range(37)])
    error = np.sqrt(36 / 37 * ((left_out - left_out.mean()) ** 2).sum())
    low, high = stats.t.interval(0.95, 36, difference(complete), error)
    assert agreement_difference(*ratings) == pytest.approx(
        {
            "n": 37,
            "r_first": np.corrcoef(complete)[0, 1],
            "r_second": np.corrcoef(complete)[0, 2],
            "difference": difference(complete),
            "std_error": error,
            "df": 36,
            "ci_low": low,
            "ci_high": high,
            "p_value": 2 * stats.t.sf(abs(difference(complete)) / error, 36),
            "status": "ok",
        }
    )


@pytest.mark.parametrize(
    ("second", "status"),
    [
        ([np.nan] * 12, "too few items"),
        ([3] * 12, "constant ratings"),
        ([3] * 11 + [2], "but for one item"),
        (2 * np.arange(12) ** 2 + 1, "perfectly correlated"),
    ],
)
def test_what_cannot_be_tested_says_why(second, status):
    row = agreement_difference(np.arange(12), np.arange(12) ** 2, second)
    assert status in row["status"]
    assert "difference" not in row
