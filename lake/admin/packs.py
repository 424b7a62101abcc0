"""The rows of a pack: a study's materials and observations, in the text format of COPY."""

from collections.abc import Mapping
from typing import IO, Any
from zipfile import ZipFile

import psycopg
from psycopg.sql import SQL, Composed, Identifier
from sqlalchemy import ColumnElement, Connection, Select, Table, func, literal_column, null, select

from lake.admin.reach import reach, used_by
from lake.errors import UserError
from lake.locks import lock_transaction
from lake.tables.catalog import is_observation, shared_tables
from lake.tables.curation import review_decisions
from lake.tables.materials import raters
from lake.tables.runs import run_failures, run_raters, runs
from lake.tables.studies import study_raters
from lake.writes import driver, name_list

Columns = dict[str, list[str]]
"""The names of a pack's columns by table, so that it still opens once tables have gained some."""

_CHUNK = 2**20
# A run's number is its lake's own. The moment at which it began tells it from any other.
_SAME_RUN = "(own.started_at, own.backend_pid) = (packed.started_at, packed.backend_pid)"
_RENUMBER_RUNS = "update {1} set run_id = (select new from run_numbers where old = run_id)"
_DECISIONS = (
    "select given_id, reviewer, role, decision, item_id from {} where study = %s order by id"
)


def write_rows(connection: Connection, study: str, pack: ZipFile) -> Columns:
    """Write all that a study rests on into the pack, and return each table's columns.

    Nothing that is written names a folder of this machine, or another study.
    """
    found = reach(connection, "packed", used_by([study]), without=[run_raters, run_failures])
    queries = {table: select(table).where(condition) for table, condition in found.items()}
    # A run may be another study's, or an earlier draft's. It only says when and on what it ran.
    unsaid = dict.fromkeys(["study", "error", "items", "human_answers", "report_path"], null())
    queries[runs] = _replacing(queries[runs], {**unsaid, "settings": literal_column("'{}'")})
    queries[raters] = _replacing(queries[raters], {"model": _without_folders(raters.c.model)})
    queries[run_raters] = _models_of_runs(study, select(runs.c.id).where(found[runs]))
    for table, query in queries.items():
        rows = query.order_by(*table.primary_key).compile(connection)
        with (
            pack.open(f"rows/{table.name}.tsv", "w", force_zip64=True) as file,
            driver(connection).cursor() as cursor,
            cursor.copy(f"copy ({rows}) to stdout".encode(), rows.params) as copy,
        ):
            for chunk in copy:
                file.write(chunk)
    return {table.name: list(table.c.keys()) for table in queries}


def _models_of_runs(study: str, run_ids: Select[Any]) -> Select[Any]:
    """Select how these runs ran the study's own models, under the study's names for them."""
    name = study_raters.c.rater
    query = select(run_raters).join(study_raters, study_raters.c.rater_id == run_raters.c.rater_id)
    query = query.where(study_raters.c.study == study, run_raters.c.run_id.in_(run_ids))
    twins = run_raters.alias()  # a run may have had one model under two names
    first = select(twins.c.rater).filter_by(
        run_id=run_raters.c.run_id, rater_id=run_raters.c.rater_id
    )
    first = first.order_by(twins.c.rater != name, twins.c.rater).limit(1)
    query = query.where(run_raters.c.rater == first.correlate_except(twins).scalar_subquery())
    return _replacing(query, {"rater": name, "source": _without_folders(run_raters.c.source)})


def _replacing(query: Select[Any], values: Mapping[str, ColumnElement[Any]]) -> Select[Any]:
    columns = (values.get(name, column) for name, column in query.selected_columns.items())
    return query.with_only_columns(*columns, maintain_column_froms=True)


def _without_folders(path: ColumnElement[str]) -> ColumnElement[str]:
    return func.regexp_replace(path, "^/.*/", ".../")


def add_rows(
    connection: Connection, study: str, pack: ZipFile, columns: Columns
) -> tuple[int, int]:
    """Add a pack's rows to the lake, and leave stored rows as they are.

    Return the number of new observations, and the number that differ from the lake's.
    """
    tables, db = {table.name: table for table in shared_tables()}, driver(connection)
    for name, some in columns.items():
        if name not in tables or not set(some) <= set(tables[name].c.keys()):
            raise UserError(
                "it holds tables or columns that this genlake does not know. Upgrade it"
            )
    lock_transaction(connection, "genlake materials")
    packed = [table for name, table in tables.items() if name in columns]
    for table in packed:
        with pack.open(f"rows/{table.name}.tsv") as file:
            _receive(db, table, columns[table.name], file)
    added = differing = 0
    for table in packed:
        names = columns[table.name]
        if table is runs:
            _add_runs(db, names)
        elif table is review_decisions:
            _add_decisions(db, study, names)
        else:
            if "run_id" in names:
                db.execute(_sql(_RENUMBER_RUNS, table, names))
            insert = "insert into {0} ({2}) select {2} from {1} on conflict do nothing"
            count = db.execute(_sql(insert, table, names)).rowcount
            if is_observation(table):
                values = [name for name in names if name not in ("run_id", "read_as")]
                others = _sql("select {2} from {1} except select {2} from {0}", table, values)
                added, differing = added + count, differing + db.execute(others).rowcount
    return added, differing


def _sql(statement: Any, table: Table, names: list[str]) -> Composed:
    """Fill in a statement: {0} is the lake's table, {1} the pack's, and {2} the columns."""
    stored, packed = Identifier("core", table.name), Identifier("pg_temp", f"pack_{table.name}")
    return SQL(statement).format(stored, packed, name_list(names))


def _receive(db: psycopg.Connection[Any], table: Table, names: list[str], file: IO[bytes]) -> None:
    create = "create temp table {1} on commit drop as select {2} from {0} limit 0"
    db.execute(_sql(create, table, names))
    with db.cursor().copy(_sql("copy {1} from stdin", table, names)) as copy:
        while chunk := file.read(_CHUNK):
            copy.write(chunk)


def _add_runs(db: psycopg.Connection[Any], names: list[str]) -> None:
    """Add the pack's runs, which join no study here and only say how observations were made."""
    insert = (
        "insert into {0} ({2}) select {2} from {1} as packed "
        f"where not exists (select from {{0}} as own where {_SAME_RUN}) order by id"
    )
    db.execute(_sql(insert, runs, [name for name in names if name not in ("id", "study")]))
    db.execute(
        "create temp table run_numbers on commit drop as select packed.id as old, own.id as new "
        f"from pack_runs as packed join core.runs as own on {_SAME_RUN}"
    )


def _add_decisions(db: psycopg.Connection[Any], study: str, names: list[str]) -> None:
    ours, theirs = (
        db.execute(_DECISIONS.format(table).encode(), [study]).fetchall()
        for table in ("core.review_decisions", "pack_review_decisions")
    )
    if ours == theirs:
        return
    if ours or db.execute("select from core.studies where name = %s", [study]).rowcount:
        raise UserError(
            f"this lake's own {study} has other reviewers' decisions, which must not be mixed with "
            "the pack's. Rename it with `genlake studies rename`, or unpack into a new lake"
        )
    insert = "insert into {0} ({2}) select {2} from {1} where study = %s order by id"
    db.execute(_sql(insert, review_decisions, [name for name in names if name != "id"]), [study])
