"""Back up the whole lake as one file of pg_dump's, and restore it."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

from lake.database import Lake, libpq_environment
from lake.errors import UserError
from lake.migrate import SCHEMAS, migrate, revisions
from lake.queries import query
from lake.server.binaries import VERSION, install_postgres

# It runs in the restore's own transaction, under the lock that every command takes on opening.
_MAKE_ROOM = """
do $$
declare
    name text;
    filled boolean;
begin
    perform pg_advisory_xact_lock(hashtextextended('genlake schema', 0));
    for name in
        select oid::regclass from pg_class
        where relnamespace::regnamespace::text in ('core', 'marts', 'report') and relkind = 'r'
            and relname != 'schema_version'
    loop
        execute format('lock table %s', name);
        execute format('select exists (select from %s)', name) into filled;
        if filled then
            raise 'this lake is not empty: % has rows. Restore into a new one', name;
        end if;
    end loop;
    select ev_class::regclass into name
    from pg_depend
    join pg_rewrite on pg_rewrite.oid = objid and classid = 'pg_rewrite'::regclass
    join pg_class on pg_class.oid = refobjid
    where relnamespace::regnamespace::text in ('core', 'marts', 'report')
        and ev_class is distinct from to_regclass('report.runs');
    if found then
        raise 'the view % would be lost. Drop it, or restore into a new lake', name;
    end if;
end $$;
drop schema core, marts, report cascade;
"""


def backup(lake: Lake, file: Path, *, force: bool) -> None:
    """Write one snapshot of the lake, also during a run. The file appears only once it is whole."""
    if file.exists() and not force:
        raise UserError(f"{file}: exists. Add --force to replace it")
    # A user's own database may hold much else. The embedded one is theirs to put views in.
    which = [f"--schema={name}" for name in SCHEMAS] if lake.url else []
    options = ["--format=custom", "--exclude-schema=genlake_build_*", *which]
    try:
        with tempfile.TemporaryDirectory(dir=file.parent, prefix=".genlake-") as folder:
            draft = Path(folder) / "backup"
            _run(lake, "the backup failed", "pg_dump", f"--file={draft}", *options)
            draft.replace(file)
    except OSError as error:
        raise UserError(f"{file}: {error.strerror}") from None


def restore(lake: Lake, file: Path) -> None:
    """Restore a backup into an empty lake, all or nothing, and bring it up to date."""
    if not file.is_file():
        raise UserError(f"{file}: there is no such file")
    read = ["pg_restore", "--no-owner", "--no-privileges", str(file.resolve())]
    unreadable = f"{file}: not a whole backup"
    versions = _run(lake, unreadable, *read, "-a", "-ncore", "-tschema_version", "--file=-")
    if not (version := re.search(r"FROM stdin;\n(\w+)\n", versions)):
        raise UserError(f"{file}: not a backup of a lake")
    if version[1] not in revisions():
        raise UserError(f"{file}: written by a newer genlake. Upgrade genlake to restore it")
    with tempfile.TemporaryDirectory(dir=lake.folder) as folder:
        script = Path(folder) / "restore.sql"
        _run(lake, unreadable, *read, f"--file={script}")
        _drop_new_setting(script)
        psql = ["psql", "--no-psqlrc", "--quiet", "--single-transaction", "--set=ON_ERROR_STOP=1"]
        steps = ["--set=VERBOSITY=terse", f"--command={_MAKE_ROOM}", f"--file={script}"]
        _run(lake, "nothing was restored", *psql, *steps)
    with lake.engine.begin() as connection:
        migrate(connection)


def _drop_new_setting(script: Path) -> None:
    """Comment out `transaction_timeout`, which servers before Postgres 17 do not know."""
    with script.open("r+b") as stream:
        head = stream.read(4096)
        stream.seek(0)
        stream.write(head.replace(b"\nSET transaction_timeout", b"\n--- transaction_timeout"))


def _run(lake: Lake, failure: str, program: str, *arguments: str) -> str:
    [(number,)] = query(lake.engine, "show server_version_num").rows
    version = max(int(number) // 10_000, VERSION)  # pg_dump refuses a server newer than itself
    programs = lake.folder / ("postgres" if version == VERSION else f"postgres-{version}")
    install_postgres(programs, version)
    done = subprocess.run(
        [programs / "bin" / program, *arguments],
        env=os.environ | libpq_environment(lake.engine),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode:
        cause = re.split("(?i)error: +", done.stderr.strip(), maxsplit=1)[-1].partition("\n")[0]
        raise UserError(f"{failure}: {cause}")
    return done.stdout
