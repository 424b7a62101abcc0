"""A hosted model that is asked in waves: what is asked when, and what that costs."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from engine.study.reading import read_study
from flows.admin.pack import pack_study
from flows.admin.studies import delete, rename
from flows.admin.unpack import unpack
from flows.runner.plan import make_plan
from flows.runner.run import run_study
from flows.runner.summary import notes
from flows.runner.waves import with_waves
from lake.admin.studies import preview_purge
from lake.errors import UnfinishedError, UserError
from lake.queries import query
from reporting.exports.trials import tidy_trials
from reporting.results import open_results
from tests import waved_study as design
from tests.rows import assert_same, counts, published
from tests.scripted_batches import ScriptedBatches
from tests.scripted_server import reply, scripted_server
from tests.studies import numbered, write_study
from tests.waved_study import ITEMS, PRICE

TOP = 'questions = ["acceptability"]'
HOSTED = {"name": "gpt", "backend": "openai", "id": "m", "base_url": "http://127.0.0.1:9/v1"}
WAVE = 6 * ITEMS


@pytest.fixture
def set_clock(monkeypatch):
    def set_to(*time):
        moment = datetime(*time, tzinfo=UTC)
        monkeypatch.setattr(
            "flows.runner.waves.now", lambda zone: moment.astimezone(ZoneInfo(zone))
        )

    return set_to


@pytest.mark.parametrize(
    ("wave", "zone", "name"),
    [
        ("month", "UTC", "gpt@2026-12"),
        ("Month", "Europe/Rome", "gpt@2027-01"),
        ("week", "Europe/Rome", "gpt@2026-W53"),
        ("day", "UTC", "gpt@2026-12-31"),
        ("after the update", "UTC", "gpt@after the update"),
    ],
)
def test_a_wave_is_named_by_the_calendar_or_its_label(lake, tmp_path, set_clock, wave, zone, name):
    set_clock(2026, 12, 31, 23, 30)
    study = read_study(write_study(tmp_path, models=[HOSTED | {"wave": wave}]))
    once = with_waves(lake, study, zone)
    assert [model.name for model in once.file.models] == [name]
    assert with_waves(lake, once, zone) == once


@pytest.mark.parametrize(
    ("keys", "top", "words"),
    [
        ({"wave": "monthly"}, "", 'Write "month"'),
        ({"wave": "Daily"}, "", 'Write "day"'),
        ({"wave": "month", "name": "gpt@azure"}, "", "an @ in it"),
        ({"wave": "x" * 99}, "", "99 characters"),
        ({"wave": "month"}, 'judge = "gpt"', "cannot have a `wave`"),
        (
            {"wave": "month", "backend": "local", "base_url": "https://api.openai.com/v1"},
            "",
            "only for",
        ),
    ],
)
def test_a_wave_that_cannot_be_meant_is_refused(tmp_path, keys, top, words):
    with pytest.raises(UserError, match=words):
        read_study(write_study(tmp_path, top=top, models=[HOSTED | keys]))


def test_a_models_name_in_a_hypothesis_is_its_latest_wave(lake, tmp_path):
    tail = """
        [[regressions]]
        name = "main"
        formula = "acceptability ~ rater + (1 | item)"
        [[hypotheses]]
        name = "H1"
        regression = "main"
        contrast = { rater = ["GPT", "gpt@old"] }
        expect = "positive"
    """
    models = [HOSTED | {"name": "gpt@old", "wave": "old", "group": "all"}, HOSTED | {"wave": "new"}]
    plan = make_plan(lake, write_study(tmp_path, top=TOP, models=models, tail=tail))
    assert plan.study.file.hypotheses[0].contrast == {"rater": ["gpt@new", "gpt@old"]}
    assert [(len(each.missing), each.model.section.group) for each in plan.models] == [
        (0, None),
        (2, None),
    ]


@pytest.mark.long
@pytest.mark.usefixtures("prefect_api")
def test_a_study_through_three_months(lake, engine, other_lake, tmp_path, set_clock):
    def sent_by(month, day=1, **keys):
        set_clock(2027, month, day)
        before = len(server.seen)
        run_study(lake, design.write(tmp_path, server, "month", **keys))
        return sum(body["model"] == "gpt" for body in server.seen[before:])

    def drift(rater):
        found = "select verdict, reason from report.claims where kind = 'drift' and rater = %s"
        return set(query(engine, found, [rater]).rows)

    with design.changing_server() as server:
        assert (sent_by(1), sent_by(1, 31)) == (WAVE, 0)
        set_clock(2027, 2, 1)
        said = "\n".join(notes(make_plan(lake, tmp_path / "ducks.toml")))
        assert f"each wave asks {WAVE} prompts anew, and up to {3 * ITEMS} of them twice" in said
        assert f"has cost {WAVE * PRICE:.4f} in this study so far, in all its waves" in said

        # An unchanged model is asked nothing twice, and January is not asked about a new item.
        assert sent_by(2, items=ITEMS + 1) == WAVE + 6
        assert drift("gpt@2027-02") == {("absent", None)}
        sizes = "select distinct rater, n from report.means where condition != '' and rater ~ '@'"
        assert set(query(engine, sizes).rows) == {("gpt@2027-01", 12), ("gpt@2027-02", 13)}
        assert sent_by(1, 31, items=ITEMS + 1) == 0  # a clock in another zone reopens nothing
        with pytest.raises(UserError, match="its wave 2027-01 has ended"):
            make_plan(lake, design.write(tmp_path, server, "2027-01"))

        set_clock(2027, 3, 1)
        renamed = make_plan(lake, design.write(tmp_path, server, "month", name="mini"))
        assert [each.name for each in renamed.models][:3] == [f"mini@2027-0{n}" for n in (1, 2, 3)]
        assert f"has cost {(2 * WAVE + 6) * PRICE:.4f} in this study" in "".join(notes(renamed))
        with pytest.raises(UnfinishedError, match="max_total_cost"):
            sent_by(3, max_total_cost=2 * WAVE * PRICE)
        server.has_changed = True
        assert sent_by(3, extra={"seed": 1}) == WAVE + ITEMS
        assert drift("gpt@2027-03") == {
            ("inconclusive", "the two waves were asked with another extra")
        }
        assert drift("gpt@2027-02") == {("absent", None)}
        pack_study(lake, "ducks", tmp_path / "pack.zip")

    set_clock(2028, 1, 1)
    unpack(other_lake, tmp_path / "pack.zip", tmp_path / "out")
    run_study(other_lake, tmp_path / "out/study.toml")
    ours, theirs = (published(each.engine, "ducks") for each in (lake, other_lake))
    for table in ("report.claims", "marts.trials"):
        assert_same({table: theirs[table]}, {table: ours[table]})
    assert query(other_lake.engine, "select cost from report.runs").rows == [(0,)]

    history = query(engine, "select from report.history").rows
    rename(lake, "ducks", "geese")
    assert query(engine, "select from report.history where study = 'geese'").rows == history
    delete(lake, "geese", purge=preview_purge(engine, "geese"))
    assert (counts(engine), query(engine, "select from report.history").rows) == ({}, [])


@pytest.mark.long
@pytest.mark.usefixtures("prefect_api")
def test_a_wave_that_is_brought_back_stays_first_and_one_cut_short_is_passed_over(
    lake, engine, tmp_path, set_clock
):
    def run(month, name="ducks", earlier=(), **keys):
        set_clock(2027, month, 1)
        model = HOSTED | {"base_url": server.url}
        models = [model | {"name": f"gpt@{label}", "wave": label} for label in earlier]
        models.append(model | {"wave": "month"} | keys)
        run_study(lake, write_study(tmp_path, name=name, items=numbered(9), top=TOP, models=models))

    answer = "1"
    with scripted_server(lambda _: reply(answer)) as server:
        run(1, name="old")
        with pytest.raises(UnfinishedError):
            run(2, max_requests=2)
        answer = "2"
        run(3, earlier=["2027-01"])
        again = make_plan(lake, write_study(tmp_path, top=TOP, models=[HOSTED | {"wave": "month"}]))
    assert [(each.name, bool(each.missing)) for each in again.models] == [
        ("gpt@2027-01", False),
        ("gpt@2027-02", False),
        ("gpt@2027-03", True),
    ]
    said = "select rater, verdict, sentence ~ 'since gpt@2027-01' from report.claims"
    assert set(query(engine, f"{said} where kind = 'drift'").rows) == {
        ("gpt@2027-02", "inconclusive", True),
        ("gpt@2027-03", "supported", True),
    }


@pytest.mark.long
@pytest.mark.usefixtures("prefect_api")
def test_a_batch_that_outlives_its_wave_is_collected(lake, engine, tmp_path, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    def study(wave):
        model = HOSTED | {"base_url": server.url, "batch": True, "wave": wave}
        return write_study(tmp_path, items=numbered(5), top=TOP, models=[model])

    api = ScriptedBatches(lambda _: reply("1"))
    with scripted_server(lambda _: reply("1"), api) as server:
        with monkeypatch.context() as patch:
            patch.setattr("inference.hosted.batches.Batches.output", interrupted)
            with pytest.raises(KeyboardInterrupt):
                run_study(lake, study("one"))
        run_study(lake, study("two"))
    answers = "select wave, count(rating) from report.trials group by 1 order by 1"
    assert query(engine, answers).rows == [("one", 5), ("two", 5)]
    assert len(server.seen) + len(api.paid) == 10


@pytest.mark.long
@pytest.mark.usefixtures("prefect_api")
def test_a_models_waves_share_a_measure_and_count_once_among_raters(lake, engine, tmp_path):
    def script(body):
        given = str(1 + int(body["text"].split("Things do ")[1][0]) % 3)
        writes_halves = has_changed and body["model"] == "m"
        return reply(given + ".5" * writes_halves, {given: 0.75, "0": 0.25}, model=body["model"])

    def study(wave, top=""):
        model = HOSTED | {"base_url": server.url}
        models = [model | {"wave": wave}, model | {"name": "other", "id": "o"}]
        tail = '[[regressions]]\nname = "main"\nformula = "acceptability ~ rater"\n'
        tail += '[[datasets]]\nname = "more"\npath = "more.csv"\nbuild = false\n'
        return write_study(tmp_path, items=items, top=f"{TOP}\n{top}", models=models, tail=tail)

    items = "sentence,item\n" + "".join(f"Things do {n}.,{n // 2}\n" for n in range(8))
    (tmp_path / "more.csv").write_text("sentence,item\nThings do 8.,0\nThings do 9.,\n")
    with scripted_server(script) as server:
        for has_changed in (False, True):
            run_study(lake, study("two" if has_changed else "one"))
        reworded = notes(make_plan(lake, study("two", top='preamble = "Think."')))
    assert any("gpt@one lacks 10. Answers to prompts that" in note for note in reworded)
    measures = query(engine, "select distinct rater, measure from report.trials where wave > ''")
    assert set(measures.rows) == {("gpt@one", "expected"), ("gpt@two", "expected")}
    levels = "select distinct condition from report.condition_means where status = 'ok'"
    assert set(query(engine, levels).rows) == {("rater=gpt@two",), ("rater=other",)}
    with open_results(engine, "ducks") as results:
        labels = set(tidy_trials(results)["item"])
    assert labels == {"mine:0", "mine:1", "mine:2", "mine:3", "more:0", "more:#2"}
