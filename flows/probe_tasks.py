"""Measure a model's missing probes."""

from dataclasses import asdict
from uuid import UUID

from flows.batches import run_batches
from flows.held_model import held
from lake.database import open_lake
from lake.probes import missing_probes, read_unmeasured, sizes
from lake.runs import record_work
from lake.tables.probes import readings
from lake.writes import insert_new


def measure_missing(study: str, run_id: int, rater: str) -> None:
    with open_lake().connect() as connection:
        kinds = ("text", "mask", "similarity")
        groups = [sizes(missing_probes(connection, study, rater, kind)) for kind in kinds]
    run_batches(measure_batch, run_id, rater, groups, "texts")


def measure_batch(run_id: int, rater: str, probe_ids: list[UUID]) -> None:
    from inference.readings import LocalReader
    from inference.spans import Span

    engine = open_lake()
    with engine.connect() as connection:
        probes = read_unmeasured(connection, probe_ids)
    if not probes:
        return
    reader = LocalReader(held(run_id, rater).local)
    spans = [Span(tuple(p.token_ids), p.span_start, p.span_end) for p in probes]
    if probes[0].kind == "text":
        results = reader.score(spans)
    elif probes[0].kind == "mask":
        results = reader.fill(spans, [probe.target_id or 0 for probe in probes])
    else:
        references = [
            Span(tuple(p.reference_ids or ()), p.reference_start or 0, p.reference_end or 0)
            for p in probes
        ]
        results = reader.compare(spans, references)
    rows = [
        {"probe_id": probe.id, "run_id": run_id, **asdict(result)}
        for probe, result in zip(probes, results, strict=True)
    ]
    with engine.begin() as connection:
        insert_new(connection, readings, rows)
        record_work(connection, run_id, rater, reader.tokens_computed, reader.local.path)
