"""A broader kind to compare a category with, from WordNet."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ingest.builder import wordnet, words
from ingest.builder.findings import Findings
from ingest.builder.lexicon import UNCOUNTED
from ingest.builder.wordnet import Sense
from lake.errors import UserError

SENSE_MARGIN = 0.20
MIN_SEMCOR_COUNT = 5
MIN_DESCENDANTS = 100

_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
_FILES = (
    *("config.json", "modules.json", "sentence_bert_config.json", "1_Pooling/config.json"),
    *("tokenizer.json", "tokenizer_config.json", "model.safetensors"),
)
_VAGUE_DEPTH = 3
_LIVING = ("noun.animal", "noun.plant")


@dataclass(frozen=True)
class Request:
    context: str
    """The generic with its phrases."""
    kind: str
    """The category, without its article: "fire truck"."""
    named_kind: str | None
    """What an is_a generic says that it is."""
    found: Findings


def comparisons(requests: Sequence[Request]) -> list[str | None]:
    texts = set()
    for request in requests:
        for kind in (request.kind, request.named_kind):
            if kind and len(senses := wordnet.noun_senses(kind)) > 1:
                texts |= {request.context, *(sense.definition() for sense in senses)}
    ordered = sorted(texts)
    vectors = dict(zip(ordered, embed(ordered), strict=True)) if texts else {}
    return [_comparison(request, vectors) for request in requests]


def embed(texts: list[str]) -> Any:
    return _encoder().encode(texts, normalize_embeddings=True, show_progress_bar=False)


def choose_sense(similarities: Sequence[float], margin: float = SENSE_MARGIN) -> int:
    """The most frequent sense, which is the first, unless another fits much better."""
    best = int(np.argmax(similarities))
    return best if similarities[best] > similarities[0] + margin else 0


def broader_kind(sense: Sense, above: Sense | None = None) -> Sense | None:
    """The nearest familiar, wide ancestor, which must also be an ancestor of `above`."""
    allowed = _ancestors(above or sense)
    candidates = [
        (distance, -wordnet.count(_usual_word(ancestor)), ancestor.name(), ancestor)
        for ancestor, distance in _ancestors(sense).items()
        if ancestor in allowed and _is_familiar_and_wide(ancestor)
    ]
    return min(candidates)[-1] if candidates else None


def _comparison(request: Request, vectors: dict[str, Any]) -> str | None:
    def choose(senses: list[Sense], margin: float) -> Sense | None:
        if len(senses) < 2:
            return next(iter(senses), None)
        fits = [float(vectors[request.context] @ vectors[sense.definition()]) for sense in senses]
        return senses[choose_sense(fits, margin)]

    def kind_with(margin: float) -> Sense | None:
        own, named = (wordnet.noun_senses(k or "") for k in (request.kind, request.named_kind))
        # "Sows are pigs" tells which sow and which pig are meant.
        related = [(a, b) for a in own for b in named if a in _ancestors(b) or b in _ancestors(a)]
        if related:
            sense = choose(list(dict.fromkeys(a for a, _ in related)), margin)
            return broader_kind(sense, next(b for a, b in related if a == sense))
        above = choose(named, margin)
        sense = choose(own, margin) or above
        return broader_kind(sense, above) if sense else None

    kind = kind_with(SENSE_MARGIN)
    if kind is None:
        request.found.doubt("WordNet gives no comparison")
        return None
    if kind.max_depth() <= _VAGUE_DEPTH:
        request.found.doubt("the comparison is very broad")
    elif {kind} != {kind_with(SENSE_MARGIN / 2), kind_with(np.inf)} or _is_rivalled(request, kind):
        request.found.doubt("the comparison may be for another sense")
    name = _usual_word(kind).name().replace("_", " ")
    head = name.split()[-1]
    uncounted = words.is_plural(head) or words.is_mass(head, bare=False)
    return name if uncounted and head not in UNCOUNTED else words.one(name, head)


def _is_rivalled(request: Request, kind: Sense) -> bool:
    """Whether the word also names an animal or plant outside `kind`, as crane and cherry do."""
    living = [sense for sense in wordnet.noun_senses(request.kind) if sense.lexname() in _LIVING]
    return bool(living) and not any(kind in _ancestors(sense) for sense in living)


@cache
def _ancestors(sense: Sense) -> dict[Sense, int]:
    found: dict[Sense, int] = {}
    for ancestor, distance in sorted(sense.hypernym_distances(), key=lambda pair: pair[1]):
        if distance:
            found.setdefault(ancestor, distance)
    return found


def _usual_word(sense: Sense) -> Any:
    return max(sense.lemmas(), key=wordnet.count)


@cache
def _is_familiar_and_wide(sense: Sense) -> bool:
    if wordnet.count(_usual_word(sense)) < MIN_SEMCOR_COUNT:
        return False
    seen: set[Sense] = set()
    frontier = {sense}
    while frontier and len(seen) < MIN_DESCENDANTS:
        frontier = {child for parent in frontier for child in parent.hyponyms()} - seen
        seen |= frontier
    return len(seen) >= MIN_DESCENDANTS


@cache
def _encoder() -> Any:
    from huggingface_hub import hf_hub_download
    from sentence_transformers import SentenceTransformer
    from transformers.utils.logging import disable_progress_bar

    disable_progress_bar()
    try:
        # File by file at a commit, which needs no network once they are in the cache.
        files = [hf_hub_download(_ENCODER, name, revision=_REVISION) for name in _FILES]
    except OSError as error:
        raise UserError(f"cannot download {_ENCODER}: {type(error).__name__}") from None
    return SentenceTransformer(str(Path(files[0]).parent), device="cpu")
