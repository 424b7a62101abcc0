import json
import os
import socket
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import psutil
import psycopg
import pytest

from lake.database import Lake
from lake.queries import query
from tests.processes import kept_processes
from tests.studies import genlake, write_study

# Python runs this in every process that it starts: ours, Prefect's server and dbt.
LOOPBACK_ONLY = """
import os, sys

def note(text):
    with open(os.path.join(os.path.dirname(__file__), "connections"), "a") as log:
        print(text, file=log)

def watch(event, arguments):
    if event == "socket.getaddrinfo":
        host = arguments[0]
    elif event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    note(host)
    if host not in ("127.0.0.1", b"127.0.0.1", "localhost"):
        raise OSError("only loopback is allowed")

sys.addaudithook(watch)
"""


@pytest.mark.long
def test_two_runs_at_once_on_a_cold_lake_succeed_and_call_no_one(
    new_lake, tiny_folder, tmp_path, monkeypatch
):
    (tmp_path / "sitecustomize.py").write_text(LOOPBACK_ONLY)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    for name in list(os.environ):
        if name.startswith(("PREFECT_", "DBT_")) or name == "DO_NOT_TRACK":
            monkeypatch.delenv(name)
    top = 'questions = ["acceptability"]'
    paths = [write_study(tmp_path, name=n, top=top, models=[{"id": tiny_folder}]) for n in "ab"]
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda path: genlake(new_lake, "run", path), paths))

    for run in runs:
        assert run.returncode == 0, run.stderr
        assert "Traceback" not in run.stderr
        assert "Building" in run.stderr
        assert "Building" not in run.stdout
    hosts = set((tmp_path / "connections").read_text().split())
    assert {"127.0.0.1"} <= hosts <= {"127.0.0.1", "b'127.0.0.1'", "localhost"}
    servers = [p for p in psutil.process_iter(["environ"]) if p.info["environ"]]
    assert not [p for p in servers if p.info["environ"].get("GENLAKE_HOME") == str(new_lake.home)]
    assert sorted(kept_processes(new_lake)) == ["dbt", "prefect"]

    counts = "select (select count(*) from core.judgments) as stored, count(*) from marts.judgments"
    assert json.loads(genlake(new_lake, "sql", counts, "--format", "json").stdout) == [
        {"stored": 2, "count": 4}
    ]
    suggested = runs[0].stdout.split('genlake sql "')[1].strip().rstrip('"')
    assert "Ducks lay eggs." in genlake(new_lake, "sql", suggested).stdout
    assert (
        genlake(new_lake, "sql", "select current_user", "--format", "csv").stdout
        == "current_user\ngenlake_reader\n"
    )
    assert genlake(new_lake, "status").stdout.count("completed") == 2

    url = genlake(new_lake, "db", "url").stdout.strip()
    with psycopg.connect(url) as db:
        password = db.info.password.encode()
    logs = [file for name in ("dbt", "prefect") for file in (new_lake.home / name).rglob("*")]
    assert not [file for file in logs if file.is_file() and password in file.read_bytes()]
    assert genlake(new_lake, "db", "stop").returncode == 0
    with pytest.raises(psycopg.OperationalError):
        psycopg.connect(url)
    assert genlake(new_lake, "db", "start").returncode == 0
    psycopg.connect(genlake(new_lake, "db", "url", "--readonly").stdout.strip()).close()


def assert_one_message(result, *words):
    assert (result.returncode, result.stdout) == (2, ""), result.stderr
    [line] = result.stderr.splitlines()
    assert line.startswith("Error: ")
    assert all(word in line for word in words), line


def test_a_mistyped_key_and_missing_files_are_reported_before_the_lake_is_made(new_lake, tmp_path):
    assert_one_message(
        genlake(new_lake, "run", write_study(tmp_path, top="modles = []")), "modles", "models?"
    )
    assert_one_message(
        genlake(new_lake, "run", tmp_path / "absent.toml"), "absent.toml", "No such file"
    )
    path = write_study(tmp_path)
    (tmp_path / "ducks.csv").unlink()
    assert_one_message(genlake(new_lake, "run", path), "ducks.toml", "no file", "ducks.csv")
    assert not new_lake.home.exists()


def test_an_unreachable_database_is_reported_without_its_password(home, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        lake = Lake(home, f"postgresql://me:hunter2@{address}/lake")
        result = genlake(lake, "run", write_study(tmp_path))
    assert_one_message(result, "cannot reach", "GENLAKE_DATABASE_URL")
    assert "hunter2" not in result.stderr


class Hub(BaseHTTPRequestHandler):
    """Refuses as the Hugging Face Hub does, with the error that the repository's name spells."""

    def do_HEAD(self):
        self.send_response(404 if "NotFound" in self.path else 401)
        self.send_header("X-Error-Code", self.path.split("/")[2])
        self.end_headers()

    def do_GET(self):
        self.send_error(404)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")
        yield
        server.shutdown()


@pytest.mark.usefixtures("hub")
@pytest.mark.parametrize(
    ("model", "words"),
    [
        ("org/RepoNotFound", "was not found"),
        ("org/GatedRepo", "is gated"),
        ("./absent", "there is no folder"),
    ],
)
def test_a_study_whose_only_model_is_bad_ends_at_once(lake, engine, tmp_path, model, words):
    path = write_study(tmp_path, models=[{"name": "bad", "id": model}])
    assert_one_message(genlake(lake, "run", path), "ducks.toml", f"model bad ({model})", words)
    [(status, error)] = query(engine, "select status, error from core.runs").rows
    assert (status, words in error) == ("failed", True)
    assert not query(engine, "select from core.study_datasets").rows


def test_plan_counts_the_work_and_does_none(lake, engine, tiny_folder, tmp_path):
    result = genlake(lake, "plan", write_study(tmp_path, models=[{"id": tiny_folder}]))
    [row] = [line.split() for line in result.stdout.splitlines() if "float" in line]
    assert row[3:7] == ["prompts", "0", "13", "1"]
    assert not query(engine, "select from core.prompts").rows


@pytest.mark.parametrize("statement", ["selec 1", "delete from core.runs", "select 1; select 2"])
def test_a_bad_query_is_a_users_mistake(lake, statement):
    result = genlake(lake, "sql", statement)
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr.startswith("Error: the query failed")
