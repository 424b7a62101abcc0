"""What a model makes of plain text: log-probabilities, mask fillers and similarities of states."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice, pairwise
from typing import Any, TypeVar

import torch
from torch import Tensor

from inference.local.capacity import LOGIT_ROWS
from inference.local.devices import minding_memory
from inference.local.kernels.blocks import Recording
from inference.local.model import LocalModel
from inference.local.next_tokens import NextToken, by_word, next_tokens
from inference.local.scorers import TreeScorer
from inference.local.text.spans import Span
from inference.readings import Reading

Edges = Sequence[int | None] | None
"""A span's `word_edges`, if it is read word by word."""
_T = TypeVar("_T")

_NOT_FINITE = Reading(reason="logits not finite")
_CPU_ROWS = 384
"""The logits of one pass on a CPU. With more, fetching fresh memory takes a fifth of the time."""
_PASS_TOKENS = 4096
"""The tokens of one pass. A masked model reads a text once for each token, so one may fill many."""


class LocalReader:
    """A reader of plain texts, a batch a call. Texts that are equal, or start alike, share work."""

    def __init__(self, local: LocalModel) -> None:
        self.local = local
        self.tokens_computed = 0

    @minding_memory()
    @torch.inference_mode()
    def score(self, spans: Sequence[Span], words: Sequence[Edges] = ()) -> list[Reading]:
        """Sum each span's log-probabilities, left to right, in a causal model.

        A span with `words` gets a value for each word. Any other gets that of its whole text too.
        """
        most_rows = _CPU_ROWS if self.local.model.device.type == "cpu" else LOGIT_ROWS

        def share_of_pass(text: tuple[Span, Edges]) -> float:
            rows = len(text[0].ids) - _first_read(*text) * (not self.local.plain_because)
            return max(rows / most_rows, len(text[0].ids) / _PASS_TOKENS)

        texts, readings = zip(spans, words or [None] * len(spans), strict=True), []
        for group in _passes(texts, share_of_pass):
            for (span, edges), tokens in zip(group, self._left_to_right(group), strict=True):
                found = _reading(span, edges, tokens, _first_read(span, edges) + 1)
                # A NaN can come from another text, through the tokens that they share.
                is_in_doubt = found.reason and len(group) > 1
                readings += self.score([span], [edges]) if is_in_doubt else [found]
        return readings

    def _left_to_right(self, texts: Sequence[tuple[Span, Edges]]) -> Iterator[list[NextToken]]:
        """Yield what the model expects after each token that is read.

        A text that is read by word is read past its last token, for the space that would end it.
        """
        firsts = [_first_read(*text) for text in texts]
        given = [span.ids if edges else span.ids[:-1] for span, edges in texts]
        scorer = self.local.scorer(self.local.model, given)
        if isinstance(scorer, TreeScorer):
            logits, places = scorer.start_from(firsts)
        else:
            logits = scorer.start(every_token=True)
            places = [list(own[first:]) for own, first in zip(scorer.places, firsts, strict=True)]
        self.tokens_computed += scorer.tokens_computed
        rows = [row for own in places for row in own]
        following = [
            [*span.ids[first + 1 :], 0][: len(own)]
            for (span, _), first, own in zip(texts, firsts, places, strict=True)
        ]
        spaces = self.local.space_tokens
        targets = [token for own in following for token in own]
        found = iter(next_tokens(logits, rows, targets, torch.tensor([*spaces], dtype=torch.long)))
        for first, own in zip(firsts, following, strict=True):
            # A text's very first space has no word to go to, and its end counts as a space.
            is_due = [token in spaces for token in own[:-1]] + [bool(spaces)]
            is_due[0] &= first > 0
            yield [
                each if due else each._replace(space_log_prob=0)
                for due, each in zip(is_due, found, strict=False)
            ]

    def fill(self, masks: Sequence[Span], targets: Sequence[int]) -> list[Reading]:
        """Return each target's log-probability at its mask, over a masked model's vocabulary."""
        values = (each.log_prob for each in self._filled(masks, targets))
        return [Reading(value) if math.isfinite(value) else _NOT_FINITE for value in values]

    @minding_memory()
    @torch.inference_mode()
    def _filled(self, masks: Sequence[Span], targets: Sequence[int]) -> list[NextToken]:
        asked = defaultdict(list)
        for index, mask in enumerate(masks):
            asked[mask].append(index)
        found: dict[int, NextToken] = {}
        for group in _same_length(asked):
            rows = [row for row, mask in enumerate(group) for _ in asked[mask]]
            indices = [index for mask in group for index in asked[mask]]
            expected = next_tokens(self._at_masks(group), rows, [targets[at] for at in indices])
            found |= zip(indices, expected, strict=True)
        return [found[index] for index in range(len(masks))]

    def fill_in_turn(
        self,
        spans: Sequence[Span],
        units: Sequence[Sequence[int] | None],
        words: Sequence[Edges] = (),
    ) -> list[Reading]:
        """Return pseudo-log-likelihoods (Kauf and Ivanova, 2023), for a masked model.

        Each token is masked with the later ones of its unit. `units` has each text's
        `word_starts`. With None, only the span is scored, and as one unit. A span with `words`
        gets a value for each word.
        """
        mask, masks = self.local.text.tokenizer.mask_token_id, []
        limits = [each or (span.start, span.end) for span, each in zip(spans, units, strict=True)]
        for (ids, *_), starts in zip(spans, limits, strict=True):
            for place, end in ((p, b) for a, b in pairwise(starts) for p in range(a, b)):
                masked = Span((*ids[:place], *[mask] * (end - place), *ids[end:]), place, end)
                masks.append((masked, ids[place]))
        filled = (
            token
            for group in _passes(masks, lambda each: len(each[0].ids) / _PASS_TOKENS)
            for token in self._filled(*zip(*group, strict=True))
        )
        readings = []
        texts = zip(spans, units, limits, words or [None] * len(spans), strict=True)
        for span, own_units, (first, *_, last), edges in texts:
            tokens = [*islice(filled, last - first), *[NextToken(0, 0)] * bool(edges)]
            found = replace(_reading(span, edges, tokens, first), corrected_log_probs=None)
            readings.append(found if own_units else replace(found, text_log_prob=None))
        return readings

    @minding_memory()
    @torch.inference_mode()
    def compare(self, spans: Sequence[Span], references: Sequence[Span]) -> list[Reading]:
        """Return Spearman's correlation, by layer, of each span's and reference's mean states."""
        distinct = list(dict.fromkeys([*spans, *references]))
        read = self._masked_states if self.local.text.is_masked else self._causal_states
        ranks = {span: _unit_ranks(states) for span, states in read(distinct)}
        readings = []
        for span, reference in zip(spans, references, strict=True):
            by_layer = (ranks[span] * ranks[reference]).sum(-1).clamp(-1, 1)
            if by_layer.isfinite().all():
                readings.append(Reading(similarities=by_layer.tolist()))
            else:
                readings.append(Reading(reason="states constant or not finite"))
        return readings

    def _ids(self, spans: Sequence[Span]) -> Tensor:
        ids = torch.tensor([span.ids for span in spans], device=self.local.model.device)
        self.tokens_computed += ids.numel()
        return ids

    def _at_masks(self, masks: Sequence[Span]) -> Tensor:
        def masks_only(_encoder: Any, _inputs: Any, output: Any) -> None:
            rows, places = list(range(len(masks))), [mask.start for mask in masks]
            output.last_hidden_state = output.last_hidden_state[rows, places, None]

        # The output layer, a fifth of BERT's work and a third of RoBERTa's, then runs on one token.
        with self.local.model.base_model.register_forward_hook(masks_only):
            logits: Tensor = self.local.model(input_ids=self._ids(masks)).logits
        return logits.squeeze(1)

    def _masked_states(self, spans: Sequence[Span]) -> Iterator[tuple[Span, Tensor]]:
        for group in _same_length(spans):
            output = self.local.model.base_model(self._ids(group), output_hidden_states=True)
            states = torch.stack([layer.cpu() for layer in output.hidden_states[1:]], dim=1)
            for span, text in zip(group, states, strict=True):
                yield span, text[:, span.start : span.end].float().mean(1)

    def _causal_states(self, spans: Sequence[Span]) -> Iterator[tuple[Span, Tensor]]:
        states, tokens = mean_states(self.local, spans)
        self.tokens_computed += tokens
        return zip(spans, states, strict=True)


