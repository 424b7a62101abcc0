"""A simulated study with gaps and bad raters, through dbt and the analyses, against pandas."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.formula.api import ols

from benchmarks.nulls.agreement import pair_interval
from benchmarks.simulation import analyse_study, answers, store_study, true_scores
from engine.study.design import Study
from lake.queries import query
from lake.records.materials import Dataset, Entry, HumanRating, Item

N = 90
GROUPS = {"a": "trio", "b": "trio", "Qwen3-8B": "trio", "bad": None}
STUDY = Study.from_stored(
    {
        "name": "simulated",
        "wordings": ["paper", "plain"],
        "datasets": [{"name": "d", "path": "-"}],
        "models": [{"name": name, "id": "x", "group": group} for name, group in GROUPS.items()],
        "custom_questions": [{"name": "danger", "stem": "{sentence}?", "scale": [1, 7]}],
        "regressions": [
            {
                "name": "mine",
                "terms": ["prevalence", "cue_validity", "danger"],
                "compared_to": "baseline",
            }
        ],
    }
)
TYPES = pd.Series(["feature"] * 70 + ["is_a"] * 16 + [None] * 4)
KINDS = pd.Series([n % 14 if n < 70 else n for n in range(N)])
SCORES = true_scores(N).assign(danger=lambda d: -d.acceptability)
KNOWN = STUDY.known_questions()
PEOPLE = pd.DataFrame(
    {name: answers(SCORES[name], KNOWN[name], 99).expected_rating for name in list(KNOWN)[:3]}
).mask(np.eye(N, 3, dtype=bool))


def planted(seed, rater, question):
    scores = SCORES[question.name]
    if (rater, question.name) == ("bad", "overreach"):
        scores = SCORES.acceptability
    if (rater, question.name, question.wording) == ("b", "factuality", "plain"):
        scores = -scores
    frame = answers(scores, question, seed)
    if (rater, question.name) == ("bad", "strikingness"):
        frame["written_rating"] = 0.0
    if (rater, question.name) == ("bad", "characteristicness"):
        frame.loc[:29, "written_rating"], frame["valid_mass"] = np.nan, 0.2
    if (rater, question.name) == ("a", "danger"):
        frame.loc[TYPES == "is_a", ["written_rating", "expected_rating"]] = 7.0
    return frame


ASKED = [(rater, question) for rater in GROUPS for question in STUDY.asked_questions()]
JUDGMENTS = {asked: planted(seed, *asked) for seed, asked in enumerate(ASKED)}
FRAMES = {
    (rater, wording, question.name): JUDGMENTS[rater, question]
    for rater in GROUPS
    for wording, questions in STUDY.questions_by_wording().items()
    for question in questions
}


@pytest.fixture(scope="module")
def table(module_lake, module_engine):
    entries = [
        Entry(
            Item(f"Things{KINDS[n]} do {n}.", generic_type=TYPES[n] if n < 86 else None),
            human_ratings=tuple(
                HumanRating(KNOWN[name], rating, KNOWN[name].scale_low, KNOWN[name].scale_high)
                for name, rating in PEOPLE.loc[n].dropna().items()
            ),
        )
        for n in range(N)
    ]
    store_study(module_lake, STUDY, Dataset("simulated", entries), JUDGMENTS)
    analyse_study(module_lake, STUDY)

    def read(name, where="true"):
        rows = query(module_engine, f"select * from {name} where {where}").records()
        assert rows
        return rows

    return read


def place(rater, measure):
    return f"(rater, measure, wording, generic_type) = ('{rater}', '{measure}', 'paper', 'all')"


def ratings(rater, question, row):
    """Those of a model, of people or of the group, on the items that a result's row is about."""
    if rater == "human":
        values = PEOPLE.reindex(columns=[question])[question]
    elif rater == "trio":
        members = pd.concat([ratings(name, question, row) for name in list(GROUPS)[:3]], axis=1)
        values = members.mean(axis=1).where(members.count(axis=1) > 1)
    elif rater == "others":
        others = [ratings(m, question, row) for m in list(GROUPS)[:3] if m != row["rater"]]
        values = pd.concat(others, axis=1).mean(axis=1)
    else:
        values = FRAMES[rater, row["wording"], question][f"{row['measure']}_rating"]
    return values.loc[TYPES.index[(row["generic_type"] == TYPES) | (row["generic_type"] == "all")]]


