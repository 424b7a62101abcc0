"""Apply the Alembic migrations that a lake has not had yet."""

from typing import Any

from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from psycopg.errors import InsufficientPrivilege
from sqlalchemy import Connection, text
from sqlalchemy.exc import ProgrammingError

from lake import settings
from lake.errors import UserError
from lake.locks import lock_transaction

SCHEMAS = ["core", "marts", "report"]
ALEMBIC_OPTIONS: dict[str, Any] = {
    "version_table": "schema_version",
    "version_table_schema": "core",
    "include_schemas": True,
    "include_name": lambda name, kind, _: kind != "schema" or name in ("core", "report"),
}


def alembic_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option(
        "script_location", str(settings.bundled("migrations")).replace("%", "%%")
    )
    return config


def migrate(connection: Connection) -> None:
    config = alembic_config(connection)
    history = ScriptDirectory.from_config(config)
    lock_transaction(connection, "genlake schema")
    try:
        version = _version(connection)
        if version is None:
            _make_schemas(connection)
        elif not is_known(version):
            raise UserError("this lake was written by a newer genlake. Upgrade genlake to open it")
        if version != history.get_current_head():
            command.upgrade(config, "head")
    except ProgrammingError as error:
        if isinstance(error.orig, InsufficientPrivilege):
            cause = error.orig.diag.message_primary
            raise UserError(f"cannot set up the lake's tables: {cause}") from None
        raise


def is_known(version: str) -> bool:
    history = ScriptDirectory(settings.bundled("migrations"))
    return version in {script.revision for script in history.walk_revisions()}


def _version(connection: Connection) -> str | None:
    if connection.scalar(text("select to_regclass('core.schema_version')")) is None:
        return None
    version: str | None = connection.scalar(text("select version_num from core.schema_version"))
    return version


def _make_schemas(connection: Connection) -> None:
    if connection.scalar(text("show server_encoding")) != "UTF8":
        raise UserError("the lake needs a database with the encoding UTF8")
    taken = connection.scalar(
        text(
            "select min(nspname || '.' || relname) from pg_class "
            "join pg_namespace on pg_namespace.oid = relnamespace where nspname = any(:schemas)"
        ),
        {"schemas": SCHEMAS},
    )
    if taken:
        raise UserError(
            f"this database already holds {taken}, and genlake needs the schemas "
            f"{', '.join(SCHEMAS)} to itself. Give it a database of its own"
        )
    for schema in SCHEMAS:
        connection.execute(text(f"create schema if not exists {schema}"))
