"""The paper's questions and the judge's, and how a question is filled in from an item."""

import re
import tomllib
from pathlib import Path

from lake.materials import Item, Question

PHRASES = ("sentence", "subject", "predicate", "category", "feature", "comparison")

_PLACEHOLDER = re.compile(r"\{\s*(\w+)\s*\}")


def paper_questions() -> dict[str, Question]:
    return _read("questions.toml", "paper")


def judge_questions() -> dict[str, Question]:
    return _read("checks.toml", "judge")


def objection(question: Question, answer: int) -> str | None:
    """What a judge's answer finds wrong. None if it approves."""
    meanings = dict(re.findall(r'(\d+) = "([^"]+)"', question.instruction))
    return None if answer == 1 else meanings[str(answer)]


def _read(file: str, wording: str) -> dict[str, Question]:
    entries = tomllib.loads(Path(__file__).with_name(file).read_text("utf-8"))
    return {
        name: Question(name, wording, entry["stem"], entry["instruction"], *entry["scale"])
        for name, entry in entries.items()
    }


def placeholders(text: str) -> list[str]:
    return list(dict.fromkeys(_PLACEHOLDER.findall(text)))


def missing_phrases(question: Question, item: Item) -> list[str]:
    return [name for name in placeholders(question.stem) if getattr(item, name) is None]


def message(question: Question, item: Item) -> str:
    """Filled in one pass, so that braces in an item's own text stay text."""
    stem = _PLACEHOLDER.sub(lambda match: getattr(item, match[1]), question.stem)
    return f"{stem} {question.instruction}"
