"""What a study file may say."""

from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator, model_validator

from ingest.cells import Scale
from ingest.item_files import ITEM_COLUMNS
from ingest.questions import PHRASES, judge_questions, paper_questions, placeholders
from ingest.sources.files import catalogue
from lake.materials import Question

MAX_SCALE_END = 999


def _plain_name(name: str) -> str:
    if not (name[:1].isalnum() and all(char.isalnum() or char in "_-./+() " for char in name)):
        raise ValueError(
            "must start with a letter or digit, and hold only those, spaces and _-./+()"
        )
    return name


def _check_ends(ends: Any) -> None:
    numbers = isinstance(ends, list) and all(type(end) in (int, float) for end in ends)
    if not (numbers and len(ends) == 2 and -MAX_SCALE_END <= ends[0] < ends[1] <= MAX_SCALE_END):
        raise ValueError(f"must be [lowest, highest], within ±{MAX_SCALE_END}")


Name = Annotated[str, Field(max_length=100), AfterValidator(_plain_name)]
Text = Annotated[str, Field(max_length=4000, pattern=r"^[^\x00]+$")]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)


class DatasetSection(_Section):
    name: Name = Field(description="Its name in the results.")
    path: Text | None = Field(None, description="The item file, relative to the study file.")
    source: Text | None = Field(None, description="A public data set, in place of `path`.")
    ratings: Text | None = Field(None, description="A file of participants' ratings.")
    scale: Any = Field(
        None, description="The scale of the ratings in your files: one, or one for each question."
    )
    limit: int | None = Field(None, ge=1, description="Use only this many items, from the top.")
    build: bool = Field(True, description="Whether the item builder fills in what items lack.")

    @field_validator("source")
    @classmethod
    def _known_source(cls, source: str) -> str:
        if source not in catalogue():
            raise ValueError(f"{source} is unknown. These exist: {', '.join(catalogue())}")
        return source

    @field_validator("scale")
    @classmethod
    def _scales(cls, scale: Any) -> Any:
        for ends in scale.values() if isinstance(scale, dict) else [scale]:
            _check_ends(ends)
        return scale

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if self.path and self.source:
            raise ValueError("give `path` or `source`, not both")
        if not (self.path or self.source or self.ratings):
            raise ValueError("needs `path`, `source` or `ratings`")
        if self.ratings and not self.scale:
            raise ValueError("`ratings` needs the scale that people answered on: scale = [1, 7]")
        if self.scale and not (self.path or self.ratings):
            raise ValueError("a source has its own scales. Remove the key `scale`")
        return self

    def scales(self, questions: Iterable[str]) -> dict[str, Scale]:
        listed = (
            self.scale if isinstance(self.scale, dict) else dict.fromkeys(questions, self.scale)
        )
        return {name: (ends[0], ends[1]) for name, ends in listed.items() if ends}


class ModelSection(_Section):
    name: Name = Field(description="Its name in the results: the `rater` column.")
    id: Text = Field(description="A name on the Hugging Face Hub, or a folder.")
    backend: Literal["local"] = Field("local", description="How it is run.")
    group: Name | None = Field(None, description="Models of one group get mean ratings.")
    rates: bool = Field(True, description="False for a model that is only the judge of the items.")
    revision: Text | None = Field(
        None, description="A branch, tag or commit on the Hub. The default is the latest `main`."
    )
    dtype: Literal["auto", "float32", "bfloat16", "float16"] = Field(
        "auto", description="`auto` is float32 on a CPU and bfloat16 elsewhere."
    )
    device: Text = Field(
        "auto",
        description="`cpu`, `mps`, `cuda:N` for one card, or `cuda` to spread over all cards. "
        "`auto` prefers `cuda`, then `mps`.",
    )
    max_reply_tokens: int = Field(16, ge=1, le=512, description="Where a reply is cut off.")
    batch_tokens: int | None = Field(
        None,
        ge=1,
        description="Tokens per batch. The default is 16,384 on CUDA and 4,096 elsewhere.",
    )

    @field_validator("name")
    @classmethod
    def _not_human(cls, name: str) -> str:
        if name.lower() == "human":
            raise ValueError("human is the name of people's ratings; choose another")
        return name


