"""A run loses no answers, items or whole results unless it is told to."""

import random
from threading import Timer

import pytest

from engine.study.reading import read_study
from flows.admin.models import options_for, with_models
from flows.admin.studies import delete
from flows.runner import unfinished_files
from flows.runner.losses import reasons_to_stop
from flows.runner.options import RunOptions
from flows.runner.plan import make_plan
from flows.runner.run import run_study
from flows.runner.unfinished_files import StillWritingError, check_unchanged, wait_for_files
from lake.admin.studies import preview_purge
from lake.errors import UserError
from lake.publishing.publish import add_reports
from lake.queries import query
from tests.rows import published
from tests.scripted_server import reply, scripted_server
from tests.studies import numbered, write_study

HEADER = "participant,sentence,question,rating\n"
DRAW = random.Random(0)
ROWS = [
    f"p{person},Things do {item}.,acceptability,{DRAW.randint(1, 7)}\n"
    for person in range(8)
    for item in range(20)
]
TOP = 'questions = ["acceptability"]'
SCHEDULED, DELETING = RunOptions(is_scheduled=True), RunOptions(delete_missing_answers=True)


@pytest.fixture
def quick_run(engine, monkeypatch):
    """`run_study` with all its checks and storing, and an empty publication for its flow."""

    def publish(run, _outdated):
        with run.plan.engine.begin() as connection:
            add_reports(connection, run.plan.study.name, run.id, {})
        return run.plan

    monkeypatch.setattr("flows.runner.run.run_pipeline", publish)
    monkeypatch.setattr(
        "flows.runner.freshness._stamp_file", lambda plan: plan.path.with_suffix(".stamp")
    )
    monkeypatch.setattr("flows.runtime.processes.RunProcesses.start", lambda *_, **__: None)
    monkeypatch.setattr(unfinished_files, "QUIET_SECONDS", 0)
    return run_study


def people(folder, rows=ROWS, keys="", name="ducks", items=20):
    (folder / f"{name}-answers.csv").write_text(HEADER + "".join(rows))
    dataset = f'build = false\nratings = "{name}-answers.csv"\nscale = [1, 7]\n{keys}'
    return write_study(folder, name=name, items=numbered(items), top=TOP, dataset=dataset)


def stored(engine):
    return query(engine, "select count(*) from core.human_ratings").rows[0][0]


@pytest.mark.long
@pytest.mark.usefixtures("prefect_api")
def test_a_cut_file_changes_nothing_until_the_run_is_told_to_delete(lake, engine, tmp_path):
    run_study(lake, people(tmp_path))
    before = published(engine, "ducks")
    with pytest.raises(UserError, match="128 of its 160 stored human answers are gone"):
        run_study(lake, path := people(tmp_path, ROWS[:32]))
    assert (stored(engine), published(engine, "ducks")) == (160, before)
    run_study(lake, path, options=DELETING)
    assert stored(engine) == len(published(engine, "ducks")["marts.participant_ratings"]) == 32


@pytest.mark.parametrize(
    ("rows", "keys", "gone"),
    [
        (ROWS[:32], "", 128),
        (ROWS[20:] + [f"new{n}{row[2:-2]}4\n" for n in range(2) for row in ROWS[:20]], "", 20),
        (ROWS[:-1], 'reverse_keyed = ["acceptability"]', 1),
        (ROWS[:100], 'exclude_participants = ["p1"]', 60),
    ],
)
def test_answers_that_are_gone_stop_a_run(lake, quick_run, engine, tmp_path, rows, keys, gone):
    quick_run(lake, people(tmp_path))
    with pytest.raises(UserError, match=f"mine: {gone} of its 160 stored"):
        quick_run(lake, people(tmp_path, rows, keys))
    assert stored(engine) == 160


@pytest.mark.parametrize(
    ("rows", "keys", "kept"),
    [
        (ROWS[::-1] + [f"new{row[2:]}" for row in ROWS[:5]], "", 165),
        ([f"{ROWS[0][:-2]}1.5\n", *ROWS[1:]], "", 160),
        (ROWS, 'reverse_keyed = ["acceptability"]', 160),
        (ROWS, 'exclude_participants = ["p1"]', 140),
        (ROWS, "limit = 5", 40),
    ],
)
def test_more_answers_a_correction_or_a_new_key_do_not(
    lake, quick_run, engine, tmp_path, rows, keys, kept
):
    quick_run(lake, people(tmp_path))
    quick_run(lake, people(tmp_path, rows, keys), options=SCHEDULED)
    assert stored(engine) == kept


