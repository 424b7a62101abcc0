"""The texts that the surprisal and masked experiments give one model."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from flows.study import Study
from inference.readings import READING_VERSION
from inference.spans import Span, UnreadableError, find_span, mask_literally, mask_word
from inference.text_format import TextFormat
from ingest import frames
from ingest.frames import NO_QUANTIFIER, UnframedError
from ingest.frequencies import unigrams
from lake.materials import Dataset, Entry, Item, Rater
from lake.probes import Probe


@dataclass(frozen=True, slots=True)
class ProbeTrial:
    dataset: str
    entry: Entry
    measure: str
    frame: str
    style: str
    quantifier: str
    text: str | None = None
    probe: Probe | None = None
    skip_reason: str | None = None

    def row(self) -> dict[str, Any]:
        names = ("dataset", "measure", "frame", "style", "quantifier", "text", "skip_reason")
        counted = unigrams(self.text)._asdict() if self.text and self.measure == "surprisal" else {}
        ids = {"item_id": self.entry.item.id, "probe_id": self.probe and self.probe.id}
        return {name: getattr(self, name) for name in names} | ids | counted


def probe_trials(
    study: Study,
    experiments: list[str],
    model: TextFormat,
    rater: Rater,
    datasets: dict[str, Dataset],
) -> Iterator[ProbeTrial]:
    wanted = list(_conditions(study, experiments, model))
    for name, dataset in datasets.items():
        for entry in dataset.entries:
            for condition in wanted:
                trial = partial(ProbeTrial, name, entry, *condition)
                try:
                    text, *request = _request(model, entry, *condition)
                    yield trial(text, Probe(rater.id, READING_VERSION, *request))
                except UnframedError as reason:
                    yield trial(skip_reason=str(reason))
                except UnreadableError as reason:
                    yield trial(skip_reason=f"text {reason}")


def _conditions(
    study: Study, experiments: list[str], model: TextFormat
) -> Iterator[tuple[str, str, str, str]]:
    """A measure, a frame, a style and a quantifier."""
    if "surprisal" in experiments:
        yield from (("surprisal", "bare", "clean", q) for q in frames.SURPRISAL_QUANTIFIERS)
    if "masked" in experiments:
        for quantifier in study.masked.quantifiers:
            yield "similarity", "bare", "clean", quantifier
            # The published style joins the mask to its neighbour, so it needs a mask.
            for style in study.masked.styles if model.is_masked else ["clean"]:
                yield from (("quantifier", frame, style, quantifier) for frame in frames.FRAMES)


def _request(
    model: TextFormat, entry: Entry, measure: str, frame: str, style: str, quantifier: str
) -> tuple[Any, ...]:
    """The text to show, then the probe's fields from its kind on."""
    item = entry.item
    if reason := model.control_token_in(item.sentence):  # lower-casing might hide it
        raise UnreadableError(reason)
    if entry.outcome.skip_reason:
        raise UnframedError(entry.outcome.skip_reason)
    if measure == "surprisal":
        parts = frames.around_predicate(item, quantifier)
        return parts.text, "text", *find_span(model, *parts)
    if measure == "similarity":
        text = frames.around_subject(item, quantifier).text
        spans = [_subject(model, item, word) for word in (quantifier, NO_QUANTIFIER)]
        return text, "similarity", *spans[0], None, *spans[1]
    parts = frames.around_quantifier(item, quantifier, frame, style)
    if not model.is_masked:
        return parts.text, "text", *find_span(model, "", parts.text)
    span, target = (mask_literally if style == "published" else mask_word)(model, *parts)
    return parts._replace(part=model.tokenizer.mask_token).text, "mask", *span, target


def _subject(model: TextFormat, item: Item, quantifier: str) -> Span:
    span = find_span(model, *frames.around_subject(item, quantifier))
    # A causal model's state does not depend on what follows, so items with one subject share it.
    return span if model.is_masked else span._replace(ids=span.ids[: span.end])
