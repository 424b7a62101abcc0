"""Correlations, type contrasts, `sign_holds`, and the flag on ratings that agree with nothing.

`pair_interval` and `agrees_with_nothing` restate dbt's SQL, and a test holds them equal to it.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.random import Generator

from analysis.cells import Cell, Row
from analysis.regression.specifications import ACCEPTABILITY, BASELINE
from analysis.resampling.bootstrap import Array
from analysis.resampling.clusters import Codes
from analysis.significance.rule import ALPHA
from benchmarks.nulls import CheckResult
from benchmarks.nulls.regressions import (
    LAYOUTS,
    TOGETHER,
    cell,
    clustered,
    each,
    laid_out,
    points,
    rule,
    supported,
    with_key,
)
from engine.claims import ClaimList
from experiments.ratings.analyses.agreement import between_models
from experiments.ratings.analyses.all_tables import fit_regressions, judged_tables
from experiments.ratings.analyses.correlations import correlate, inter_model
from experiments.ratings.analyses.type_contrasts import type_contrasts

_TYPES = ["minority_characteristic", "majority_statistical", "striking", "quasi_definition"]
_TWO_CEILINGS = "A correlation of two unrelated raters, each at a ceiling"


def pair_interval(x: Array, y: Array, kinds: Codes | None = None) -> tuple[float, float]:
    """Return the 95% interval of two raters' correlation, as dbt computes it."""
    x, y = ((v - np.nanmean(v)) / np.nanstd(v) for v in (x, y))
    both = np.isfinite(x + y)
    x, y, n = x[both], y[both], both.sum()
    if abs(r := np.corrcoef(x, y)[0, 1]) > 1 - 1e-9:
        return np.nan, np.nan
    moved = (x * y - r * (x * x + y * y) / 2) / (1 - r * r) / n
    reach = (1.96 + 2.4 / (n - 3)) * np.sqrt(max(1, n * moved @ moved) / (n - 3))
    if kinds is not None:
        sums, sizes = np.bincount(kinds[both], moved), np.bincount(kinds[both])
        df = max(n**2 / (sizes @ sizes) - 1, 2)
        reach = max(reach, (1.96 + 2.4 / df + 3.5 / df**2) * np.sqrt(sums @ sums * (1 + 3 / df)))
    return np.tanh(np.arctanh(r) - reach), np.tanh(np.arctanh(r) + reach)


def agrees_with_nothing(own: Sequence[float], others: Sequence[float], items: int) -> bool:
    """Say whether dbt would flag a rater, from its correlations within itself and with others."""
    among, beside = (np.arctanh(rs) * np.sqrt(items - 3) for rs in (own, others))
    largest, df = np.clip(max([*np.abs(among), *beside]), 1, 10), len(own)
    tail = np.exp(-(largest**2) / 2) / (largest * np.sqrt(2 * np.pi))
    together = np.cbrt(among @ among / df) - 1 + 2 / (9 * df) > 2.81 * np.sqrt(2 / (9 * df))
    return bool((2 * df + len(others)) * tail > 0.0025 and not together)


def _agreeing(items: int, random: Generator) -> Array:
    """Draw three raters' ratings, [rater, item], of which about half are at the top."""
    return points(2.5 + 1.5 * random.normal(size=items) + random.normal(0, 1.2, (3, items)))


_TRUE_R = np.asarray(np.corrcoef(_agreeing(200_000, np.random.default_rng(0))))[0, 1]


def published(study: Callable[[], Iterator[tuple[str, Row]]]) -> dict[str, pd.DataFrame]:
    """Return the tables and claims of many studies, each of which yields rows by their table."""
    rows: dict[str, list[Row]] = {}
    for number in range(TOGETHER):
        for table, row in study():
            rows.setdefault(table, []).append(row | {"dataset": number})
    return judged_tables(rows, ClaimList())


def _with_people(unit: Cell, people: Array) -> tuple[str, Row]:
    """Return a rater's agreement with people, as dbt and `with_uncertainty` give it."""
    own = unit.own[ACCEPTABILITY].to_numpy()
    row = correlate(people, own, ACCEPTABILITY, unit.clusters(unit.own.index))
    row |= dict.fromkeys(["y_question", "x_question"], ACCEPTABILITY) | {"x_wording": "main"}
    row |= {"analysis": "human_agreement", "predictors_from": "human"}
    return "correlations", unit.key | row