def test_saying_which_level_people_saw_loses_no_answer(lake, quick_run, engine, tmp_path):
    def at(level, rows=ROWS):
        path = people(tmp_path, rows, f'ratings_conditions.context = "{level}"')
        design = 'preamble = "{context}"\nconditions.context = ["none", "told"]\n'
        path.write_text(design + path.read_text())
        return path

    quick_run(lake, at("*"))
    with engine.begin() as connection:  # as a lake has it that was published without the key
        connection.exec_driver_sql(
            "update core.runs set settings = settings #- '{datasets,0,ratings_conditions}'"
        )
    for level in ("none", "told"):
        quick_run(lake, at(level), options=SCHEDULED)
        levels = "select conditions ->> 'context', count(*) from core.human_ratings group by 1"
        assert query(engine, levels).rows == [(level, len(ROWS))]
    with pytest.raises(UserError, match="20 of its 160 stored human answers are gone"):
        quick_run(lake, at("none", ROWS[20:]))


def test_no_run_deletes_the_answers_of_a_deleted_study_or_a_removed_data_set(
    lake, quick_run, engine, tmp_path
):
    quick_run(lake, people(tmp_path, ROWS[:40], name="pilot"))
    delete(lake, "pilot")
    quick_run(lake, path := people(tmp_path, ROWS[40:]))
    path.write_text(path.read_text().replace('name = "mine"', 'name = "other"'))
    (answers := tmp_path / "ducks-answers.csv").write_text(HEADER + "".join(ROWS[140:]))
    with pytest.raises(UserError, match="other: 100 of its 120"):
        quick_run(lake, path)
    answers.rename(tmp_path / "later.csv")
    path.write_text(path.read_text().replace(answers.name, "later.csv"))
    quick_run(lake, path)
    assert stored(engine) == 40 + 120 + 20
    quick_run(lake, path, options=DELETING)
    assert stored(engine) == 40 + 20


@pytest.mark.parametrize(
    ("rows", "keys", "options"),
    [(ROWS[20:], "", DELETING), (ROWS, 'exclude_participants = ["p0"]', None)],
)
def test_a_withdrawal_reaches_every_stored_copy(
    lake, quick_run, engine, tmp_path, rows, keys, options
):
    quick_run(lake, people(tmp_path, ROWS[:40], name="pilot"))
    delete(lake, "pilot")
    quick_run(lake, people(tmp_path, ROWS[:100]))
    quick_run(lake, people(tmp_path))
    quick_run(lake, people(tmp_path, rows, keys), options=options)
    by_person = """select string_agg(rating::text, '' order by dataset_items.position)
        from core.human_ratings join core.dataset_items using (dataset_id, item_id)
        group by dataset_id, participant"""
    given = ["".join(row[-2] for row in ROWS[start : start + 20]) for start in range(0, 160, 20)]
    assert sorted(row[0] for row in query(engine, by_person).rows) == sorted([given[1], *given[1:]])


def test_the_answers_of_a_deleted_study_can_still_be_withdrawn_or_purged(
    lake, quick_run, engine, tmp_path
):
    quick_run(lake, people(tmp_path))
    delete(lake, "ducks")
    quick_run(lake, people(tmp_path, ROWS[20:]), options=DELETING)
    assert stored(engine) == 140
    delete(lake, "ducks")
    delete(lake, "ducks", purge=preview_purge(engine, "ducks"))
    assert stored(engine) == 0


def test_a_new_exclusion_is_no_loss_when_newcomers_shift_the_others(
    lake, quick_run, engine, tmp_path
):
    quick_run(lake, people(tmp_path, ROWS[20:], 'exclude_participants = ["p3"]'))
    quick_run(lake, people(tmp_path, ROWS, 'exclude_participants = ["p3", "p2"]'))
    assert stored(engine) == 120


def test_a_withdrawal_names_the_studies_that_still_have_the_answers(
    lake, quick_run, tmp_path, caplog
):
    for name in ("geese", "ducks"):
        quick_run(lake, people(tmp_path, name=name))
    quick_run(lake, people(tmp_path, ROWS[20:]), options=DELETING)
    assert "still stored for geese" in caplog.text


