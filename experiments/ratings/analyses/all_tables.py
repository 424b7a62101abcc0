"""Every analysis of a study's ratings, as the frames of the report tables."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

import pandas as pd

from analysis.cells import Cell, Ratings, Row, cells, place_of, surprisal_cells
from analysis.findings.speaker import speaker_fits
from analysis.grain import ALL_MODELS
from analysis.regression.fits import regress
from analysis.regression.ordinal import ordinal_terms
from analysis.regression.pooled import PooledClaims
from analysis.regression.specifications import BASELINE, OF_SURPRISAL, REGRESSIONS, Regression
from analysis.significance import adjustment
from engine.claims import ClaimList
from experiments.ratings.analyses.agreement import between_models
from experiments.ratings.analyses.commonality import commonality
from experiments.ratings.analyses.correlations import inter_model, with_uncertainty
from experiments.ratings.analyses.departures import residual_correlations, residuals
from experiments.ratings.analyses.held_out import held_out_fits
from experiments.ratings.analyses.type_contrasts import type_contrasts
from experiments.ratings.claims.comparisons import judged_comparisons
from experiments.ratings.claims.phrases import Headlines
from experiments.ratings.claims.regressions import RegressionClaims
from reporting.wording import questions_in_order

_ANALYSIS = ["analysis", "predictors_from"]

# What names a result, and the column whose sign is compared between wordings.
_SIGNED_RESULTS = {
    "regression_terms": ([*_ANALYSIS, "term"], "estimate"),
    "correlations": ([*_ANALYSIS, "y_question", "x_question"], "r"),
    "type_contrasts": (["contrast"], "estimate"),
    "commonality": (["part"], "estimate"),
    "held_out_fits": (["analysis"], "r2_change"),
}
# What a family of tests has in common, and what it ranges over.
_FAMILIES = {
    "regression_terms": ([*_ANALYSIS, "term"], "every model's test of this term"),
    "regression_fits": (_ANALYSIS, "every model's F test of this regression"),
    "correlations": (
        [*_ANALYSIS, "y_question", "x_question", "x_wording"],
        "every model's test of this correlation",
    ),
    "type_contrasts": (["contrast"], "every model's test of this contrast"),
    "agreement_differences": (["question"], "every pair of models on this question"),
    "commonality": (["part"], "every model's test of the shared variance"),
    "speaker_fits": ([], "every model's comparison of the speaker model with the rule"),
}


def analyse(
    study: Ratings,
    correlations: Iterable[Row],
    model_agreement: Iterable[Row],
    claims: ClaimList,
) -> dict[str, pd.DataFrame]:
    """Run the paper's analyses of ratings, and return the report's tables by name, with `claims`.

    `correlations` and `model_agreement` are dbt's int_correlations and inter_model_agreement. A
    table with no rows is left out, and so is a column in which no row has a value.
    """
    units = list(cells(study))
    pooled = [cell for cell in units if cell.key["rater"] not in claims.ended]
    rows: dict[str, list[Row]] = defaultdict(list)
    rows["correlations"] += with_uncertainty(study, correlations)
    rows["correlations"] += inter_model(pooled, model_agreement)
    rows["agreement_differences"] += between_models(pooled, claims.measures)
    _add_regressions(rows, units, REGRESSIONS, claims.ended)
    for cell in units:
        found: dict[str, Iterable[Row]] = {
            "regression_terms": ordinal_terms(cell),
            "held_out_fits": held_out_fits(cell),
            "commonality": commonality(cell),
            "speaker_fits": speaker_fits(cell),
            "type_contrasts": type_contrasts(cell),
            "correlations": residual_correlations(cell),
        }
        for name, some in found.items():
            rows[name] += (cell.key | row for row in some)
    _add_regressions(rows, surprisal_cells(study), OF_SURPRISAL, claims.ended)
    if not (tables := judged_tables(rows, claims, headlines=_headlines(study, rows))):
        return {}
    if "correlations" in tables:
        between_wordings = tables["correlations"]["analysis"] == "wordings"
        tables["correlations"].loc[between_wordings, "sign_holds"] = None
    if units:
        tables["residuals"] = pd.concat([residuals(cell).assign(**cell.key) for cell in units])
    return tables


def fit_regressions(
    units: Iterable[Cell], wanted: Sequence[Regression], claims: ClaimList
) -> dict[str, pd.DataFrame]:
    """Return the tables of a study's own regressions, with `claims`. They depend on no others."""
    rows: dict[str, list[Row]] = defaultdict(list)
    _add_regressions(rows, units, wanted, claims.ended)
    return judged_tables(rows, claims, wanted)


def judged_tables(
    rows: Mapping[str, list[Row]],
    claims: ClaimList,
    own: Sequence[Regression] = (),
    headlines: Headlines | None = None,
) -> dict[str, pd.DataFrame]:
    """Make frames of the rows, with adjusted p-values, verdicts, `sign_holds` and their claims.

    The regressions among them are the study's `own`, or else the paper's.
    """
    if not (tables := {name: pd.DataFrame(some) for name, some in rows.items() if some}):
        return {}
    for name in tables.keys() & _FAMILIES:
        tables[name] = adjustment.adjust(tables[name], *_FAMILIES[name], claims.ended)
    if "pooled_tests" in tables:  # each is a family of one
        tables["pooled_tests"] = adjustment.adjust(tables["pooled_tests"], [*_ANALYSIS, "term"], "")
    for name in tables.keys() & _SIGNED_RESULTS:
        tables[name] = adjustment.compare_wordings(tables[name], *_SIGNED_RESULTS[name])
    headlines = headlines or Headlines()
    tables |= judged_comparisons(tables, claims, headlines)
    of_fits = RegressionClaims(own or REGRESSIONS, "regression" if own else "paper", headlines)
    return tables | of_fits.judged(tables, claims) | {"claims": claims.frame()}


def _headlines(study: Ratings, rows: Mapping[str, list[Row]]) -> Headlines:
    """Choose each data set's first shared question, and the type of item of its page's texts."""
    questions, types = [], []
    for dataset, items in study.items.groupby("dataset"):
        shared = (
            row["y_question"]
            for row in rows["correlations"]
            if (row["dataset"], row["analysis"]) == (dataset, "human_agreement") and row["n"]
        )
        questions += [(str(dataset), name) for name in questions_in_order(shared)[:1]]
        fitted = {
            row["generic_type"]
            for row in rows["regression_fits"]
            if (row["dataset"], row["analysis"], row["status"]) == (dataset, BASELINE.name, "ok")
        }
        used = items[items["status"].isin(["ok", "repaired"])] if "status" in items else items
        named = ("feature", "is_a") if used["generic_type"].notna().mean() > 0.5 else ()
        types.append((str(dataset), next((name for name in named if name in fitted), "all")))
    return Headlines(questions, types)


def _add_regressions(
    rows: dict[str, list[Row]],
    units: Iterable[Cell],
    wanted: Sequence[Regression],
    unpooled: Collection[str],
) -> None:
    places = defaultdict(list)
    for cell in units:
        places[place_of(cell.key)].append(cell)
    for together in places.values():
        pool = PooledClaims(unpooled)
        for cell in together:
            for fit, terms in regress(cell, wanted, pool):
                rows["regression_fits"].append(cell.key | fit)
                rows["regression_terms"] += (cell.key | term for term in terms)
        key = together[0].key | {"rater": ALL_MODELS}
        rows["pooled_tests"] += (key | row for row in pool.rows())
