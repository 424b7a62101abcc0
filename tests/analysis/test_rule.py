from unittest.mock import patch

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from statsmodels.stats.multitest import multipletests

from analysis.resampling.clusters import repeated, with_kinds
from analysis.significance.adjustment import holm
from analysis.significance.rule import Effect, decide
from engine.claims import Claim, ClaimList
from reporting import apa

UP, DOWN = (0.8, 0.5, 1.1, 0.001), (-0.8, -1.1, -0.5, 0.001)
TINY, VAGUE = (0.02, 0.01, 0.03, 0.001), (0.1, -0.4, 0.6, 0.7)


@pytest.mark.parametrize(
    ("numbers", "keys", "verdict", "reason"),
    [
        (UP, {}, "supported", None),
        (DOWN, {}, "supported", None),
        (UP, {"expect": "positive"}, "supported", None),
        (DOWN, {"expect": "positive"}, "contradicted", None),
        (UP, {"expect": "negative"}, "contradicted", None),
        (TINY, {"expect": "positive"}, "supported", None),
        (TINY, {"expect": "positive", "smallest": 0.25}, "absent", None),
        (TINY, {"expect": "none", "smallest": 0.25}, "supported", None),
        (DOWN, {"expect": "none", "smallest": 0.25}, "contradicted", None),
        (UP, {"expect": "none", "smallest": 0.6}, "inconclusive", "may be too small"),
        (VAGUE, {"expect": "none", "smallest": 0.25}, "inconclusive", "large enough to matter"),
        ((0.8, 0.1, 1.5, 0.09), {}, "inconclusive", "after adjustment"),
        ((0.3, -0.1, 0.7, 0.01), {}, "inconclusive", "includes zero"),
        (UP, {"fault": "unusable"}, "inconclusive", "unusable"),
        (TINY, {"smallest": 0.25, "fault": "unusable"}, "inconclusive", "unusable"),
        (DOWN, {"expect": "positive", "doubts": ["a", "b"]}, "inconclusive", "a; b"),
        (TINY, {"smallest": 0.25, "doubts_of_absence": ["there"]}, "inconclusive", "there"),
        ((), {}, "inconclusive", "could not be tested"),
    ],
)
def test_the_rule(numbers, keys, verdict, reason):
    found = decide(Effect(*numbers, **keys))
    assert found.verdict == verdict
    assert found.reason is None if reason is None else reason in found.reason


def test_only_a_raters_measure_in_the_main_wording_is_stated():
    claims = ClaimList({"a": "expected", "human": "written"}, "main")
    keys = [
        (r, m, w) for r in ("a", "human") for m in ("written", "expected") for w in ("main", "x")
    ]
    rows = pd.DataFrame(keys, columns=["rater", "measure", "wording"]).assign(dataset="d")
    words = "the slope", "y fell with x", "b", "points", "t(9) = −5.20"
    rows = claims.judged(rows, lambda _: Claim("H", "term", Effect(*DOWN), *words))
    assert rows["is_supported"].all()
    assert list(rows.dropna(subset="claim").index) == [2, 4]
    numbers = "b = −0.80 points, 95% CI [−1.10, −0.50], t(9) = −5.20, adjusted p = .001."
    assert list(claims.frame()["sentence"]) == [
        f"For a (expected ratings), y fell with x: {numbers}",
        f"For people, y fell with x: {numbers}",
    ]


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.lists(st.tuples(st.sampled_from("ab"), st.floats(0, 1)), min_size=1, max_size=9))
def test_holms_adjustment_is_statsmodels(tests):
    rows = pd.DataFrame(tests, columns=["family", "p_value"])
    with patch("gc.collect"):  # statsmodels collects all garbage in each call, which is slow
        wanted = rows.groupby("family")["p_value"].transform(
            lambda p: multipletests(p, method="holm")[1]
        )
    assert list(holm(rows, ["family"])) == pytest.approx(list(wanted))


@pytest.mark.parametrize(
    ("value", "text"),
    [(0.0004, "p < .001"), (0.04996, "p = .049"), (0.05, "p = .050"), (1, "p > .999")],
)
def test_a_p_value_is_never_rounded_across_the_threshold(value, text):
    assert apa.p_text(value) == text


@pytest.mark.parametrize(
    "frame", ["{} lay {}.", "The {} lays {}.", "Kind {} has {}.", "Die {} {}!"]
)
def test_kinds_and_properties_are_read_from_sentences_that_have_no_subject(frame):
    pairs = [(f"k{kind}", f"p{has}") for kind in range(6) for has in range(5)]
    items = pd.DataFrame({"dataset": "d", "sentence": [frame.format(*pair) for pair in pairs]})
    found = repeated(with_kinds(items))
    assert list(found["kind"]) == [int(kind[1]) for kind, _ in pairs]
    assert list(found["property"]) == [int(has[1]) for _, has in pairs]
    assert list(repeated(with_kinds(items[:20]))) == ["property"]
