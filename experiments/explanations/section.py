"""Explanations in the report."""

from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import ClassVar

from experiments.explanations import figures
from reporting.claims import claims_of
from reporting.results import Results, where
from reporting.section import ReportSection
from reporting.sentences import Caveat, Sentences
from reporting.tabular import Tabular, escape
from reporting.topics import BEYOND_PEOPLE, ReportFigure, ReportText, Scope, Topic, rows_of
from reporting.views import View, several

_EXPLANATIONS = """
    select
        dataset, rater, condition, count(explanation) as written, count(rating) as rated,
        count(*) filter (where rating <= 0) as rejecting,
        count(*) filter (where rating >= 2) as accepting
    from marts.explanations
    where study = %s
    group by dataset, rater, condition
    order by dataset, rater, condition
"""


def _words(view: View) -> Sentences:
    sides = figures.distinctive_words(tested := figures.tested_terms(view), 5)
    if all(terms.empty for terms in sides.values()):
        yield f"Between explanations that reject and accept, {figures.NO_WORD}."
    for terms in sides.values():
        yield from claims_of(view, terms)
    yield from map(Caveat, figures.cautions(tested))


def _latex_words(results: Results) -> Iterator[Tabular]:
    """Yield a table of the supported terms for each data set and condition that has any."""
    terms = results.table("explanation_terms", rater="(all models)", generic_type="all")
    terms = where(terms, status="ok")
    clear = terms[terms["is_starred"]].sort_values(["z", "term"])
    for (dataset, condition), rows in clear.groupby(["dataset", "condition"]):
        tested, passed = (set(where(t, dataset=dataset)["condition"]) for t in (terms, clear))
        sides = (
            [[escape(term), f"${z:.1f}$"] for term, z in side[["term", "z"]].to_numpy()]
            for side in figures.distinctive_words(rows, figures.MOST_WORDS).values()
        )
        lines = [[*left, *right] for left, right in zip_longest(*sides, fillvalue=["", ""])]
        which = f"dataset: {dataset}" + f"; condition: {condition}" * bool(condition)
        caption = [f"Distinctive terms of the explanations ({which})."]
        caption.append("Each passes a permutation test by item at .05, after adjustment.")
        if others := results.in_order(tested - passed):
            caption.append(f"None passes under {several(others)}.")
        keys = [str(key) for key in (dataset, condition) if key]
        header = ["Rejection", "$z$", "Acceptance", "$z$"]
        yield Tabular(
            keys, escape(" ".join(caption + figures.cautions(rows))), header, lines, "lrlr"
        )


class ExplanationsReport(ReportSection):
    """The section on the words with which models explain their ratings."""

    name = "explanations"
    table = "explanations"
    result_rows = "explanation is not null"
    first_query = ("explanations", "prompt, rating, explanation")
    terminal_tables: ClassVar = {"Explanations": _EXPLANATIONS}

    def topics(self, results: Results) -> Iterator[Topic]:
        """Add the distinctive words to the topic of what else models point to."""
        scope = Scope(rests_on=rows_of(self.table))
        text = ReportText(_words, "The words of explanations could not be compared", scope)
        yield Topic(
            BEYOND_PEOPLE, [text], [ReportFigure("Distinctive words", figures.words, scope)]
        )

    def methods(self, results: Results) -> Iterator[str]:
        """Describe how terms are scored and tested."""
        yield (
            "Models also explained before they rated, under three prompts, and terms were scored "
            "by the weighted log-odds of Monroe, Colaresi and Quinn (2008). They were tested by "
            "permuting whole items, net of each model's and prompt's own words and rate of "
            "rejection. The tests allow for kinds and properties that repeat, and have the "
            "Benjamini-Hochberg adjustment over terms."
        )

    def latex_tables(self, results: Results) -> dict[str, Iterable[Tabular]]:
        """Return the tables of distinctive words."""
        return {"words": _latex_words(results)}
