"""A methods paragraph: what was run, on what, and whom to cite."""

from collections.abc import Iterator

from reporting.results import Results
from reporting.views import listed

_GENERICS_PAPER = (
    "Why Do LLMs Accept Generics? Explaining Acceptability using Psycholinguistic and "
    "Model-Derived Factors"
)
_MASKED_PAPER = (
    "Collacciani and Rambelli (2023), Interpretation of Generalization in Masked Language Models"
)
_ASKING = (
    "Each question was one user message, answered greedily unless the model reasons or is given a "
    "temperature. The written rating is the number in the reply, and the expected rating the mean "
    "of the answer distribution."
)
_EVIDENCE = {
    "ratings": "ratings where rating is not null",
    "explanations": "explanations where explanation is not null",
    "surprisal": "sentence_scores where p_acceptability is not null",
    "masked": "quantifier_scores where log_prob is not null",
    "steering": "steering_effects where status = 'ok'",
}
_EXPERIMENTS = {
    "ratings": "Variables were z-scored before regression, and p-values adjusted by the method of "
    "Benjamini and Hochberg.",
    "explanations": "Models also explained before they rated, under three prompts, and terms were "
    "scored by the weighted log-odds of Monroe, Colaresi and Quinn (2008).",
    "surprisal": "P-Acceptability is the mean log-probability of the predicate given the subject, "
    "bare or after All, Most or Some.",
    "masked": "Quantifiers were scored before the subject, alone and after the generic as a "
    "premise, in the style {styles}.",
    "steering": "Directions were fitted to {fitted_to} ratings and pushed at the stem's last "
    "token on up to {items} items, at doses of {doses} typical distances, beside "
    "{random_directions} random direction(s), with the seed {seed}.",
}


def paragraph(results: Results) -> str:
    return " ".join(_sentences(results))


def _sentences(results: Results) -> Iterator[str]:
    for row in results.table("datasets").sort_values("dataset").to_dict("records"):
        used, left = row["n_ok"] + row["n_repaired"], row["n_rejected"]
        yield (
            f"The data set {row['dataset']} has {used:,} items"
            + f", after {left:,} were rejected" * bool(left)
            + "."
        )
        rejected = results.table("items", dataset=row["dataset"], status="rejected")["sentence"]
        kept = results.table("ratings", dataset=row["dataset"], sentence=list(rejected))
        if count := kept.dropna(subset="rating")["sentence"].nunique():
            yield f"People's ratings of {count:,} rejected item(s) count in their own results."
    extras = {m["name"]: m.get("extra", {}) for m in results.settings.get("models", [])}
    models = results.table("raters").astype(object).fillna("").set_index("rater")
    for rater in results.raters[1:]:
        model = models.loc[rater]
        if model["status"] == "not available":
            yield f"{rater} could not be run."
        elif model["backend"] == "local":
            yield f"{rater} is {model['model']}, revision {model['revision']}, in {model['dtype']}."
        else:
            served = model["served_models"] or "an unknown version"
            temperature = extras.get(rater, {}).get("temperature")
            sampled = f", at a temperature of {temperature}" if temperature else ""
            yield f"{rater} is {model['revision']}, served as {served}{sampled}."
    if len(results.table("asked_questions", purpose="rating")):
        yield _ASKING
    settings = results.settings.get("masked", {}) | results.settings.get("steering", {})
    values = {k: listed([*map(str, v)]) if isinstance(v, list) else v for k, v in settings.items()}
    for name in experiments(results):
        evidence = f"select 1 from report.{_EVIDENCE[name]} and study = %(study)s limit 1"
        if len(results.read(evidence)):
            yield _EXPERIMENTS[name].format(**values)
    versions = results.publication["versions"]
    names = [
        f"{n} {versions[n]}" for n in ("genlake", "transformers", "statsmodels") if n in versions
    ]
    yield f"All was computed with {listed(names) or 'genlake'}."


def experiments(results: Results) -> list[str]:
    """Steering asks for ratings, and people's are analysed in any study."""
    named = set(results.settings.get("experiments", []))
    if len(results.table("ratings")):
        named.add("ratings")
    return [name for name in _EXPERIMENTS if name in named]


def citations(results: Results) -> list[str]:
    papers = [_MASKED_PAPER if n == "masked" else _GENERICS_PAPER for n in experiments(results)]
    return list(dict.fromkeys([*papers, *results.table("datasets")["citation"].dropna()]))
