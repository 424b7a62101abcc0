"""The stage that gives a model plain texts, each with a span to score, fill or compare.

No question is asked. The requests are stored in `core.probes`, and their results in
`core.readings`.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol
from uuid import UUID

from engine.batches import BatchStep, run_batches, store_in
from engine.computing import Computed
from engine.job import Job
from engine.loaded_model import LoadedModel
from engine.model import PinnedModel
from engine.stage import Planning, Stage, StagePlan, Trial
from engine.stages.quantifiers import Quantifier
from inference.local.text.spans import (
    Span,
    UnreadableError,
    check_known,
    find_span,
    too_many_tokens,
    word_edges,
    word_starts,
)
from inference.versions import READING_VERSION
from ingest.files.attributes import texts_of
from ingest.items.frames import Parts
from ingest.languages.language import Language
from ingest.languages.quantifying import Grammar, UnframedError
from lake.records.materials import Entry, Item
from lake.records.text_requests import TextRequest, measured, read_unmeasured, sizes
from lake.tables.probes import probe_trials, probes, readings
from lake.writes import named

if TYPE_CHECKING:
    from inference.local.text.text_format import TextFormat


class MadeText(NamedTuple):
    """One item's text, in tokens, and what to measure in it."""

    columns: dict[str, Any]
    """The values that the text's trial stores, such as the text itself."""
    kind: str
    """The measurement: text scores the span, mask or pseudo fills it, similarity compares it."""
    span: Span
    target_id: int | None = None
    """The token that fills a mask."""
    reference: Span | None = None
    """The span of another text with which this one is compared."""
    word_starts: tuple[int, ...] | None = None
    """The start of each word and end of the last, of what is filled token by token."""
    word_edges: tuple[int | None, ...] | None = None
    """The token that starts each word of the span, and the span's end, if words get scores."""

    def request(self, rater_id: UUID) -> TextRequest:
        """Return the request that measures it in this rater."""
        reference = self.reference or (None, None, None)
        rest = (self.target_id, *reference, self.word_starts, self.word_edges)
        return TextRequest(rater_id, READING_VERSION, self.kind, *self.span, *rest)


def scored_text(model: "TextFormat", parts: Parts, *, by_word: bool) -> MadeText:
    """Return a text whose part is to be scored: left to right, or token by token if it is masked.

    `by_word` scores each word of that part, which must end the text. Without it the whole text gets
    a score too. Raises UnreadableError.
    """
    span = find_span(model, *parts)
    if by_word:  # contexts that differ only in unknown words would get one score
        check_known(model, parts.before.strip(), span.ids[len(model.ends[0]) : span.start])
    edges = word_edges(model, parts.before, parts.part, span) if by_word else None
    if not model.is_masked:
        return MadeText({}, "text", span, word_edges=edges)
    starts = word_starts(model, parts.text)
    if by_word:
        starts = (span.start, *(each for each in starts if each > span.start))
    return MadeText({}, "pseudo", span, word_starts=starts, word_edges=edges)


class TextMaker(Protocol):
    """A function that makes one item's text."""

    def __call__(
        self, model: "TextFormat", item: Item, recipe: "TextRecipe", grammar: Grammar
    ) -> MadeText:
        """Return the text, or raise UnframedError or UnreadableError to skip the item."""


class TextRecipe(NamedTuple):
    """One text that is to be made of every item of a language."""

    make: TextMaker
    measure: str
    language: str
    quantifier: Quantifier
    frame: str = "bare"
    style: str = "clean"


