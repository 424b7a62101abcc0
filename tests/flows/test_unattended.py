"""Workers, schedules and kill -9: the rows must come out as if nothing had happened."""

import json
import os
import random
import signal
import subprocess
import sys
import time
from contextlib import suppress
from datetime import UTC, datetime
from threading import Event
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import psutil
import pytest

from flows.runner.options import RunOptions
from flows.runner.run import run_study
from flows.runtime.workers import Workers
from lake.locks import is_running
from lake.queries import query
from tests.prefect_api import ask, login_of
from tests.processes import own_processes, started, until
from tests.scripted_server import reply, scripted_server
from tests.studies import GENLAKE, environment, genlake, numbered, write_study

pytestmark = pytest.mark.long

KILLS = int(os.environ.get("GENLAKE_TEST_KILLS", 1))
TOP = 'questions = ["acceptability"]'
ITEMS = 120


@pytest.fixture(scope="module")
def study(tiny_folder, tmp_path_factory):
    models = [{"id": tiny_folder, "batch_tokens": 1}]
    return write_study(
        tmp_path_factory.mktemp("study"), items=numbered(ITEMS), top=TOP, models=models
    )


def rows(engine):
    statements = [
        "select prompt_id, reply, round(expected_rating::numeric, 5) from core.judgments",
        "select sentence, rater, round(expected_rating::numeric, 5) from marts.judgments",
        "select analysis, measure, term, status from report.regression_terms",
    ]
    assert not query(engine, "select from core.runs where status = 'running'").rows
    return [sorted(query(engine, statement).rows) for statement in statements]


@pytest.fixture(scope="module")
def undisturbed(module_lake, module_engine, study):
    """Its rows, and the seconds that it took."""
    began = time.monotonic()
    assert genlake(module_lake, "run", study).returncode == 0
    found = rows(module_engine)
    assert len(found[0]) == ITEMS
    return found, time.monotonic() - began


def computing(engine, process):
    until(lambda: query(engine, "select from core.judgments").rows, process)


def listening(process):
    family = [parent := psutil.Process(process.pid), *parent.children(recursive=True)]
    return {c.laddr.ip for p in family for c in p.net_connections() if c.status == "LISTEN"}


@pytest.mark.parametrize("seed", range(KILLS))
def test_a_run_killed_at_a_random_moment_is_made_whole_by_the_next(
    lake, undisturbed, study, engine, seed
):
    with started(lake, "run", study) as run:
        with suppress(subprocess.TimeoutExpired):
            run.wait(undisturbed[1] * (seed + random.Random(seed).random()) / KILLS)
        run.kill()
        rerun = genlake(lake, "run", study)
    assert rerun.returncode == 0, rerun.stderr
    assert rows(engine) == undisturbed[0]


def test_a_killed_postgres_ends_the_run_and_the_next_recovers(undisturbed, study, new_lake):
    with started(new_lake, "run", study) as run:
        computing(engine := new_lake.engine, run)
        pid = (new_lake.home / "database/data/postmaster.pid").read_text().split()[0]
        os.kill(int(pid), signal.SIGKILL)
        errors = run.communicate(timeout=60)[1]
        assert (run.returncode, "Traceback" in errors) == (2, False), errors
    rerun = genlake(new_lake, "run", study)
    assert rerun.returncode == 0, rerun.stderr
    assert rows(engine) == undisturbed[0]


def test_two_workers_equal_one_process_even_if_one_is_killed(lake, undisturbed, study, engine):
    with started(lake, "run", study, "--workers", 2) as run:
        computing(engine, run)
        assert listening(run) == {"127.0.0.1"}
        workers = [
            p for p in psutil.Process(run.pid).children() if "spawn_main" in str(p.cmdline())
        ]
        assert len(workers) == 2
        workers[0].kill()
        errors = run.communicate(timeout=300)[1]
    assert (run.returncode, "Traceback" in errors) == (0, False), errors
    assert errors.count("tiny: loading") == 1
    assert rows(engine) == undisturbed[0]


def test_ctrl_c_stops_a_run_with_its_workers(lake, study, engine):
    with started(lake, "run", study, "--workers", 1) as run:
        computing(engine, run)
        os.killpg(run.pid, signal.SIGINT)
        errors = run.communicate(timeout=60)[1]
    assert (run.returncode, "Traceback" in errors) == (130, False), errors
    assert query(engine, "select status from core.runs").rows == [("interrupted",)]


@pytest.mark.usefixtures("prefect_api")
def test_a_cluster_by_address_needs_no_lake_and_no_prefect(lake, undisturbed, study, engine):
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "memory_limit": 0}
    with LocalCluster(n_workers=1, threads_per_worker=2, **options) as cluster:
        on_cluster = RunOptions(workers=Workers(cluster=cluster.scheduler_address))
        run_study(lake, study, options=on_cluster)
        with cluster.get_client() as client:
            [imported] = client.run(lambda: set(sys.modules)).values()
    assert ("engine.computing" in imported, "prefect" in imported) == (True, False)
    assert rows(engine) == undisturbed[0]


