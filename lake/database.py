"""Connect to the lake, bringing it up to date first."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import psycopg
from sqlalchemy import URL, Connection, Engine, NullPool, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, OperationalError

from lake import settings
from lake.disk import check_room
from lake.errors import UserError
from lake.migrate import migrate
from lake.server import batch_jobs, embedded
from lake.writes import driver

_OPTIONS = {"connect_timeout": "10", "application_name": "genlake", "client_encoding": "utf8"}


@dataclass(frozen=True)
class Lake:
    """The location of a lake. Nothing is made or started until it is needed."""

    home: Path
    url: str | None = field(default=None, repr=False)
    """The user's own Postgres, in place of the embedded one."""
    data_dir: Path | None = None

    @classmethod
    def from_environment(cls) -> Self:
        """Return the lake that the GENLAKE_ variables name, or else the default one."""
        return cls(settings.home_path(), settings.database_url(), settings.data_dir())

    def environment(self) -> dict[str, str]:
        """Return the variables under which another process opens the same lake."""
        values = {"HOME": self.home, "DATABASE_URL": self.url, "DATA_DIR": self.data_dir}
        return {f"GENLAKE_{name}": str(value or "") for name, value in values.items()}

    @property
    def folder(self) -> Path:
        """The lake's folder, made if need be."""
        return settings.home(self.home)

    @property
    def hash_cache(self) -> Path:
        """The folder in which the hashes of model files are remembered."""
        return self.folder / "hashes"

    def report_folder(self, study: str) -> Path:
        """Return the folder that a run writes this study's report to."""
        return self.folder / "reports" / settings.file_name(study)

    def queue_folder(self, study: str) -> Path:
        """Return the folder through which this study's SLURM jobs get batches and give results."""
        return self.folder / "slurm" / settings.file_name(study)

    @cached_property
    def engine(self) -> Engine:
        """The owner's engine, on a database that has been migrated.

        The embedded server is started only once, since a run must not outlive it.
        """
        engine = connect(_parse(self.url) if self.url else embedded.start(self.home))
        try:
            connection = engine.connect()
        except OperationalError as error:
            if not self.url:
                check_room(self.home)
            cause = str(error.orig).strip().partition("\n")[0]
            where = "GENLAKE_DATABASE_URL" if self.url else "the embedded server"
            raise UserError(f"cannot reach the database of {where}: {cause}") from None
        with connection:
            _allow_idle_sessions(connection)
            _refuse_shared_sessions(connection)
            with connection.begin():
                migrate(connection)
        return engine

    def keep_running(self) -> None:
        """Open the database, and leave an embedded one up afterwards, even in a batch job."""
        self.engine.connect().close()
        if not self.url:
            batch_jobs.set_lifetime(self.home, is_temporary=False)


def _allow_idle_sessions(connection: Connection) -> None:
    """Lift a server's limit on idle time: a session may wait minutes for a model's reply."""

    def lift(session: psycopg.Connection[Any], _record: object) -> None:
        session.execute("set idle_session_timeout = 0")
        session.commit()

    limit = connection.exec_driver_sql("select current_setting('idle_session_timeout', true)")
    if limit.scalar() not in (None, "0"):
        event.listen(connection.engine, "connect", lift)


def _refuse_shared_sessions(connection: Connection) -> None:
    """Refuse a pooler in transaction mode, which hands a session and its locks on to others."""

    def session(client: Connection) -> object:
        return client.exec_driver_sql("select pg_backend_pid()").scalar()

    first = session(connection)
    connection.rollback()
    if first == driver(connection).info.backend_pid:
        return  # nothing stands between us and the server
    with connection.engine.connect() as other:  # its transaction takes a free session and keeps it
        if session(other) == first or session(connection) != first:
            raise UserError(
                "GENLAKE_DATABASE_URL goes through a pooler in transaction mode, where genlake's "
                "locks would not hold. Use the direct address or session mode: on Supabase, port "
                "5432; on Neon, the host without -pooler"
            )
    connection.rollback()


def connect(url: URL) -> Engine:
    """Return an engine with no pool: connections are rare, and a lock ends with its connection."""
    url = url.set(drivername="postgresql+psycopg", query={**_OPTIONS, **url.query})
    return create_engine(url, poolclass=NullPool, hide_parameters=True)


def libpq_url(engine: Engine) -> str:
    """Return the engine's URL as psql and BI tools take it, with its password."""
    url = engine.url.difference_update_query(_OPTIONS).set(drivername="postgresql")
    written = url.render_as_string(hide_password=False)
    # SQLAlchemy leaves a space in a password as it is, which libpq refuses.
    return written.replace(" ", "%20")


def libpq_environment(engine: Engine) -> dict[str, str]:
    """Return the engine's settings as PG variables, so that other programs connect as it does."""
    with engine.connect() as connection:
        db = driver(connection)
        changed = {
            option.envvar.decode(): option.val.decode()
            for option in db.pgconn.info
            if option.envvar and option.val and option.val != option.compiled
        }
        return changed | {
            "PGPORT": str(db.info.port),
            "PGDATABASE": db.info.dbname,
            "PGUSER": db.info.user,
            "PGPASSWORD": db.info.password,
        }


def _parse(text: str) -> URL:
    # No message here repeats the text, or a library's words about it: it may hold a password.
    mistake = UserError(
        "GENLAKE_DATABASE_URL must look like postgresql://user:password@host:5432/database, "
        "with any @ : or / in the password percent-encoded"
    )
    try:
        url = make_url(text)
        psycopg.conninfo.make_conninfo("", **dict.fromkeys(url.query, ""))
    except (ArgumentError, ValueError, psycopg.ProgrammingError):
        raise mistake from None
    if url.get_backend_name() not in ("postgresql", "postgres") or text.count("@") > 1:
        raise mistake
    return url
