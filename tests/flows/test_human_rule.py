import io

import pytest

from engine.registry import report_sections
from flows.runner.run import run_study
from lake.queries import query
from reporting.terminal.summary import write_summary
from tests.studies import write_study

# Computed independently from the mean ratings of Prasada et al. (2013): n, P, C, P:C and R².
REFERENCE = {
    "feature": (64, 0.5396, 0.4445, -0.1759, 0.5659),
    "is_a": (20, 0.8177, -0.1711, -0.0639, 0.8777),
}


@pytest.mark.usefixtures("prefect_api")
def test_peoples_ratings_give_the_human_rule_through_postgres_and_dbt(
    lake, engine, prasada, tmp_path
):
    run_study(lake, write_study(tmp_path, items=prasada.read_text()))
    for generic_type, (n, *weights, r2) in REFERENCE.items():
        terms = query(
            engine,
            "select * from report.regression_terms where analysis = 'interaction' "
            "and generic_type = %s order by term = 'prevalence' desc, term",
            [generic_type],
        ).records()
        assert [term["estimate"] for term in terms] == pytest.approx(weights, abs=5e-5)
        assert {(t["rater"], t["measure"], t["n"]) for t in terms} == {("human", "written", n)}
        assert terms[0]["r2"] == pytest.approx(r2, abs=5e-5)
        assert generic_type == "is_a" or terms[2]["paper_p_value"] == pytest.approx(
            0.0297, abs=5e-5
        )
    write_summary(lake, "ducks", out := io.StringIO(), report_sections())
    # Some kinds and properties repeat, and over those the ordered logit does not find the product.
    assert "64 0.540* 0.445* -0.176 0.566 -0.471" in " ".join(out.getvalue().split())
