"""The tutorial's commands and the notebook, as they are printed, with the real model."""

import os
import subprocess
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from lake.queries import query
from tests.manual import ROOT, blocks
from tests.reporting.documents import compiled
from tests.studies import GENLAKE

pytestmark = [pytest.mark.long, pytest.mark.usefixtures("prefect_api", "default_lake")]
PAGE = "docs/tutorial.md"


def test_the_tutorial_ends_in_a_paper_with_the_mean_difference(engine, tmp_path):
    for name, language in (("items.csv", "csv"), ("study.toml", "toml")):
        (tmp_path / name).write_text(*blocks(PAGE, language))
    path = {"PATH": f"{Path(GENLAKE).parent}{os.pathsep}{os.environ['PATH']}"}
    commands = ["bash", "-ec", "".join(blocks(PAGE, "sh"))]
    printed = subprocess.check_output(commands, cwd=tmp_path, env=os.environ | path, text=True)
    [(measure, verdict, estimate, sentence)] = query(
        engine, "select measure, verdict, estimate, sentence from report.claims where claim = 'H1'"
    ).rows
    means = """select avg(rating) from marts.ratings where measure = %s
        group by condition order by condition"""
    (told,), (untold,) = query(engine, means, [measure]).rows
    assert estimate == pytest.approx(told - untold, abs=1e-6)
    assert f"[{verdict}] {sentence}" in printed
    text = compiled(tmp_path / "paper", *blocks(PAGE, "latex"))
    assert all(words in text for words in ("Table 1 gives", "For smol", "exception"))


def test_the_notebook_runs(engine, tmp_path):
    notebook = nbformat.read(ROOT / "docs/notebook.ipynb", 4)
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    assert (tmp_path / "notebook-figure.pdf").read_bytes().startswith(b"%PDF")
    assert "context[exception]" in str(notebook.cells[-3].outputs)