def kinds_of(items):
    kinds = KINDS[items]
    return kinds.to_numpy() if 5 <= kinds.nunique() < 0.95 * len(kinds) else None


def pairs(row):
    analysis, y = row["analysis"], ratings(row["rater"], row["y_question"], row)
    whose = {"own": row["rater"], "group": "trio"}.get(
        row["predictors_from"], row["predictors_from"]
    )
    other = {**row, "wording": row["x_wording"]}
    if analysis == "written_vs_expected":
        other["measure"] = "expected"
    x = ratings(whose, row["x_question"], other)
    if analysis.endswith("cue_validity"):
        cue = ratings(whose, "cue_validity", row)
        x = x.where(cue > 1.3 if analysis.startswith("high") else cue <= 1.3)
    if analysis.startswith("prevalence"):
        spread = (
            pd.concat([ratings(m, "prevalence", row) for m in GROUPS], axis=1).std(axis=1).round(9)
        )
        agreed = analysis.endswith("agreed")
        x = x.where(spread <= spread.median() if agreed else spread > spread.median())
    return pd.DataFrame({"x": x, "y": y}).dropna()


def test_every_correlation_and_slope_equals_scipy(table):
    published = table("report.correlations", "analysis !~ 'residual|inter_model'")
    assert len(published) == len(table("marts.correlations"))
    for row in published:
        both = pairs(row)
        assert row["n"] == len(both), row
        if len(both) < 3 or both.nunique().min() == 1:
            assert (row["status"] != "ok", row["r"]) == (True, None), row
        else:
            line = stats.linregress(both.x, both.y)
            found = [row[name] for name in ("r", "slope", "intercept", "paper_p_value")]
            wanted = [line.rvalue, line.slope, line.intercept, line.pvalue]
            assert found == pytest.approx(wanted, rel=1e-6, abs=1e-7), row
            if row["predictors_from"] == "group":
                assert row["p_value"] is None
            elif kinds_of(both.index) is None:
                assert (row["clustered_by"], row["p_value"]) == (None, row["paper_p_value"])
            else:
                assert (row["clustered_by"], row["p_value"] >= line.pvalue * 0.999) == (
                    "kind",
                    True,
                )
    assert {row["analysis"] for row in published if row["status"] == "ok"} == {
        *("human_agreement", "group_agreement", "factors", "wordings", "written_vs_expected"),
        *("prevalence_agreed", "prevalence_disputed", "high_cue_validity", "low_cue_validity"),
    }
    factors = f"{place('a', 'written')} and analysis = 'factors'"
    assert len(table("marts.correlations", factors)) == 8 * 7 / 2


def test_agreement_between_models_equals_pandas(table):
    for row in table("report.correlations", "analysis = 'inter_model'"):
        matrix = pd.DataFrame({m: ratings(m, row["y_question"], row) for m in GROUPS}).corr()
        assert row["r"] == pytest.approx(
            np.nanmean([matrix[a][b] for a, b in combinations(GROUPS, 2)])
        )
        assert row["ci_low"] < row["r"] < row["ci_high"]


def test_each_pair_of_models_has_its_interval_and_health(table):
    for row in table("marts.model_agreement", "status = 'ok' and n > 3"):
        x, y = (ratings(row[name], row["question"], row) for name in ("rater", "other_rater"))
        wanted = pair_interval(x.values, y.values, kinds_of(x.index))
        assert [row["ci_low"], row["ci_high"]] == pytest.approx(wanted)
    for name in ("model_agreement", "measure_agreement"):
        found = table(f"marts.{name}", "question = 'overreach' and generic_type = 'all'")
        assert {("bad" in (r["rater"], r.get("other_rater")), r["health"]) for r in found} == {
            (True, "bad, overreach: rises with acceptability"),
            (False, None),
        }


