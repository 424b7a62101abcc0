"""The topics that a study's file asks for: its regressions and its conditions."""

import re
from collections.abc import Iterator, Mapping
from functools import partial

from lake.settings import file_name
from reporting.regressions import figure as figures
from reporting.regressions import means
from reporting.regressions.formulas import terms_of
from reporting.regressions.terms import regression_text
from reporting.results import Results
from reporting.sentences import Caveat, Sentences
from reporting.settings import StoredRegression
from reporting.tables import ResultTable
from reporting.topics import ReportFigure, ReportText, Scope, Topic
from reporting.views import NothingToShowError, View
from reporting.wording import listed

_UNFITTED = "It could not be fitted"
_MOST_TERMS_NAMED = 4


def design_topics(results: Results) -> Iterator[Topic]:
    """Yield a topic for each of the study's regressions, and one for its ratings by condition."""
    for name, formula in results.settings.formulas.items():
        text = ReportText(partial(_formula, formula), _UNFITTED, Scope(needs=(formula.predicted,)))
        draw = partial(figures.means, formula=formula)
        figure = ReportFigure(f"Means of {name}", draw, stem=f"means.{file_name(name)}")
        yield Topic(f"{name}: {formula.text}", [text], [figure], is_headline=True)
    for each in (each for each in results.settings.regressions if each.terms):
        needs = (each.outcome, *(term for term in each.terms if ":" not in term))
        scope = Scope(needs, partial(View.chosen, name="regression_fits", analysis=each.name))
        text = ReportText(partial(regression_text, each), _UNFITTED, scope)
        yield Topic(f"{each.name}: {each.text}", [text], is_headline=True)
    if len(results.conditions) > 1:
        rows = results.table("ratings")
        questions = sorted(set(rows[rows["condition"] != ""]["question"]))
        texts = [ReportText(partial(means.by_condition, q), scope=Scope((q,))) for q in questions]
        yield Topic("Ratings by condition", texts, is_headline=True)


def _formula(formula: StoredRegression, view: View) -> Sentences:
    grids, notes = terms_of(view, formula)
    if not grids:
        raise NothingToShowError(" ".join(re.sub("^Not estimated:? ", "", n) for n in notes)[:-1])
    supported: dict[str, list[str]] = {}
    for grid in grids:
        for term, cells in grid.terms.items():
            for rater, cell in zip(grid.raters, cells, strict=True):
                if "*" in cell.marks and not re.match("Intercept|threshold", term):
                    supported.setdefault(term, []).append(rater.replace("People", "people"))
    yield _summary(supported)
    for grid in grids:
        rows = [(term, *map(str, cells)) for term, cells in grid.terms.items()]
        yield ResultTable(("Term", *grid.raters), (*rows, ("Rows", *map(str, grid.sizes))), 1)
    yield from map(Caveat, [f"The fit is {formula.family_in_words}.", *notes])


def _summary(supported: Mapping[str, list[str]]) -> str:
    if not supported:
        return "No predictor has a significant effect in a usable fit."
    if len(supported) > _MOST_TERMS_NAMED:
        return f"{len(supported)} terms have a significant effect for at least one rater."
    said = [f"{term} for {listed(raters)}" for term, raters in supported.items()]
    return f"There is a significant effect of {'; and of '.join(said)}."
