"""Whole runs that share the Prefect server and the dbt process that their lake keeps."""

import os
import re
import signal
from http.client import HTTPConnection

import pytest

from flows.runtime.dbt_build import DbtSession
from lake.database import libpq_url
from lake.queries import query
from tests.prefect_api import ask, login_of
from tests.processes import ends, kept_processes
from tests.rows import assert_same, published
from tests.scripted_server import reply, scripted_server
from tests.studies import genlake, numbered, write_study

pytestmark = pytest.mark.long


def status(site, path, **headers):
    client = HTTPConnection(site.removeprefix("http://"), timeout=60)
    client.request("GET", path, headers=headers)
    return client.getresponse().status


def test_runs_share_them_and_get_the_results_of_processes_of_their_own(
    new_lake, tmp_path, monkeypatch
):
    def run(name, count):
        model = {"backend": "openai", "id": "m", "base_url": server.url}
        path = write_study(tmp_path, name=name, items=numbered(count), models=[model], top=top)
        done = genlake(new_lake, "run", path)
        assert done.returncode == 0, done.stderr
        return done.stderr

    def script(body):
        rating = str(int(re.search(r"do (\d+)", body["text"])[1]) % 3)
        return reply(rating, {rating: 0.7, "3": 0.3})

    top = 'questions = ["acceptability"]'
    with scripted_server(script) as server:
        site = re.search(r"UI is at (\S+),", run("a", 4))[1]
        first = kept_processes(new_lake)
        assert "UI is at" not in run("b", 9)
        assert kept_processes(new_lake) == first
        assert sorted(first) == ["dbt", "prefect"]
        names = sorted(each["name"] for each in ask(new_lake, site, "flow_runs/filter"))
        assert names == ["a-1", "b-2"]
        assert status(site, "/runs", Accept="text/html") == 200
        assert status(site, "/api/admin/settings") == 401

        counts = "select study, count(*) from marts.judgments group by 1 order by 1"
        assert query(new_lake.engine, counts).rows == [("a", 4), ("b", 9)]
        with_kept = published(new_lake.engine, "b")
        secrets = [login_of(new_lake), new_lake.engine.url.password, libpq_url(new_lake.engine)]
        logs = "".join(file.read_text() for file in new_lake.home.rglob("*.log"))
        assert [secret for secret in secrets if secret in logs] == []

        os.kill(first["dbt"], signal.SIGKILL)
        (new_lake.home / "prefect/prefect.db").unlink()
        run("c", 2)
        assert all(map(ends, first.values()))
        assert len(second := kept_processes(new_lake)) == 2

        (new_lake.report_folder("b") / "index.html").unlink()  # so all of it is built again
        monkeypatch.setenv("SLURM_JOB_ID", "7")
        assert "Building" in run("b", 9)
        assert_same(published(new_lake.engine, "b"), with_kept)
        assert ends(second["prefect"])  # two machines must not share its SQLite file
        assert kept_processes(new_lake) == {"dbt": second["dbt"]}
    assert genlake(new_lake, "db", "stop").returncode == 0
    assert kept_processes(new_lake) == {}


def test_dbt_builds_each_study_in_its_own_database(lake, other_lake):
    served, view = set(), "select pg_get_viewdef('genlake_build_next.stg_datasets')"
    for each, study in ((lake, "a"), (other_lake, "b")):
        with DbtSession(each, study) as dbt:
            dbt.begin("run", "--select=stg_datasets")
            assert dbt.answer()["success"]
            served.add(dbt.link.greeting["pid"])
    [(first,)], [(second,)] = (query(each.engine, view).rows for each in (lake, other_lake))
    assert (len(served), "'a'" in first, "'b'" in second) == (1, True, True)