def _rater(ratings: Array, world: str = "", name: str = "model") -> Cell:
    return cell(pd.DataFrame({ACCEPTABILITY: ratings}), world, name)


def _at_the_top(items: int, random: Generator) -> Array:
    """Draw three unrelated raters' ratings, of which 85% are at the top."""
    return points(4 + 1.45 * random.normal(size=(3, items)))


def _covers(claim: str, low: float, high: float, truth: float) -> Iterator[CheckResult]:
    if not np.isnan(low):
        yield CheckResult(claim, "coverage", low <= truth <= high)


def correlations(items: int, random: Generator) -> Iterator[CheckResult]:
    """Try the claim and the interval of a correlation, on ratings at a ceiling."""

    def study() -> Iterator[tuple[str, Row]]:
        (x, y, _), tops = _agreeing(items, random), _at_the_top(items, random)
        yield _with_people(_rater(y, "true"), x)
        yield _with_people(_rater(_agreeing(items, random)[0], "null"), x)
        yield _with_people(_rater(tops[0], "tops"), tops[1])

    found = published(study)
    yield from each("A correlation", "false positives", supported(found, "null"))
    yield from each("A correlation of .5", "power", supported(found, "true"))
    yield from each(_TWO_CEILINGS, "false positives", supported(found, "tops"))
    for world, low, high in found["correlations"][["condition", "ci_low", "ci_high"]].to_numpy():
        if world == "true":
            yield from _covers("A correlation, at a ceiling", low, high, _TRUE_R)
        elif world == "tops":
            yield from _covers(_TWO_CEILINGS, low, high, 0)


def among_models(items: int, random: Generator) -> Iterator[CheckResult]:
    """Try the intervals of the models' agreement with each other."""
    layout = laid_out(LAYOUTS[0], items)
    common, *own = clustered(layout, 4, random)
    worlds = {
        "at a ceiling": (_agreeing(items, random), _TRUE_R),
        "unrelated, at ceilings": (_at_the_top(items, random), 0),
        LAYOUTS[0]: (common + np.array(own), 0.5),
    }
    for world, (ratings, truth) in worlds.items():
        if np.ptp(ratings, axis=1).min() == 0:
            continue
        units = [_rater(each, name=str(n)) for n, each in enumerate(ratings)]
        kinds = layout["kind"].to_numpy() if world in LAYOUTS else None
        units = [replace(unit, items=layout) for unit in units] if world in LAYOUTS else units
        mean_r = np.asarray(np.corrcoef(ratings))[np.triu_indices(3, 1)].mean()
        asked = units[0].key | {"question": ACCEPTABILITY, "mean_r": mean_r, "status": "ok"}
        [mean] = inter_model(units, [asked])
        ends = pair_interval(ratings[0], ratings[1], kinds)
        yield from _covers(f"Two models' agreement, {world}", *ends, truth)
        ends = mean["ci_low"], mean["ci_high"]
        yield from _covers(f"Three models' mean agreement, {world}", *ends, truth)


def among_kinds(items: int, random: Generator) -> Iterator[CheckResult]:
    """Try agreement with people, and two models' difference in it, where half of all is shared."""

    def study() -> Iterator[tuple[str, Row]]:
        for name in LAYOUTS:
            people, *own = clustered(layout := laid_out(name, items), 3, random)
            for world, weight in (("null", 0), ("true", 1.5)):
                unit = replace(_rater(weight * people + own[0], f"{world} {name}"), items=layout)
                yield _with_people(unit, people)
            for world, weights in (("equal", (1, 1)), ("unequal", (3, 0))):
                human = pd.DataFrame({ACCEPTABILITY: people})
                tables = (human * w + noise[:, None] for w, noise in zip(weights, own, strict=True))
                units = (
                    cell(t, f"{world} {name}", str(n), human=human) for n, t in enumerate(tables)
                )
                [row] = between_models((replace(unit, items=layout) for unit in units), {})
                yield "agreement_differences", row

    found = published(study)
    rows = found["correlations"]
    plain = rows[rows["condition"] == f"null {LAYOUTS[0]}"]["paper_p_value"] < ALPHA
    yield from each(f"A correlation, {LAYOUTS[0]}, by `paper_p_value`", "unchecked", plain)
    for name in LAYOUTS:
        true = rows[rows["condition"] == f"true {name}"]
        covers = (true["ci_low"] <= (r := 1.5 / 3.25**0.5)) & (r <= true["ci_high"])
        yield from each(
            f"A correlation, {name}", "false positives", supported(found, f"null {name}")
        )
        yield from each(f"A correlation of .83, {name}", "power", supported(found, f"true {name}"))
        yield from each(f"A correlation of .83, {name}", "coverage", covers)
        claim = f"One model agrees more with people, {name}"
        yield from each(claim, "false positives", supported(found, f"equal {name}"))
        yield from each(claim, "power", supported(found, f"unequal {name}"))