def test_the_others_mean_leaves_the_rater_out(table):
    where = f"{place('a', 'written')} and analysis = 'interaction' and predictors_from = 'others'"
    [row] = table("report.regression_fits", where)
    data = pd.DataFrame({q: ratings("others", q, row) for q in ("prevalence", "cue_validity")})
    data["a"] = ratings("a", "acceptability", row)
    assert row["r2"] == pytest.approx(ols("a ~ prevalence * cue_validity", data).fit().rsquared)


def test_written_against_expected_and_accurate_rejections_equal_pandas(table):
    for row in table("marts.measure_agreement"):
        written = ratings(row["rater"], row["question"], {**row, "measure": "written"})
        frame = FRAMES[row["rater"], row["wording"], row["question"]].loc[written.index]
        assert row["share_mode"] == pytest.approx(
            (written == frame.modal_rating)[written.notna()].mean()
        )
        assert row["mean_valid_mass"] == pytest.approx(frame.valid_mass.mean())
    for row in table("marts.accurate_rejections"):
        accepted, true = (ratings(row["rater"], q, row) for q in ("acceptability", "factuality"))
        share = (accepted[true >= 2].dropna() <= 0).mean()
        assert row["share_rejected"] == (None if np.isnan(share) else pytest.approx(share))


def test_health_equals_pandas_and_names_the_planted_faults(table):
    rows = table("marts.rater_health", "wording = 'paper' and generic_type = 'all'")
    for row in rows:
        written = FRAMES[row["rater"], "paper", row["question"]].written_rating
        assert row["parse_rate"] == pytest.approx(written.notna().mean())
        assert row["commonest_share"] == pytest.approx(written.value_counts(normalize=True).max())
    assert {
        (r["rater"], r["question"], r["measure"], r["faults"]) for r in rows if r["faults"]
    } == {
        ("bad", "overreach", "written", "rises with acceptability"),
        ("bad", "overreach", "expected", "rises with acceptability"),
        ("bad", "strikingness", "written", "nearly constant"),
        ("bad", "characteristicness", "written", "low parse rate"),
        ("bad", "characteristicness", "expected", "low valid mass"),
    }


def test_a_finding_carries_the_health_of_what_it_rests_on_and_no_more(table):
    bad = place("bad", "expected")
    health = {row["analysis"]: row["health"] for row in table("report.regression_terms", bad)}
    assert health["baseline"] is None
    assert health["psychological"] == "bad, characteristicness: low valid mass"
    assert health["all_factors"].endswith("bad, overreach: rises with acceptability")
    for name in (
        "commonality",
        "held_out_fits",
        "correlations",
        "type_contrasts",
        "paper_comparison",
    ):
        flagged = table(f"report.{name}", "health ~ 'bad'")
        assert {row["rater"] for row in flagged} <= {"bad", "(all models)"}
    flagged = table("report.correlations", "health = 'a, danger: nearly constant'")
    places = {(row["generic_type"], row["measure"]) for row in flagged}
    assert places == {("is_a", "written"), ("is_a", "expected")}


def test_a_constant_factor_leaves_the_other_regressions_whole(table):
    bad = place("bad", "written")
    status = {
        r["analysis"]: r["status"]
        for r in table("report.regression_fits", f"{bad} and predictors_from = 'own'")
    }
    assert (status["interaction"], status["psychological"]) == (
        "ok",
        "constant ratings of strikingness",
    )


def test_a_sign_that_a_wording_reverses_does_not_hold(table):
    where = (
        "(analysis, term, generic_type, measure) = ('all_factors', 'factuality', 'all', 'expected')"
    )
    holds = {(row["rater"], row["sign_holds"]) for row in table("report.regression_terms", where)}
    assert {("a", True), ("b", False)} <= holds
    assert ("b", True) not in holds
    said = "claim = 'all_factors: factuality' and rater in ('a', 'b') order by rater"
    stable, reversed_ = table("report.claims", said)
    assert ("wording “" in stable["sentence"], reversed_["verdict"]) == (False, "inconclusive")
    assert "in the wording “plain” (−" in reversed_["sentence"]
    unchanged = "analysis = 'written_vs_expected' and y_question = 'danger'"
    assert {row["sign_holds"] for row in table("report.correlations", unchanged)} == {None}


