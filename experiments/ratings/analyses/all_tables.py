"""Every analysis of a study's ratings, as the frames of the report tables."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import pandas as pd

from analysis.cells import Cell, Ratings, Row, cells, place_of, surprisal_cells
from analysis.findings.speaker import speaker_fits
from analysis.grain import ALL_MODELS
from analysis.regression.checks import with_support
from analysis.regression.fits import regress
from analysis.regression.ordinal import ordinal_terms
from analysis.regression.pooled import PooledClaims
from analysis.regression.specifications import OF_SURPRISAL, REGRESSIONS, Regression
from analysis.significance import adjustment
from analysis.significance.rule import ALPHA
from experiments.ratings.analyses.agreement import between_models
from experiments.ratings.analyses.commonality import commonality
from experiments.ratings.analyses.correlations import inter_model, with_uncertainty
from experiments.ratings.analyses.departures import residual_correlations, residuals
from experiments.ratings.analyses.held_out import held_out_fits
from experiments.ratings.analyses.type_contrasts import type_contrasts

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
}


def analyse(
    study: Ratings,
    correlations: Iterable[Row],
    model_agreement: Iterable[Row],
    study_regressions: Sequence[Regression] = (),
) -> dict[str, pd.DataFrame]:
    """Run every analysis of the ratings, and return the report's tables by name.

    `correlations` and `model_agreement` are dbt's int_correlations and inter_model_agreement. A
    table with no rows is left out, and so is a column in which no row has a value.
    """
    units = list(cells(study))
    rows: dict[str, list[Row]] = defaultdict(list)
    rows["correlations"] += with_uncertainty(study, correlations)
    rows["correlations"] += inter_model(units, model_agreement)
    rows["agreement_differences"] += between_models(units)
    _add_regressions(rows, units, [*REGRESSIONS, *study_regressions])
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
    _add_regressions(rows, surprisal_cells(study), OF_SURPRISAL)
    if not (tables := _with_tests(rows)):
        return {}
    if "correlations" in tables:
        between_wordings = tables["correlations"]["analysis"] == "wordings"
        tables["correlations"].loc[between_wordings, "sign_holds"] = None
    if units:
        tables["residuals"] = pd.concat([residuals(cell).assign(**cell.key) for cell in units])
    return tables


def fit_regressions(units: Iterable[Cell], wanted: Sequence[Regression]) -> dict[str, pd.DataFrame]:
    """Return the rows that `analyse` gives these regressions, whose tests depend on no others."""
    rows: dict[str, list[Row]] = defaultdict(list)
    _add_regressions(rows, units, wanted)
    return _with_tests(rows)


def with_adjusted_tests(tables: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """Add adjusted tests to a formula's tables. Its checks are those that its `health` names."""
    if not tables:
        return {}
    terms = adjustment.adjust(tables["regression_terms"], *_FAMILIES["regression_terms"])
    terms = adjustment.compare_wordings(terms, *_SIGNED_RESULTS["regression_terms"])
    holds = (terms["p_adjusted"] < ALPHA) & terms["is_usable"]
    is_supported = holds.astype(object).where(terms["p_adjusted"].notna(), None)
    return tables | {"regression_terms": terms.assign(is_supported=is_supported)}


def _with_tests(rows: dict[str, list[Row]]) -> dict[str, pd.DataFrame]:
    """Make frames of the rows, with adjusted p-values, `is_supported` and `sign_holds`."""
    tables = {name: pd.DataFrame(some) for name, some in rows.items() if some}
    for name in tables.keys() & _FAMILIES:
        tables[name] = adjustment.adjust(tables[name], *_FAMILIES[name])
    if "pooled_tests" in tables:  # each is a family of one
        tables["pooled_tests"] = adjustment.adjust(tables["pooled_tests"], [*_ANALYSIS, "term"], "")
    for name in tables.keys() & {"regression_terms", "regression_fits", "pooled_tests"}:
        tables[name] = with_support(tables[name])
    for name in tables.keys() & _SIGNED_RESULTS:
        tables[name] = adjustment.compare_wordings(tables[name], *_SIGNED_RESULTS[name])
    return tables


def _add_regressions(
    rows: dict[str, list[Row]], units: Iterable[Cell], wanted: Sequence[Regression]
) -> None:
    places = defaultdict(list)
    for cell in units:
        places[place_of(cell.key)].append(cell)
    for together in places.values():
        pool = PooledClaims()
        for cell in together:
            for fit, terms in regress(cell, wanted, pool):
                rows["regression_fits"].append(cell.key | fit)
                rows["regression_terms"] += (cell.key | term for term in terms)
        key = together[0].key | {"rater": ALL_MODELS}
        rows["pooled_tests"] += (key | row for row in pool.rows())
