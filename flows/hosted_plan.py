"""The plan of a model behind a server. Nothing is sent to make it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Engine

from flows.model_plan import ModelPlan, missing_prompts
from flows.model_section import ModelSection
from flows.prompt_plan import prompt_trials
from flows.study import Study
from lake.materials import Dataset, Question, Rater
from lake.prompts import Prompt

HOSTED_VERSION = 1
"""Part of every hosted judgment's identity. Raising it makes users pay for them again."""

_CAN_DO = ("ratings", "explanations")
_CHARACTERS_PER_TOKEN = 4


@dataclass(frozen=True, kw_only=True)
class HostedPlan(ModelPlan):
    def cost(self) -> str | None:
        if not (text := super().cost()):
            return None
        section = self.section
        text += f" to send to {section.base_url}"
        if section.max_requests and section.max_requests < len(self.missing):
            text += f", at most {section.max_requests:,} in one run"
        return f"{text}, but {section.key_problem()}" if section.key_problem() else text


def plan_hosted(
    engine: Engine, study: Study, section: ModelSection, datasets: dict[str, Dataset]
) -> HostedPlan:
    revision = f"{section.id} at {section.base_url} {section.revision or ''}".rstrip()
    rater = Rater("model", section.backend, section.id, revision)

    def render(messages: Sequence[str], question: Question, purpose: str) -> Iterator[Prompt]:
        decoding = _decoding(study, section, explains=purpose == "explanation")
        scale = (question.scale_low, question.scale_high)
        for text in messages:
            tokens = len(text) // _CHARACTERS_PER_TOKEN + 1
            yield Prompt(rater.id, text, tokens, *scale, decoding, HOSTED_VERSION)

    wanted = study.experiments_for(section)
    trials = list(
        prompt_trials(study, section, [e for e in wanted if e in _CAN_DO], render, datasets)
    )
    with engine.connect() as connection:
        missing = missing_prompts(connection, trials)
    reason = "it is hosted, so its probabilities and states cannot be read"
    return HostedPlan(
        section=section,
        rater=rater,
        device="hosted",
        batch_tokens=0,
        unable={name: reason for name in wanted if name not in _CAN_DO},
        trials=trials,
        missing=missing,
    )


def _decoding(study: Study, section: ModelSection, *, explains: bool) -> dict[str, Any]:
    decoding = {"reasoning": section.reasoning, "extra": section.extra, "reasons_first": explains}
    if section.reasoning:
        # Its reply counts only if it ended by itself, so raising the limit costs nothing stored.
        return decoding
    if explains:
        return decoding | {"max_reply_tokens": study.explanations.max_reply_tokens}
    return decoding | {
        "max_reply_tokens": section.reply_tokens,
        "top_logprobs": section.top_logprobs,
    }
