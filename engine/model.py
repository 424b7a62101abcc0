"""The interface of a model, which each backend implements."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple
from uuid import UUID

from engine.job import Job
from engine.study.design import Study
from engine.study.models import ModelSection
from inference.answers.judgments import Judgment
from inference.errors import ModelError
from lake.records.materials import Question, Rater
from lake.records.prompts import Prompt
from lake.records.text_requests import TextRequest

if TYPE_CHECKING:
    from inference.local.text.text_format import TextFormat

Ability = Literal["replies", "scores", "probabilities", "left_to_right", "states"]
"""Something that an experiment may need a model to do."""

NextTurns = Callable[[Mapping[UUID, Judgment]], list[Prompt]]
"""A function that takes replies by their prompts' ids, and returns the prompts that follow them."""


class Messages(NamedTuple):
    """A conversation up to the question that a model is to answer."""

    system: str | None
    text: str
    earlier: tuple[str, ...] = ()
    """The messages before the question: a user's and an assistant's, by turns."""


class Work(NamedTuple):
    """How much one stage asks of one model."""

    unit: str
    """The name of what is counted, in the plural, such as "prompts"."""
    stored: int
    missing: int
    skipped: int = 0
    tokens: int = 0
    """The tokens of the missing requests."""
    effort: int = 0
    """The tokens that will go through the whole model, or that a hosted one may charge for."""


class EarlierWork(NamedTuple):
    """What a model's earlier runs have left open or spent."""

    submitted: Collection[UUID] = ()
    """The requests that a server already has, which are neither sent nor priced again."""
    notes: Sequence[str] = ()


class PinnedModel(ABC):
    """A study's model, fixed to one revision. Making one loads no weights and sends nothing."""

    section: ModelSection
    """The model's table in the study file."""
    rater: Rater
    """The model's identity in the lake, which all studies share."""
    device: str
    lacks: Mapping[Ability, str]
    """The abilities that the model lacks, each with the reason."""
    batch_tokens: int = 0
    inference_version: int | None = None

    @property
    def text(self) -> "TextFormat":
        """The tokenizer and configuration. Only a model that gives probabilities has them."""
        raise ModelError(self.lacks["probabilities"])

    @abstractmethod
    def render(
        self,
        question: Question,
        messages: Sequence[Messages],
        explanation_tokens: int | None = None,
    ) -> Iterator[Prompt | str]:
        """Yield a prompt for each conversation, or the reason why there is none.

        With `explanation_tokens`, the model may write for that long: free text if the question
        takes that, and else its reasons before its answer.
        """

    @abstractmethod
    def estimate_effort(self, prompts: Collection[Prompt]) -> int:
        """Estimate the tokens needed to answer these prompts."""

    @abstractmethod
    def describe_cost(self, work: Sequence[Work]) -> str:
        """Say where the missing work will be done and what it takes, as in "to compute on cpu"."""

    @abstractmethod
    def answer(
        self, job: Job, purposes: Sequence[str], next_turns: NextTurns | None = None
    ) -> None:
        """Answer and store the study's missing prompts that have one of these purposes.

        A backend may go on at once to the `next_turns`. Any that it leaves come in a later round.
        """

    @abstractmethod
    def score_request(self, before: str, text: str) -> TextRequest:
        """Return the request that scores each word of `text`, or raise UnreadableError.

        `before` is the context, with any space that parts it from the text.
        """

    @abstractmethod
    def show_request(self, request: TextRequest) -> str:
        """Return a `score_request` as the model reads it, with » where the scored part begins."""

    @abstractmethod
    def text_sizes(self, requests: Collection[TextRequest]) -> tuple[int, int]:
        """Estimate the `tokens` and the `effort` of `Work` on these texts."""

    @abstractmethod
    def measure_texts(self, job: Job, requests: Sequence[TextRequest]) -> None:
        """Measure these texts, and store their readings."""

    def earlier_work(self, study: Study) -> EarlierWork:
        """Return what the study's earlier runs have left open or spent with this model."""
        return EarlierWork()

    def fetch(self) -> None:  # noqa: B027
        """Download whatever the model needs in order to run, without loading it."""

    def hardware(self) -> Mapping[str, object]:
        """Return what a run should record of the hardware that computes this model."""
        return {}

    def pack_files(self) -> Mapping[str, Path | str]:
        """Return the files or texts, by name, from which a pack can pin this model again."""
        return {}