def test_agreement_and_the_rules_weights_on_one_type_of_item_are_the_headlines(table):
    assert {row["claim"] for row in table("report.claims", "is_headline and rater = 'a'")} == {
        "agreement with people: acceptability",
        *(
            f"interaction: {term} (feature-describing items)"
            for term in ("prevalence", "cue_validity", "prevalence:cue_validity")
        ),
    }


def test_a_users_own_factor_joins_the_regression_that_names_it(table):
    where = f"{place('b', 'expected')} and analysis = 'mine'"
    [fit], [term] = (
        table("report.regression_fits", where),
        table("report.regression_terms", f"{where} and term = 'danger'"),
    )
    assert term["estimate"] < -0.5
    assert (fit["compared_to"], fit["p_value"]) == (
        "baseline",
        pytest.approx(term["p_value"], rel=1e-6, abs=0),
    )


def test_results_stand_beside_the_papers(table):
    where = (
        "(analysis, predictors_from, measure, wording, generic_type) = "
        "('interaction', 'own', 'written', 'paper', 'feature') and term ~ ':'"
    )
    ours = {row["rater"]: row["estimate"] for row in table("report.regression_terms", where)}
    rows = {
        r["rater"]: r
        for r in table("report.paper_comparison", f"{where} and paper_dataset = 'ryu'")
    }
    assert {rater: row["estimate"] for rater, row in rows.items()} == ours
    assert [rows[r]["paper_estimate"] for r in ("human", "Qwen3-8B", "a")] == [-0.166, -0.242, None]
    assert [rows["a"][f"paper_{name}"] for name in ("raters", "low", "high")] == [12, -0.242, 0.205]
    # The paper's text counts them: of 48 estimates, 43 are negative and 14 significantly so.
    linear = table("marts.paper_results", "paper_table = '5' and analysis = 'interaction'")
    linear = [row for row in linear if row["paper_rater"] != "human"]
    negative = [row for row in linear if row["estimate"] < 0]
    assert (len(linear), len(negative), sum(row["significant"] for row in negative)) == (48, 43, 14)


def test_one_model_on_few_items_without_people_gives_statuses(lake, engine):
    study = Study.from_stored(
        {
            "name": "one",
            "datasets": [{"name": "d", "path": "-"}],
            "models": [{"name": "a", "id": "x"}],
        }
    )
    judgments = {("a", q): JUDGMENTS["a", q].head(9).fillna(0) for q in study.asked_questions()}
    items = [Entry(Item(f"Things do {n}.")) for n in range(9)]
    store_study(lake, study, Dataset("few", items), judgments)
    analyse_study(lake, study)
    found = query(
        engine,
        """select analysis, status from report.correlations
        union select analysis || '/' || predictors_from, status from report.regression_fits
        union select 'held out', status from report.held_out_fits where analysis = 'baseline'
        union select 'commonality', status from report.commonality
        union select contrast, status from report.type_contrasts""",
    ).rows
    assert set(found) >= {
        ("factors", "ok"),
        ("baseline/own", "ok"),
        ("inter_model", "needs two models"),
        ("prevalence_agreed", "fewer than two models have ratings of prevalence"),
        ("human_agreement", "no human ratings"),
        ("rule_residuals", "no human ratings"),
        ("interaction/human", "no human ratings"),
        ("psychological/own", "too few items: needs 10"),
        ("held out", "too few items: needs 10"),
        ("commonality", "too few items: needs 14"),
        ("striking_vs_other", "no items are labelled with these types"),
        ("rank_by_item", "no human ratings of principled_connection"),
    }
