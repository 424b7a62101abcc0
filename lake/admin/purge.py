"""Work out what can go when a study is purged: all that it has used and no other study needs."""

from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, Table, delete, func, or_, select, text

from lake.admin.history import used_before
from lake.admin.reach import STUDY_ITEMS, RowFilters, items_of, reach, used_by
from lake.errors import UserError
from lake.locks import lock_transaction
from lake.records.runs import IS_ALIVE
from lake.tables.catalog import is_observation, shared_tables, study_tables
from lake.tables.curation import review_decisions
from lake.tables.hosted import batched_prompts, requests
from lake.tables.materials import dataset_items, datasets
from lake.tables.observations import human_ratings
from lake.tables.runs import runs
from lake.tables.studies import study_datasets


@dataclass(frozen=True)
class Losses:
    """The counts of what a purge deletes for good."""

    observations: int
    """The number of models' outputs."""
    paid_requests: int
    """The number of requests to hosted models behind those outputs."""
    cost: float | None
    """The cost of the requests, if their study stated prices."""
    human_ratings: int
    review_decisions: int
    batched_prompts: int
    """Prompts in open batches, whose replies would never be collected."""
    spared_for: list[str]
    """The studies that last ran in part, for which any observations that might serve them stay."""


def purgeable(connection: Connection, study: str, others: list[str]) -> RowFilters:
    """Return, by table, the rows that only this study has used or computed.

    The conditions hold until the transaction ends.
    """
    if connection.scalar(text(f"select count(*) from core.runs where {IS_ALIVE}")):
        raise UserError(
            "another study is running, and may need these observations. Try again later"
        )
    lock_transaction(connection, "genlake materials")
    mine = reach(connection, "mine", _ever_used([study]))
    not_mine = {table: ~marked for table, marked in mine.items()}
    kept = _any_of([_ever_used(others), _may_be_wanted(connection, study), not_mine])
    return {table: ~marked for table, marked in reach(connection, "needed", kept).items()}


def count_losses(connection: Connection, study: str, doomed: RowFilters) -> Losses:
    """Count what deleting these rows would cost the user."""

    def count(table: Table) -> int:
        return connection.scalar(select(func.count()).select_from(table).where(doomed[table])) or 0

    cost = connection.scalar(select(func.sum(requests.c.cost)).where(doomed[requests]))
    return Losses(
        observations=sum(count(t) for t in doomed if is_observation(t) and t is not requests),
        paid_requests=count(requests),
        cost=cost and round(cost, 6),  # a sum's last digits depend on its order
        human_ratings=count(human_ratings),
        review_decisions=count(review_decisions),
        batched_prompts=count(batched_prompts),
        spared_for=_partial_neighbours(connection, study),
    )


def delete_rows(connection: Connection, doomed: RowFilters) -> None:
    """Delete these rows, each before those that it refers to."""
    for table in reversed(shared_tables()):
        connection.execute(delete(table).where(doomed[table]))


def _ever_used(studies: list[str]) -> RowFilters:
    their_runs = select(runs.c.id).where(runs.c.study.in_(studies))
    computed = {t: t.c.run_id.in_(their_runs) for t in shared_tables() if is_observation(t)}
    computed[runs] = runs.c.study.in_(studies)
    computed[batched_prompts] = batched_prompts.c.submitted_by.in_(their_runs)
    return _any_of([used_by(studies), used_before(studies), computed])


def _may_be_wanted(connection: Connection, study: str) -> RowFilters:
    """Return the study's work that might serve another study which last ran in part.

    The lake does not know all that such a study's file asks for. So it keeps the trials of that
    study's items, and all earlier work, of which it no longer knows the items.
    """
    if not (neighbours := _partial_neighbours(connection, study)):
        return {}
    present = reach(connection, "present", used_by([study]))
    earlier = {
        table: used & ~present[table]
        for table, used in _ever_used([study]).items()
        if table in present and table is not datasets
    }
    return earlier | {
        table: (table.c.study == study) & table.c.item_id.in_(items_of(neighbours))
        for table in study_tables()
        if "item_id" in table.c
    }


def _partial_neighbours(connection: Connection, study: str) -> list[str]:
    """Return the studies that share an item with this one, and are not known to have run whole."""
    latest = select(func.max(runs.c.id)).where(runs.c.has_plan).group_by(runs.c.study)
    whole = select(runs.c.study).where(runs.c.id.in_(latest), runs.c.is_trial.is_(False))
    sharing = items_of([study]).correlate(None)
    neighbours = select(study_datasets.c.study).select_from(STUDY_ITEMS).distinct()
    neighbours = neighbours.where(dataset_items.c.item_id.in_(sharing))
    ran_whole = {row.study for row in connection.execute(whole.filter_by(status="completed"))}
    return sorted({row.study for row in connection.execute(neighbours)} - ran_whole - {study})


def _any_of(alternatives: Iterable[RowFilters]) -> RowFilters:
    found: dict[Table, list[ColumnElement[bool]]] = {}
    for conditions in alternatives:
        for table, condition in conditions.items():
            found.setdefault(table, []).append(condition)
    return {table: or_(*conditions) for table, conditions in found.items()}
