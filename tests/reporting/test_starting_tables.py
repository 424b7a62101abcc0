"""The four tables to start from, and the manual's queries, against the scripted answers."""

import json
import os
import pty
import shutil
import subprocess
from itertools import product

import pandas as pd
import pytest

from flows.runner.run import run_study
from lake.errors import UserError
from lake.queries import query
from reporting.exports.files import export
from tests import waved_study as design
from tests.manual import blocks
from tests.studies import GENLAKE, environment, genlake
from tests.waved_study import ITEMS, PRICE

QUERIES = blocks("docs/queries.md", "sql")
CELL = ["rater", "question", "condition"]
PROMPTS = 2 * 3 * ITEMS
"""Two wordings of acceptability in two conditions, and of prevalence in none."""


@pytest.fixture(scope="module")
def published_in(module_lake, module_engine, prefect_api, tmp_path_factory):
    """Run 1 is a wave, run 2 fails on a file, and run 3 is a wave of the changed model."""
    folder = tmp_path_factory.mktemp("waved")
    with design.changing_server() as server:
        run_study(module_lake, path := design.write(folder, server, "before"))
        (folder / "ducks.csv").unlink()
        with pytest.raises(UserError):
            run_study(module_lake, path)
        server.has_changed = True
        run_study(module_lake, design.write(folder, server, "after"))
    return module_engine


@pytest.fixture(scope="module")
def truth():
    """Every answer in the main wording and its rater's measure."""
    cells = [("acceptability", "none"), ("acceptability", "exception"), ("prevalence", "")]
    rows = []
    for rater, item, cell in product(["gpt@before", "gpt@after", "vague"], range(ITEMS), cells):
        given = design.rating(rater.partition("@")[0], item, *cell, has_changed="after" in rater)
        given = design.expected(given) if rater == "vague" else given
        rows.append((rater, design.sentence(item), *cell, given))
    models = pd.DataFrame(rows, columns=["rater", "sentence", "question", "context", "rating"])
    every = pd.concat([models, design.people().assign(rater="human")], ignore_index=True)
    return every.assign(
        condition=("context=" + every.context).where(every.context != "", ""),
        domain=every.sentence.str.extract(r"(\d+)")[0].astype(int).map(design.domain),
    )


def frame(engine, statement):
    return pd.DataFrame(query(engine, statement).records())


def assert_equal(found, keys, wanted):
    """Compare each column of `wanted`, whose index has the `keys`."""
    found = found.set_index(keys)[list(wanted)].astype(float).sort_index()
    pd.testing.assert_frame_equal(found, wanted.astype(float).sort_index(), check_index_type=False)


def item_pairs(truth):
    means = truth.groupby([*CELL, "sentence"], as_index=False).rating.mean()
    people = (
        means[means.rater == "human"].drop(columns="rater").rename(columns={"rating": "people"})
    )
    return means[means.rater != "human"].merge(people).dropna()


def test_a_row_of_trials_is_one_answer(published_in, truth):
    found = frame(published_in, "select * from report.trials")
    keys = [*CELL, "sentence", "participant"]
    assert_equal(found, keys, truth.set_index(keys)[["rating"]])
    assert dict(found[["rater", "measure"]].values) == {
        **dict.fromkeys(["human", "gpt@before", "gpt@after"], "written"),
        "vague": "expected",
    }
    assert (found.is_human == (found.rater == "human")).all()
    assert (
        found.shown.str.startswith(design.EXCEPTION) == found.condition.str.contains("exc")
    ).all()
    numbers = [found[column].str.extract(r"ug(\d+)") for column in ("sentence", "shown")]
    assert numbers[0].equals(numbers[1])
    assert list(found[found.rating.isna()].reply) == ["I cannot say."] * 2
    wrote = found[found.rater == "gpt@after"].dropna(subset="expected_rating")
    assert list(wrote.expected_rating) == pytest.approx(list(wrote.rating.map(design.expected)))


