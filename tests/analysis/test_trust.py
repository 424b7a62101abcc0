import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.multitest import multipletests

from analysis.trust import adjust, compare_wordings

PLACE = {"dataset": "d", "measure": "written", "generic_type": "all"}


def test_p_values_are_adjusted_within_their_family():
    p = [0.001, 0.02, np.nan, 0.04, 0.6, 0.03]
    table = pd.DataFrame({"analysis": list("aaaaab"), "p_value": p, "wording": "w", **PLACE})
    found = adjust(table, ["analysis"], "these")
    wanted = multipletests([0.001, 0.02, 0.04, 0.6], method="fdr_bh")[1]
    assert list(found.p_adjusted.dropna()) == pytest.approx([*wanted, 0.03])
    assert [text.split(",")[0] for text in found.family[[0, 5]]] == [
        "4 test(s): these",
        "1 test(s): these",
    ]
    assert found.loc[2, ["p_adjusted", "family"]].isna().all()


@pytest.mark.parametrize(
    ("estimates", "holds"),
    [
        ([0.3, 0.1, 0.2], True),
        ([-0.3, -0.1], True),
        ([0.3, -0.1, np.nan], False),
        ([0.3, 1e-17], False),
        ([0.3, 0.1, np.nan], None),
        ([0.3], None),
        ([0.3, 0.3], None),
    ],
)
def test_a_sign_holds_only_if_every_wording_shows_it(estimates, holds):
    table = pd.DataFrame({"estimate": estimates, "rater": "m", "term": "t", **PLACE})
    found = compare_wordings(table, ["term"], "estimate").sign_holds
    assert [None if pd.isna(value) else value for value in found] == [holds] * len(estimates)
