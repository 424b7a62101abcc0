"""A formula's type III tests and contrasts, as tables whose stars are its claims."""

from collections.abc import Callable, Iterator, Sequence

import pandas as pd

from reporting import apa
from reporting.regressions.formulas import fitted, level_order
from reporting.results import where
from reporting.settings import StoredRegression
from reporting.tables import ResultTable, Row, side_by_side
from reporting.views import View
from reporting.wording import spoken

TESTS_NOTE = (
    "Each term has a type III test, over all levels of the other factors. Its p-value is adjusted "
    "by Holm's method over the formula's terms: for people alone, and for all models together."
)
CONTRASTS_NOTE = (
    "A contrast is the first level minus the second, with its 95% interval. It counts only if its "
    "term does, and within a level only if the interaction does. report.contrasts has every pair."
)


def term_test_tables(view: View, formula: StoredRegression) -> Iterator[ResultTable]:
    """Yield the type III test of each term, with a column for each rater."""
    rows = fitted(view, formula, "effect_tests")
    places = [
        (term.count(":"), [*map(formula.text.find, term.split(":"))]) for term in rows["term"]
    ]
    rows = rows.assign(line=rows["term"].map(spoken)).iloc[_order(places)]
    return _by_rater(rows, "Term", _test)


def contrast_tables(view: View, formula: StoredRegression) -> Iterator[ResultTable]:
    """Yield the contrasts that are a claim about some rater, with a column for each rater."""
    rows, order = fitted(view, formula, "contrasts"), level_order(view.results)
    lines, places = [], []
    for term, level, other, within in rows[["term", "level", "other_level", "within"]].to_numpy():
        held = within.partition("=")[::2]
        lines.append(
            f"{spoken(term)}: {level} − {other}" + " at {} {}".format(*held) * bool(within)
        )
        pair = order(term, level), order(term, other)
        places.append((held[0], formula.text.find(term), order(*held), pair))
    rows = rows.assign(line=lines).iloc[_order(places)]
    return _by_rater(
        rows[rows["line"].isin(rows.dropna(subset="claim")["line"])], "Contrast", _contrast
    )


def _order(places: Sequence[tuple[object, ...]]) -> list[int]:
    return sorted(range(len(places)), key=places.__getitem__)


def _by_rater(
    rows: pd.DataFrame, heading: str, cell: Callable[[Row], str]
) -> Iterator[ResultTable]:
    found = where(rows, status="ok")
    cells = {(row["line"], row["name"]): cell(row) for row in found.to_dict("records")}
    for some in side_by_side(list(found.sort_index()["name"].unique())):
        lines = [
            (line, *(cells.get((line, name), "–") for name in some))
            for line in rows["line"].unique()
        ]
        yield ResultTable((heading, *some), tuple(lines), 1)


def _marks(row: Row) -> str:
    return "*" * bool(row["is_starred"]) + "†" * (row["is_usable"] is not True)


def _test(row: Row) -> str:
    df2: float = float("nan") if pd.isna(row["df2"]) else row["df2"]
    statistic = apa.f_text(row["statistic"], row["df1"], df2)
    return f"{statistic}{_marks(row)} [{apa.p_text(row['p_adjusted'])}]"


def _contrast(row: Row) -> str:
    if pd.isna(row["ci_low"]):
        return apa.decimal(row["estimate"]) + _marks(row)
    values = row["estimate"], row["ci_low"], row["ci_high"]
    estimate, low, high = (apa.decimal(each, apa.digits_for(*values)) for each in values)
    return f"{estimate}{_marks(row)} [{low}, {high}]"