def test_the_means_are_those_of_the_trials(published_in, truth):
    items = truth.groupby([*CELL, "sentence"]).rating.mean()
    wanted = items.groupby(CELL).agg(mean="mean", n="count")
    assert_equal(frame(published_in, "select * from report.means"), CELL, wanted)


def test_the_manuals_queries_of_ratings(published_in, truth):
    means, costs, minority = (frame(published_in, each) for each in QUERIES[:3])
    assert_equal(means, CELL, truth.groupby(CELL).rating.agg(mean="mean", sd="std", n="count"))
    wide = truth.pivot_table("rating", ["rater", "domain", "sentence"], "context")
    cost = (wide["none"] - wide["exception"]).groupby(["rater", "domain"])
    assert_equal(costs, ["rater", "domain"], cost.agg(cost="mean", items="count"))
    wanted = wide[(wide["none"] >= 2) & (wide[""] < 50)].droplevel("domain").index
    assert sorted(zip(minority.rater, minority.sentence, strict=True)) == sorted(wanted)


def test_the_manuals_queries_of_models_against_people(published_in, truth):
    agreement, gaps = (frame(published_in, each) for each in QUERIES[3:5])
    pairs = item_pairs(truth)
    wanted = pairs.groupby(CELL)[["rating", "people"]].apply(
        lambda rows: pd.Series({"r": rows.rating.corr(rows.people), "items": len(rows)})
    )
    assert_equal(agreement, CELL, wanted)
    pairs["gap"] = (pairs.rating - pairs.people).abs()
    pairs["gap"] /= pairs.question.map({"acceptability": 6, "prevalence": 100})
    for rater, rows in pairs.groupby("rater"):
        found = gaps[gaps.rater == rater].sort_values("gap", ascending=False)
        assert list(found.gap) == pytest.approx(list(rows.gap.nlargest(20)))
    assert list(gaps.gap) == pytest.approx(list(gaps.drop(columns="gap").merge(pairs).gap))


def test_the_manuals_queries_over_time(published_in, truth):
    waves, verdicts = (frame(published_in, each) for each in QUERIES[5:7])
    of_gpt = truth[truth.rater.str.contains("@")]
    assert_equal(waves, CELL, of_gpt.groupby(CELL).rating.agg(mean="mean"))
    assert dict(waves[waves.condition != ""][["wave", "served_as"]].values) == {
        "before": "gpt",
        "after": "gpt-0202",
    }
    runs = verdicts.groupby("rater").run_id.agg(list).to_dict()
    assert runs == {"human": [1, 3], "gpt@before": [1, 3], "vague": [1, 3], "gpt@after": [3]}
    wide = truth.pivot_table("rating", ["rater", "sentence"], "context")
    effects = (wide["exception"] - wide["none"]).groupby("rater").agg(estimate="mean")
    assert_equal(verdicts.query("run_id == 3"), "rater", effects)
    assert not verdicts.has_flipped.any()


def test_the_manuals_queries_of_runs(published_in):
    failed, overdue, costs = (frame(published_in, each) for each in QUERIES[7:10])
    [row] = failed.itertuples()
    assert (row.run_id, row.is_mended, "there is no file" in row.error) == (2, True, True)
    assert list(overdue.is_overdue) == [False]
    # The changed answers are those under an exception, and each is asked twice.
    sent = pd.Series({"gpt@before": PROMPTS, "gpt@after": PROMPTS + ITEMS, "vague": PROMPTS})
    unrated = (sent.index != "vague") / (3 * ITEMS)
    wanted = pd.DataFrame({"requests": sent, "tokens": 52 * sent, "cost": PRICE * sent})
    assert_equal(costs, "rater", wanted.assign(unrated=unrated).rename_axis("rater"))


