"""Add discovery's work to a plan: the halves, the embeddings, and the proposer's requests."""

from dataclasses import replace
from functools import partial

from engine.experiment import FollowUp, PlannedStudy
from experiments.discovery.embeddings import pin
from experiments.discovery.halves import half_of, subjects_of
from experiments.discovery.proposing import propose
from experiments.discovery.settings import DiscoverySection, datasets_in
from experiments.discovery.tables import discovery_items
from lake.errors import UserError


def follow_up(planned: PlannedStudy) -> FollowUp:
    """Return each item's half, the sentences to embed, and the proposer's requests or questions."""
    settings = planned.study.file.settings(DiscoverySection)
    items = [(name, e.item) for name, dataset in planned.datasets.items() for e in dataset.entries]
    subjects = subjects_of(item for _, item in items)
    halves = {sentence: half_of(subject, settings.seed) for sentence, subject in subjects.items()}
    proposed = propose(planned, {s: subject for s, subject in subjects.items() if halves[s] == 1})
    pending = [*proposed.pending, *_waiting(planned, proposed)]

    readable = datasets_in(planned.study, settings.embedding_languages)
    sentences = {item.sentence for name, item in items if name in readable}
    embedder = pin(planned.lake, planned.path, settings.embedding_model, sentences)
    stored = embedder.stored(sentences)
    if missing := sorted(sentences - stored.keys()):
        pending.append(f"{len(missing):,} sentences to embed with {embedder.name}, on the CPU")
    rows = [
        {
            "dataset": name,
            "item_id": item.id,
            "subject": subjects[item.sentence],
            "half": halves[item.sentence],
            "embedding_id": stored.get(item.sentence) if name in readable else None,
        }
        for name, item in items
    ]
    return replace(
        proposed,
        rows={**proposed.rows, discovery_items: rows},
        compute=partial(embedder.compute, missing),
        fetch=embedder.load,
        pending=[f"discovery: {note}" for note in pending],
    )


def _waiting(planned: PlannedStudy, proposed: FollowUp) -> list[str]:
    """Return a note for each proposal that an experiment's settings name and still wait for.

    Once all proposals are known, any other name is a mistake, and raises UserError.
    """
    study, notes = planned.study.with_questions(proposed.questions), []
    for experiment in study.file.experiments:
        for name in study.awaited_questions(experiment):
            if not proposed.pending:
                names = ", ".join(question.name for question in proposed.questions) or "none"
                raise UserError(
                    f"{planned.path}: {experiment}: {name} is unknown. The proposals are: {names}"
                )
            notes.append(f"{experiment} is planned once {name} is proposed")
    return notes