@minding_memory()
@torch.inference_mode()
def mean_states(local: LocalModel, spans: Sequence[Span]) -> tuple[Tensor, int]:
    """Return a causal model's mean states, [span, layer, width], and the tokens computed."""
    layers = range(1, local.text.layers + 1)
    recording = Recording(local.model, layers)
    scorer = local.scorer(local.model, [span.ids[: span.end] for span in spans])
    with recording.running():
        scorer.start()
    parts = [places[span.start :] for span, places in zip(spans, scorer.places, strict=True)]
    rows = [row for part in parts for row in part]
    wanted = torch.stack([recording.states(layer)[rows].cpu() for layer in layers], dim=1)
    means = [part.float().mean(0) for part in wanted.split([len(part) for part in parts])]
    return torch.stack(means), scorer.tokens_computed


def _first_read(span: Span, edges: Edges) -> int:
    """Return the first token whose logits are needed. Words need none within their context."""
    return span.start - 1 if edges else 0


def _reading(span: Span, edges: Edges, tokens: Sequence[NextToken], first: int) -> Reading:
    """Sum a span's tokens. `tokens` are those of its text from the place `first` on."""
    values = [token.log_prob for token in tokens]
    part = math.fsum(values[span.start - first : span.end - first])
    if not math.isfinite(part if edges else math.fsum(values)):
        return _NOT_FINITE
    if not edges:
        return Reading(part, math.fsum(values))
    words = by_word(tokens, [None if edge is None else edge - first for edge in edges])
    return Reading(part, None, None, None, span.end - span.start, *words)


def _passes(texts: Iterable[_T], share: Callable[[_T], float]) -> Iterator[list[_T]]:
    """Yield groups of texts that fit in memory together, given each one's `share` of a pass."""
    group: list[_T] = []
    used = 0.0
    for text in texts:
        if group and used + share(text) > 1:
            yield group
            group, used = [], 0
        group.append(text)
        used += share(text)
    if group:
        yield group


def _same_length(spans: Iterable[Span]) -> Iterable[list[Span]]:
    """Group spans so that they need no padding, which not every architecture ignores."""
    groups = defaultdict(list)
    for span in spans:
        groups[len(span.ids)].append(span)
    return groups.values()


def _unit_ranks(states: Tensor) -> Tensor:
    """Rank the last axis, centred and scaled so that a dot product is a correlation.

    Ties share their mean rank.
    """
    states = states.contiguous()
    ordered = states.sort(-1).values
    ranks = torch.searchsorted(ordered, states) + torch.searchsorted(ordered, states, right=True)
    centred = torch.where(states.isfinite(), ranks - states.shape[-1], torch.nan).double()
    unit: Tensor = centred / centred.norm(dim=-1, keepdim=True)
    return unit
