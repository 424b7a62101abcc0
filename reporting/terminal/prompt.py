"""Run SQL and print its result: one statement, or many at an interactive prompt."""

import io
import re
import sys
from collections.abc import Callable
from itertools import pairwise
from typing import TextIO

import psycopg
from sqlalchemy import Engine

from lake.contents import STARTING_TABLES, described, filled_tables
from lake.errors import UserError, keeping_interrupts
from lake.queries import Result, query
from reporting.formats import printable, write_table
from reporting.wording import counted

Writer = Callable[[Result, TextIO], None]

_HELP = f"""End a statement with a semicolon. Start from {", ".join(STARTING_TABLES)}.
  \\dt [STUDY]  lists the tables that have rows
  \\d TABLE     describes one
  \\q           leaves, as Ctrl-D does"""
_MOST_ROWS = 1000
"""The most rows of a table that the prompt prints."""
_COMMENT = r"--[^\n]*|/\*.*?(?:\*/|\Z)"
_PARTS = re.compile(
    rf"""{_COMMENT} | (?<!\w)[eE]'(?:[^'\\]|\\.|'')*'? | '[^']*'? | "[^"]*"?
    | (?<![\w$])(\$\w*\$).*?(?:\1|\Z) | ;""",
    re.DOTALL | re.VERBOSE,
)
"""The semicolon, and all in which one ends nothing: a comment, a quoted text or a quoted name."""


def result_of(engine: Engine, statement: str) -> Result:
    """Run one statement that a user wrote, and raise UserError if it fails."""
    if re.match(r"(?i)set\b", _bare(statement)):
        raise UserError("each statement has a session of its own, so SET would have no effect")
    try:
        return query(engine, statement)
    except UnicodeEncodeError:
        raise UserError("the statement is not in the encoding UTF-8") from None
    except psycopg.Error as error:
        is_closed = "permission denied for schema" in str(error)
        hint = "\n`genlake db grant SCHEMA` opens a schema of your own to it" * is_closed
        if isinstance(error, psycopg.errors.UndefinedTable):
            hint = "\nName its schema, as in report.trials. `genlake tables` lists them"
        raise UserError(f"the query failed: {error}{hint}") from None


def write_description(engine: Engine, table: str, out: TextIO) -> None:
    """Write what a table holds, and the type and meaning of each of its columns."""
    comment, columns = described(engine, table)
    out.write(f"{printable(comment)}\n\n")
    write_table(columns, out)


def run_prompt(engine: Engine, write: Writer) -> None:
    """Read statements until the input ends. In a pipe, the first that fails raises UserError."""
    if is_typed := sys.stdin.isatty():
        import readline  # noqa: F401  (gives `input` its history and line editing)

        print(_HELP)
    elif isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(encoding="utf-8-sig", errors="surrogateescape")
    pending = ""
    while True:
        try:
            with keeping_interrupts():
                line = input(("    ...> " if pending else "genlake> ") * is_typed)
                if not pending and line.strip(" ;").lower() in ("\\q", "quit", "exit"):
                    return
                text, pending = f"{pending}{line}\n", ""
                pending = _carry_out(engine, text, write, is_typed=is_typed)
        except EOFError:
            print(end="\n" * is_typed)
            if not is_typed and _bare(pending):
                write(result_of(engine, pending), sys.stdout)
            return
        except (UserError, KeyboardInterrupt) as error:
            if not is_typed:
                raise
            print(f"Error: {error}" if isinstance(error, UserError) else "", file=sys.stderr)
            pending = ""


def _carry_out(engine: Engine, text: str, write: Writer, *, is_typed: bool) -> str:
    """Run a command, or each finished statement of the text. Return what is left unfinished."""
    word, _, name = text.strip().rstrip(";").partition(" ")
    if word == "\\d" and name:
        write_description(engine, name, sys.stdout)
    elif word in ("\\d", "\\dt"):
        write_table(filled_tables(engine, name.strip() or None), sys.stdout)
    elif word.startswith("\\") or word.lower() == "help":
        print(_HELP)
    else:
        *statements, rest = split_statements(text)
        for statement in filter(_bare, statements):
            _write(result_of(engine, statement), write, is_typed=is_typed)
        return rest if _bare(rest) or rest.count("/*") > rest.count("*/") else ""
    return ""


def split_statements(text: str) -> list[str]:
    """Cut SQL at the semicolons that end statements. The last part is what follows them all."""
    ends = [part.start() for part in _PARTS.finditer(text) if part[0] == ";"]
    return [text[start + 1 : end] for start, end in pairwise([-1, *ends, len(text)])]


def _bare(statement: str) -> str:
    return re.sub(_COMMENT, " ", statement, flags=re.DOTALL).strip()


def _write(result: Result, write: Writer, *, is_typed: bool) -> None:
    if not is_typed:
        write(result, sys.stdout)
        return
    write(Result(result.columns, result.rows[:_MOST_ROWS]), sys.stdout)
    cut = f"the first {_MOST_ROWS:,} of " * (len(result.rows) > _MOST_ROWS)
    print(f"({cut}{counted(len(result.rows), 'row')})")
