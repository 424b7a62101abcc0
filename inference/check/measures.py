"""The numbers that a check compares: a few of every kind that a study can ask of a model.

Each function takes a loaded model, and computes on whichever path that model has. The reference is
a model that is marked as plain, so it runs whole sequences, with no tree, cache or resuming.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import torch
from torch import Tensor

from inference.answers.judgments import Judgment
from inference.answers.scales import Scale
from inference.check.prompts import PERCENT, SEVEN_POINTS, rendered, sentences
from inference.interventions.pushed_scorers import Push
from inference.interventions.steering import Steerer
from inference.local.decoders import BatchDecoder, RowDecoder
from inference.local.model import LocalModel
from inference.local.ratings import LocalRater
from inference.local.readings import LocalReader, mean_states
from inference.local.text.spans import Span, find_span

_REPLY_TOKENS = 3


class Measure(NamedTuple):
    """One kind of number, and how far from the reference's it may be on average."""

    name: str
    compute: Callable[[LocalModel], Tensor]
    """A function that returns [case, number]. A case's error is the sum of its differences."""
    bound: float
    unit: str


def measures_of(*, is_masked: bool) -> list[Measure]:
    """List all that can be checked of a masked or of a causal model."""
    if is_masked:
        return [Measure("masked words", _masked_words, 0.05, "nats")]
    seven, percent = SEVEN_POINTS.tolerance, PERCENT.tolerance
    return [
        Measure(
            "ratings of 1 to 7", lambda local: _ratings(local, SEVEN_POINTS, 8), seven, "points"
        ),
        Measure(
            "ratings of 0 to 100", lambda local: _ratings(local, PERCENT, 2), percent, "points"
        ),
        Measure("second turns", _second_turns, seven, "points"),
        Measure("steered ratings", _steered_ratings, seven, "points"),
        Measure("scores", _scores, 0.05, "nats"),
        Measure("long replies", _long_replies, 0.01, "of the probability"),
        Measure("hidden states", _hidden_states, 0.01, "of their size"),
    ]


def _column(values: Iterable[float | None]) -> Tensor:
    return torch.tensor([[torch.nan if value is None else value] for value in values])


def _expected(judgments: Iterable[Judgment], scale: Scale = SEVEN_POINTS) -> Tensor:
    """Return the means of the answer distributions, even where a reply would give no rating."""
    probs = torch.tensor([each.distribution or [0] * len(scale.values) for each in judgments])
    return (probs * torch.tensor(scale.values)).sum(-1, keepdim=True) / probs.sum(-1, keepdim=True)


def _ratings(local: LocalModel, scale: Scale, count: int) -> Tensor:
    prompts = rendered(local, scale, count)
    return _expected(LocalRater(local).rate(prompts, [scale] * count, _REPLY_TOKENS), scale)


def _second_turns(local: LocalModel) -> Tensor:
    rater, scales, prompts = LocalRater(local), [SEVEN_POINTS] * 2, rendered(local, SEVEN_POINTS, 2)
    rater.rate(prompts, scales, _REPLY_TOKENS)
    longer = [f"{prompt}4\nOn second thought, my answer is " for prompt in prompts]
    return _expected(rater.for_next_turn().rate(longer, scales, _REPLY_TOKENS))


def _steered_ratings(local: LocalModel) -> Tensor:
    """Push a late token at two layers, in a seeded direction, by half the size of its state."""
    prompts = [tuple(ids) for ids in local.text.encode(rendered(local, SEVEN_POINTS, 2))]
    states = mean_states(local, [Span(ids, len(ids) - 3, len(ids) - 2) for ids in prompts])[0]
    seeded = torch.Generator().manual_seed(0)
    direction = torch.nn.functional.normalize(
        torch.randn(states.shape[-1], generator=seeded), dim=0
    )
    pushes = [
        Push(ids, len(ids) - 3, layer, direction * own[layer - 1].norm() / 2)
        for ids, own in zip(prompts, states, strict=True)
        for layer in (local.text.layers // 3 or 1, local.text.layers * 2 // 3 or 1)
    ]
    return _expected(Steerer(local).steer(pushes, SEVEN_POINTS, _REPLY_TOKENS)[0])


def _spans(local: LocalModel) -> list[Span]:
    return [find_span(local.text, "", sentence) for sentence in sentences(16)]


def _scores(local: LocalModel) -> Tensor:
    return _column(each.log_prob for each in LocalReader(local).score(_spans(local)))


def _long_replies(local: LocalModel) -> Tensor:
    """Feed a decoder fixed replies, as free ones would part at the first close call."""
    prompts = dict(enumerate(local.text.encode(rendered(local, SEVEN_POINTS, 2))))
    [reply] = local.text.encode(["Most of them do."])
    room = max(map(len, prompts.values())) + len(reply)
    decoder = BatchDecoder(local) if local.plain_because else RowDecoder(local, len(prompts), room)
    logits = [decoder.add(prompts)]
    for length in range(1, len(reply) + 1):
        logits.append(decoder.extend(dict.fromkeys(prompts, tuple(reply[:length]))))
    return torch.cat(logits).softmax(-1).cpu() / 2  # so that the error is a total variation


def _hidden_states(local: LocalModel) -> Tensor:
    states = mean_states(local, _spans(local))[0].flatten(0, 1)
    return states / states.abs().sum(-1, keepdim=True)


@torch.inference_mode()
def _masked_words(local: LocalModel) -> Tensor:
    """Mask the first word of each sentence. The reference reads logits from a whole pass."""
    spans, mask = _spans(local), local.text.tokenizer.mask_token_id
    masks = [Span((*ids[:at], mask, *ids[at + 1 :]), at, at + 1) for ids, at, _ in spans]
    targets = [ids[at] for ids, at, _ in spans]
    if not local.plain_because:
        return _column(each.log_prob for each in LocalReader(local).fill(masks, targets))
    return _column(
        float(local.model(ids).logits[0, masked.start].log_softmax(-1)[target])
        for masked, target in zip(masks, targets, strict=True)
        for ids in [torch.tensor([masked.ids], device=local.model.device)]
    )
