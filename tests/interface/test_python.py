"""`import genlake`, from where researchers call it."""

import re
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

import genlake
from lake.admin.backup import restore
from lake.queries import query
from tests.lakes import new_database
from tests.processes import own_processes
from tests.studies import genlake as command
from tests.studies import numbered, write_study

ROOT = Path(__file__).parents[2]
MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"


@pytest.fixture(scope="module")
def opened(module_lake):
    restore(module_lake, ROOT / "tests/released/eae9f46/lake.dump")
    return genlake.open(module_lake.home, module_lake.url)


def test_two_lakes_are_open_at_once_and_neither_shows_its_password(opened, postgres):
    url = new_database(postgres)
    other = genlake.open(opened.home, url=url.render_as_string(hide_password=False))
    studies = "select name from core.studies"
    assert (list(opened.sql(studies)["name"]), len(other.sql(studies))) == (["released"], 0)
    assert url.password not in repr(other)


def test_tables_come_as_frames_of_numbers_and_cannot_be_changed(opened, module_engine):
    judgments = opened.table("marts.judgments", study="released")
    mean = "select count(*), avg(expected_rating) from marts.judgments"
    [wanted] = query(module_engine, mean).rows
    assert (len(judgments), judgments["expected_rating"].mean()) == pytest.approx(wanted)
    odd = opened.sql("select 1.5 as a, null::float as a, '5%' as b")
    assert [str(kind) for kind in odd.dtypes[:2]] == ["float64", "float64"]
    assert opened.sql("select %s::text as said", ["it's"])["said"][0] == "it's"
    for call, words in (
        (lambda: opened.sql("delete from core.judgments"), "read-only"),
        (lambda: opened.table("marts.judgments", study="Released"), "This lake has released"),
        (lambda: opened.table("marts.judgments; select 1"), "does not exist"),
        (lambda: opened.rate(MODEL, ["Ducks lay eggs.", float("nan")]), "nan is not text"),
    ):
        with pytest.raises(genlake.UserError, match=words):
            call()


def test_a_mistake_has_the_command_lines_message(opened, module_lake, tmp_path):
    path = write_study(tmp_path, top="question = []")
    with pytest.raises(genlake.UserError) as raised:
        opened.run(path)
    assert command(module_lake, "run", path).stderr == f"Error: {raised.value}\n"


def test_a_dict_is_a_study_whose_paths_start_here(opened, tmp_path, monkeypatch):
    monkeypatch.chdir(write_study(tmp_path).parent)
    plan = opened.plan(
        study := {
            "name": "ducks",
            "judge": None,
            "questions": ("acceptability",),
            "datasets": [{"name": "mine", "path": Path("ducks.csv"), "build": False}],
            "models": [{"name": "far", "id": "m", "backend": "openai"}],
        }
    )
    assert plan.work[["model", "missing"]].to_numpy().tolist() == [["far", 2]]
    assert "2 prompts to send" in repr(plan)
    assert opened.plan(study, limit=1).work["missing"].tolist() == [1]


@pytest.fixture
def example(default_lake, tiny_folder, tmp_path):
    """The manual's first example, in a folder whose own files hide three of our packages."""
    write_study(
        tmp_path,
        models=[{"id": tiny_folder}],
        items=numbered(12),
        top='questions = ["acceptability"]\nexperiments = ["ratings", "masked"]',
    )
    for name in ("inference", "lake", "analysis"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('the wrong module')")
    code = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)[0]
    return code.replace(MODEL, str(tiny_folder)) + (
        "\nassert len(judgments) == 12 and list(rated) == list(judgments)"
        "\nprint(rated['sentence'].tolist(), rated['expected_rating'].notna().all())\n"
    )


@pytest.mark.long
def test_the_example_runs_from_a_script_named_analysis(example, engine, tmp_path):
    (tmp_path / "analysis.py").write_text(example)
    done = subprocess.run(
        [sys.executable, "analysis.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.endswith("['Ducks lay eggs.'] True\n")
    assert list(tmp_path.glob("*.pdf"))
    assert query(engine, "select name from core.studies").rows == [("ducks",)]
    assert len(query(engine, "select from core.judgments").rows) == 13


@contextmanager
def notebook(folder):
    from jupyter_client.manager import start_new_kernel

    manager, client = start_new_kernel(cwd=folder)
    try:
        yield manager, client
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


@pytest.mark.long
def test_in_a_notebook_it_runs_and_an_interrupt_leaves_no_process(
    example, engine, tiny_folder, tmp_path
):
    def execute(code):
        return client.execute_interactive(code, timeout=400, output_hook=shown.append)["content"]

    models = [{"id": tiny_folder, "batch_tokens": 1}]
    write_study(tmp_path, name="long", items=numbered(2000), models=models)
    shown = []
    with notebook(tmp_path) as (manager, client):
        assert (outcome := execute(example))["status"] == "ok", outcome
        assert "tiny: loading" in str(shown)

        asked = client.execute('lake.run("long.toml")')
        deadline = time.monotonic() + 300
        while len(query(engine, "select from core.judgments").rows) < 15:
            assert time.monotonic() < deadline
            time.sleep(0.1)
        started = own_processes(manager.provisioner.pid)
        assert any("python_call" in str(process.cmdline()) for process in started)
        manager.interrupt_kernel()
        while (reply := client.get_shell_msg(timeout=60))["parent_header"]["msg_id"] != asked:
            pass
        assert reply["content"]["ename"] == "KeyboardInterrupt"
        assert not [p for p in psutil.wait_procs(started, 10)[1] if p.status() != "zombie"]
        status = "select status from core.runs where study = 'long'"
        assert query(engine, status).rows == [("interrupted",)]
        assert (
            execute("import sys; lake.sql('select 1'); assert 'torch' not in sys.modules")["status"]
            == "ok"
        )
