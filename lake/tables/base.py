"""The metadata that holds every table, and shorthands for columns, each of which has a comment."""

from typing import Any

from sqlalchemy import DateTime, ForeignKey, Identity, Integer, MetaData, Text, Uuid, func
from sqlalchemy.schema import CheckConstraint, Column
from sqlalchemy.types import TypeEngine

metadata = MetaData(
    schema="core",
    naming_convention={
        "pk": "%(table_name)s_pk",
        "fk": "%(table_name)s_%(column_0_N_name)s_fk",
        "uq": "%(table_name)s_%(column_0_N_name)s_uq",
        "ix": "%(table_name)s_%(column_0_N_name)s_ix",
        "ck": "%(table_name)s_%(constraint_name)s_ck",
    },
)

_Type = TypeEngine[Any] | type[TypeEngine[Any]]


def required(name: str, kind: _Type | ForeignKey, comment: str, **options: Any) -> Column[Any]:
    """Return a column that cannot be NULL."""
    return Column(name, kind, nullable=False, comment=comment, **options)


def optional(name: str, kind: _Type | ForeignKey, comment: str, **options: Any) -> Column[Any]:
    """Return a column that may be NULL."""
    return Column(name, kind, nullable=True, comment=comment, **options)


def key(name: str, kind: _Type | ForeignKey, comment: str, **options: Any) -> Column[Any]:
    """Return a column of the primary key."""
    return required(name, kind, comment, primary_key=True, **options)


def condition_key() -> Column[Any]:
    """Return the key column that names a condition of the design."""
    return key("condition", Text, "Such as context=exception, rate=10. Empty without factors.")


def content_key(parts: str) -> Column[Any]:
    """Return an `id` column that holds a hash of the `parts` that its comment names."""
    return key("id", Uuid, f"A hash of {parts}.")


def serial_key() -> Column[Any]:
    """Return an `id` column that Postgres numbers."""
    return Column("id", Integer, Identity(), primary_key=True, comment="Counts up from 1.")


def timestamp(name: str, comment: str) -> Column[Any]:
    """Return a column that Postgres fills with the time at which its row is written."""
    return required(name, DateTime(timezone=True), comment, server_default=func.now())


def check(name: str, condition: str) -> CheckConstraint:
    """Return a named check constraint."""
    return CheckConstraint(condition, name=name)


def finite(*columns: str) -> CheckConstraint:
    """Return a check that shuts NaN and infinity out of these columns.

    Postgres sorts NaN above infinity, so one comparison does for both.
    """
    return check("finite", " and ".join(f"abs({column}) < 'infinity'" for column in columns))
