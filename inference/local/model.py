"""A loaded model, and the fastest way to run it that passes a self-check.

A self-check runs two short prompts through a fast path and through the plain forward pass, and
compares their probabilities. The token tree is tried first, then forking the model's cache. A model
that fails both takes the plain path.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property, partial

import torch
from torch import Tensor
from transformers import PreTrainedModel

from inference.answers.answer_sets import Words
from inference.answers.spellings import AnswerTokens, number_tokens, token_bytes
from inference.answers.word_spellings import WordTokens
from inference.errors import ModelError, summary
from inference.local.forking import ForkedScorer
from inference.local.kernels import tree_attention
from inference.local.kernels.cpu import choose_multiplication
from inference.local.kernels.mixed_precision import exact_products, mix_precision, product_dtype
from inference.local.kernels.narrow_weights import STORED_AS
from inference.local.next_tokens import space_tokens
from inference.local.scorers import AnswerScorer, PlainScorer, Scorer, TreeScorer
from inference.local.text.chat import ChatFormat, chat_format
from inference.local.text.text_format import TextFormat

UNSUITED_ERRORS = (TypeError, ValueError, RuntimeError, LookupError, AttributeError)
"""The errors that a model raises in a self-check when a fast path does not suit it."""

_SHARED = 4
"""The number of tokens that both prompts of the self-check start with."""
_ROUNDING = {torch.float32: 1e-3, torch.float16: 0.03, torch.bfloat16: 0.15}
"""How far apart two right paths may be. Only a quantised checkpoint is checked in 16 bits."""


@dataclass(frozen=True, eq=False)
class LocalModel:
    """A loaded model, with its tokenizer and the path that it runs on."""

    model: PreTrainedModel
    text: TextFormat
    plain_because: str | None
    """The reason why the model cannot take the token tree. None if it can, or is masked."""
    forks: bool = False
    """Whether a model off the tree can go on from a copy of its cache, or takes the plain path."""
    pads: bool = False
    """Whether it gives the same numbers if it forks texts of different lengths in one pass."""
    _word_tokens: dict[Words, WordTokens] = field(default_factory=dict, init=False)

    @cached_property
    def chat(self) -> ChatFormat:
        """The model's chat format."""
        return chat_format(self.text)

    @property
    def scorer(self) -> Callable[[PreTrainedModel, Sequence[Sequence[int]]], Scorer]:
        """The maker of the fastest scorer that passed the self-check."""
        slower = partial(ForkedScorer, pads=self.pads) if self.forks else PlainScorer
        return slower if self.plain_because else TreeScorer

    def answer_scorer(self, prompts: Sequence[Sequence[int]]) -> Scorer:
        """Return a scorer of these prompts for a caller that reads logits, and no hidden states."""
        return (self.scorer if self.plain_because else AnswerScorer)(self.model, prompts)

    @property
    def path(self) -> tuple[str, str | None]:
        """The name of the way that the model is run, and any reason why that is not the tree."""
        if self.plain_because:
            return "forked" if self.forks else "plain", self.plain_because
        return "masked" if self.text.is_masked else "tree", None

    @contextmanager
    def eagerly(self) -> Iterator[None]:
        """Switch to the model's eager attention for a while, as the plain scorers need."""
        self.model.set_attn_implementation("eager")
        try:
            yield
        finally:
            if not self.plain_because:
                self.model.set_attn_implementation(tree_attention.NAME)

    @cached_property
    def answer_tokens(self) -> AnswerTokens:
        """The tokens that can be part of a number."""
        return number_tokens(self._vocabulary)

    def word_tokens(self, words: Words) -> WordTokens:
        """Return the tokens that can be part of these answer words, which are found once."""
        if words not in self._word_tokens:
            self._word_tokens[words] = WordTokens(words, self._vocabulary)
        return self._word_tokens[words]

    @cached_property
    def space_tokens(self) -> frozenset[int]:
        """The tokens that open with a space."""
        return space_tokens(self.text.tokenizer)

    @cached_property
    def _vocabulary(self) -> dict[int, bytes]:
        return token_bytes(self.text.tokenizer)

    def reply(self, tokens: Sequence[int], stop: str | None = None) -> tuple[str, bool]:
        """Decode tokens up to the first `stop` that follows some text, and say if there is one."""
        text = str(self.text.tokenizer.decode(list(tokens), clean_up_tokenization_spaces=False))
        end = text.find(stop, len(text) - len(text.lstrip())) if stop else -1
        return (text, False) if end < 0 else (text[:end], True)

    @cached_property
    def stop_tokens(self) -> set[int]:
        """The ids of the tokens that end a reply."""
        stops = self.model.generation_config.eos_token_id
        return {self.text.tokenizer.eos_token_id, *(stops if isinstance(stops, list) else [stops])}


