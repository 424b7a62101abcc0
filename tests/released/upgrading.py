"""The study of release eae9f46, after the steps that the changelog gives to keep it as it was."""

import shutil
from pathlib import Path

FIRST_RELEASE = Path(__file__).with_name("eae9f46")
FILLED_BY_MIGRATION = ("marts.rater_measures", "report.means")
"""Tables that no release had. A migration fills them with what an old study's page needs."""


def kept_as_released(folder):
    """A copy of the study in a new `folder`, which asks for no more than its lake holds."""
    path = shutil.copytree(FIRST_RELEASE, folder) / "study.toml"
    top = "pseudo_likelihood = false\nevery_analysis = true\n"
    path.write_text(f"{top}{path.read_text()}shuffled_directions = 0\n")
    return path


def without_group_tests(tables):
    """The same tables, less the tests of a group's predictors. `paper_p_value` holds those."""
    tests = dict.fromkeys(["p_value", "p_adjusted", "family", "sign_holds", "f", "p_overall"])
    tests |= dict.fromkeys(["p_overall_adjusted", "bounded_p_value", "bounded_p_adjusted"])

    def without(row):
        return {column: tests.get(column, value) for column, value in row.items()}

    return {
        name: [without(row) if row.get("predictors_from") == "group" else row for row in rows]
        for name, rows in tables.items()
    }
