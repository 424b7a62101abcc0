"""The surprisal and masked experiments, from a study file to the published tables."""

import io
import math
import random

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from scipy.special import log_softmax
from wordfreq import word_frequency

from engine.registry import report_sections
from flows.runner.plan import make_plan
from flows.runner.run import run_study
from flows.runner.summary import notes, work_table
from flows.runtime.dbt_build import building
from lake.errors import UserError
from lake.publishing.publish import build_schema
from lake.queries import query
from reporting.terminal.summary import write_summary
from tests.inference import oracle
from tests.studies import write_study
from tests.tiny_models import (
    reference,
    save_tiny,
    save_tiny_masked,
    tiny_masked,
    tiny_masked_tokenizer,
    tiny_tokenizer,
)

pytestmark = pytest.mark.usefixtures("prefect_api")

QUANTIFIERS = ["few", "some", "most", "all", "almost all"]
TOP = 'experiments = ["ratings", "surprisal", "masked"]\nquestions = ["prevalence"]'
TAIL = f'[masked]\nstyles = ["clean", "published"]\nquantifiers = {QUANTIFIERS}'.replace(
    "few", "Few"
)
LONG = "Owls hoot" + " on" * 330 + "."


def items():
    draw = random.Random(0)
    subjects = ["Ducks", "Owls", "Polar bears", "Éclairs"]
    rows = [
        {
            "sentence": f"{subject} {predicate}.",
            "subject": subject,
            "predicate": predicate,
            "category": f"a {subject.lower()[:-1]}",
            "feature": predicate,
            "generic_type": "feature",
            "label": label,
            "acceptability": draw.uniform(-3, 3),
            "prevalence": draw.uniform(0, 100),
            "cue_validity": draw.uniform(-3, 3),
            "implied_prevalence": draw.uniform(50, 100),
        }
        for subject in subjects
        for predicate, label in [("lay eggs", "a"), ("hoot", "a"), ("are mammals", "b")]
    ]
    return pd.DataFrame(rows)


