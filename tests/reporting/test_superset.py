"""The dashboard in a real Apache Superset, whose environment GENLAKE_SUPERSET names."""

import json
import os
import secrets
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from urllib.request import urlopen

import pytest
from playwright.sync_api import expect
from sqlalchemy import make_url

from flows.runner.run import run_study
from lake.queries import query
from reporting.exports.superset import write_dashboard
from tests import waved_study as design
from tests.browser import chromium
from tests.scripted_server import reply, scripted_server
from tests.studies import genlake, write_study

pytestmark = [
    pytest.mark.superset,
    pytest.mark.skipif(not os.environ.get("GENLAKE_SUPERSET"), reason="run `make test-superset`"),
]
PASSWORD = secrets.token_hex(8)
FINDING = """
[[findings]]
name = "sizes"
statistic = "correlation"
question = "acceptability"
along = "size"
"""
CHARTS = 9


@pytest.fixture(scope="module")
def two_studies(module_lake, module_engine, prefect_api, tmp_path_factory):
    """`ducks` has waves. `sizes` is newer, with only a finding, on another data set."""
    folder = tmp_path_factory.mktemp("studies")
    with design.changing_server() as server:
        for wave in ("before", "after"):
            server.has_changed = wave == "after"
            run_study(module_lake, design.write(folder, server, wave))

    def script(body):
        number = int(body["text"].split("Things ")[1].split()[0])
        return reply("<b>no</b>" if number % 3 == 0 else str(number % 4), model="m")

    items = "".join(f"Things {n} fly.,{n},{n * 5 % 7 - 3}\n" for n in range(24))
    with scripted_server(script) as server:
        path = write_study(
            folder,
            name="sizes",
            items=f"sentence,size,acceptability\n{items}",
            top='questions = ["acceptability"]',
            dataset="build = false\napart = true",
            models=[{"backend": "openai", "id": "m", "base_url": server.url}],
            tail=FINDING,
        )
        path.write_text(path.read_text().replace('"mine"', '"things"'))
        run_study(module_lake, path)
    return module_engine


