"""Every analysis of a study's ratings, as the frames of the report tables."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import pandas as pd

from analysis import trust
from analysis.cells import Ratings, Row, cells
from analysis.commonality import commonality
from analysis.correlations import inter_model, with_uncertainty
from analysis.departures import residual_correlations, residuals
from analysis.held_out import held_out_fits
from analysis.ordinal import ordinal_terms
from analysis.regressions import regress
from analysis.specifications import REGRESSIONS, Regression
from analysis.type_contrasts import type_contrasts

_ANALYSIS = ["analysis", "predictors_from"]

# What names a finding, and the column whose sign is compared between wordings.
_FINDINGS = {
    "regression_terms": ([*_ANALYSIS, "term"], "estimate"),
    "correlations": ([*_ANALYSIS, "y_question", "x_question"], "r"),
    "type_contrasts": (["contrast"], "estimate"),
    "commonality": (["part"], "estimate"),
    "held_out_fits": (["analysis"], "r2_change"),
}
# What a family of tests has in common, and what it ranges over.
_FAMILIES = {
    "regression_terms": (_ANALYSIS, "every rater and term of this regression"),
    "regression_fits": (_ANALYSIS, "every rater's F test of this regression"),
    "correlations": (_ANALYSIS, "every rater and pair of questions of this analysis"),
    "type_contrasts": ([], "every rater and contrast"),
}


def analyse(
    study: Ratings,
    correlations: Iterable[Row],
    model_agreement: Iterable[Row],
    own_regressions: Sequence[Regression] = (),
) -> dict[str, pd.DataFrame]:
    """Empty if nothing was rated. A frame lacks the columns for which no row has a value."""
    if not (units := list(cells(study))):
        return {}
    rows: dict[str, list[Row]] = defaultdict(list)
    rows["correlations"] += with_uncertainty(study, correlations)
    rows["correlations"] += inter_model(units, model_agreement)
    for cell in units:
        fitted = list(regress(cell, [*REGRESSIONS, *own_regressions]))
        found: dict[str, Iterable[Row]] = {
            "regression_fits": [fit for fit, _ in fitted],
            "regression_terms": [*(t for _, terms in fitted for t in terms), *ordinal_terms(cell)],
            "held_out_fits": held_out_fits(cell),
            "commonality": commonality(cell),
            "type_contrasts": type_contrasts(cell),
            "correlations": residual_correlations(cell),
        }
        for name, some in found.items():
            rows[name] += (cell.key | row for row in some)
    tables = {name: pd.DataFrame(some) for name, some in rows.items()}
    for name, (analysis, members) in _FAMILIES.items():
        tables[name] = trust.adjust(tables[name], analysis, members)
    for name, (finding, estimate) in _FINDINGS.items():
        tables[name] = trust.compare_wordings(tables[name], finding, estimate)
    between_wordings = tables["correlations"]["analysis"] == "wordings"
    tables["correlations"].loc[between_wordings, "sign_holds"] = None
    tables["residuals"] = pd.concat([residuals(cell).assign(**cell.key) for cell in units])
    return tables
