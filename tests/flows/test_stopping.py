"""A run that is stopped from outside, in the middle of its rating."""

import os
import signal
import subprocess

import psutil
import psycopg
import pytest

from lake.queries import query
from tests.studies import GENLAKE, environment, write_study

pytestmark = pytest.mark.long

ITEMS = "sentence\n" + "".join(f"Things do {number}.\n" for number in range(3000))


@pytest.fixture
def running(lake, tiny_folder, tmp_path):
    """A run in a batch job, whose Prefect server and dbt are its own."""
    models = [{"id": tiny_folder, "batch_tokens": 1}]
    path = write_study(tmp_path, items=ITEMS, models=models, top='questions = ["acceptability"]')
    command = [GENLAKE, "run", path]
    with subprocess.Popen(
        command,
        env=environment(lake) | {"SLURM_JOB_ID": "7"},
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A shell's background job passes on its deafness to Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        try:
            assert any("left" in line for line in run.stderr)
            yield run
        finally:
            run.kill()


def test_ctrl_c_ends_a_run_quietly_and_keeps_its_batches(running, engine):
    children = psutil.Process(running.pid).children()
    os.killpg(running.pid, signal.SIGINT)  # as a terminal does
    assert "Traceback" not in running.communicate(timeout=60)[1]
    assert running.returncode == 130
    assert children
    assert not any(child.is_running() for child in children)
    assert query(engine, "select status from core.runs").rows == [("interrupted",)]
    assert query(engine, "select from core.judgments").rows


def test_a_killed_run_takes_its_own_processes_with_it(running):
    children = psutil.Process(running.pid).children()
    running.kill()
    _, left = psutil.wait_procs(children, timeout=30)
    assert children
    assert all(child.status() == psutil.STATUS_ZOMBIE for child in left)


def test_a_database_that_goes_away_is_one_message(running, engine, postgres):
    with psycopg.connect(postgres.render_as_string(hide_password=False), autocommit=True) as db:
        db.execute(f"drop database {engine.url.database} with (force)")
    errors = running.communicate(timeout=60)[1]
    assert running.returncode == 2
    assert "Traceback" not in errors
    assert errors.splitlines()[-1].startswith("Error: the database failed")
