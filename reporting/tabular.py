"""A LaTeX table before it is laid out, and text made safe for one."""

import textwrap
from typing import NamedTuple

_HEADING_WIDTH = 12
_ESCAPES = str.maketrans(
    {
        **{char: f"\\{char}" for char in "&%$#_{}"},
        **{char: f"{{{char}}}" for char in "[]*`"},  # not a row's option, nor half of a ligature
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "×": r"$\times$",
        "−": "$-$",
        "±": r"$\pm$",
        "²": "$^2$",
        "β": r"$\beta$",
        "χ": r"$\chi$",
        "Δ": r"$\Delta$",
        "ρ": r"$\rho$",
        "λ": r"$\lambda$",
        "†": r"$^{\dagger}$",
    }
)


class Tabular(NamedTuple):
    """One table, whose caption and cells are LaTeX already."""

    keys: list[str]
    """The words that tell it from others of its kind, in its file's name and its label."""
    caption: str
    header: list[str]
    lines: list[list[str]]
    columns: str = ""
    """The columns' alignment, such as "llr". The default is left, then all right."""


def escape(text: object) -> str:
    """Return LaTeX that prints a text as it is, with spaces for unprintable characters."""
    return "".join(c if c.isprintable() else " " for c in str(text)).translate(_ESCAPES)


def stacked(text: str) -> str:
    """Return a column's heading in LaTeX, broken into short lines."""
    lines = [escape(line) for line in textwrap.wrap(text, _HEADING_WIDTH, break_long_words=False)]
    return "".join(lines) if len(lines) < 2 else r"\shortstack[r]{" + r"\\".join(lines) + "}"
