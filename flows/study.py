"""What a study file may say, and what it comes to."""

from typing import Self

from pydantic import Field, model_validator

from analysis import specifications
from analysis.specifications import Regression
from flows.experiment_sections import ExplanationsSection, MaskedSection, SteeringSection
from flows.model_section import Experiment, ModelSection
from flows.sections import (
    DatasetSection,
    Name,
    QuestionSection,
    RegressionSection,
    Section,
    check_distinct,
    check_known,
)
from ingest.questions import (
    explanation_prompts,
    judge_questions,
    people_questions,
    shipped_wordings,
)
from lake.materials import Question


class Study(Section):
    name: Name = Field(description="The `study` column. A run replaces the results of that name.")
    experiments: list[Experiment] = Field(["ratings"], min_length=1, description="What to run.")
    questions: list[str] | None = Field(
        None,
        min_length=1,
        description="What to ask the models. The default is the seven and all custom questions.",
    )
    wordings: list[str] | None = Field(
        None,
        min_length=1,
        description="The ways of asking them, the main one first. The default is the paper's, "
        "and any of your own.",
    )
    judge: Name | None = Field(None, description="The name of the model that checks the items.")
    datasets: list[DatasetSection] = Field(min_length=1, description="The items.")
    models: list[ModelSection] = Field([], description="With none, people's ratings are analysed.")
    custom_questions: list[QuestionSection] = Field([], description="Questions of your own.")
    regressions: list[RegressionSection] = Field([], description="Regressions of your own.")
    explanations: ExplanationsSection = Field(
        ExplanationsSection(), description="Settings of that experiment."
    )
    masked: MaskedSection = Field(MaskedSection(), description="Settings of that experiment.")
    steering: SteeringSection = Field(SteeringSection(), description="Settings of that experiment.")

    @model_validator(mode="after")
    def _names_agree(self) -> Self:
        models = [model.name for model in self.models]
        check_distinct("questions", self.questions or [])
        check_distinct("wordings", self.wordings or [])
        check_distinct("datasets", [dataset.name for dataset in self.datasets])
        check_distinct("models", models)
        rated, worded = self.rated_questions(), self._worded()
        check_known("questions", self.questions or [], worded)
        check_known("steering, factors", self.steering.factors, worded)
        check_known("wordings", self.wordings or [], [w for each in worded.values() for w in each])
        for dataset in self.datasets:
            check_known(f"data set {dataset.name}, scale", dataset.scales(rated), rated)
        for own in self.own_regressions():
            names = [own.outcome, *specifications.variables(own.terms)]
            check_known(f"regression {own.name}", names, rated)
        if self.judge and self.judge not in models:
            raise ValueError(f"judge: no model has the name {self.judge}")
        for model in self.models:
            if others := set(model.experiments or []) - set(self.experiments):
                raise ValueError(f"model {model.name}: {min(others)} is not in `experiments`")
            if not model.rates and model.name != self.judge:
                raise ValueError(f"model {model.name} neither rates nor is the `judge`")
        return self

    def _worded(self) -> dict[str, dict[str, Question]]:
        """Each question by its wordings, the default first."""
        found = shipped_wordings()
        for own in self.custom_questions:
            known = found.setdefault(own.name, {})
            question = own.rewording(next(iter(known.values()))) if known else own.question()
            if known.setdefault(own.wording, question) is not question:
                raise ValueError(f"{own.name} already has a wording named {own.wording}")
        return found

    def known_questions(self) -> dict[str, Question]:
        return {name: next(iter(each.values())) for name, each in self._worded().items()}

    def rated_questions(self) -> dict[str, Question]:
        """Those of which a file may hold people's ratings."""
        return people_questions() | self.known_questions()

    def analysed_wordings(self) -> list[str]:
        known = self.known_questions()
        added = (
            own.wording for own in self.custom_questions if own.wording != known[own.name].wording
        )
        return self.wordings or list(dict.fromkeys(["paper", *added]))

    def questions_by_wording(self) -> dict[str, list[Question]]:
        """A question that lacks a wording is taken in its default."""
        worded, known = self._worded(), self.known_questions()
        names = dict.fromkeys([*(self.questions or known), *self._steered()])
        return {
            wording: [worded[name].get(wording, known[name]) for name in names]
            for wording in self.analysed_wordings()
        }

    def _steered(self) -> list[str]:
        return [specifications.A, *self.steering.factors] if "steering" in self.experiments else []

    def steered_questions(self) -> list[Question]:
        """Acceptability and the factors, in the main wording."""
        main = next(iter(self.questions_by_wording().values()))
        return [question for question in main if question.name in self._steered()]

    def asked_questions(self) -> list[Question]:
        return list(dict.fromkeys(q for each in self.questions_by_wording().values() for q in each))

    def model(self, name: str) -> ModelSection:
        return next(model for model in self.models if model.name == name)

    def experiments_for(self, model: ModelSection) -> list[str]:
        return list(model.experiments or self.experiments) if model.rates else []

    def questions_for(
        self, model: ModelSection, experiments: list[str]
    ) -> dict[str, list[Question]]:
        """By their purpose. `experiments` are those that the model takes part in."""
        return {
            "check": list(judge_questions().values()) if model.name == self.judge else [],
            "rating": self.asked_questions() if {"ratings", "steering"} & {*experiments} else [],
            "explanation": explanation_prompts() if "explanations" in experiments else [],
        }

    def own_regressions(self) -> list[Regression]:
        known = {regression.name: regression for regression in specifications.REGRESSIONS}
        for own in self.regressions:
            if own.name in (*known, specifications.ORDINAL):
                raise ValueError(f"regressions: the name {own.name} is taken")
            place = f"regression {own.name}, compared_to"
            check_known(place, filter(None, [own.compared_to]), known)
            smaller = known.get(own.compared_to or "")
            if smaller and not (smaller.outcome == own.outcome and {*smaller.terms} < {*own.terms}):
                raise ValueError(
                    f"{place}: it needs the outcome {smaller.outcome}, the terms "
                    f"{', '.join(smaller.terms)}, and at least one more"
                )
            known[own.name] = Regression(own.name, own.outcome, tuple(own.terms), smaller)
        return [known[own.name] for own in self.regressions]
