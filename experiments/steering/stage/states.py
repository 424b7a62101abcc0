"""Capture a model's hidden states, and keep them in the lake's folder."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple
from uuid import UUID

from analysis.resampling.bootstrap import Array
from engine.batches import BatchStep, run_batches
from engine.computing import Computed
from engine.job import Job
from engine.loaded_model import LoadedModel
from experiments.steering.stage.design import SteeringDesign
from experiments.steering.stage.stems import PromptStem
from inference.interventions.state_cache import StateCache
from inference.local.readings import mean_states
from inference.local.text.spans import Span
from lake.records.runs import record_work


class StateRequest(NamedTuple):
    """A request for every layer's state at the last token of a stem."""

    id: UUID
    """The key under which the states are cached."""
    stem: tuple[int, ...]


def capture_missing(job: Job, design: SteeringDesign, wanted: Iterable[PromptStem]) -> None:
    """Compute and cache the hidden states that the cache lacks for these prompts."""
    cache = _cache(job, design.rater_id)
    stems = {design.state_key(asked): asked.stem for asked in sorted(wanted, key=lambda a: a.stem)}
    sizes = {key: len(stem) for key, stem in stems.items() if not cache.has(key)}

    def read(_connection: object, keys: list[UUID]) -> list[StateRequest]:
        return [StateRequest(key, stems[key]) for key in keys]

    run_batches(job, BatchStep("capture", read, capture_batch, _store), [sizes], "states")


def capture_batch(model: LoadedModel, requests: Sequence[StateRequest]) -> Iterator[Computed]:
    """Yield the states of each request, as [layer, width]."""
    spans = [Span(stem, len(stem) - 1, len(stem)) for _, stem in requests]
    states, tokens = mean_states(model.local, spans)
    # Copies, or pickling each one would write out the whole batch's.
    results = {each.id: layers.clone() for each, layers in zip(requests, states, strict=True)}
    yield Computed(results, tokens, model.local.path)


def _store(job: Job, computed: Computed) -> None:
    cache = _cache(job, job.model.rater_id)
    for key, layers in computed.results.items():
        cache.write(key, layers)
    with job.lake.engine.begin() as connection:
        record_work(connection, job.run_id, job.rater, computed.tokens, computed.path)


def read_states(job: Job, design: SteeringDesign, stems: Iterable[PromptStem], layer: int) -> Array:
    """Return the prompts' cached states at one layer, as [prompt, width]."""
    keys = [design.state_key(asked) for asked in stems]
    return _cache(job, design.rater_id).read(keys, layer)


def _cache(job: Job, rater_id: UUID) -> StateCache:
    return StateCache(job.lake.folder / "states" / str(rater_id))
