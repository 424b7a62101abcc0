"""The methods' sentences on models: what each is, what it did, and which ratings of it count."""

import json
from collections.abc import Iterator, Sequence

from reporting.methods import counts, design
from reporting.results import Results, where
from reporting.section import ReportSection
from reporting.settings import StoredModel
from reporting.tables import Row
from reporting.wording import listed

_QUANTISED = {"int8": ("8 bits", "0.07"), "int4": ("4 bits (NF4)", "0.26")}
"""Each scheme in words, and how far `benchmarks/precision.py` found it to move ratings."""


def sentences(results: Results, sections: Sequence[ReportSection]) -> Iterator[str]:
    """Yield the sentences on each model: what it is, how it answered, and what else it did."""
    in_file = {model.name: model for model in results.settings.models}
    models = results.table("raters").astype(object).fillna("").set_index("rater")
    ratings = results.table("ratings", dataset=_datasets(results))
    tasks = {"checked the items": results.settings.judge}
    for section in sections:
        tasks |= section.model_tasks(results)
    was_asked = len(results.table("asked_questions")) > 0
    for rater in results.raters[1:]:
        model, settings = models.loc[rater].to_dict(), in_file.get(rater, StoredModel(name=rater))
        if model["status"] == "not available":
            yield f"{rater} could not be run."
            continue
        if model["backend"] == "local":
            yield from _local(results, model, settings)
        else:
            yield from _hosted(model, settings, was_asked=was_asked)
        if settings.samples > 1:
            yield (
                f"It answered each prompt {settings.samples:,} times. Those samples were averaged "
                "within each item before any test."
            )
        done = [task for task, whose in tasks.items() if whose == rater]
        done += (f"coded {c.name}" for c in results.settings.codings if rater in c.coder)
        if done:
            yield f"It {listed(done)}" + ("." if settings.rates else ", and rated none.")
        yield from counts.of_model(results, rater)
        asked = where(ratings, rater=rater)
        if len(asked) and asked["rating"].isna().all():
            yield "It gave no usable answer, so no result rests on its ratings."
        elif model["status"] == "unfinished":
            yield "It did not finish, so its results rest on part of the items."


def _datasets(results: Results) -> list[str]:
    return [*results.table("datasets")["dataset"], *results.apart]


def _local(results: Results, model: Row, settings: StoredModel) -> Iterator[str]:
    yield f"{settings.name} is {model['model']}, revision {model['revision']}, in {model['dtype']}."
    summaries = results.table("question_summaries", rater=settings.name, dataset=_datasets(results))
    if scheme := _QUANTISED.get(model.get("quantize") or ""):
        yield (
            f"The weights of its linear layers were quantised to {scheme[0]} with bitsandbytes, "
            "so its results may differ from the unquantised model's."
        )
        if len(summaries):
            yield (
                "In genlake's own test, on SmolLM2-360M-Instruct, such quantising moved expected "
                f"ratings on a seven-point scale by {scheme[1]} points on average."
            )
    if len(summaries):
        at = settings.temperature
        yield (
            f"Its replies were sampled at a temperature of {at:g}."
            if at
            else "It was decoded greedily."
        )
    if template := settings.template:
        yield (
            f"It continued the text {json.dumps(template.rstrip(' '), ensure_ascii=False)} after "
            "its start token, in place of a chat, and its answer was read to the end of the line."
        )
        if any(prompt["system"] for prompt in design.prompts(results)):
            yield "A system message was part of that text."


def _hosted(model: Row, settings: StoredModel, *, was_asked: bool) -> Iterator[str]:
    served = model["served_models"] or "an unknown version"
    yield f"{settings.name} is {model['revision']}, served as {served}."
    if providers := model["providers"]:
        yield (
            f"Its replies came from several providers ({providers}), which may run it at "
            "different precisions."
            if model["n_providers"] > 1
            else f"Its provider was {providers}."
        )
    yield _how_it_answered(model, settings) * was_asked
    if settings.walk:
        yield "Its probabilities of answers of several tokens were read by continuing its reply."


def _how_it_answered(model: Row, settings: StoredModel) -> str:
    """Say whether a hosted model reasoned, by its replies: a server may ignore the setting."""
    temperature, reasoning = settings.extra.get("temperature"), settings.reasoning
    temperature = f"{settings.temperature:g}" if settings.temperature else temperature
    sampled = f"a temperature of {temperature or 0}"
    if reasoning and temperature is None:
        sampled = "the server's default temperature"
    did, did_not = (int(model[key] or 0) for key in ("n_reasoned", "n_not_reasoned"))
    if did:
        some = f" in {did:,} of {did + did_not:,} replies" * bool(did_not)
        effort = f", with {reasoning} effort requested" * isinstance(reasoning, str)
        return f"It reasoned before it answered{some}{effort}, at {sampled}."
    answered = f"It answered at {sampled}."
    if not reasoning:
        return answered
    if did_not:
        return f"{answered} Reasoning was requested, but none came back with any reply."
    return f"{answered} Reasoning was requested, but no stored reply shows whether it took place."


def measures(results: Results) -> Iterator[str]:
    """Yield the sentences on written and expected ratings, and on which the results use."""
    yield "A model's written rating is the answer in its reply."
    given = results.table("ratings", measure="expected", dataset=_datasets(results))
    if given["rating"].notna().any():
        yield "Its expected rating is the mean of the answers, weighted by their probabilities."
    chosen = results.table("marts.rater_measures", rater=results.raters[1:])
    for (measure, reason), rows in chosen.groupby(["measure", "reason"]):
        whose = listed(name for name in results.raters if name in set(rows["rater"]))
        why = f", as {reason}" * (reason != "it is the default")
        yield f"All results of {whose} use the {measure} rating{why}."
    pooled = results.measures.get("(all models)")
    if pooled and (chosen["measure"] != pooled).any():
        yield f"The exception is a result that pools the models, which uses the {pooled} rating."
