"""Cells for the analyses, made without a lake."""

import pandas as pd

from analysis.cells import Cell


def cell(own, labels=None, measure="written", problems=None, **others):
    items = pd.DataFrame({"sentence": own.index.astype(str), "label": labels}, own.index)
    key = {"dataset": "d", "rater": "r", "measure": measure, "wording": "w", "generic_type": "all"}
    sources = {"own": own, **others}
    return Cell(key, items, sources, {name: {} for name in sources} | (problems or {}))


def by(rows, column):
    return {row[column]: row for row in rows}
