"""A local model's written rating and answer distribution, from one set of forward passes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from inference.answers.answer_sets import AnswerSet, Words
from inference.answers.judgments import NOT_FINITE, Judgment
from inference.answers.thinking import opens_with_thinking
from inference.answers.walk import Branch, Walk
from inference.answers.word_spellings import WordTokens
from inference.answers.written import with_opening_checked, with_written
from inference.local.capacity import LOGIT_ROWS
from inference.local.devices import minding_memory
from inference.local.model import LocalModel
from inference.local.sampling import Draw, Sampling, draw_tokens
from inference.local.scorers import Request, Scorer, TreeScorer

Input = TypeVar("Input")


@dataclass
class _Reply:
    """One reply, while it is being written."""

    seed: int | None
    """The seed of its tokens, or None if each is the likeliest."""
    tokens: Branch = ()
    finish_reason: str | None = None


@dataclass
class _Pending:
    """The walk and the replies of one prompt, while they are being computed."""

    walk: Walk
    replies: list[_Reply]
    max_reply_tokens: int
    writes: bool
    stop: str | None
    finite: bool = True

    def wanted(self) -> list[Branch]:
        if not self.finite:
            return []
        unfinished = (reply.tokens for reply in self.replies if not reply.finish_reason)
        return list(dict.fromkeys([*unfinished, *self.walk.wanted()]))


class LocalRater:
    """A rater that writes a local model's replies and walks its answers in the same passes."""

    def __init__(self, local: LocalModel) -> None:
        self.local = local
        self.tokens_computed = 0
        self._tokens = local.answer_tokens
        self._ids = torch.tensor(self._tokens.ids, dtype=torch.long)
        self._is_digit = np.array([text[:1].isdigit() for text in self._tokens.texts], dtype=bool)
        self._scorer_of: Callable[[Sequence[Sequence[int]]], Scorer] = local.answer_scorer
        self._last_scorer: Scorer | None = None

    def for_next_turn(self) -> "LocalRater":
        """Return a rater that computes nothing again of this one's last prompts and replies."""
        later = LocalRater(self.local)
        if isinstance(self._last_scorer, TreeScorer):
            later._scorer_of = self._last_scorer.continued
        return later

    def rate(
        self,
        prompts: Sequence[str],
        scales: Sequence[AnswerSet],
        max_reply_tokens: int,
        stop: str | None = None,
        sampling: Sampling | None = None,
    ) -> list[Judgment]:
        """Judge one batch of rendered prompts. Prompts that start alike share that work.

        A reply ends at the text `stop`, for a model that would run on. Without `sampling` it is
        greedy. The samples of one prompt share its walk, and the tokens that they have in common.
        """
        alike: dict[tuple[str, AnswerSet], list[int]] = {}
        for place, key in enumerate(zip(prompts, scales, strict=True)):
            alike.setdefault(key, []).append(place)
        found = self.judge(
            self._scorer_of,
            self.local.text.encode([text for text, _ in alike]),
            [scale for _, scale in alike],
            max_reply_tokens,
            stop=stop,
            seeds=[[sampling and sampling.seeds[at] for at in some] for some in alike.values()],
            temperature=sampling.temperature if sampling else 1,
        )
        by_place = dict(zip(chain(*alike.values()), found, strict=True))
        return [by_place[place] for place in range(len(prompts))]

    @minding_memory()
    def judge(
        self,
        scorer_of: Callable[[Sequence[Input]], Scorer],
        inputs: Sequence[Input],
        scales: Sequence[AnswerSet],
        max_reply_tokens: int,
        *,
        writes: bool = True,
        stop: str | None = None,
        seeds: Sequence[Sequence[int | None]] | None = None,
        temperature: float = 1,
    ) -> list[Judgment]:
        """Judge one batch of inputs, such as tokens or pushes, with the scorer made for them.

        Without `writes`, a reply stops where it can no longer change the distribution. An input
        gets a judgment for each of its `seeds`, or else one with the greedy reply.
        """
        seeds = seeds or [[None]] * len(inputs)
        answers = [
            _Pending(self._walk(scale), [*map(_Reply, some)], max_reply_tokens, writes, stop)
            for scale, some in zip(scales, seeds, strict=True)
        ]
        scorer = scorer_of(inputs)
        for requests, logits in _passes(scorer, answers):
            self._advance(requests, logits, answers, temperature)
        self.tokens_computed += scorer.tokens_computed
        # A NaN can reach other prompts through shared tokens, so each victim is retried alone.
        again = partial(self.judge, scorer_of, writes=writes, stop=stop, temperature=temperature)
        found: list[Judgment] = []
        for answer, one, scale, some in zip(answers, inputs, scales, seeds, strict=True):
            if answer.finite:
                found += self._conclude(answer)
            elif len(inputs) > 1:
                found += again([one], [scale], max_reply_tokens, seeds=[some])
            else:
                found += [NOT_FINITE] * len(some)
        self._last_scorer = scorer if all(answer.finite for answer in answers) else None
        return found

    def _walk(self, answers: AnswerSet) -> Walk:
        if isinstance(answers, Words):
            tokens = self.local.word_tokens(answers)
            return Walk(answers, tokens.root, tokens)
        return Walk(answers, self._tokens.spelling(answers), self._tokens)

    @torch.inference_mode()
    def _advance(
        self,
        requests: Sequence[Request],
        logits: Tensor,
        answers: list[_Pending],
        temperature: float,
    ) -> None:
        """Advance the walks and replies by one pass's logits, [request, vocabulary].

        The logits are overwritten, as they are the largest tensor of a pass.
        """
        logits = logits.float() if temperature == 1 else logits.float() / temperature
        highest, tokens = logits.max(-1)
        chosen = logits.sub_(highest[:, None])[:, self._ids.to(logits.device)]
        normaliser = logits.exp_().sum(-1, keepdim=True).log()
        probs = np.exp((chosen - normaliser).cpu().numpy().astype(np.float64))
        finite, likeliest = normaliser[:, 0].isfinite().tolist(), tokens.tolist()
        digit_probs = probs[:, self._is_digit].sum(axis=1)
        walks = (answers[row].walk for row, branch in requests if branch in answers[row].walk.open)
        word_probs = {
            each: (each.read(logits) / normaliser.exp()).cpu().numpy()
            for each in {walk.tokens for walk in walks if isinstance(walk.tokens, WordTokens)}
        }
        for index, (row, branch) in enumerate(requests):
            answer = answers[row]
            answer.finite &= finite[index]
            if branch in (walk := answer.walk).open:
                if isinstance(walk.tokens, WordTokens):
                    walk.follow(branch, word_probs[walk.tokens][index].tolist())
                else:
                    walk.follow(branch, probs[index].tolist(), digit_probs[index])
        going = [
            (index, answers[row], reply)
            for index, (row, branch) in enumerate(requests)
            for reply in answers[row].replies
            if reply.tokens == branch and not reply.finish_reason
        ]
        draws = [Draw(at, r.seed, len(r.tokens)) for at, _, r in going if r.seed is not None]
        drawn = iter(draw_tokens(logits, draws))
        for index, answer, reply in going:
            self._write(answer, reply, likeliest[index] if reply.seed is None else next(drawn))

    def _write(self, answer: _Pending, reply: _Reply, token: int) -> None:
        """Add a token to a reply, or end it."""
        if token in self.local.stop_tokens:
            reply.finish_reason = "stop"
            return
        reply.tokens += (token,)
        needed = answer.writes or reply.tokens in answer.walk.open
        if answer.stop and self.local.reply(reply.tokens, answer.stop)[1]:
            reply.finish_reason = "stop"
        elif len(reply.tokens) == answer.max_reply_tokens or not needed:
            reply.finish_reason = "length"

    def _conclude(self, answer: _Pending) -> Iterator[Judgment]:
        """Yield a judgment for each reply. All have the one distribution."""
        scale, probs = answer.walk.scale, answer.walk.distribution()
        mass = float(probs.sum())
        for each in answer.replies:
            reply, _ = self.local.reply(each.tokens, answer.stop)
            reason = "thinking" if opens_with_thinking(reply) else None if mass else "no valid mass"
            judgment = Judgment(
                reply=reply,
                finish_reason=each.finish_reason,
                expected_rating=None if reason else float(np.average(scale.values, weights=probs)),
                expected_reason=reason,
                valid_mass=min(mass, 1.0),  # float32 rounding can carry the sum just past 1
                modal_rating=None if reason else scale.mode(probs.tolist()),
                distribution=probs.tolist(),
            )
            judgment = with_written(judgment, reply, scale)
            yield with_opening_checked(judgment, scale, hosted=False) if answer.writes else judgment


def _passes(scorer: Scorer, answers: list[_Pending]) -> Iterator[tuple[Sequence[Request], Tensor]]:
    """Yield forward passes until none is wanted, each chosen after the last has been read."""
    yield [(row, ()) for row in range(len(answers))], scorer.start()
    active: Iterable[int] = range(len(answers))
    while wanted := {row: branches for row in active if (branches := answers[row].wanted())}:
        active = wanted.keys()
        requests = [(row, branch) for row, branches in wanted.items() for branch in branches]
        for start in range(0, len(requests), LOGIT_ROWS):
            chunk = requests[start : start + LOGIT_ROWS]
            yield chunk, scorer.extend(chunk)