def test_the_manuals_other_queries(published_in, truth):
    health, texts = (frame(published_in, each) for each in QUERIES[10:])
    assert not health.duplicated([*CELL, "wording"]).any()
    assert not health.problems.str.contains("parse rate").any()  # `vague` is in its own measure
    models = truth[truth.rater != "human"]
    assert len(texts) == len(texts.merge(models)) == len(models)
    assert (
        texts.text.str.startswith(design.EXCEPTION) == texts.condition.str.contains("exc")
    ).all()
    for page in ("docs/claims.md", "docs/designs.md"):
        [statement] = blocks(page, "sql")
        planned = frame(published_in, statement.replace("'exceptions'", "'ducks'"))
        assert sorted(planned[planned.claim == "H1"].rater) == sorted(set(truth.rater))


def test_every_run_has_its_row(module_lake, published_in):
    columns = "outcome, items, human_answers, computed, cost, is_published, is_latest, report_path"
    page, answers = str(module_lake.report_folder("ducks") / "index.html"), len(design.people())
    first, last = 2 * PROMPTS, PROMPTS + ITEMS
    assert query(published_in, f"select {columns} from report.runs order by run_id").rows == [
        ("completed", ITEMS, answers, first, pytest.approx(first * PRICE), False, False, page),
        ("failed", None, None, 0, 0, False, False, None),
        ("completed", ITEMS, answers, last, pytest.approx(last * PRICE), True, True, page),
    ]
    assert f"{last * PRICE:.4f}" in genlake(module_lake, "status").stdout


def test_drift_is_claimed_where_the_model_changed_and_is_drawn(module_lake, published_in, truth):
    claims = frame(published_in, "select * from report.claims where kind = 'drift'")
    assert set(claims.rater) == {"gpt@after"}
    assert dict(claims[["claim", "verdict"]].values) == {
        "drift": "supported",
        "drift: acceptability (context=exception)": "supported",
        "drift: acceptability (context=none)": "absent",
        "drift: prevalence": "absent",
    }
    means = truth[truth.context == "exception"].groupby("rater").rating.mean()
    shift = means["gpt@after"] - means["gpt@before"]
    found = claims[claims.verdict == "supported"].sort_values("claim")
    assert list(found.estimate) == pytest.approx([1 / 3, shift])
    assert list(found.p_adjusted) == pytest.approx([4 * 0.5**ITEMS, 3 * 2 * 0.5**ITEMS])
    folder = module_lake.report_folder("ducks")
    assert "mean acceptability has risen since gpt@before" in (folder / "index.html").read_text()
    [figure] = folder.rglob("*waves.acceptability.svg")
    assert all(f">{text}<" in figure.read_text() for text in ("before", "after", "*"))


def test_results_over_models_count_a_model_once(published_in):
    pairs = query(published_in, "select distinct rater, other_rater from report.model_agreement")
    assert {frozenset(pair) for pair in pairs.rows} == {frozenset(["gpt@after", "vague"])}


def test_diff_says_what_changed(module_lake, published_in):
    said = genlake(module_lake, "studies", "diff", "ducks").stdout
    assert said.startswith("ducks: run 3 (")
    assert "against run 1 (" in said
    assert ("New raters: gpt@after" in said, "Keys of the study" in said) == (True, False)
    assert "[supported] For gpt@after (context=exception), mean acceptability has risen" in said
    refused = genlake(module_lake, "studies", "diff", "ducks", "--since", 2)
    assert (refused.returncode, refused.stderr.endswith("these runs: 1\n")) == (2, True)