def prepare(model: PreTrainedModel, text: TextFormat) -> LocalModel:
    """Give a model with eager attention the fastest path that passes the self-check.

    A causal model in 16 bits is first put in mixed precision. The self-check itself is in float32,
    so a model takes the same path in every dtype.
    """
    mix_if_narrow(model, text)
    choose_multiplication(model.eval())
    if text.is_masked:
        return LocalModel(model, text, None)
    with exact_products(model):
        return _on_fastest_path(model, text)


def mix_if_narrow(model: PreTrainedModel, text: TextFormat) -> None:
    """Put a causal model that was loaded in 16 bits in mixed precision. Leave any other."""
    if model.dtype in STORED_AS and not text.is_masked:
        mix_precision(model)


def _on_fastest_path(model: PreTrainedModel, text: TextFormat) -> LocalModel:
    prompts = check_prompts(text)
    if text.is_for_images:
        _check_reads_text(model, prompts)
    plain = self_check(PlainScorer(model, prompts), prompts)
    try:
        model.set_attn_implementation(tree_attention.NAME)
        tree = self_check(AnswerScorer(model, prompts), prompts)
    except tree_attention.UnsupportedAttentionError as error:
        reason = str(error)
    except UNSUITED_ERRORS as error:
        reason = f"it fails on packed tokens ({type(error).__name__})"
    else:
        if not (distance := mismatch(tree, plain, model)):
            return LocalModel(model, text, None)
        reason = f"its probabilities change by {distance:.2g} on packed tokens"
    model.set_attn_implementation("eager")
    for pads in (True, False):
        with suppress(*UNSUITED_ERRORS):
            forked = self_check(ForkedScorer(model, prompts, pads=pads), prompts)
            if not mismatch(forked, plain, model):
                return LocalModel(model, text, reason, forks=True, pads=pads)
    return LocalModel(model, text, reason)


def _check_reads_text(model: PreTrainedModel, prompts: list[list[int]]) -> None:
    """Refuse a model of images and text that needs an image, or lets prompt tokens see ahead."""
    scorer = PlainScorer(model, prompts)
    try:
        probs = scorer.start(every_token=True).float().softmax(-1)
    except UNSUITED_ERRORS as error:
        raise ModelError(f"it cannot read text without an image: {summary(error)}") from None
    first, second = (probs[list(places[:_SHARED])] for places in scorer.places)
    if mismatch(first, second, model):
        raise ModelError("it does not read text left to right, so it is neither causal nor masked")


def check_prompts(text: TextFormat) -> list[list[int]]:
    """Return the tokens of the self-check's two prompts, which start alike."""
    [ids] = text.encode(["One, two, three, four. Ducks lay eggs and lions have manes."])
    return [ids[:12], ids[:_SHARED] + ids[6:10]]


def mismatch(fast: Tensor, plain: Tensor, model: PreTrainedModel) -> float | None:
    """Return the largest total variation distance between rows, or None if it is only rounding.

    Both tensors are probabilities, [row, vocabulary].
    """
    distance = float((fast - plain).abs().sum(-1).max()) / 2
    return None if distance <= _ROUNDING[product_dtype(model)] else distance


def self_check(scorer: Scorer, prompts: list[list[int]]) -> Tensor:
    """Return a scorer's probabilities after the prompts and a few branches: [row, vocabulary]."""
    first, second = prompts[0][2:4]
    steps = [
        scorer.start(),
        scorer.extend([(0, (first,)), (0, (second,)), (1, (first,)), (1, (second,))]),
        scorer.extend([(0, (second, first)), (1, (second, first))]),
        scorer.extend([(0, (second, first, first)), (1, (second, first, second))]),
    ]
    return torch.cat(steps).float().softmax(-1)
