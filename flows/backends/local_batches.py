"""The steps in which a local model answers prompts: with a rating, or with a long reply."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import partial
from itertools import islice
from uuid import UUID

from engine.batches import BatchStep, split_into_batches, store_in
from engine.computing import Computed
from engine.job import Job
from engine.loaded_model import LoadedModel
from engine.model import NextTurns
from engine.stages.labels import answers_of, with_labels
from inference.answers.judgments import Judgment
from inference.local.capacity import reply_rows
from inference.local.ratings import LocalRater
from inference.local.reasoning import Reasoner
from inference.local.sampling import Sampling
from lake.records.prompts import Prompt, batch_sizes, read_missing, size
from lake.tables import observations
from lake.writes import insert_new

_NextBatches = Callable[[Mapping[UUID, Judgment]], Iterable[Sequence[Prompt]]]


def rating_step(job: Job, next_turns: NextTurns | None) -> BatchStep:
    """Return the step that rates prompts.

    In the run's own process, a batch goes on to its next turns while it has the earlier ones'
    states. Workers leave those to the next round.
    """
    following = partial(_next_batches, job, next_turns) if next_turns and not job.pool else None
    compute = partial(rate_batch, following=following)
    return BatchStep("rate", read_missing, compute, store_in(observations.judgments))


def explaining_step(batch_tokens: int | None) -> BatchStep:
    """Return the step that writes long replies. `batch_tokens` is the study file's, if any."""
    compute = partial(explain_batch, batch_tokens=batch_tokens)
    return BatchStep("explain", read_missing, compute, store_in(observations.judgments))


def rate_batch(
    model: LoadedModel, prompts: Sequence[Prompt], following: _NextBatches | None
) -> Iterator[Computed]:
    """Yield the judgments of these prompts, and then those of the turns `following` them."""
    return _rate(LocalRater(model.local), prompts, following)


def _rate(
    rater: LocalRater, prompts: Sequence[Prompt], following: _NextBatches | None
) -> Iterator[Computed]:
    decoding = prompts[0].decoding
    results = rater.rate(
        [prompt.text for prompt in prompts],
        [answers for prompt in prompts if (answers := answers_of(prompt))],
        decoding["max_reply_tokens"],
        decoding.get("stop"),
        _sampling(prompts),
    )
    read = _read(zip(prompts, results, strict=True))
    rows = {key: asdict(judgment) for key, judgment in read.items()}
    yield Computed(rows, rater.tokens_computed, rater.local.path)
    for later in following(read) if following else ():
        yield from _rate(rater.for_next_turn(), later, following)


def _next_batches(
    job: Job, next_turns: NextTurns, replies: Mapping[UUID, Judgment]
) -> Iterator[list[Prompt]]:
    """Store the prompts that follow these replies, and yield the unanswered ones in batches.

    Free text is written in another way, and so is left to the next round.
    """
    if not (short := [prompt for prompt in next_turns(replies) if answers_of(prompt)]):
        return
    with job.lake.engine.begin() as connection:
        insert_new(connection, observations.prompts, (prompt.row() for prompt in short))
        missing = {p.id: p for p in read_missing(connection, [prompt.id for prompt in short])}
    for batch in split_into_batches(batch_sizes(missing.values()), job.model.batch_tokens):
        yield [missing[key] for key in batch]


def explain_batch(
    model: LoadedModel, batch: Sequence[Prompt], batch_tokens: int | None
) -> Iterator[Computed]:
    """Generate long replies, and yield their judgments a few at a time, as they end."""
    local, alike = model.local, defaultdict(list)
    for prompt in batch:
        labels = tuple(prompt.decoding.get("answer_labels", ()))
        alike[labels, prompt.decoding["max_reply_tokens"]].append(prompt)
    for (labels, reply_tokens), prompts in alike.items():
        longest = max(map(size, prompts))
        rows = max(batch_tokens // longest, 1) if batch_tokens else reply_rows(local.model, longest)
        writer = Reasoner(local, reply_tokens, prompts[0].decoding.get("stop"), labels)
        texts, answers = [prompt.text for prompt in prompts], [*map(answers_of, prompts)]
        ended = writer.judgments(texts, answers, rows, _sampling(prompts))
        while some := _read((prompts[index], found) for index, found in islice(ended, 8)):
            results = {key: asdict(judgment) for key, judgment in some.items()}
            yield Computed(results, writer.tokens_computed, local.path)
            writer.tokens_computed = 0


def _sampling(prompts: Sequence[Prompt]) -> Sampling | None:
    """Return how a batch is sampled, if it is. A prompt's id is the seed of its reply."""
    temperature = prompts[0].decoding.get("temperature")
    return Sampling(temperature, [prompt.id.int for prompt in prompts]) if temperature else None


def _read(answers: Iterable[tuple[Prompt, Judgment]]) -> dict[UUID, Judgment]:
    """Return each judgment as its prompt's labels read it, by the prompt's id."""
    return {prompt.id: with_labels(prompt, found, hosted=False) for prompt, found in answers}
