"""Describe a plan to the user: its data sets, its work, and what to know before it starts."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from uuid import UUID

from engine.model import Work
from engine.stage import StagePlan
from engine.stages.prompts import NOT_IN_THAT_WAVE, PromptPlan
from engine.stages.turns import AWAITED
from flows.runner.plan import ModelPlan, RunPlan
from ingest.languages.detection import WRONG_LANGUAGE
from lake.publishing.publish import last_publication
from lake.queries import Result
from lake.records.materials import Dataset
from lake.records.runs import models_of

_MOST_SKIPS_SHOWN = 20


def work_table(plan: RunPlan) -> Result:
    """Return a row for each model and stage, with how much is stored, missing and skipped."""
    columns = ["model", "device", "dtype", "work", "stored", "missing", "skipped", "prompt tokens"]
    rows = [
        (each.name, each.model.device, each.model.rater.dtype, *work[:5])
        for each in plan.models
        for work in each.work
    ]
    return Result(columns, rows)


def dataset_table(plan: RunPlan) -> Result:
    """Return a row for each data set, with its counts of items and human ratings."""
    rows = [(name, *_counts(dataset)) for name, dataset in plan.datasets.items()]
    return Result(["dataset", "items", "rejected", "flagged", "human ratings"], rows)


def run_sizes(plan: RunPlan) -> dict[str, int]:
    """Return the `items` and `human_answers` of all data sets together, as a run records them."""
    counts = [_counts(dataset) for dataset in plan.datasets.values()]
    return {"items": sum(each[0] for each in counts), "human_answers": sum(c[3] for c in counts)}


def _counts(dataset: Dataset) -> tuple[int, int, int, int]:
    rejected = sum(entry.outcome.status == "rejected" for entry in dataset.entries)
    flagged = sum(bool(e.outcome.flag) and not e.outcome.skip_reason for e in dataset.entries)
    ratings = sum(len(entry.human_ratings) for entry in dataset.entries)
    return len(dataset.entries) - rejected, rejected, flagged, ratings


def examples(plan: RunPlan) -> Iterator[str]:
    """Yield example prompts, each under a heading. Models that get the very same text share one."""
    models = defaultdict(list)
    for planned in plan.models:
        for stage, stage_plan in planned.stages.items():
            for example in stage.examples(stage_plan):
                models[example].append(planned.name)
    for (title, text), names in models.items():
        yield f"--- {title}, for {', '.join(names)}\n{text}"


def notes(plan: RunPlan) -> list[str]:
    """Return what the user should know before a run starts: skips, downloads, time and cost."""
    lines = list(_replaced(plan))
    for name, dataset in plan.datasets.items():
        kept, rejected, flagged, _ = _counts(dataset)
        if rejected:
            lines.append(f"{name}: {rejected:,} sentence(s) are rejected; marts.items says why")
        if foreign := [e for e in dataset.entries if e.outcome.reason == WRONG_LANGUAGE]:
            lines.append(
                f"{name}: {len(foreign):,} of those are in another language, such as "
                f"{foreign[0].item.sentence!r}: {foreign[0].outcome.flag}"
            )
        if flagged:
            lines.append(
                f"{name}: {flagged:,} of {kept:,} items are flagged for review, and are used as "
                "they stand. `genlake items review-export` lists them"
            )
    for planned in plan.models:
        name, earlier = planned.name, planned.model.earlier_work(plan.study)
        lines += [f"{name}: left out of {what}: {why}" for what, why in planned.unable.items()]
        for (what, reason), count in _skips(planned).most_common(_MOST_SKIPS_SHOWN):
            lines.append(f"{name}: skips {what} for {count:,} item(s): {reason}")
        lines += [f"{name}: {note}" for note in earlier.notes]
        if cost := _cost(planned, earlier.submitted):
            lines.append(f"{name}: {cost}")
    for name, reason in plan.unavailable.items():
        lines.append(f"{name}: cannot run ({plan.study.file.model(name).id}): {reason}")
    lines += [*(note for each in plan.follow_ups for note in each.notes), *plan.pending]
    if plan.models and plan.is_complete:
        lines.append("Every judgment is stored, so no model needs to be loaded")
    return lines


def _replaced(plan: RunPlan) -> Iterator[str]:
    """Yield a warning if a run would replace another file's results, or a model's."""
    if not (last := last_publication(plan.engine, name := plan.study.name)):
        return
    if last["path"] != str(plan.path.resolve()):
        yield (
            f"{name} was published from another file, {last['path']}, and a run of this one "
            "replaces those results. To keep both, change `name`, or use `genlake studies rename`"
        )
    kept = {model.name for model in plan.study.file.models}
    if gone := [m["name"] for m in last["settings"].get("models", []) if m["name"] not in kept]:
        yield f"The results of {name} will no longer hold {', '.join(gone)}. All stays stored"
    with plan.engine.connect() as connection:
        published = models_of(connection, last["run_id"])
    for model in (each.model for each in plan.models if each.missing):
        if not (was := published.get(model.section.name)) or model.section.dtype != "auto":
            continue
        now = model.rater
        is_same = (was.revision, was.quantize) == (now.revision, now.quantize)
        if is_same and was.inference_version == model.inference_version and was.dtype != now.dtype:
            yield (
                f"{model.section.name} was published in {was.dtype}, and on {model.device} it is "
                f'computed anew in {now.dtype}. To keep those results, set dtype = "{was.dtype}"'
            )


def _skips(planned: ModelPlan) -> Counter[tuple[str, str]]:
    """Count the skipped items by question or measure, and by reason. Rejected ones do not count."""
    items = {
        (trial.what, trial.skip_reason, trial.dataset, trial.entry.item.sentence)
        for trial in planned.trials
        if trial.skip_reason
        and not trial.entry.outcome.skip_reason
        and trial.skip_reason not in (NOT_IN_THAT_WAVE, AWAITED)
    }
    return Counter((what, reason) for what, reason, _, _ in sorted(items))


def _cost(planned: ModelPlan, submitted: Collection[UUID]) -> str:
    work = [_unsent(planned, stage_plan, submitted) for stage_plan in planned.stages.values()]
    missing = ", ".join(f"{each.missing:,} {each.unit}" for each in work if each.missing)
    return missing and f"{missing} {planned.model.describe_cost(work)}"


def _unsent(planned: ModelPlan, stage_plan: StagePlan, submitted: Collection[UUID]) -> Work:
    """Return a stage's work without the prompts in open batches, and with equal prompts once."""
    work = stage_plan.work
    if stage_plan.missing.keys().isdisjoint(submitted):
        is_prompts = isinstance(stage_plan, PromptPlan)
        return work._replace(missing=len(stage_plan.to_come)) if is_prompts else work
    left = [prompt for key, prompt in stage_plan.to_come.items() if key not in submitted]
    tokens = sum(prompt.tokens for prompt in left)
    return work._replace(
        missing=len(left), tokens=tokens, effort=planned.model.estimate_effort(left)
    )
