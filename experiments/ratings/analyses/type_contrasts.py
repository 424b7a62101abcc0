"""Do characteristicness and strikingness tell Prasada et al.'s types of generic apart (Table 8)?"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import stats

from analysis.cells import Cell, Row
from analysis.regression.least_squares import NEGLIGIBLE, NotEstimableError, design_matrix, weights
from analysis.regression.left_out import items_left_out
from analysis.resampling.clusters import Clusters, clustered_by, coded, repeated
from experiments.ratings.analyses.correlations import uncertainty

_MINORITY, _STATISTICAL = "minority_characteristic", "majority_statistical"
_PRINCIPLED = {"quasi_definition", "majority_characteristic", _MINORITY, "principled"}
_FALSE = {"majority_false_generalization", "minority_false_generalization"}
_OTHER = {_STATISTICAL, "striking", *_FALSE, "statistical"}
_CH = "characteristicness"

# The question, the types on each side, and what is held constant.
_CONTRASTS: dict[str, tuple[str, set[str], set[str], list[str]]] = {
    "minority_vs_statistical": (_CH, {_MINORITY}, {_STATISTICAL}, []),
    "minority_vs_statistical_given_prevalence": (_CH, {_MINORITY}, {_STATISTICAL}, ["prevalence"]),
    "principled_vs_other": (_CH, _PRINCIPLED, _OTHER, []),
    "striking_vs_other": ("strikingness", {"striking"}, (_PRINCIPLED | _OTHER) - {"striking"}, []),
}


def type_contrasts(cell: Cell) -> Iterator[Row]:
    """Yield the contrasts between items' labels, and a model's rank correlations with people.

    The correlations are of its characteristicness with their principled connection.
    """
    labels = cell.items["label"].fillna("").astype(str).str.lower()
    labels = labels.str.replace(r"[\s-]+", "_", regex=True).str.replace("isation", "ization")
    for name, (question, first, second, held) in _CONTRASTS.items():
        if not cell.is_reported_here([question, *held]):
            continue
        side = labels.map({**dict.fromkeys(second, 0.0), **dict.fromkeys(first, 1.0)})
        try:
            row = _difference(cell, side, question, held)
        except NotEstimableError as reason:
            row = reason.row
        if row["n"]:
            compared = side.notna()
            own = {"own": cell.own[compared]}
            some = replace(cell, items=cell.items[compared], sources=own)
            row |= items_left_out(some, [question, *held])
        yield {"contrast": name, "health": cell.health([question, *held]), **row}
    matches_design_factors = cell.matches_design_factors([_CH], ["principled_connection"], "human")
    if "human" in cell.sources and matches_design_factors and cell.is_asked([_CH]):
        pairs = cell.own.reindex(columns=[_CH])
        pairs = pairs.join(cell.sources["human"].reindex(columns=["principled_connection"]))
        types = pairs.dropna().groupby(labels.where(labels.isin(_PRINCIPLED | _OTHER))).mean()
        for unit, rows in {"item": pairs.dropna(), "type": types}.items():
            row = _rank_correlation(rows, unit, cell.clusters(rows.index) if unit == "item" else {})
            if pairs["principled_connection"].isna().all():
                row = {"n": 0, "status": "no human ratings of principled_connection"}
            yield {"contrast": f"rank_by_{unit}", "health": cell.health([_CH]), **row}


def _difference(cell: Cell, side: "pd.Series[float]", question: str, held: list[str]) -> Row:
    """Return the weight of the side in a regression, in points of the question's scale."""
    data = cell.own.assign(_side=side)
    if data["_side"].nunique() < 2:
        raise NotEstimableError("no items are labelled with these types", 0)
    complete = data.reindex(columns=[question, "_side", *held]).dropna()
    if len(complete) and min((complete["_side"] == each).sum() for each in (0, 1)) < 2:
        raise NotEstimableError("too few items: needs 2 on each side", len(complete))
    rows = design_matrix(data, question, ["_side", *held]).clustered_in(cell)
    rows = replace(rows, clusters={**_within_sides(cell, complete["_side"]), **rows.clusters})
    row, points = weights(rows, rows.fit())[0], rows.ratings.std() / complete["_side"].std(ddof=0)
    for name in ("estimate", "std_error", "paper_std_error", "ci_low", "ci_high"):
        row[name] *= points
    return row | {"n": len(rows.y), "clustered_by": clustered_by(rows.clusters), "status": "ok"}


def _within_sides(cell: Cell, side: "pd.Series[float]") -> Clusters:
    """Return the repeated kinds or properties that each lie on one side, however few they are.

    They cannot count as fixed, as a difference between them would then pass for one between types.
    """
    found = repeated(coded(cell.items).loc[side.index], fewest=2)
    return {n: codes for n, codes in found.items() if side.groupby(codes).nunique().max() == 1}


def _rank_correlation(pairs: pd.DataFrame, unit: str, clusters: Clusters) -> Row:
    if len(pairs) < 3:
        return {"n": len(pairs), "status": f"too few {unit}s: needs 3"}
    if (np.ptp(pairs.to_numpy(), axis=0) < NEGLIGIBLE).any():
        return {"n": len(pairs), "status": "constant ratings"}
    x, y = pairs.round(9).rank().to_numpy().T  # means that are equal must tie
    rho = float(stats.pearsonr(x, y).statistic)
    if len(pairs) <= 8:  # too few for the t approximation, and few enough to try every order
        p = stats.pearsonr(x, y, method=stats.PermutationMethod(np.inf)).pvalue
        test = {"p_value": p, "paper_p_value": p}
    else:
        test = uncertainty(rho, x, y, clusters)
    return {"estimate": rho, **test, "n": len(pairs), "status": "ok"}
