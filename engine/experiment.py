"""The interface of an experiment. `tests/toy/` implements it in about a hundred lines."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from sqlalchemy import Table

from engine.model import Ability, PinnedModel
from engine.stage import Stage, StagePlan
from engine.study.design import Study
from engine.study.questions import QuestionSection
from engine.study.sections import ExperimentSection
from lake.database import Lake
from lake.publishing.publish import Build
from lake.records.materials import Dataset, Question
from lake.writes import Row

if TYPE_CHECKING:
    import pandas as pd

    from analysis.formulas.observations import Observations
    from engine.stages.texts import TextRecipe
    from reporting.section import ReportSection

Frames = dict[str, "pd.DataFrame"]
"""Results, by the name of their table in `report`."""


def joined(*several: Frames) -> Frames:
    """Return the tables of all these results, with the rows of those that share a name stacked."""
    import pandas as pd

    names = dict.fromkeys(name for frames in several for name in frames)
    parts = {name: [each[name] for each in several if name in each] for name in names}
    return {n: p[0] if len(p) == 1 else pd.concat(p, ignore_index=True) for n, p in parts.items()}


class QuestionSet(NamedTuple):
    """The questions that an experiment adds to the shared stage of prompts."""

    purpose: str
    """The mark of their trials. Experiments that give one purpose must give the same questions."""
    questions: list[Question]
    explanation_tokens: int | None = None
    """The most tokens of reasoning before the answer, or None to ask for the answer alone."""


class PlannedStudy(NamedTuple):
    """A study whose models are all planned. A model that cannot run is left out."""

    lake: Lake
    path: Path
    study: Study
    datasets: dict[str, Dataset]
    models: Mapping[str, PinnedModel]
    stages: Mapping[str, Mapping[Stage, StagePlan]]
    """The plan of each stage, by the model's name."""


@dataclass(frozen=True)
class FollowUp:
    """What an experiment adds to a plan, from the answers that all its models have given so far."""

    questions: Sequence[QuestionSection] = ()
    """Questions to ask beside the study file's."""
    stages: Mapping[str, Mapping[Stage, StagePlan]] = field(default_factory=dict)
    """Further work for models, by their names."""
    rows: Mapping[Table, Sequence[Row]] = field(default_factory=dict)
    """Rows to store with the study."""
    compute: Callable[[int], None] | None = None
    """Work that is no model's. It is called with the run's id."""
    fetch: Callable[[], object] | None = None
    """A function that downloads what `compute` needs."""
    pending: Sequence[str] = ()
    """What is still to come, in words. While there is any, a run plans again after measuring."""
    notes: Sequence[str] = ()
    """What the user should know of it beforehand, such as its cost."""


class Experiment(ABC):
    """What to ask of each model, how to analyse the answers, and what to say in the report.

    Reading any study file imports every experiment. So a subclass imports torch, pandas and
    matplotlib inside its methods.
    """

    name: str
    """The name of the experiment's folder, its dbt folders, and its table in a study file."""
    needs: tuple[Ability, ...]
    """The abilities that a model must have. One that lacks any is left out, with the reason."""
    stages: tuple[Stage, ...]
    settings: type[ExperimentSection] | None = None
    """The schema of the experiment's table in a study file."""
    is_always_analysed = False
    """Whether the experiment is analysed even in a study that does not name it."""
    shares_marts = False
    """Whether other experiments' dbt models rest on this one's, so that every build needs them."""

    def questions(self, study: Study) -> QuestionSet | None:
        """Return the questions that the experiment adds to the stage `PROMPTS`."""
        return None

    def single_answers(self, study: Study) -> Sequence[Question]:
        """Return the questions of which the experiment needs one greedy first turn for an item."""
        return ()

    def texts(self, study: Study, model: PinnedModel) -> Iterable["TextRecipe"]:
        """Return the texts that the experiment adds to the stage `TEXTS`, made of every item."""
        return ()

    def size_warnings(self, study: Study, datasets: Mapping[str, Dataset]) -> Iterable[str]:
        """Say where the study is too small for any of the experiment's claims to be supported."""
        return ()

    def setting_rows(self, study: Study) -> Mapping[Table, Iterable[Row]]:
        """Return the rows, by table, through which dbt learns of the experiment's settings."""
        return {}

    def follow_up(self, planned: PlannedStudy) -> FollowUp:
        """Add to the plan in the light of stored answers."""
        return FollowUp()

    def analyse(self, build: Build, study: Study) -> Frames:
        """Fit statistical models to the marts that dbt has built, and return report tables.

        Whatever it tests goes into the table `claims` too, through `engine.claims.ClaimList`.
        """
        return {}

    def compare(self, build: Build, results: Frames) -> Frames:
        """Return the report tables that rest on the `results` of all experiments."""
        return {}

    def refit(self, build: Build, study: Study) -> Frames:
        """Return just the rows of `analyse` that the file's regressions and hypotheses give."""
        return {}

    def observations(self, build: Build, study: Study) -> "Observations | None":
        """Return the rows that the study's formulas are fitted to, if the experiment fits them."""
        return None

    @abstractmethod
    def report_section(self) -> "ReportSection":
        """Return the experiment's part of the report, and of the terminal's summary of a run."""
