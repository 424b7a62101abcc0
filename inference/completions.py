"""Read what an OpenAI-compatible server sent back: a judgment, or the reason why there is none."""

import json
import math
from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any

from inference.judgments import Judgment
from inference.replies import final_rating, opens_with_thinking, parse_reply
from inference.scales import Scale
from inference.top_logprobs import Step, with_distribution


@dataclass(frozen=True)
class Completion:
    """It has a judgment or an error."""

    judgment: Judgment | None = None
    error: str | None = None
    finish_reason: str | None = None
    served_model: str | None = None
    fingerprint: str | None = None
    prompt_tokens: int | None = None
    reply_tokens: int | None = None
    reasoning_tokens: int | None = None
    coverage: float | None = None


def read_completion(body: str, scale: Scale, *, reasons: bool, explains: bool) -> Completion:
    """A model that `reasons` thinks before its reply. A prompt that `explains` asks for reasons."""
    try:
        return _read(json.loads(body), scale, reasons, explains)
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError):
        return Completion(error=f"the reply is not a chat completion: {body}")


def _read(body: Any, scale: Scale, reasons: bool, explains: bool) -> Completion:
    choice, usage = body["choices"][0], body.get("usage") or {}
    message, ending = choice.get("message") or {}, _text(choice.get("finish_reason"))
    found = Completion(
        finish_reason=ending,
        served_model=_text(body.get("model")),
        fingerprint=_text(body.get("system_fingerprint")),
        prompt_tokens=_count(usage.get("prompt_tokens")),
        reply_tokens=_count(usage.get("completion_tokens")),
        reasoning_tokens=_count(
            (usage.get("completion_tokens_details") or {}).get("reasoning_tokens")
        ),
    )
    reply = message.get("content") or ""
    if isinstance(reply, list):
        reply = "".join(part["text"] for part in reply if part["type"] == "text")
    if message.get("refusal") or (ending or "").startswith("content_filter"):
        words = _text(message.get("refusal")) or reply
        refusal = Judgment(words, ending, written_reason="refusal", expected_reason="refusal")
        return replace(found, judgment=refusal)
    thought = message.get("reasoning_content") or message.get("reasoning") or ""
    thought_aloud, _, answer = reply.rpartition("</think>")
    thought += thought_aloud.replace("<think>", "")
    if not reasons and (found.reasoning_tokens or thought.strip() or opens_with_thinking(answer)):
        return replace(found, error="it reasons first: switch that off, or set `reasoning`")
    if ending == "length" and (reasons or not answer.strip()):
        return replace(found, error="its thinking used up `max_reply_tokens`")
    if not answer.strip() or ending == "error" or choice.get("error"):
        return replace(found, error="the reply broke off" if answer.strip() else "empty reply")

    written = (final_rating if explains else parse_reply)(answer, scale, cut_off=ending == "length")
    judgment = Judgment(reply, ending, *written, expected_reason="the reply reasons first")
    if reasons or explains or thought_aloud:
        return replace(found, judgment=judgment)
    judgment, coverage = with_distribution(judgment, _steps(choice), scale)
    return replace(found, judgment=judgment, coverage=coverage)


def _steps(choice: Any) -> list[Step]:
    """Empty unless they are probabilities. The reply that they came with stands all the same."""
    steps = []
    try:
        for place in choice["logprobs"]["content"]:
            likeliest: dict[bytes, float] = defaultdict(float)
            for option in place["top_logprobs"]:
                likeliest[_bytes(option)] += math.exp(option["logprob"])
            if not sum(likeliest.values()) <= 1.001:
                return []
            steps.append(Step(_bytes(place), dict(likeliest)))
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError):
        return []
    return steps


def _bytes(token: Any) -> bytes:
    return bytes(token.get("bytes") or token["token"].encode())


def _text(value: object) -> str | None:
    return value if isinstance(value, str) and value else None


def _count(value: object) -> int | None:
    return value if isinstance(value, int) and 0 <= value < 2**31 else None