@pytest.fixture(scope="module")
def superset(tmp_path_factory):
    folder = tmp_path_factory.mktemp("superset")
    program = Path(os.environ["GENLAKE_SUPERSET"], "bin/superset")
    own = {"SUPERSET_HOME": str(folder), "SUPERSET_SECRET_KEY": secrets.token_hex(32)}
    variables = {k: v for k, v in os.environ.items() if k != "PYTHONPATH"} | own
    admin = ["--username=admin", "--firstname=A", "--lastname=A", "--email=a@example.org"]
    for step in (
        ["db", "upgrade"],
        ["fab", "create-admin", *admin, f"--password={PASSWORD}"],
        ["init"],
    ):
        subprocess.run([program, *step], env=variables, cwd=folder, check=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [program, "run", "--host=127.0.0.1", f"--port={port}", "--with-threads"]
    with subprocess.Popen(command, env=variables, cwd=folder) as server:
        try:
            _await(server, url := f"http://127.0.0.1:{port}")
            yield url
        finally:
            server.kill()


def _await(server, url):
    while server.poll() is None:
        with suppress(OSError), urlopen(f"{url}/health"):
            return
        time.sleep(0.5)
    pytest.fail("Superset did not start")


@pytest.fixture(scope="module")
def page(module_lake, two_studies, superset, tmp_path_factory):
    """A browser that has imported the dashboard twice: at an address that the lake has left too."""
    bundle = tmp_path_factory.mktemp("bundle") / "genlake.zip"
    url = make_url(genlake(module_lake, "db", "url", "--readonly").stdout.strip())
    expect.set_options(timeout=90_000)
    with chromium("127.0.0.1") as browser:
        page = browser.new_page(viewport={"width": 1500, "height": 4400})
        page.set_default_timeout(90_000)
        page.goto(f"{superset}/login/")
        page.fill("#username", "admin")
        page.fill("#password", PASSWORD)
        page.keyboard.press("Enter")
        page.wait_for_url("**/welcome/")
        token = page.request.get(f"{superset}/api/v1/security/csrf_token/").json()["result"]

        def import_it():
            contents = bundle.read_bytes()
            assert url.password.encode() not in contents
            form = {
                "formData": {
                    "name": bundle.name,
                    "mimeType": "application/zip",
                    "buffer": contents,
                },
                "passwords": json.dumps({"databases/genlake.yaml": url.password}),
                "overwrite": "true",
            }
            address = f"{superset}/api/v1/dashboard/import/"
            done = page.request.post(address, multipart=form, headers={"X-CSRFToken": token})
            assert done.ok, done.text()

        write_dashboard(url.set(database="postgres").render_as_string(), bundle)
        import_it()
        assert genlake(module_lake, "db", "dashboard", bundle, "--force").returncode == 0
        import_it()
        yield page


def drawn(page, action):
    """Do something, and return the rows that each chart then got, by the chart's title."""
    responses = []

    def keep(response):
        if "/chart/data" in response.url and "slice_id" in response.url:
            responses.append(response)

    page.on("response", keep)
    action()
    deadline = time.monotonic() + 90
    while len(responses) < CHARTS and time.monotonic() < deadline:
        page.wait_for_timeout(500)
    page.wait_for_load_state("networkidle")
    page.remove_listener("response", keep)
    found = {}
    for response in responses:
        number = response.request.post_data_json["form_data"]["slice_id"]
        title = page.get_attribute(f'[data-test-chart-id="{number}"]', "data-test-chart-name")
        found[title] = response.json()["result"][0]["data"]
    assert len(found) == CHARTS
    assert [title for title, rows in found.items() if not rows] == []
    expect(page.locator("[data-test-chart-name] canvas")).to_have_count(3)
    for words in ("No results", "Unexpected error", "Data error"):
        expect(page.locator("body")).not_to_contain_text(words)
    return found


def bars(rows):
    return {
        (row["place"], rater): value
        for row in rows
        for rater, value in row.items()
        if rater != "place" and value is not None
    }


def test_it_first_opens_on_the_latest_study_with_every_chart_filled(page, superset, tmp_path):
    charts = drawn(page, lambda: page.goto(f"{superset}/superset/dashboard/genlake/"))
    page.screenshot(path=tmp_path / "dashboard.png")
    written = [n % 4 for n in range(24) if n % 3]
    assert bars(charts["Means by condition"]) == pytest.approx(
        {
            ("acceptability", "people"): sum(n * 5 % 7 - 3 for n in range(24)) / 24,
            ("acceptability", "tiny †"): sum(written) / len(written),
        }
    )
    assert {row["claim"] for row in charts["Verdicts"]} == {"sizes"}
    assert "low parse rate" in charts["Health"][0]["problems"]


def test_another_study_shows_its_own_rows_and_its_drift(page, superset, two_studies, tmp_path):
    def choose():
        page.locator('.ant-select[data-test="NATIVE_FILTER-study"]').click()
        page.locator('.ant-select-item-option[title="ducks"]:visible').click()
        page.wait_for_load_state("networkidle")
        page.get_by_role("button", name="Apply filters").click()

    def wanted(statement):
        rows = query(two_studies, statement).rows
        return {(", ".join(filter(None, place)), rater): value for *place, rater, value in rows}

    def unmarked(found):
        return {(place, who.removesuffix(" †")): value for (place, who), value in found.items()}

    drawn(page, lambda: page.goto(f"{superset}/superset/dashboard/genlake/"))
    charts = drawn(page, choose)
    page.screenshot(path=tmp_path / "dashboard.png")
    own = "study = 'ducks' and rater != 'gpt@before'"
    means = "select question, condition, replace(rater, 'human', 'people'), mean from report.means"
    assert unmarked(bars(charts["Means by condition"])) == pytest.approx(
        wanted(f"{means} where {own}")
    )
    agreement = f"""select y_question, condition, rater, r
        from report.correlations join report.rater_measures using (study, rater, measure)
        where {own} and (analysis, wording, generic_type) = ('human_agreement', 'paper', 'all')"""
    assert unmarked(bars(charts["Agreement with people"])) == pytest.approx(wanted(agreement))
    first, second = sorted(charts["Drift"], key=lambda row: row["published_at"])
    moved = {line: change for line, change in second.items() if change != first[line]}
    assert moved.keys() == {"published_at", "gpt, acceptability, context=exception"}
    assert moved["gpt, acceptability, context=exception"] == pytest.approx(4 / 3)
    assert [charts["Verdicts"][0][key] for key in ("claim", "verdict")] == ["drift", "supported"]
    paid = (3 * 6 + 1) * design.ITEMS * design.PRICE
    assert charts["Runs and their cost"][0]["cost_so_far"] == pytest.approx(paid)