def test_a_schedule_fires_again_and_computes_only_the_new_row(lake, engine, tmp_path, monkeypatch):
    def completed():
        return query(engine, "select id from core.runs where status = 'completed' order by 1").rows

    def script(_):
        # The first run has read its items by now.
        (tmp_path / "ducks.csv").write_text(numbered(3))
        return reply("1")

    monkeypatch.setenv("TEST_KEY", key := "sk-test-0123456789abcdef")
    monkeypatch.setenv("PREFECT_HOME", str(tmp_path / "prefect"))
    monkeypatch.setenv("PREFECT_RUNNER_POLL_FREQUENCY", "1")
    with scripted_server(script) as server:
        model = {"backend": "openai", "id": "m", "base_url": server.url, "api_key_env": "TEST_KEY"}
        path = write_study(tmp_path, items=numbered(2), top=TOP, models=[model])
        with started(lake, "serve", path, "--cron", "* * * * * */20", "--port", 0) as serving:
            site = next(line for line in serving.stderr if "UI is at" in line).split()[-1]
            assert b"<html" in urlopen(site).read()
            until(lambda: len(completed()) >= 2, serving)
            assert listening(serving) == {"127.0.0.1"}
            asked = Request(
                f"{site}/api/flow_runs/filter", b"{}", {"Content-Type": "application/json"}
            )
            with pytest.raises(HTTPError, match="401"):
                urlopen(asked)
            login = login_of(lake)
            wrong = {"PREFECT_API_URL": f"{site}/api", "PREFECT_API_AUTH_STRING": "a:wrong"}
            other = write_study(tmp_path, name="other")
            refused = subprocess.run(
                [GENLAKE, "run", other],
                env=environment(lake) | wrong,
                capture_output=True,
                text=True,
            )
            assert (refused.returncode, "refuses the login" in refused.stderr) == (2, True)
            flow_runs = ask(lake, site, "flow_runs/filter")
            os.killpg(serving.pid, signal.SIGINT)
            errors = serving.communicate(timeout=60)[1]
    by_run = "select run_id, count(*) from core.judgments group by 1 order by 1"
    assert query(engine, by_run).rows == [(1, 2), (2, 1)]
    assert len(server.seen) == len(query(engine, "select from marts.judgments").rows) == 3
    overlap = (
        "select from core.runs a join core.runs b using (study) "
        "where a.id < b.id and a.finished_at > b.started_at"
    )
    assert not query(engine, overlap).rows
    assert str(path) in json.dumps(flow_runs)
    assert key not in json.dumps(flow_runs) + errors
    assert login not in errors


def test_a_run_outlives_a_killed_schedule_which_then_catches_up_once(
    lake, engine, tmp_path, monkeypatch
):
    def script(_):
        asked.set()
        killed.wait()
        return reply("1")

    def outcomes():
        return [status for (status,) in query(engine, "select status from core.runs").rows]

    def flow_runs():
        found = ask(lake, site, "flow_runs/filter")
        return [run for run in found if run["auto_scheduled"]]

    asked, killed = Event(), Event()
    monkeypatch.setenv("PREFECT_HOME", str(tmp_path / "prefect"))
    monkeypatch.setenv("PREFECT_RUNNER_POLL_FREQUENCY", "1")
    with scripted_server(script) as server:
        model = {"backend": "openai", "id": "m", "base_url": server.url}
        path = write_study(tmp_path, items=numbered(2), top=TOP, models=[model])
        serve = ["serve", path, "--cron", "* * * * * */5", "--port", 0]
        with started(lake, *serve) as serving:
            until(asked.is_set, serving)
            orphans = own_processes(serving.pid)
            serving.kill()
            down = datetime.now(UTC)
            killed.set()
            assert not [p for p in psutil.wait_procs(orphans, 240)[1] if p.status() != "zombie"]
        assert (outcomes(), is_running(engine, "ducks")) == (["completed"], False)
        with started(lake, *serve) as serving:
            up = datetime.now(UTC)
            site = next(line for line in serving.stderr if "UI is at" in line).split()[-1]
            until(lambda: outcomes().count("completed") > 1, serving)
            due = {datetime.fromisoformat(run["expected_start_time"]): run for run in flow_runs()}
            os.killpg(serving.pid, signal.SIGINT)
            serving.communicate(timeout=60)
    missed = [run["state_name"] for time_due, run in due.items() if down < time_due < up]
    assert len(missed) > 3
    assert missed.count("Skipped") >= len(missed) - 1


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["serve", "--cron", "daily"], "is not a schedule"),
        (["serve", "--cron", "0 3 * * *", "--timezone", "Mars"], "is not a zone"),
        (["deploy", "--pool", "lab", "--cron", "daily"], "is not a schedule"),
        (["run", "--workers", "many"], "must be gpus, or a number"),
    ],
)
def test_a_bad_option_is_one_message(lake, study, arguments, words):
    result = genlake(lake, arguments[0], study, *arguments[1:])
    assert (result.returncode, len(result.stderr.splitlines())) == (2, 1)
    assert words in result.stderr