class QuestionSection(_Section):
    name: str = Field(description="Lower-case letters, digits and underscores.", max_length=60)
    stem: Text = Field(description="The question, with placeholders such as `{sentence}`.")
    scale: list[int] = Field(description="The lowest and the highest answer, such as `[1, 7]`.")
    instruction: Text | None = Field(
        None,
        description="How to answer. The default is “Answer with a single number from 1 to 7. "
        "Respond with only the number, nothing else.”",
    )
    wording: Name = Field("custom", description="The `wording` column of its judgments.")

    @field_validator("name")
    @classmethod
    def _free_name(cls, name: str) -> str:
        if not (name.isascii() and all(word.isalnum() for word in name.split("_"))):
            raise ValueError("must be lower-case letters and digits, joined by underscores")
        if name != name.lower():
            raise ValueError(f"must be lower-case: {name.lower()}")
        if name in paper_questions() or name in ITEM_COLUMNS:
            raise ValueError(f"{name} is already a question or a column of item files")
        return name

    @field_validator("stem")
    @classmethod
    def _known_placeholders(cls, stem: str) -> str:
        known = ", ".join(f"{{{phrase}}}" for phrase in PHRASES)
        for name in placeholders(stem):
            if name not in PHRASES:
                raise ValueError(f"{{{name}}} is not a placeholder. These are: {known}")
        if not placeholders(stem):
            raise ValueError(f"would ask the same of every item. Use one of {known}")
        return stem

    @field_validator("instruction")
    @classmethod
    def _no_placeholders(cls, instruction: str) -> str:
        if names := placeholders(instruction):
            raise ValueError(f"placeholders such as {{{names[0]}}} are filled in the stem only")
        return instruction

    @field_validator("scale")
    @classmethod
    def _two_ends(cls, scale: list[int]) -> list[int]:
        _check_ends(scale)
        return scale

    def question(self) -> Question:
        low, high = self.scale
        instruction = self.instruction or (
            f"Answer with a single number from {low} to {high:{'+' if low < 0 < high else ''}}. "
            "Respond with only the number, nothing else."
        )
        return Question(self.name, self.wording, self.stem, instruction, low, high)


class Study(_Section):
    name: Name = Field(description="The `study` column. A run replaces the results of that name.")
    experiments: list[Literal["ratings"]] = Field(
        ["ratings"], min_length=1, description="What to run."
    )
    questions: list[str] | None = Field(
        None,
        min_length=1,
        description="What to ask the models. The default is the seven and all custom questions.",
    )
    judge: Name | None = Field(None, description="The name of the model that checks the items.")
    datasets: list[DatasetSection] = Field(min_length=1, description="The items.")
    models: list[ModelSection] = Field([], description="With none, people's ratings are analysed.")
    custom_questions: list[QuestionSection] = Field([], description="Questions of your own.")

    @model_validator(mode="after")
    def _names_agree(self) -> Self:
        lists = {
            "questions": self.questions or [],
            "datasets": [dataset.name for dataset in self.datasets],
            "models": [model.name for model in self.models],
            "custom_questions": [question.name for question in self.custom_questions],
        }
        for key, names in lists.items():
            for name, count in Counter(names).items():
                if count > 1:
                    raise ValueError(f"{key}: the name {name} is used twice")
        known = self.known_questions()
        for name in lists["questions"]:
            if name not in known:
                raise ValueError(f"questions: {name} is unknown. These exist: {', '.join(known)}")
        for dataset in self.datasets:
            if unknown := [name for name in dataset.scales(known) if name not in known]:
                raise ValueError(f"data set {dataset.name}, scale: {unknown[0]} is not a question")
        if self.judge and self.judge not in lists["models"]:
            raise ValueError(f"judge: no model has the name {self.judge}")
        for model in self.models:
            if not model.rates and model.name != self.judge:
                raise ValueError(f"model {model.name} neither rates nor is the `judge`")
        return self

    def known_questions(self) -> dict[str, Question]:
        return paper_questions() | {own.name: own.question() for own in self.custom_questions}

    def asked_questions(self) -> list[Question]:
        known = self.known_questions()
        return [known[name] for name in self.questions or known]

    def questions_for(self, model: ModelSection) -> dict[str, list[Question]]:
        """By their purpose."""
        return {
            "rating": self.asked_questions() if model.rates else [],
            "check": list(judge_questions().values()) if model.name == self.judge else [],
        }
