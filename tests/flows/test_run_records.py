"""What a run leaves behind, in `report.runs`, `report.history` and Prefect, however it ends."""

import io
import logging
import socket

import pytest
from prefect.client.orchestration import get_client
from prefect.client.schemas.filters import (
    ArtifactFilter,
    ArtifactFilterFlowRunId,
    FlowRunFilter,
    FlowRunFilterName,
    LogFilter,
    LogFilterFlowRunId,
)
from prefect.logging.handlers import APILogHandler

from flows.runner.run import run_study
from lake.errors import UnfinishedError, UserError
from lake.queries import query
from reporting.runs.diff import write_diff
from tests.scripted_server import refuse, reply, scripted_server
from tests.studies import genlake, numbered, write_study

TOP = 'questions = ["acceptability"]'
RATINGS = 'build = false\nratings = "{}"\nscale = [1, 7]'
ID = "5f3a9c0e1b2d4f6a7c8e9b0d"


def runs(engine):
    return query(engine, "select study, outcome, error from report.runs order by run_id").rows


def diff(engine, study):
    write_diff(engine, study, out := io.StringIO())
    return out.getvalue()


def in_prefect(name):
    """The flow run of this name, its artifacts by type, and its log."""
    APILogHandler().flush()
    with get_client(sync_client=True) as client:
        [run] = client.read_flow_runs(
            flow_run_filter=FlowRunFilter(name=FlowRunFilterName(any_=[name]))
        )
        of_run = ArtifactFilter(flow_run_id=ArtifactFilterFlowRunId(any_=[run.id]))
        artifacts = {each.type: each for each in client.read_artifacts(artifact_filter=of_run)}
        logs = client.read_logs(LogFilter(flow_run_id=LogFilterFlowRunId(any_=[run.id])))
    return run, artifacts, "\n".join(each.message for each in logs)


def test_a_run_that_fails_on_its_study_file_is_recorded(lake, engine, tmp_path):
    path = write_study(tmp_path, top="limt = 3")
    assert genlake(lake, "run", path).returncode == 2
    path.write_text("name = ")  # only its path now tells whose run it is
    assert genlake(lake, "run", path).returncode == 2
    assert genlake(lake, "run", tmp_path / "never.toml").returncode == 2
    [mistyped, broken] = runs(engine)
    assert mistyped[:2] == broken[:2] == ("ducks", "failed")
    assert ("Did you mean limit?" in mistyped[2], "not valid TOML" in broken[2]) == (True, True)


@pytest.mark.parametrize(("named", "file"), [("a.csv", "a.csv"), ("people", f"people/{ID}.csv")])
def test_a_participants_id_in_a_message_is_not_stored(lake, engine, tmp_path, named, file):
    (tmp_path / file).parent.mkdir(exist_ok=True)
    (tmp_path / file).write_text(
        f"participant,sentence,question,rating\n7,Ducks lay eggs.,acceptability,{ID}\n"
    )
    with pytest.raises(UserError, match=ID):
        run_study(lake, write_study(tmp_path, dataset=RATINGS.format(named)))
    [(_, outcome, error)] = runs(engine)
    assert (outcome, named in error, ID in error) == ("failed", True, False)


@pytest.mark.usefixtures("prefect_api")
def test_a_partial_run_and_its_mending_show_in_prefect_and_in_the_diff(
    lake, engine, tmp_path, caplog
):
    def script(body):
        if "do 3." in body["text"] and not body["try"]:
            with pytest.raises(UserError):  # a run beside this one, which must not pass for it
                run_study(lake, broken)
            return refuse(400, "<b>no</b>")
        return reply("3" if "do 3." in body["text"] else "1", {"1": 0.5, "3": 0.5})

    caplog.set_level(logging.INFO, "genlake")
    (tmp_path / "other").mkdir()
    broken = write_study(tmp_path / "other", name="mended", items="")
    with scripted_server(script) as server:
        model = {"backend": "openai", "id": "m", "base_url": server.url}
        model["prices"] = {"input": 1000, "output": 0}
        top = f'{TOP}\nmeasure = "written"'
        path = write_study(tmp_path, name="mended", items=numbered(4), top=top, models=[model])
        with pytest.raises(UnfinishedError):
            run_study(lake, path)
        assert "4 of 4 prompts" not in caplog.text
        assert query(
            engine, "select reason from marts.rater_measures where rater = 'tiny'"
        ).rows == [("the study file fixes it",)]
        assert "may be stale. The latest run 2 ended as failed" in diff(engine, "mended")
        run_study(lake, path)
        run_study(lake, path)

    run, artifacts, log = in_prefect("mended-1")
    assert (run.state.name, "1 of 4 requests failed" in run.state.message) == ("Failed", True)
    assert (artifacts["progress"].data, "Traceback" in log) == (75, False)
    assert "Cost: 0.15\n" in artifacts["markdown"].data
    assert r"\<b\>no" in artifacts["markdown"].data
    run, artifacts, log = in_prefect("mended-3")
    assert (run.state.name, artifacts["progress"].data) == ("Completed", 100)
    assert "tiny: 1 of 1 prompts" in log  # which a thread of the client logs
    assert str(lake.report_folder("mended") / "index.html") in artifacts["markdown"].data

    means = "select run_id, n, estimate from report.history where kind = 'mean' order by 1"
    assert query(engine, means).rows == [(1, 3, 1), (3, 4, 1.5)]
    said = " ".join(diff(engine, "mended").split())
    assert "mean: acceptability 1.000 n = 3 1.500 [" in said
    assert said.endswith("The latest run 4 published nothing new")


@pytest.mark.long
@pytest.mark.usefixtures("prefect_api")
def test_an_unreachable_server_is_announced_before_its_retries(lake, tmp_path, caplog):
    caplog.set_level(logging.INFO, "genlake")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/v1"
        model = {"backend": "openai", "id": "m", "base_url": url, "retries": 1}
        with pytest.raises(UnfinishedError):
            run_study(lake, write_study(tmp_path, top=TOP, models=[model]))
    ours = [record.message for record in caplog.records if record.name == "genlake"]
    announced, given_up = (each for each in ours if "cannot reach" in each)
    assert announced == f"tiny cannot reach {url}, and tries 1 more time(s)"
    assert given_up.startswith("tiny did not finish")
    assert "of 2 prompts" not in caplog.text
