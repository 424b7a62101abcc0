"""Build and test one study's marts with dbt, in a process of its own."""

import json
import os
import subprocess
import sys
from pathlib import Path

from sqlalchemy import Engine

from lake import settings
from lake.errors import UserError
from lake.publish import build_schema, drop_build
from lake.queries import query
from lake.writes import driver


def build_marts(engine: Engine, study: str) -> None:
    # A folder per study: runs of different studies may overlap, and each reuses its own parse.
    folder = settings.home() / "dbt" / build_schema(study)
    folder.mkdir(parents=True, exist_ok=True)
    results = folder / "target" / "run_results.json"
    results.unlink(missing_ok=True)
    drop_build(engine, study)
    project = settings.bundled("dbt")
    options = {
        "project-dir": project,
        "profiles-dir": project,
        "target": "lake",
        "target-path": results.parent,
        "log-path": folder,
    }
    command = [sys.executable, "-c", "from dbt.cli.main import cli; cli()", "build", "--quiet"]
    finished = subprocess.run(
        [*command, "--no-use-colors", *(f"--{name}={value}" for name, value in options.items())],
        env=_environment(engine, study),
        cwd=folder,
        capture_output=True,
        text=True,
        check=False,
    )
    if finished.returncode:
        details = _failed_tests(engine, results) or (finished.stdout + finished.stderr).strip()
        raise UserError(
            f"dbt failed, so the earlier results of {study} stand. Its log is "
            f"{folder / 'dbt.log'}\n{details}"
        )


def _environment(engine: Engine, study: str) -> dict[str, str]:
    """Our own connection's settings as libpq's variables, so that dbt connects just as we do."""
    with engine.connect() as connection:
        libpq = {
            option.envvar.decode(): option.val.decode()
            for option in driver(connection).pgconn.info
            if option.envvar and option.val and option.val != option.compiled
        }
        info = driver(connection).info
        libpq |= {"PGPORT": str(info.port), "PGDATABASE": info.dbname, "PGUSER": info.user}
        libpq["DBT_ENV_SECRET_PASSWORD"] = info.password  # dbt keeps it out of its logs
    # The user's settings for their own dbt projects, such as a selection, are not meant for ours.
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("DBT_") or name == "DBT_SEND_ANONYMOUS_USAGE_STATS"
    }
    own = {"GENLAKE_DBT_STUDY": study, "GENLAKE_DBT_SCHEMA": build_schema(study)}
    return inherited | libpq | own


def _failed_tests(engine: Engine, results: Path) -> str:
    lines = []
    for result in json.loads(results.read_bytes())["results"] if results.exists() else []:
        if result["status"] == "fail":
            lines.append(f"{result['unique_id']} fails on {result['failures']} row(s), such as:")
            rows = query(engine, f"select * from ({result['compiled_code']}) as failed limit 3")
            lines += [f"  {row}" for row in rows.records()]
    return "\n".join(lines)
