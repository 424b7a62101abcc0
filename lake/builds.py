"""The builder's results, kept so that no sentence is built twice."""

from collections.abc import Collection, Mapping
from uuid import UUID

from sqlalchemy import Connection, select

from lake.locks import lock_transaction
from lake.materials import Item, Outcome, item_from, store_items
from lake.queries import among
from lake.tables.curation import item_builds
from lake.tables.materials import items
from lake.writes import insert_new

BUILDER_VERSION = 2
"""Raise it when a change to `ingest.builder` or its models would change an item."""

Built = tuple[Item, Outcome]


def read_builds(connection: Connection, given: Collection[UUID]) -> dict[UUID, Built]:
    query = select(item_builds, items).join(items, items.c.id == item_builds.c.item_id)
    query = query.where(
        item_builds.c.builder_version == BUILDER_VERSION, among(item_builds.c.given_id, given)
    )
    return {
        row["given_id"]: (item_from(row), Outcome(row["status"], row["reason"], row["flag"]))
        for row in connection.execute(query).mappings()
    }


def store_builds(connection: Connection, builds: Mapping[Item, Built]) -> None:
    lock_transaction(connection, "genlake materials")
    store_items(connection, [*builds, *(item for item, _ in builds.values())])
    version = {"builder_version": BUILDER_VERSION}
    rows = (
        {"given_id": given.id, "item_id": item.id, **version, **vars(outcome)}
        for given, (item, outcome) in builds.items()
    )
    insert_new(connection, item_builds, rows)
