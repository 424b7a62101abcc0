"""A scorer for models that the token tree cannot run, such as those with recurrent layers.

It computes shared starts once with the model's own cache, and goes on from copies of that. Texts
that go on by the same number of tokens share a pass.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from inspect import signature
from os.path import commonprefix
from typing import Any, NamedTuple

import torch
from torch import Tensor
from transformers import Cache, PreTrainedModel

from inference.local.cache_rows import row_bytes, stacked
from inference.local.scorers import Request, plain_pass

_LEAST_SHARED = 8
"""The fewest shared tokens that are worth a separate pass."""
_MOST_BYTES = 2**30
"""The most memory for the copies of caches in one pass. One copy may take 100 MB."""


class _Pass(NamedTuple):
    """The cache that a pass has left. It is never changed."""

    cache: Cache
    width: int
    """The length of its rows, with their padding."""
    row_bytes: int


class _Text(NamedTuple):
    """A text that has been computed: a row of a pass's cache."""

    source: _Pass
    row: int
    length: int


class _Step(NamedTuple):
    """Tokens to compute, after a text or at the very start."""

    after: _Text | None
    tokens: Sequence[int]


class ForkedScorer:
    """A `Scorer` that goes on from copies of the model's cache.

    With `pads`, texts of different lengths share a pass too, which a few models get wrong.
    """

    def __init__(
        self, model: PreTrainedModel, prompts: Sequence[Sequence[int]], *, pads: bool = False
    ) -> None:
        self._model, self._prompts, self._pads = model, [tuple(each) for each in prompts], pads
        is_renamed = "cache" in signature(model.forward).parameters  # in later transformers
        self._keyword = "cache" if is_renamed else "past_key_values"
        self._texts: dict[int, _Text] = {}
        self._replies: dict[int, tuple[Sequence[int], _Text]] = {}
        """Each prompt's longest lone branch in the last call, which may be its reply."""
        self.places: list[list[int]] = [[] for _ in prompts]
        self.tokens_computed = 0

    @torch.inference_mode()
    def start(self, *, every_token: bool = False) -> Tensor:
        """Return the logits after each prompt, or after every token, as [row, vocabulary]."""
        last: dict[int, Tensor] = {}
        every, first = [], 0
        level = list(self._stretches([*range(len(self._prompts))], None))
        while level:
            below: list[tuple[list[int], _Step]] = []
            for index, logits, text in self._compute([step for _, step in level], every_token):
                rows, step = level[index]
                every.append(logits)
                for row in rows:
                    self.places[row] += range(first, first + len(step.tokens))
                    if len(self._prompts[row]) == text.length:
                        last[row], self._texts[row] = logits[-1], text
                first += len(step.tokens)
                below += self._stretches([row for row in rows if row not in last], text)
            level = below
        return torch.cat(every) if every_token else torch.stack([last[r] for r in sorted(last)])

    def _stretches(self, rows: list[int], after: _Text | None) -> Iterator[tuple[list[int], _Step]]:
        """Yield groups of these prompts, each with the next stretch of tokens that it shares."""
        if not rows:
            return
        shared = commonprefix([self._prompts[row] for row in rows])  # noqa: RUF071
        new = shared[after.length if after else 0 :]
        ends_here = any(len(self._prompts[row]) == len(shared) for row in rows)
        if ends_here or len(new) >= (_LEAST_SHARED if after else 1):
            yield rows, _Step(after, new)
            return
        forks = defaultdict(list)
        for row in rows:
            forks[self._prompts[row][len(shared)]].append(row)
        for some in forks.values():
            yield from self._stretches(some, after)

    @torch.inference_mode()
    def extend(self, requests: Sequence[Request]) -> Tensor:
        """Return the logits after each branch, as [request, vocabulary]."""
        distinct = sorted(set(requests), key=lambda request: (len(request[1]), request))
        steps = {request: self._step_to(request) for request in distinct}
        rivals = Counter((row, len(branch)) for row, branch in distinct)
        found: dict[Request, Tensor] = {}
        lone: dict[Request, _Text] = {}
        for is_lone in (False, True):  # apart, so that only the lone branches' caches are kept
            some = [(row, b) for row, b in distinct if (rivals[row, len(b)] == 1) == is_lone]
            for index, logits, text in self._compute([steps[request] for request in some]):
                found[some[index]] = logits[-1]
                lone |= {some[index]: text} if is_lone else {}
        self._replies = {row: (b, lone[row, b]) for row, b in distinct if (row, b) in lone}
        return torch.stack([found[request] for request in requests])

    def _step_to(self, request: Request) -> _Step:
        row, branch = request
        if row in self._replies and self._replies[row][0] == branch[:-1]:
            return _Step(self._replies[row][1], branch[-1:])
        return _Step(self._texts[row], branch)

    def _compute(
        self, steps: Sequence[_Step], every_token: bool = False
    ) -> Iterator[tuple[int, Tensor, _Text]]:
        """Yield each step's index, its logits as [token, vocabulary], and the text that it ends."""
        alike = defaultdict(list)
        for index, (after, tokens) in enumerate(steps):
            alike[len(tokens), after and (self._pads or after.length)].append(index)
        for indices in alike.values():
            sources = {at: after.source for at in indices if (after := steps[at].after)}
            if sources:  # the longest cache first, and each cache's rows side by side
                indices.sort(key=lambda at: (-sources[at].width, id(sources[at])))
            most = max(_MOST_BYTES // max([1, *(s.row_bytes for s in sources.values())]), 1)
            for first in range(0, len(indices), most):
                some = indices[first : first + most]
                logits, made = self._forward([steps[at] for at in some], every_token)
                for row, (at, own) in enumerate(zip(some, logits.chunk(len(some)), strict=True)):
                    after, tokens = steps[at]
                    yield at, own, _Text(made, row, (after.length if after else 0) + len(tokens))

    def _forward(self, steps: Sequence[_Step], every_token: bool) -> tuple[Tensor, _Pass]:
        """Run one pass over steps of one size. Their texts are in the order of their caches."""
        sequences, before = [step.tokens for step in steps], [s.after for s in steps if s.after]
        width, new = before[0].source.width if before else 0, len(sequences[0])
        options: dict[str, Any] = {"use_cache": True}
        if before:
            rows: dict[int, list[_Text]] = defaultdict(list)
            for text in before:
                rows[id(text.source)].append(text)
            caches = [texts[0].source.cache for texts in rows.values()]
            options[self._keyword] = stacked(caches, [[t.row for t in ts] for ts in rows.values()])
        if any(text.length < width for text in before):
            padding = torch.tensor([[width - text.length] for text in before])
            positions = (torch.arange(width + new) - padding).to(self._model.device)
            options |= {
                "attention_mask": (positions >= 0).long(),
                "position_ids": positions[:, width:],
            }
        self.tokens_computed += len(sequences) * new
        logits, output = plain_pass(self._model, sequences, every_token, **options)
        cache = output.past_key_values
        return logits, _Pass(cache, width + new, row_bytes(cache))
