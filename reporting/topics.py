"""What a report is made of: topics, each with texts and figures that are given per data set."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import pandas as pd

from lake.settings import file_name
from reporting.claims import StatedClaim
from reporting.drawing import Drawing, label
from reporting.sentences import Caveat, Sentences
from reporting.tables import ResultTable
from reporting.views import NotAskedError, NothingToShowError, View, no_room, several
from reporting.wording import grouped

BEYOND_PEOPLE = "What else do models point to, and how does it relate to those factors?"
"""The title of a topic that several experiments add to."""


def rows_of(table: str, **equal: object) -> Callable[[View], pd.DataFrame]:
    """Return a function that gives a view's rows of a table of `report`, for `Scope.rests_on`."""
    return lambda view: view.table(table, **equal)


@dataclass(frozen=True)
class Scope:
    """When a text or figure is given, and for which conditions and types of item."""

    needs: tuple[str, ...] = ()
    """The questions that it rests on. They must have been asked."""
    rests_on: Callable[[View], pd.DataFrame] | None = None
    """The rows in each of whose conditions it is given. With None, it is given once for all."""
    by_type: bool = False
    """Whether a figure is drawn for each type of item, and a text is about the first type."""

    def views(self, view: View) -> tuple[list[View], int]:
        """Return the views in which it is given, and how many more conditions have no room."""
        view = view.on(*self.needs)
        if self.needs and not view.is_asked:
            return [], 0
        if len(view.results.conditions) == 1:
            return [view], 0
        every = replace(view, condition=None)
        return view.per_condition(self.rests_on(every)) if self.rests_on else ([every], 0)


class Paragraph(NamedTuple):
    """One result in words, with what stands under it."""

    text: str
    has_result: bool = False
    """False if it only says why there is nothing to tell."""
    tables: tuple[ResultTable, ...] = ()
    caveats: tuple[str, ...] = ()
    claims: tuple[StatedClaim, ...] = ()


class ReportText(NamedTuple):
    """A part of a topic that states a result in sentences and small tables."""

    say: Callable[[View], Sentences]
    otherwise: str = ""
    """What precedes the reason if `say` raises NothingToShowError. If empty, nothing is said."""
    scope: Scope = Scope()

    def paragraph(self, view: View) -> Paragraph:
        """Return what it says in one view. That is empty if there is no need to say anything."""
        try:
            said = list(self.say(view))
        except NothingToShowError as reason:
            is_silent = isinstance(reason, NotAskedError) or not self.otherwise
            return Paragraph("" if is_silent else f"{self.otherwise}: {reason}.")
        sentences = [each for each in said if isinstance(each, str)]
        text = " ".join(each for each in sentences if not isinstance(each, Caveat))
        tables = tuple(each for each in said if isinstance(each, ResultTable))
        caveats = tuple(each for each in sentences if isinstance(each, Caveat))
        claims = tuple(each for each in said if isinstance(each, StatedClaim))
        return Paragraph(text, True, tables, caveats, claims)

    def paragraphs(self, dataset: View) -> Iterator[tuple[Paragraph, str]]:
        """Yield each distinct paragraph, with its items and conditions unless it is about all."""
        typed = dataset.by_type()[0] if self.scope.by_type else dataset
        views, more = self.scope.views(typed)
        every = grouped((self.paragraph(view), view.condition or "") for view in views)
        filled = (each for each in every if each.text or each.tables or each.claims)
        said = {each: several(every[each]) for each in filled}
        items = typed.items_used.capitalize() if typed.generic_type != "all" else ""
        for each, conditions in said.items():
            about = [items, conditions if each.has_result or len(said) > 1 else ""]
            yield each, ", ".join(filter(None, about))
        if more and said:
            yield Paragraph(no_room(more)), ""


class PlannedFigure(NamedTuple):
    """One file's worth of a figure, not yet drawn."""

    title: str
    name: str
    """The stem of its files' names."""
    draw: Callable[[], Drawing]
    given: str
    """What it shows without reading it from the results, so that a change has it drawn again."""
    condition: str = ""
    more: int = 0
    """The number of conditions in which it is not drawn, for lack of room."""


class ReportFigure(NamedTuple):
    """A part of a topic that is drawn."""

    title: str
    draw: Callable[[View], Drawing]
    scope: Scope = Scope()
    stem: str | None = None
    """The word for it in its files' names. The default comes from its title."""

    def planned(self, dataset: View, topic: str) -> Iterator[PlannedFigure]:
        """Yield a figure for each type of item and condition in its scope."""
        by_type, stem = self.scope.by_type, self.stem or self.title.lower().replace(" ", "-")
        for typed in dataset.by_type() if by_type else [dataset]:
            title = f"{self.title}: {typed.items_used}" if by_type else self.title
            words = [file_name(typed.dataset), stem] + [typed.generic_type] * by_type
            views, more = self.scope.views(typed)
            for view in views:
                condition = view.condition or ""
                name = ".".join(words + [file_name(condition)] * bool(condition))
                draw = partial(self._draw_with_condition, view)
                yield PlannedFigure(title, name, draw, topic, condition, more)

    def _draw_with_condition(self, view: View) -> Drawing:
        """Name the condition in the figure itself, as its file is used without the page."""
        drawn = self.draw(replace(view))  # a fresh view, so that all its reads are logged
        if view.condition:
            room = int(14 * drawn.figure.get_figwidth())
            lines = [drawn.figure.get_supxlabel(), label(f"Condition: {view.condition}", room)]
            drawn.figure.supxlabel("\n".join(filter(None, lines)))
        return drawn


class Topic(NamedTuple):
    """A heading of the report, which is usually a question, and what answers it."""

    title: str
    texts: Sequence[ReportText] = ()
    figures: Sequence[ReportFigure] = ()
    is_headline: bool = False
    """Whether the terminal also shows its texts after a run."""
    is_planned: bool = False
    """Whether its claims were planned in the study file. Any others are marked as exploratory."""

    def paragraphs(self, dataset: View) -> list[tuple[Paragraph, str]]:
        """Return what its texts say of one data set, as `ReportText.paragraphs` gives it."""
        return [pair for text in self.texts for pair in text.paragraphs(dataset)]

    def planned_figures(self, dataset: View) -> list[PlannedFigure]:
        """Return its figures of one data set."""
        return [each for figure in self.figures for each in figure.planned(dataset, self.title)]


def merged(topics: Iterable[Topic]) -> list[Topic]:
    """Join the topics that share a title, each in the place of the first."""
    found: dict[str, Topic] = {}
    for topic in topics:
        old = found.get(topic.title, Topic(topic.title))
        found[topic.title] = topic._replace(
            texts=[*old.texts, *topic.texts],
            figures=[*old.figures, *topic.figures],
            is_headline=topic.is_headline or old.is_headline,
        )
    return list(found.values())
