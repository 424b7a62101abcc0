"""Alembic's entry point. `lake.migrate` hands it a connection; by hand, it opens the lake."""

from alembic import context
from sqlalchemy import Connection

from lake.database import open_lake
from lake.migrate import ALEMBIC_OPTIONS
from lake.tables import metadata


def run(connection: Connection) -> None:
    context.configure(connection=connection, target_metadata=metadata, **ALEMBIC_OPTIONS)
    with context.begin_transaction():
        context.run_migrations()


if given := context.config.attributes.get("connection"):
    run(given)
else:
    with open_lake().begin() as opened:
        run(opened)
