import re
from pathlib import Path

import pytest

from flows.experiment_sections import ExplanationsSection, MaskedSection, SteeringSection
from flows.model_section import ModelSection
from flows.run import run_study
from flows.sections import DatasetSection, QuestionSection, RegressionSection
from flows.study import Study
from flows.study_file import read_study
from lake.queries import query

ROOT = Path(__file__).parents[1]
SECTIONS = [
    *(DatasetSection, ModelSection, QuestionSection, RegressionSection),
    *(ExplanationsSection, MaskedSection, SteeringSection),
]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def test_the_manual_lists_exactly_the_keys_of_a_study_file():
    page = (ROOT / "docs/study-files.md").read_text()
    tables = re.findall(r"\| Key \|.*?\n\n", page + "\n", re.DOTALL)
    for table, section in zip(tables, [Study, *SECTIONS], strict=True):
        assert re.findall(r"^\| `(\w+)`", table, re.MULTILINE) == list(section.model_fields)


@pytest.mark.usefixtures("prefect_api")
def test_the_readmes_study_runs_and_the_manuals_queries_answer(engine, tiny_folder, tmp_path):
    [text], [items] = blocks("README.md", "toml"), blocks("README.md", "csv")
    text = text.replace("HuggingFaceTB/SmolLM2-1.7B-Instruct", str(tiny_folder))
    path = tmp_path / "ducks.toml"
    path.write_text(text + blocks("docs/study-files.md", "toml")[0])
    (tmp_path / "items.csv").write_text(items)
    assert "typicality" in read_study(path).known_questions()
    run_study(path)
    statements = blocks("docs/tables.md", "sql")
    assert statements
    for statement in statements:
        assert query(engine, statement.replace("'starter'", "'ducks'")).rows
