"""`genlake studies rename` and `delete`: the lake's rows, and the report in its folder."""

import shutil

from pydantic import TypeAdapter, ValidationError

from engine import registry
from engine.study.sections import Name, composed
from lake.admin.purge import Losses
from lake.admin.studies import delete_study, rename_study
from lake.database import Lake
from lake.errors import UserError
from lake.queries import query


def rename(lake: Lake, old: str, new: str) -> None:
    """Give a study another name in the lake, and write its report again under that name."""
    try:
        old, new = composed(old), TypeAdapter(Name).validate_python(new)
    except ValidationError as error:
        problem = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise UserError(f"the name {new!r}: {problem}") from None
    rename_study(lake.engine, old, new)
    shutil.rmtree(lake.report_folder(old), ignore_errors=True)
    if query(lake.engine, "select from core.publications where study = %s", [new]).rows:
        from reporting.page.writer import write_report

        write_report(lake.engine, new, lake.report_folder(new), registry.report_sections())


def describe(losses: Losses) -> list[str]:
    """Return a line for each kind of thing that a purge deletes."""
    cost = f", which cost {losses.cost:.4g}" if losses.cost else ""
    counts = {
        "observation(s) of models": losses.observations,
        f"record(s) of requests to hosted models{cost}": losses.paid_requests,
        "answer(s) of people": losses.human_ratings,
        "decision(s) of reviewers": losses.review_decisions,
        "prompt(s) in an open batch. The provider charges for them, and their replies would never "
        "be collected. Run the study first to collect them": losses.batched_prompts,
    }
    return [f"{count:,} {kind}" for kind, count in counts.items() if count]


def delete(lake: Lake, name: str, *, purge: Losses | None = None) -> None:
    """Delete a study and its report. With `purge`, also delete what that preview counted."""
    name, before = composed(name), _raters(lake)
    delete_study(lake.engine, name, purge=purge)
    states = (lake.folder / "states" / str(rater) for (rater,) in before - _raters(lake))
    for folder in (lake.report_folder(name), lake.queue_folder(name), *states):
        shutil.rmtree(folder, ignore_errors=True)


def _raters(lake: Lake) -> set[tuple[object, ...]]:
    return set(query(lake.engine, "select id from core.raters").rows)
