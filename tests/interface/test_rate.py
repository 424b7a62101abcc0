"""`lake.rate`: its rows, and the child process that it keeps."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import genlake
from lake.queries import query
from lake.server import kept
from tests.processes import ends, is_alive, own_processes
from tests.scripted_server import reply, scripted_server
from tests.studies import write_study

pytestmark = pytest.mark.long

QUESTIONS = ["prevalence", "acceptability"]
SENTENCES = ["Zebras have stripes.", "Ducks don't bark at 100% of cats.", "Ducks lay eggs."]


@pytest.fixture
def opened(lake):
    yield (opened := genlake.open(lake.home, lake.url))
    opened.unload()


@pytest.fixture
def hosted():
    def script(body):
        return reply(str(len(body["text"]) % 2 + body["try"] % 2))

    with scripted_server(script) as server:
        yield {"name": "far", "id": "m", "backend": "openai", "base_url": server.url}


def children(parent=None):
    found = own_processes(parent or os.getpid())
    return [p.pid for p in found if is_alive(p.pid) and "python_call" in str(p.cmdline())]


def test_later_calls_load_nothing_and_give_the_rows_of_a_whole_run(
    opened, engine, tiny_folder, hosted, tmp_path, capsys
):
    tiny = {"name": "tiny", "id": str(tiny_folder), "max_reply_tokens": 2}
    sampled = hosted | {"max_reply_tokens": 2, "samples": 3, "temperature": 1}
    opened.rate(tiny, SENTENCES[2:], QUESTIONS)
    rated = [opened.rate(model, SENTENCES, QUESTIONS) for model in (tiny, sampled)]
    assert capsys.readouterr().err.count("tiny: loading") == 1
    assert not query(engine, "select from core.studies").rows
    [child], stored = children(), query(engine, "select count(*) from core.judgments").rows

    items, top = "\n".join(["sentence", *SENTENCES]), f"questions = {QUESTIONS}"
    opened.run(write_study(tmp_path, items=items, models=[tiny, sampled], top=top, dataset=""))
    assert not is_alive(child)
    assert query(engine, "select count(*) from core.judgments").rows == stored
    rows = query(engine, "select * from marts.judgments").records()
    for found, rater in zip(rated, ("tiny", "far"), strict=True):
        keyed = {(r["sentence"], r["question"]): r for r in rows if r["rater"] == rater}
        wanted = [keyed[sentence, question] for sentence in SENTENCES for question in QUESTIONS]
        wanted = pd.DataFrame([row | {"study": None, "dataset": "sentences"} for row in wanted])
        pd.testing.assert_frame_equal(found, wanted, rtol=1e-12)
    assert rated[0]["expected_rating"].notna().any()
    assert rated[1]["n_replies"].max() == 3


def test_the_child_is_replaced_when_it_must_be(opened, hosted, tmp_path, monkeypatch):
    def next_child():
        assert list(opened.rate(hosted, SENTENCES)["sentence"]) == SENTENCES
        [child] = children()
        return child

    seen = [next_child()]
    assert next_child() == seen[0]
    (libraries := tmp_path / "site-packages").mkdir()
    for change in (
        lambda: os.kill(seen[-1], signal.SIGKILL),
        lambda: monkeypatch.setenv("PYTHONPATH", str(libraries), prepend=os.pathsep),
        (libraries / "torch-9.0.dist-info").mkdir,
    ):
        change()
        seen.append(next_child())
    assert len(set(seen)) == 4
    kept.stop(opened.home)  # as `genlake db stop` does
    assert ends(seen[-1])


@pytest.mark.parametrize("ending", ["exit", "kill", "idle"])
def test_the_child_ends_with_its_parent_or_when_idle(default_lake, hosted, ending):
    idle = "from flows import python_calls; python_calls.IDLE_SECONDS = 3; " * (ending == "idle")
    code = (
        f"import genlake; genlake._process._CHILD = {idle!r} + genlake._process._CHILD\n"
        f"genlake.open().rate({hosted}, {SENTENCES}); print(flush=True); input()"
    )
    root = str(Path(genlake.__file__).parents[1])
    variables = os.environ | {"PYTHONPATH": root}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], env=variables, **pipes) as parent:
        assert parent.stdout.readline()
        [child] = children(parent.pid)
        if ending == "exit":
            parent.communicate(b"\n")
            assert (parent.returncode, is_alive(child)) == (0, False)
        elif ending == "kill":
            parent.kill()
        assert ends(child)
        parent.kill()
