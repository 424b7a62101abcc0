"""Download all that a study needs, so that it then runs with no network."""

from pathlib import Path
from typing import TextIO

from engine.study.design import Study
from flows.runner.plan import make_plan
from inference.errors import ModelError
from lake.database import Lake
from lake.errors import UserError


def fetch_study(lake: Lake, path: Path, study: Study, out: TextIO) -> None:
    """Fetch what every model needs, and then raise UserError if any could not be fetched.

    Planning fetches the rest: Postgres, named sources, tokenizers and the item builder's models.
    """
    named = (model.device for model in study.file.models)  # which this machine need not have
    plan = make_plan(lake, path, study=study, devices=["cpu", *named])
    failures = dict(plan.unavailable)
    for planned in plan.models:
        if planned.model.section.is_hosted:
            print(f"{planned.name} is hosted, so the run must be able to reach it", file=out)
            continue
        try:
            planned.model.fetch()
            print(f"{planned.name} is on this machine", file=out, flush=True)
        except ModelError as error:
            failures[planned.name] = str(error)
    for fetch in filter(None, (each.fetch for each in plan.follow_ups)):
        fetch()
    if failures:
        raise UserError("\n".join(f"model {name}: {why}" for name, why in failures.items()))
    print(f"{study.name} needs no more downloads", file=out)
