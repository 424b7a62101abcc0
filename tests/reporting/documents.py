"""What tests read of a report: its LaTeX, a PDF's text, the methods and the table of items."""

import io
import os
import re
import shutil
import subprocess

import pytest
from bs4 import BeautifulSoup

from engine.registry import report_sections
from lake.queries import query
from reporting.exports.latex import latex_files
from reporting.methods.paragraphs import paragraphs
from reporting.page.writer import write_report
from reporting.results import open_results
from reporting.terminal.summary import write_summary


def _program(name):
    if not shutil.which(name):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {name}")
    return name


def text_of(pdf):
    return subprocess.check_output([_program("pdftotext"), "-layout", pdf, "-"], text=True)


def compiled(folder, source):
    """Twice, for its references."""
    (folder / "paper.tex").write_text(source)
    command = [_program("pdflatex"), "-halt-on-error", "-interaction=nonstopmode", "paper"]
    for _ in range(2):
        done = subprocess.run(command, cwd=folder, capture_output=True, errors="replace", text=True)
        assert not done.returncode, done.stdout[-2000:]
    assert "multiply defined" not in done.stdout
    return text_of(folder / "paper.pdf")


def by_kind(results):
    """Each file that inputs tables, with those in its place."""
    every = latex_files(results, report_sections(), everything=True)
    files = {name: data.decode() for name, data in every}
    return {
        name: "".join(files[f"{each}.tex"] for each in inputs)
        for name, text in files.items()
        if (inputs := re.findall(r"\\fi (.*)\}", text))
    }


def methods_text(results):
    return " ".join(paragraphs(results, report_sections()).values())


def column(page, number):
    return page.locator(f"#table tbody td:nth-child({number})").all_text_contents()


def _outputs(lake, study, folder):
    """The page without its methods and items, its figures, the terminal, and every LaTeX table."""
    sections = report_sections()
    page = BeautifulSoup(
        write_report(lake.engine, study, folder, sections).read_text(), "html.parser"
    )
    for part in page.select("#methods, #items, #health, script, style, h2, .examples"):
        part.decompose()
    write_summary(lake, study, terminal := io.StringIO(), sections)
    with open_results(lake.engine, study) as results:
        files = b"".join(data for _, data in latex_files(results, sections, everything=True))
    figures = " ".join(file.read_text() for file in folder.glob("figures/*.svg"))
    return page, figures, terminal.getvalue(), re.sub(r"\\caption.*", "", files.decode())


def _marks(page, figures, terminal, latex):
    """Count the stars on numbers, and the verdicts, in each output."""
    word = r"\b(supported|contradicted|absent|inconclusive|replicates|reverses|weaker)\b"
    return {
        "page": len(re.findall(r"\d\*", page.get_text()))
        + sum(bool(v.text) for v in page.select(".verdict")),
        "figures": len(re.findall(rf" \*</text>|>{word}<", figures)),
        "terminal": len(re.findall(rf"\d\*|\[{word}\]|  {word}", terminal)),
        "latex": len(re.findall(rf"\^\{{\*|{word}", latex)),
    }


def assert_only_claims_are_shown(lake, study, folder):
    """Each verdict on the page is its row's, and no star or verdict outlasts the rows."""
    claims = query(
        lake.engine, "select dataset, rater, claim, verdict, sentence from report.claims"
    )
    known = {tuple(row[:3]): row[3:] for row in claims.rows}
    page, *others = _outputs(lake, study, folder)
    for badge in page.select(".claims .verdict"):
        key = tuple(badge[f"data-{name}"] for name in ("dataset", "rater", "claim"))
        assert badge.parent.text == " ".join(known[key])
    shown = _marks(page, *others)
    assert shown["page"] and shown["terminal"] and shown["latex"], shown  # noqa: PT018
    with lake.engine.begin() as connection:
        connection.exec_driver_sql("create table kept as table report.claims")
        connection.exec_driver_sql("delete from report.claims")
    try:
        left = _marks(*_outputs(lake, study, folder))
        assert not any(left.values()), left
    finally:
        with lake.engine.begin() as connection:
            connection.exec_driver_sql("insert into report.claims table kept; drop table kept")