def test_only_a_scheduled_run_stops_for_items_that_are_gone(lake, quick_run, tmp_path):
    quick_run(lake, write_study(tmp_path, items=numbered(9), top=TOP))
    path = write_study(tmp_path, items=numbered(4), top=TOP)
    with pytest.raises(UserError, match=r"5 of its 9 items are gone .* 'Things do 4\.'"):
        quick_run(lake, path, options=SCHEDULED)
    quick_run(lake, path)
    quick_run(lake, path, options=SCHEDULED)


@pytest.mark.parametrize(
    ("items", "by_hand", "scheduled"),
    [
        ("sentence\nOwls hoot.\nCats purr.\nPigs avoid", True, True),
        ("sentence\nOwls hoot\nCats purr\nBees make", True, True),
        (numbered(5) + "Owls hoot\nCows that are fat;", True, True),
        ("sentence,label\nOwls hoot.,a\nBees make honey.,b\nPigs avoid mud.", False, True),
        ("sentence\nOwls hoot.\nBees make honey.\nPigs avoid mud.", False, False),
        ("sentence\nOwls hoot.\nBees make honey.\nPigs avoid mud\n", False, False),
        ("sentence\nOwls hoot\nBees make honey\nPigs avoid mud", False, False),
    ],
)
def test_a_line_that_was_cut_off_becomes_no_item(
    lake, quick_run, tmp_path, items, by_hand, scheduled
):
    quick_run(
        lake, write_study(tmp_path, items="sentence\nOwls hoot.\nBees make honey.\n", top=TOP)
    )
    plan = make_plan(lake, write_study(tmp_path, items=items, top=TOP))
    said = (" ".join(reasons_to_stop(plan, options)) for options in (RunOptions(), SCHEDULED))
    assert ["seems to be cut off" in each for each in said] == [by_hand, scheduled]


def test_commas_in_a_list_of_sentences_are_no_cells(lake, tmp_path):
    (tmp_path / "items.txt").write_text("Ducks, like geese, lay eggs.\nCows moo.")
    path = write_study(tmp_path, top=TOP)
    path.write_text(path.read_text().replace("ducks.csv", "items.txt"))
    assert reasons_to_stop(make_plan(lake, path), SCHEDULED) == []


def test_a_scheduled_run_waits_for_a_file_that_is_being_written(tmp_path, monkeypatch):
    monkeypatch.setattr(unfinished_files, "QUIET_SECONDS", 0.3)
    path, answers = people(tmp_path, ROWS[:32]), tmp_path / "ducks-answers.csv"
    with answers.open("a") as writing:
        with pytest.raises(StillWritingError, match=r"ducks-answers\.csv is still being written"):
            wait_for_files(path)
        writing.writelines(ROWS[32:])
        Timer(0.1, writing.close).start()
        states = wait_for_files(path)
    assert states[answers][0] == len(HEADER + "".join(ROWS))
    check_unchanged(path, states)
    answers.write_text(HEADER)
    with pytest.raises(StillWritingError, match="changed while it was read"):
        check_unchanged(path, states)


def test_a_trial_replaces_a_whole_studys_results_only_when_told_to(lake, quick_run, tmp_path):
    def trial(ids=(), limit=None, replace=False):
        chosen = with_models(whole, ids, path, limit)
        quick_run(lake, path, study=chosen, options=options_for(whole, chosen, replace=replace))

    with scripted_server(lambda _: reply("1")) as server:
        models = [{"name": n, "id": n, "backend": "openai", "base_url": server.url} for n in "ab"]
        whole = read_study(path := write_study(tmp_path, items=numbered(6), top=TOP, models=models))
        trial(["a"], 2)
        trial(["b"], 1)
        trial()
        trial(limit=100)
        with pytest.raises(UserError, match=r"lose model b and the items after the first 2\. Add"):
            trial(["a"], 2)
        trial(["b", "a"])
        trial(["a"], replace=True)
        trial(limit=3)


def test_a_study_that_has_moved_is_followed_even_if_nothing_else_has_changed(
    lake, quick_run, tmp_path, monkeypatch
):
    (before := tmp_path / "before").mkdir()
    quick_run(lake, people(before))
    moved = before.rename(tmp_path / "after") / "ducks.toml"
    moved.with_name("index.html").touch()
    monkeypatch.setattr("flows.runner.run.run_pipeline", None)
    quick_run(lake, moved)
    assert query(lake.engine, "select path from core.publications").rows == [(str(moved),)]
