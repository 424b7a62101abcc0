"""Build and test one study's marts with dbt, in a process of its own."""

import json
import os
import subprocess
import sys
from pathlib import Path

from sqlalchemy import Engine

from lake import settings
from lake.database import libpq_environment
from lake.errors import UserError
from lake.publish import build_schema, drop_build
from lake.queries import query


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
    arguments = [f"--{name}={value}" for name, value in options.items()]
    with subprocess.Popen(
        [
            sys.executable,
            "-P",
            "-m",
            "flows.dbt_process",
            "build",
            "-q",
            "--no-use-colors",
            *arguments,
        ],
        env=_environment(engine, study),
        cwd=folder,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    ) as finished:
        output = "".join(finished.stdout or ())
        finished.wait()  # before its standard input is closed
    if finished.returncode:
        details = _failed_tests(engine, results) or output.strip()
        raise UserError(
            f"dbt failed, so the earlier results of {study} stand. Its log is "
            f"{folder / 'dbt.log'}\n{details}"
        )


def _environment(engine: Engine, study: str) -> dict[str, str]:
    libpq = libpq_environment(engine)
    libpq["DBT_ENV_SECRET_PASSWORD"] = libpq["PGPASSWORD"]  # dbt keeps it out of its logs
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
