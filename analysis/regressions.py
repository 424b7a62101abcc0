"""The paper's regressions, for each data set, rater, measure, source of predictors and type."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import pandas as pd

from analysis.least_squares import fit, variables


@dataclass(frozen=True)
class Regression:
    name: str
    outcome: str
    terms: tuple[str, ...]
    predictors_from: tuple[str, ...] = ("own",)


REGRESSIONS = (
    Regression(
        "interaction",
        "acceptability",
        ("prevalence", "cue_validity", "prevalence:cue_validity"),
        predictors_from=("own", "human", "group"),
    ),
    Regression("baseline", "acceptability", ("prevalence", "cue_validity")),
)

_NO_PREDICTORS = {
    "human": "no human ratings",
    "group": "fewer than two models in the group have ratings",
}
_CELL = ["dataset", "rater", "measure"]


def regression_terms(ratings: pd.DataFrame, group_ratings: pd.DataFrame) -> pd.DataFrame:
    """Rows of `report.regression_terms`, from one study's `marts.ratings` and `group_ratings`."""
    tables = []
    people = {
        str(dataset): _wide(rows)
        for dataset, rows in ratings[ratings["rater"] == "human"].groupby("dataset")
    }
    groups = dict(iter(group_ratings.groupby(["dataset", "rater_group", "measure"])))
    for (dataset, rater, measure), rows in ratings.groupby(_CELL):
        sources = {"own": _wide(rows)}
        if rater != "human":
            sources["human"] = people.get(str(dataset), pd.DataFrame())
        if (group := groups.get((dataset, rows["rater_group"].iloc[0], measure))) is not None:
            # The mean of one model is that model's rating, which would pass for a second result.
            sources["group"] = _wide(group[group["models_rating"] > 1])
        types = rows.groupby("sentence")["generic_type"].first()
        tables += [
            table.assign(dataset=str(dataset), rater=str(rater), measure=str(measure))
            for table in _fit_all(sources, types)
        ]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


def _wide(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.pivot(index="sentence", columns="question", values="rating")


def _fit_all(sources: dict[str, pd.DataFrame], types: "pd.Series[str]") -> Iterator[pd.DataFrame]:
    subsets = {"all": types.index, **{str(name): s.index for name, s in types.groupby(types)}}
    for regression, (source, predictors) in product(REGRESSIONS, sources.items()):
        if source not in regression.predictors_from:
            continue
        data = predictors.reindex(index=types.index, columns=variables(regression.terms))
        data = data.join(sources["own"].reindex(columns=[regression.outcome]))
        for generic_type, sentences in subsets.items():
            table = fit(data.loc[sentences], regression.outcome, regression.terms)
            if predictors.empty:
                table["status"] = _NO_PREDICTORS[source]
            yield table.assign(
                analysis=regression.name, predictors_from=source, generic_type=generic_type
            )
