"""A process that is kept between runs: who gets it, and when it ends."""

import os
import shutil
import signal
import socket
import stat
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from lake.database import Lake
from lake.server import embedded, kept
from tests.lakes import scratch_home
from tests.processes import ends, is_alive
from tests.studies import genlake

ECHO = kept.Program("echo", "tests.lake.kept_program", {})


@pytest.fixture
def home():
    with scratch_home() as home:
        yield Lake(home).folder


def pid(home, program=ECHO):
    with kept.connect(home, program) as link:
        link.send({"said": "é\n"})
        assert link.receive() == {"said": "é\n"}
        return link.greeting["pid"]


def test_runs_at_once_and_later_share_one_process_that_holds_no_keys(home, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    with ThreadPoolExecutor() as pool:
        [first] = set(pool.map(pid, [home] * 4))
    with kept.connect(home, ECHO) as link:
        assert link.greeting["pid"] == pid(home) == first
        assert "sk-secret" not in str(link.greeting["variables"])
    assert stat.S_IMODE((home / "kept").stat().st_mode) == 0o700


@pytest.mark.parametrize("change", ["files", "variables", "libraries", "machine"])
def test_after_a_change_it_is_replaced_but_finishes_its_run(home, tmp_path, monkeypatch, change):
    (tmp_path / "model.sql").write_text("select 1")
    (libraries := tmp_path / "site-packages").mkdir()
    monkeypatch.syspath_prepend(libraries)
    program = replace(ECHO, reads=[tmp_path])
    with kept.connect(home, program) as old:
        if change == "files":
            (tmp_path / "model.sql").write_text("select 2")
        elif change == "variables":
            program = replace(program, variables={"PREFECT_HOME": "elsewhere"})
        elif change == "libraries":
            (libraries / "dbt_core-9.0.dist-info").mkdir()
        else:
            monkeypatch.setattr(socket, "gethostname", lambda: "another")
        assert pid(home, program) != old.greeting["pid"]
        old.send({"still": "there"})
        assert old.receive() == {"still": "there"}
    assert ends(old.greeting["pid"])


def test_one_that_has_died_is_replaced(home):
    os.kill(first := pid(home), signal.SIGKILL)
    assert ends(first)
    assert pid(home) == pid(home) != first


def test_it_stops_with_the_database_also_beside_a_postgres_of_ones_own(home):
    first = pid(home)
    embedded.stop(home)
    assert not is_alive(first)
    second = pid(home)
    assert genlake(Lake(home, "postgresql://me@127.0.0.1/unused"), "db", "stop").returncode == 0
    assert not is_alive(second)


def test_it_ends_with_the_lakes_folder(home):
    first = pid(home)
    shutil.rmtree(home)
    assert ends(first)


def test_it_ends_when_idle_but_not_during_a_run(home, monkeypatch):
    monkeypatch.setattr(kept, "IDLE_SECONDS", 0.5)
    with kept.connect(home, ECHO) as link:
        assert not ends(link.greeting["pid"], seconds=1.5)
    assert ends(link.greeting["pid"])


@pytest.mark.parametrize("reason", ["a batch job", "a long path", "an open folder"])
def test_where_it_cannot_be_kept_it_ends_with_its_run(home, monkeypatch, reason):
    if reason == "a batch job":
        monkeypatch.setenv("SLURM_JOB_ID", "7")
    elif reason == "a long path":
        home = Lake(home / ("long" * 30)).folder
    else:
        (home / "kept").mkdir()
        (home / "kept").chmod(0o777)
    assert not is_alive(pid(home))
