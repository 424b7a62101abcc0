"""A study's results beside those that the generics paper published."""

from collections.abc import Iterator, Mapping

import pandas as pd

from analysis.cells import with_keys
from analysis.grain import ALL_MODELS, KEYS, without
from analysis.regression.specifications import ORDINAL, REGRESSIONS

_STATISTIC = ["generic_type", "analysis", "predictors_from", "term"]
_PUBLISHED = ["paper_table", "paper_dataset", "paper_measure", *_STATISTIC]
_RESULT = [*KEYS, *_STATISTIC[1:], "estimate", "n", "health", "status"]
_DIRECTION = ["dataset", "rater", "fitted_to", "factor", "condition"]
_NONE = "the study has no such result"
_CORRELATIONS = [
    *("human_agreement", "group_agreement", "factors"),
    *("prevalence_agreed", "prevalence_disputed", "written_vs_expected"),
]
_WORDS = {"rejecting_words": 1, "accepting_words": -1}
"""The sign of each side's z in Table 6, which prints both sides as positive."""


def beside_the_paper(tables: Mapping[str, pd.DataFrame], paper: pd.DataFrame) -> pd.DataFrame:
    """Return a row per published statistic and rater, from the report's `tables` by name.

    People stand beside the paper's people, and models beside its models.
    """
    filled = {name: table for name, table in tables.items() if len(table)}
    if not (parts := [*_of_ratings(filled), *_of_measures(filled, paper), *_of_words(filled)]):
        return pd.DataFrame()
    ours = pd.concat([with_keys(p).reindex(columns=_RESULT) for p in parts], ignore_index=True)
    ours["predictors_from"] = ours["predictors_from"].astype(object).fillna("own")
    ours = ours[(ours["rater"] != ALL_MODELS) | ours["analysis"].isin(list(_WORDS))]
    paper = paper.assign(kind=_kinds(paper, "paper_rater"))
    spread = paper.groupby([*_PUBLISHED, "kind"])["estimate"].agg(
        paper_raters="size", paper_low="min", paper_median="median", paper_high="max"
    )
    ours = ours.assign(kind=_kinds(ours, "rater"))
    raters = ours[[*without("generic_type"), "kind"]].drop_duplicates()
    rows = raters.merge(spread.reset_index(), on="kind")
    rated = rows["measure"].isin(["written", "expected"]) & (rows["paper_measure"] == "rating")
    rows = rows[rated | (rows["measure"] == rows["paper_measure"])]
    rows = rows.merge(ours, how="left", on=[*without("generic_type"), "kind", *_STATISTIC])
    # A result is filed under its own questions' conditions, and is not missing from the others.
    elsewhere = [*without("condition"), *_STATISTIC[1:]]
    found = rows.groupby(elsewhere)["status"].transform("count") > 0
    rows = rows[rows["status"].notna() | ~found]
    rows = rows.assign(status=rows["status"].fillna(_NONE))
    # A model that has one of the paper's names also gets that model's figure.
    named = paper.assign(name=paper["paper_rater"].str.lower(), paper_estimate=paper["estimate"])
    named = named[[*_PUBLISHED, "name", "paper_estimate"]]
    return rows.assign(name=rows["rater"].str.lower()).merge(named, how="left")


def _kinds(table: pd.DataFrame, rater: str) -> "pd.Series[str]":
    kinds = pd.Series("model", table.index).mask(table[rater] == "human", "human")
    kinds = kinds.mask(table[rater] == ALL_MODELS, "pooled")
    return kinds.mask(table["analysis"] == "group_agreement", "group")


def _of_ratings(tables: Mapping[str, pd.DataFrame]) -> Iterator[pd.DataFrame]:
    if "correlations" not in tables:
        return
    papers = [ORDINAL, *(each.name for each in REGRESSIONS)]  # a user's may be called "steering"
    pairs = tables["correlations"][tables["correlations"]["analysis"].isin(_CORRELATIONS)]
    y, x = pairs["y_question"], pairs["x_question"]
    yield pairs.assign(term=y.where(y == x, y + "~" + x), estimate=pairs.get("r"))
    if (terms := tables.get("regression_terms")) is not None:
        yield terms[terms["analysis"].isin(papers)]
    if (fits := tables.get("regression_fits")) is not None:
        yield _statistic(fits[fits["analysis"].isin(papers)], "r2", "r2")
    if (held_out := tables.get("held_out_fits")) is not None:
        yield _statistic(held_out, "paper_r2", "held_out_r2")
        yield _statistic(held_out, "paper_r2_change", "held_out_r2_change")
    if (shares := tables.get("commonality")) is not None:
        yield shares.assign(analysis="commonality", term=shares["part"])
    if (contrasts := tables.get("type_contrasts")) is not None:
        yield contrasts.assign(analysis="type_contrasts", term=contrasts["contrast"])
    if (effects := tables.get("steering_effects")) is not None:
        # With no headline layer, any layer's row says why.
        effects = with_keys(effects).sort_values("is_headline")
        effects = effects.drop_duplicates(_DIRECTION, keep="last")
        yield _steered(effects, "steering")
        yield _steered(tables["swap_effects"], "swap")


def _statistic(rows: pd.DataFrame, column: str, term: str) -> pd.DataFrame:
    estimate = rows.reindex(columns=[column])[column].astype(float)
    lacking = estimate.isna() & (rows["status"] == "ok")
    return rows.assign(term=term, estimate=estimate, status=rows["status"].mask(lacking, _NONE))


def _steered(effects: pd.DataFrame, analysis: str) -> pd.DataFrame:
    named = effects.rename(columns={"fitted_to": "measure", "factor": "term", "effect": "estimate"})
    return named.assign(analysis=analysis, generic_type="feature")


def _of_measures(tables: Mapping[str, pd.DataFrame], paper: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Yield the rest of Table 14. Its valid mass of a model is here a mean over questions."""
    if "measure_agreement" not in tables:
        return
    rows = tables["measure_agreement"].assign(measure="written", status="ok")
    rows = rows[rows["question"].isin(paper["term"][paper["analysis"] == "written_is_mode"])]
    modes = _statistic(rows, "share_mode", "")
    yield modes.assign(analysis="written_is_mode", term=rows["question"])
    mass = rows.astype({"mean_valid_mass": float}).groupby(KEYS, as_index=False)
    means = mass.agg(mean=("mean_valid_mass", "mean"), health=("health", _together))
    yield _statistic(means.assign(analysis="valid_mass", status="ok"), "mean", "mean")


def _together(health: "pd.Series[str]") -> str | None:
    problems = {part for text in health.dropna() for part in text.split("; ")}
    return "; ".join(sorted(problems)) or None


def _of_words(tables: Mapping[str, pd.DataFrame]) -> Iterator[pd.DataFrame]:
    if "explanation_terms" not in tables:
        return
    words, wordings = tables["explanation_terms"], tables["wordings"]
    main = wordings["wording"][wordings["is_main"]].iloc[0]
    words = words[words["rater"] == ALL_MODELS].assign(measure="written", wording=main)
    z = words.reindex(columns=["z"])["z"].astype(float)
    for analysis, sign in _WORDS.items():
        yield words.assign(analysis=analysis, estimate=sign * z)
