"""What changed between two publications of a study, from `report.history` and its runs."""

import json
import math
from collections.abc import Iterator
from typing import Any, TextIO

from sqlalchemy import Engine

from lake.errors import UserError
from lake.queries import Result, query
from reporting import apa
from reporting.formats import printable, write_table
from reporting.results import unpublished

Row = dict[str, Any]
Said = dict[tuple[str, str, str], Row]
"""One publication's rows of `report.history`, by data set, rater and claim."""

_MOST_ROWS = 40
_RUNS = """
    select
        run_id, outcome, listed.error, listed.items, listed.human_answers, settings, versions,
        to_char(listed.published_at at time zone 'UTC', 'YYYY-MM-DD HH24:MI "UTC"') as published
    from report.runs as listed join core.runs on id = run_id
    where listed.study = %s order by run_id
"""
_SAID = """
    select * from report.history where study = %s and run_id = %s
    order by array_position(array['hypothesis', 'finding', 'drift', 'mean'], kind), dataset, rater,
        claim
"""


def write_diff(engine: Engine, study: str, out: TextIO, since: int | None = None) -> None:
    """Write what a study's latest publication changed: since the one before, or run `since`'s."""
    runs = query(engine, _RUNS, [study]).records()
    if not (published := [run for run in runs if run["published"]]):
        raise unpublished(engine, study)
    *earlier, new = published
    if since is not None and since not in (ids := [run["run_id"] for run in earlier]):
        listed = ", ".join(map(str, ids)) or "none"
        raise UserError(f"--since: the earlier publications of {study} are of these runs: {listed}")
    if not earlier:
        out.write(f"{study} has been published only once, by {_run(new)}\n")
    else:
        old = next((run for run in earlier if run["run_id"] == since), earlier[-1])
        out.write(f"{study}: {_run(new)} against {_run(old)}\n")
        out.writelines(f"{printable(line)}\n" for line in _inputs(old, new))
        before, after = (_said(engine, study, run["run_id"]) for run in (old, new))
        _write_results(before, after, out)
    if line := _since_then(new, runs[-1]):
        out.write(f"\n{printable(line)}\n")


def _run(run: Row) -> str:
    return f"run {run['run_id']} ({run['published']})"


def _said(engine: Engine, study: str, run_id: int) -> Said:
    rows = query(engine, _SAID, [study, run_id]).records()
    return {(row["dataset"], row["rater"], row["claim"]): row for row in rows}


def _inputs(old: Row, new: Row) -> Iterator[str]:
    """Yield what differed in the two runs' items, answers, study files and software."""
    for column, name in {"items": "Items", "human_answers": "People's answers"}.items():
        if old[column] not in (None, new[column]):
            yield f"{name}: {old[column]:,} before, {new[column]:,} now"
    for column, name in {"settings": "Keys of the study", "versions": "Versions"}.items():
        before, after = (_without_waves(run[column]) for run in (old, new))
        keys = (key for key in {*before, *after} if (before.get(key) or 0) != (after.get(key) or 0))
        if changed := sorted(keys):
            yield f"{name} that changed: {', '.join(changed)}"


def _without_waves(keys: Row) -> Row:
    """Return stored settings as the file has them: each model once, and by its own name."""
    text, models = json.dumps(keys.get("hypotheses", [])), {}
    for model in keys.get("models", []):
        name = model["name"].partition("@")[0] if model.get("wave") else model["name"]
        text = text.replace(json.dumps(model["name"]), json.dumps(name))
        models[name] = model | {"name": name, "wave": bool(model.get("wave"))}
    return keys | {"models": models, "hypotheses": json.loads(text)}


def _write_results(old: Said, new: Said, out: TextIO) -> None:
    both = [key for key in new if key in old]
    flipped = [key for key in both if old[key]["verdict"] != new[key]["verdict"]]
    moved = [key for key in both if key not in flipped and _has_moved(old[key], new[key])]
    old_raters, new_raters = ({rater for _, rater, _ in each} for each in (old, new))
    added, gone = [key for key in new if key not in old], [key for key in old if key not in new]
    if not (flipped or moved or added or gone):
        out.write("No claim or mean has changed\n")
    for verb, keys, raters in (("New", added, old_raters), ("Gone", gone, new_raters)):
        if whose := sorted({rater for _, rater, _ in keys} - raters):
            out.write(printable(f"{verb} raters: {', '.join(whose)}") + "\n")
    drift = [new[key] for key in added if new[key]["kind"] == "drift"]
    told = [row for row in drift if row["verdict"] == "supported" or not row["condition"]]
    out.write("\nDrift\n" * bool(told))
    out.writelines(f"  [{row['verdict']}] {printable(row['sentence'])}\n" for row in told)
    for title, keys in {
        "Verdicts that changed": flipped,
        "Estimates that changed": moved,
        "New claims and means": [key for key in added if new[key]["kind"] != "drift"],
        "Claims and means that are gone": gone,
    }.items():
        rows = [(*key, _cell(old.get(key)), _cell(new.get(key))) for key in keys[:_MOST_ROWS]]
        if rows:
            write_table(Result(["dataset", "rater", "claim", "before", "now"], rows), out, title)
        if len(keys) > _MOST_ROWS:
            out.write(f"The first {_MOST_ROWS} of {len(keys):,}. report.history has them all\n")


def _has_moved(old: Row, new: Row) -> bool:
    pairs = ((old[name], new[name]) for name in ("estimate", "ci_low", "ci_high", "n"))
    return old["measure"] != new["measure"] or any(
        a != b if None in (a, b) else not math.isclose(a, b, rel_tol=1e-6, abs_tol=1e-9)
        for a, b in pairs
    )


def _cell(row: Row | None) -> str:
    if not row:
        return ""
    values = [math.nan if row[n] is None else row[n] for n in ("estimate", "ci_low", "ci_high")]
    estimate, low, high = (apa.decimal(each, apa.digits_for(*values) + 1) for each in values)
    parts = [row["verdict"], row["estimate"] is not None and estimate]
    parts.append(row["ci_low"] is not None and f"[{low}, {high}]")
    parts.append(row["n"] is not None and f"n = {row['n']:,}")
    parts.append(row["measure"] == "expected" and "(expected)")
    return " ".join(filter(None, parts))


def _since_then(published: Row, latest: Row) -> str:
    """Say what became of the latest run, if that is not the whole of the publication."""
    run, error = f"run {latest['run_id']}", (latest["error"] or "").partition("\n")[0]
    if latest is published:
        return f"Not all of {run} succeeded: {error}" * bool(error)
    if latest["outcome"] == "completed":
        return f"The latest {run} published nothing new"
    if latest["outcome"] == "running":
        return f"A later {run} is under way"
    said = f"These results may be stale. The latest {run} ended as {latest['outcome']}"
    return said + f": {error}" * bool(error)