def test_the_tidy_file_has_a_column_for_each_factor_and_item_column(published_in, truth, tmp_path):
    assert export(published_in, "ducks", tmp_path, "trials", []) == ["trials.csv"]
    found = pd.read_csv(tmp_path / "trials.csv")
    keys = ["rater", "question", "context", "domain", "sentence", "participant"]
    wanted = truth.assign(context=truth.context.where(truth.context != ""))
    assert_equal(found, keys, wanted.set_index(keys)[["rating"]])
    assert (found.is_human.dtype, found["item"].nunique()) == (bool, ITEMS)
    export(published_in, "ducks", tmp_path, "trials", [])
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/trials.csv").write_text("my own")
    with pytest.raises(UserError, match="genlake did not write it"):
        export(published_in, "ducks", tmp_path / "mine", "trials", [])
    assert (tmp_path / "mine/trials.csv").read_text() == "my own"


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R with lme4")
def test_the_manuals_r_code_gives_genlakes_estimate(published_in, tmp_path):
    export(published_in, "ducks", tmp_path, "trials", [])
    [code] = blocks("docs/tables.md", "r")
    command = ["Rscript", "-e", f"{code}\ncat('', fixef(fit)['contextnone'])"]
    shown = subprocess.check_output(command, cwd=tmp_path, text=True)
    ours = "select estimate from report.claims where claim = 'H1' and rater = 'human'"
    assert -float(shown.split()[-1]) == pytest.approx(query(published_in, ours).rows[0][0], 1e-4)


def test_python_gets_the_same_trials_with_levels_in_order(module_lake, published_in, truth):
    import genlake as package

    trials = package.open(module_lake.home, module_lake.url).trials("ducks")
    assert list(trials.context.cat.categories) == ["none", "exception"]
    assert (len(trials), trials.rating.sum()) == (len(truth), pytest.approx(truth.rating.sum()))


def test_tables_lists_only_filled_ones_and_those_to_start_from_first(module_lake, published_in):
    lines = genlake(module_lake, "tables", "ducks").stdout.splitlines()
    counts = dict(line.split()[:2] for line in lines if line.startswith("report."))
    assert list(counts)[:4] == ["report.trials", "report.means", "report.runs", "report.history"]
    assert (counts["report.runs"], "report.steering_effects" in counts) == ("3", False)
    assert "Whether people gave it" in genlake(module_lake, "describe", "Trials").stdout
    assert "Did you mean report.trials?" in genlake(module_lake, "describe", "trails").stderr


def test_a_table_that_stacks_measures_wordings_or_conditions_says_so(published_in):
    tables = """
        select relname, obj_description(oid), array_agg(attname::text)
        from pg_class join pg_attribute on attrelid = oid
        where relnamespace = 'report'::regnamespace and relkind in ('r', 'v') group by oid
    """
    checked = 0
    for name, comment, columns in query(published_in, tables).rows:
        for column in {"measure", "wording", "condition"} & set(columns):
            several = (
                f"select from report.{name} group by rater having count(distinct {column}) > 1"
            )
            if "rater" in columns and name != "claims" and query(published_in, several).rows:
                assert column in comment.partition("It stacks")[2], (name, column)
                checked += 1
    assert checked > 30


def test_the_prompt_goes_on_after_a_mistake(module_lake, published_in):
    keyboard, terminal = pty.openpty()
    typed = "select nothing;\nselect count(*) as n\nfrom report.runs; select ';' as mark;\n"
    typed += "\\d runs\n\\q\n"
    os.write(keyboard, typed.encode())
    done = subprocess.run(
        [GENLAKE, "sql"],
        stdin=terminal,
        env=environment(module_lake),
        capture_output=True,
        text=True,
        timeout=60,
    )
    os.close(keyboard)
    os.close(terminal)
    assert (done.returncode, 'column "nothing" does not exist' in done.stderr) == (0, True)
    assert {"3", ";"} <= {line.strip() for line in done.stdout.splitlines()}
    assert "One row per run of a study" in done.stdout


def test_piped_statements_run_until_one_fails(module_lake, published_in):
    def piped(text):
        command = [GENLAKE, "sql", "--format", "json"]
        return subprocess.run(
            command, input=text, env=environment(module_lake), capture_output=True, text=True
        )

    assert json.loads(piped("-- runs;\nselect count(*)\nfrom report.runs").stdout) == [{"count": 3}]
    refused = piped("delete from core.runs;\nselect 1;")
    assert (refused.returncode, refused.stdout, "read-only" in refused.stderr) == (2, "", True)
