import pandas as pd
import pytest

from benchmarks.calibration import GROUPS, out_of_bounds, rates


@pytest.mark.long
@pytest.mark.parametrize("group", GROUPS)
def test_a_slice_of_the_calibration_is_within_bounds_and_has_power(group):
    module = pytest.importorskip(f"benchmarks.nulls.{group}")
    items, share = getattr(module, "ITEMS_FOR_POWER", 64), getattr(module, "SHARE_IN_TESTS", 0.15)
    found = rates(group, sizes=[items], share=share)
    assert out_of_bounds(found, errors=2).to_dict("records") == []
    power = found[found.kind == "power"]
    assert len(power)
    assert power[power.rate < 0.25].to_dict("records") == []


def test_a_rate_past_its_bound_is_reported():
    kinds = ["false positives", "false positives", "coverage", "coverage", "power", "unchecked"]
    found = pd.DataFrame({"kind": kinds, "rate": [0.075, 0.2, 0.9, 0.7, 0.1, 0.8], "studies": 60})
    assert list(out_of_bounds(found).rate) == list(out_of_bounds(found, 2).rate) == [0.2, 0.7]