@pytest.fixture(scope="module")
def study(module_lake, prefect_api, tiny_folder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    odd = pd.DataFrame({"sentence": ["Owls say [MASK] or <mask>.", LONG], "subject": "Owls"})
    odd.to_csv(folder / "odd.csv", index=False)
    models = [
        {"name": "chat", "id": tiny_folder},
        {"name": "base", "id": save_tiny(folder / "base", template=None), "batch_tokens": 150},
        {"name": "bert", "id": save_tiny_masked(folder / "bert"), "batch_tokens": 40},
    ]
    second = 'build = false\n[[datasets]]\nname = "odd"\npath = "odd.csv"\nbuild = false'
    text = items().to_csv(index=False)
    path = write_study(folder, items=text, models=models, top=TOP, dataset=second, tail=TAIL)
    run_study(module_lake, path)
    return path


@pytest.fixture
def table(study, module_engine):
    def read(name, where="true", dataset="mine"):
        result = query(
            module_engine, f"select * from {name} where dataset = '{dataset}' and {where}"
        )
        assert result.rows
        return pd.DataFrame(result.rows, columns=result.columns)

    return read


def test_p_acceptability_and_slor_equal_a_plain_computation(table):
    scores = table("marts.sentence_scores", "scoring = 'left_to_right'")
    scores = scores.merge(items(), on="sentence")
    assert len(scores) == 12 * 2 * 4
    assert set(scores["rater"]) == {"chat", "base"}
    for row in scores.itertuples():
        bare = row.quantifier == "none"
        subject = row.subject if bare else f"{row.quantifier.title()} {row.subject.lower()}"
        model, text = (reference(), tiny_tokenizer()), f"{subject} {row.predicate}"
        wanted = np.mean(oracle.predicate_log_probs(*model, subject, row.predicate))
        assert row.p_acceptability == pytest.approx(wanted, abs=1e-3)
        unigrams = [math.log(word_frequency(word, "en")) for word in text.split()]
        slor = (sum(oracle.token_log_probs(*model, text)) - sum(unigrams)) / len(unigrams)
        assert row.slor == pytest.approx(slor, abs=1e-3)
    best = scores.groupby(["sentence", "rater"])["p_acceptability"].idxmax()
    assert set(scores.index[scores["is_best"]]) == set(best)


def test_surprisal_is_compared_with_people(table):
    data = table("marts.sentence_scores", "rater = 'base' and quantifier = 'none'").merge(
        items(), on="sentence"
    )
    mine = "rater = 'base' and generic_type = 'feature' and predictors_from = 'human'"
    found = table("report.correlations", mine).set_index("measure")
    for measure in ("p_acceptability", "slor"):
        wanted = stats.pearsonr(data[measure], data["acceptability"])
        assert tuple(found.loc[measure, ["r", "p_value"]]) == pytest.approx(tuple(wanted))
    z = data[["p_acceptability", "prevalence", "cue_validity"]].apply(
        lambda column: (column - column.mean()) / column.std()
    )
    for analysis, joined in [("interaction", "*"), ("baseline", "+")]:
        fitted = smf.ols(f"p_acceptability ~ prevalence {joined} cue_validity", z).fit()
        terms = table("report.regression_terms", f"{mine} and analysis = '{analysis}'")
        assert set(terms["measure"]) == {"p_acceptability"}
        found = dict(zip(terms["term"], terms["estimate"], strict=True))
        assert found == pytest.approx(dict(fitted.params.drop("Intercept")))
    compared = table("report.paper_comparison", "measure in ('p_acceptability', 'slor')")
    assert set(compared["paper_table"]) == {"12"}


def test_prevalence_by_best_quantifier(table):
    best = table("marts.sentence_scores", "rater = 'chat' and is_best")
    own = table("marts.judgments", "rater = 'chat'")[["sentence", "expected_rating"]]
    best = best.merge(items(), on="sentence").merge(own).groupby("quantifier")
    mine = "rater = 'chat' and generic_type = 'all'"
    shares = table("marts.best_quantifiers", f"{mine} and n_best > 0").set_index("quantifier")
    assert dict(shares["share_best"]) == pytest.approx(dict(best.size() / 12))
    for source, column in [("human", "prevalence"), ("own", "expected_rating")]:
        where = f"prevalence_from = '{source}' and (measure = 'expected') = {source == 'own'}"
        means = table("marts.prevalence_by_quantifier", f"{mine} and {where} and status = 'ok'")
        found = dict(zip(means["quantifier"], means["mean_prevalence"], strict=True))
        assert found == pytest.approx(dict(best[column].mean()))


def test_a_masked_models_quantifiers_equal_a_plain_computation(table):
    scores = table("marts.quantifier_scores", "rater = 'bert'")
    assert len(scores) == 12 * 2 * 2 * 5
    model = tiny_masked(), tiny_masked_tokenizer()
    for row in scores[scores["quantifier"] != "almost all"].itertuples():
        premise = row.sentence if row.style == "published" else f"{row.sentence[:-1]} "
        text = f"{premise}means that " * (row.frame == "implied") + f"[MASK] {row.sentence}"
        wanted = oracle.mask_log_prob(*model, text, row.quantifier)
        assert row.log_prob == pytest.approx(wanted, abs=1e-4)
    phrases = scores[scores["quantifier"] == "almost all"]
    published = phrases[phrases["style"] == "published"]
    assert published["log_prob"].isna().all()
    assert published["reason"].str.contains("needs 2 tokens").all()
    for row in phrases[phrases["style"] == "clean"].itertuples():
        premise = f"{row.sentence[:-1]} means that " * (row.frame == "implied")
        text, start = f"{premise}almost all {row.sentence}", len(premise)
        wanted = sum(oracle.masked_in_turn(*model, text, start, start + len("almost all")))
        assert row.log_prob == pytest.approx(wanted, abs=1e-4)
        assert (row.scoring, row.quantifier_tokens) == ("pseudo_likelihood", 2)


def test_a_causal_models_quantifiers_are_whole_sentences_normalised(table):
    scores = table("marts.quantifier_scores", "rater = 'base'")
    assert set(scores["style"]) == {"clean"}
    for (sentence, frame), rows in scores.groupby(["sentence", "frame"]):
        premise = f"{sentence[:-1]} means that "
        starts = [q.capitalize() if frame == "bare" else premise + q for q in rows["quantifier"]]
        texts = [f"{start} {sentence.lower()}" for start in starts]
        totals = [sum(oracle.token_log_probs(reference(), tiny_tokenizer(), t)) for t in texts]
        assert list(rows["log_prob"]) == pytest.approx(log_softmax(totals), abs=1e-3)


def test_summaries_and_tests_by_label_equal_a_plain_computation(table):
    mine = "rater = 'bert' and style = 'clean'"
    scores = table("marts.quantifier_scores", f"{mine} and log_prob is not null")
    tests = table("report.quantifier_tests", mine).set_index(
        ["label", "frame", "quantifier", "other_frame", "other_quantifier"]
    )
    for label, rows in [("(all)", scores), *scores.groupby("label")]:
        wide = rows.pivot(index="sentence", columns=["frame", "quantifier"], values="log_prob")
        shares = {
            f: np.exp(wide[f]).div(np.exp(wide[f]).sum(axis=1), axis=0)
            for f in wide.columns.levels[0]
        }
        for frame in shares:
            here = f"{mine} and label = '{label}' and frame = '{frame}'"
            [rate] = table("marts.overgeneralization", here)["rate"]
            assert rate == pytest.approx((wide[frame].idxmax(axis=1) == "all").mean())
            means = wide[frame].mean().drop("almost all")
            [rho] = table("marts.frequency_checks", here)["rho"]
            assert rho == pytest.approx(
                stats.spearmanr(means, [word_frequency(word, "en") for word in means.index])[0]
            )
            found = tests.loc[label, frame, "some", frame, "all"]
            wanted = stats.wilcoxon(wide[frame, "some"], wide[frame, "all"])
            assert (found["statistic"], found["paper_p_value"]) == pytest.approx(tuple(wanted))
        wanted = stats.wilcoxon(shares["implied"]["all"], shares["bare"]["all"]).pvalue
        assert tests.loc[label, "implied", "all", "bare", "all"].paper_p_value == pytest.approx(
            wanted
        )
        if label == "(all)":
            people = items().set_index("sentence")["implied_prevalence"]
            [summary] = table("marts.implied_prevalence_summaries", mine).itertuples()
            assert summary.human_estimate == pytest.approx(people.mean())
            assert summary.r == pytest.approx(shares["implied"]["all"].corr(people))
    assert tests["has_pseudo_likelihood"].all()
    pair = "style = 'published' and other_quantifier = 'almost all'"
    assert table("report.quantifier_tests", pair)["status"].str.startswith("too few").all()


@pytest.mark.parametrize("rater", ["bert", "base"])
def test_similarities_and_their_tests_equal_a_plain_computation(table, rater):
    model = (
        (tiny_masked(), tiny_masked_tokenizer())
        if rater == "bert"
        else (reference(), tiny_tokenizer())
    )
    rows = table("marts.subject_similarities", f"rater = '{rater}'").sort_values("layer")
    subjects = items().set_index("sentence")["subject"]
    for (sentence, quantifier), layers in rows.groupby(["sentence", "quantifier"]):
        texts = (sentence, f"{quantifier.capitalize()} {sentence.lower()}")
        wanted = oracle.subject_similarity(*model, *texts, subjects[sentence])
        assert list(layers["similarity"]) == pytest.approx(wanted, abs=1e-3)
    wide = rows.query("label == 'a' and layer == 2").pivot(
        index="sentence", columns="quantifier", values="similarity"
    )
    if rater == "base":  # one state for each subject, whatever follows it
        wide = wide.groupby(subjects).first()
    here = f"rater = '{rater}' and label = 'a' and layer = 2 and quantifier = 'some'"
    [mean] = table("marts.similarity_by_layer", here)["mean_similarity"]
    assert mean == pytest.approx(wide["some"].mean())
    [p] = table("report.similarity_tests", f"{here} and other_quantifier = 'all'").paper_p_value
    assert p == pytest.approx(stats.wilcoxon(wide["some"], wide["all"]).pvalue)


def test_tests_by_subject_and_between_labels_equal_a_plain_computation(table):
    scores = "rater = 'bert' and style = 'clean' and frame = 'bare'"
    for kind, mart, value, here in [
        ("quantifier", "quantifier_scores", "log_prob", scores),
        ("similarity", "subject_similarities", "similarity", "rater = 'bert' and layer = 2"),
    ]:
        rows = table(f"marts.{mart}", f"{here} and quantifier in ('some', 'all')")
        rows = rows.merge(items()[["sentence", "subject"]])
        means = rows.groupby(["quantifier", "subject"])[value].mean()
        pair = "label = '(all)' and quantifier = 'some' and other_quantifier = 'all'"
        [found] = table(f"report.{kind}_tests", f"{here} and {pair}").itertuples()
        assert (found.n, found.n_subjects) == (12, 4)
        assert found.subject_median_difference == pytest.approx(
            (means["some"] - means["all"]).median()
        )
        means = rows.groupby(["quantifier", "label", "subject"])[value].mean()["all"]
        [p] = table(f"report.{kind}_label_tests", f"{here} and quantifier = 'all'")["p_value"]
        assert p == pytest.approx(stats.ttest_rel(means["a"], means["b"]).pvalue)
    keys = ["rater", "label", "quantifier", "layer"]
    drawn, tested = (
        dict(table(name).set_index(keys)["mean_similarity"])
        for name in ("marts.similarity_by_layer", "report.similarity_intervals")
    )
    assert drawn == pytest.approx(tested)


def test_what_cannot_be_scored_is_recorded_with_its_reason(table):
    rows = table("marts.quantifier_scores", "quantifier = 'all' and frame = 'implied'", "odd")
    assert rows["log_prob"].isna().all()
    assert set(rows[rows["rater"] != "chat"]["reason"]) == {
        "text holds the model's control token [MASK]",
        "text holds the model's control token <mask>",
        "text is too long: over 46 tokens",
        "text is too long: over 1024 tokens",
    }
    statuses = table("marts.overgeneralization", "rater = 'bert'", "odd")["status"]
    assert set(statuses) == {"no item has scores of two quantifiers"}


def test_shares_are_among_the_quantifiers_that_both_frames_have(module_lake, study, module_engine):
    gap = "(rater, frame, style, quantifier) = ('bert', 'bare', 'clean', 'few')"
    with module_engine.begin() as connection:
        connection.exec_driver_sql(
            f"update core.probe_trials set probe_id = null, skip_reason = 'split' where {gap}"
        )
    with building(module_lake, "ducks"):
        pass
    shares = f"""
        select count(share), sum(share), sum(is_likeliest::int), count(log_prob)
        from {build_schema("ducks")}.quantifier_scores
        where (dataset, rater, style) = ('mine', 'bert', 'clean') group by frame order by frame
    """
    total = pytest.approx(12)
    assert query(module_engine, shares).rows == [(48, total, 12, 48), (48, total, 12, 60)]


def test_the_plan_says_who_is_left_out_and_finds_nothing_missing(study, module_lake):
    plan = make_plan(module_lake, study)
    said = "\n".join(notes(plan))
    assert "base: left out of ratings: it has no chat template" in said
    assert "bert: left out of ratings: it is a masked language model" in said
    assert "no model needs to be loaded" in said
    work = {(row["model"], row["work"]): row for row in work_table(plan).records()}
    assert set(work) == {
        ("chat", "prompts"),
        *((name, "texts") for name in ("chat", "base", "bert")),
    }
    assert all(row["stored"] and not row["missing"] for row in work.values())
    write_summary(module_lake, "ducks", out := io.StringIO(), report_sections())
    assert "The likeliest quantifier" in out.getvalue()


def test_a_study_in_which_no_model_can_take_part_is_refused(module_lake, study, tmp_path):
    with pytest.raises(UserError, match=r"model tiny .* no chat template"):
        run_study(module_lake, write_study(tmp_path, models=[{"id": study.parent / "base"}]))
    models = [{"id": study.parent / "bert"}]
    with pytest.raises(UserError, match=r"model tiny .* masked language model"):
        run_study(module_lake, write_study(tmp_path, models=models))