class TextStage(Stage):
    """The stage that measures the `texts` of every experiment that a model takes part in."""

    tables = (probes, probe_trials)

    def plan(self, planning: Planning) -> StagePlan:
        """Make each text of each item, and find those that have no reading yet."""
        study, model, trials = planning.study, planning.model, list[Trial]()
        recipes = [recipe for each in planning.experiments for recipe in each.texts(study, model)]
        for name, dataset in planning.datasets.items():
            spoken = study.language_of(name)
            usable = [recipe for recipe in recipes if recipe.language == spoken.code]
            trials += (_trial(model, name, e, r, spoken) for e in dataset.entries for r in usable)
        if model.text.is_masked and not study.file.pseudo_likelihood:
            trials = list(_single_masks_only(trials))
        return plan_texts(planning, trials, "texts")

    def compute(self, job: Job, model: PinnedModel, plan: StagePlan) -> None:
        """Have the model's backend measure the missing texts."""
        model.measure_texts(job, job.read(read_unmeasured, plan.missing))


TEXTS = TextStage()


def plan_texts(planning: Planning, trials: list[Trial], unit: str) -> StagePlan:
    """Find the trials' texts that have no reading yet."""
    wanted = {trial.request.id: trial.request for trial in trials if trial.request}
    stored = measured(planning.connection, wanted)
    missing = {key: request for key, request in wanted.items() if key not in stored}
    return StagePlan.of_trials(unit, trials, missing, *planning.model.text_sizes(missing.values()))


def _trial(
    model: PinnedModel, dataset: str, entry: Entry, recipe: TextRecipe, spoken: Language
) -> Trial:
    trial = partial(Trial, dataset, entry, recipe.measure)
    key = named(recipe, "measure frame style")
    key |= {"quantifier": recipe.quantifier.name, "meaning": recipe.quantifier.meaning}
    try:
        if reason := model.text.control_token_in(entry.item.sentence):  # lower-casing might hide it
            raise UnreadableError(reason)
        if reason := entry.outcome.skip_reason or recipe.quantifier.lacking:
            raise UnframedError(reason)
        made = recipe.make(model.text, entry.item, recipe, Grammar(spoken, texts_of(entry)))
    except UnframedError as error:
        return trial(None, str(error), key)
    except UnreadableError as error:
        return trial(None, f"text {error}", key)
    request = made.request(model.rater.id)
    return trial(request, None, key | made.columns | {"probe_id": request.id})


def _single_masks_only(trials: list[Trial]) -> Iterator[Trial]:
    """Leave out whole sentences, and skip the quantifiers that take several tokens."""
    for trial in (trial for trial in trials if trial.what != "surprisal"):
        if (request := trial.request) and request.kind == "pseudo":
            words = str(trial.columns["quantifier_text"])
            reason = f"text {too_many_tokens(words, request.span_end - request.span_start)}"
            columns = {**trial.columns, "text": None, "probe_id": None}
            trial = trial._replace(request=None, skip_reason=reason, columns=columns)
        yield trial


def measure_locally(job: Job, requests: Sequence[TextRequest]) -> None:
    """Measure these texts with the job's local model, in batches that each hold one kind."""
    kinds = ("text", "mask", "pseudo", "similarity")
    groups = [sizes(each for each in requests if each.kind == kind) for kind in kinds]
    step = BatchStep("measure", read_unmeasured, measure_batch, store_in(readings))
    run_batches(job, step, groups, "texts")


def measure_batch(model: LoadedModel, wanted: Sequence[TextRequest]) -> Iterator[Computed]:
    """Yield the readings of these requests, which are all of one kind."""
    from inference.local.readings import LocalReader

    reader = LocalReader(model.local)
    spans = [Span(tuple(each.token_ids), each.span_start, each.span_end) for each in wanted]
    words = [each.word_edges for each in wanted]
    if wanted[0].kind == "text":
        results = reader.score(spans, words)
    elif wanted[0].kind == "mask":
        results = reader.fill(spans, [each.target_id or 0 for each in wanted])
    elif wanted[0].kind == "pseudo":
        results = reader.fill_in_turn(spans, [each.word_starts for each in wanted], words)
    else:
        references = [
            Span(tuple(r.reference_ids or ()), r.reference_start or 0, r.reference_end or 0)
            for r in wanted
        ]
        results = reader.compare(spans, references)
    rows = {request.id: vars(found) for request, found in zip(wanted, results, strict=True)}
    yield Computed(rows, reader.tokens_computed, reader.local.path)