def contrasts(items: int, random: Generator) -> Iterator[CheckResult]:
    """Try the contrasts between types of item: on random ratings, and with one type a kind."""
    names, layout = (
        ["characteristicness", "strikingness", "prevalence"],
        laid_out(LAYOUTS[0], items),
    )
    layout["label"] = np.array(_TYPES)[layout["kind"] % len(_TYPES)]
    striking = np.outer(layout["label"] == "striking", [0, 3, 0])

    def study() -> Iterator[tuple[str, Row]]:
        shared, labels = clustered(layout, 3, random).T, np.resize(_TYPES, items)
        for world, ratings, listed in (
            ("alone", random.integers(-3, 4, (items, 3)), pd.DataFrame({"label": labels})),
            ("kinds", shared + striking, layout),
        ):
            unit = cell(pd.DataFrame(ratings, columns=names, dtype=float), world)
            for row in type_contrasts(replace(unit, items=listed)):
                yield "type_contrasts", unit.key | row

    claims = published(study)["claims"]
    holds, is_kinds = claims["verdict"] == "supported", claims["condition"] == "kinds"
    is_true = is_kinds & claims["claim"].str.contains("striking")
    for claim, kind, chosen in (
        ("A contrast of types", "false positives", ~is_kinds),
        (f"A contrast of types, {LAYOUTS[0]}", "false positives", is_kinds & ~is_true),
        (f"A contrast of types of 3 SD, {LAYOUTS[0]}", "power", is_true),
    ):
        for share in holds[chosen].groupby(claims["dataset"]).mean():
            yield CheckResult(claim, kind, share)  # type: ignore[arg-type]


def signs(items: int, random: Generator) -> Iterator[CheckResult]:
    """Try `sign_holds` on two wordings that share much of an item's noise, 50 studies a call."""
    units = []
    for study in range(50):
        p, c, a = random.normal(size=(3, items))
        for wording in ("one", "other"):
            noisy = np.array([a + 0.6 * p, p, c]) + random.normal(0, 0.5, (3, items))
            units.append(with_key(cell(rule(*noisy)), wording=wording, dataset=study))
    terms = fit_regressions(units, [BASELINE], ClaimList())["regression_terms"]
    for row in terms[terms["wording"] == "one"].to_dict("records"):
        is_real, holds = row["term"] == "prevalence", row["sign_holds"] is True
        yield CheckResult("`sign_holds`", "power" if is_real else "false positives", holds)


def noise(items: int, random: Generator) -> Iterator[CheckResult]:
    """Try the flag on a sensible and a random rater, with seven questions and two other models."""
    pairs = np.triu_indices(7, 1)
    sensible = 0.6 * random.normal(size=items) + 0.6 * random.normal(size=(7, items))
    others = sensible + random.normal(0, 0.6, (2, 7, items))
    for is_random, own in enumerate(
        [sensible + random.normal(0, 0.6, (7, items)), random.integers(-3, 4, (7, items))]
    ):
        beside = [np.corrcoef(own[q], other[q])[0, 1] for other in others for q in range(7)]
        flagged = agrees_with_nothing(list(np.asarray(np.corrcoef(own))[pairs]), beside, items)
        yield CheckResult(
            "`agrees with nothing`", "power" if is_random else "false positives", flagged
        )


SIMULATIONS = {
    correlations: 20,
    among_models: 300,
    among_kinds: 15,
    contrasts: 10,
    signs: 8,
    noise: 400,
}
SHARE_IN_TESTS = 0.07
