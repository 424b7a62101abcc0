"""The claims about regressions, where several sentences share a kind or a property."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd
from numpy.random import Generator

from analysis.cells import Cell
from analysis.regression.pooled import GAIN
from analysis.regression.specifications import (
    ACCEPTABILITY,
    INTERACTION,
    PSYCHOLOGICAL,
)
from analysis.significance.rule import ALPHA
from benchmarks.nulls import CheckResult
from benchmarks.nulls.regressions import (
    LAYOUTS,
    PRODUCT,
    cell,
    clustered,
    each,
    fitted,
    in_world,
    laid_out,
    points,
    rule,
    supported,
)


def rule_among_kinds(items: int, random: Generator) -> Iterator[CheckResult]:
    """Try the rule where kinds share half of the variance, and nearly all of prevalence's."""

    def study() -> Iterator[Cell]:
        for name in LAYOUTS:
            layout = laid_out(name, items)
            [p], (c, a) = clustered(layout, 1, random, 0.9), clustered(layout, 2, random)
            for model in "ab"[: 1 + (name == LAYOUTS[0])]:
                noise = random.normal(0, 0.3, items)
                yield replace(cell(rule(points(a + noise), p, c), name, model), items=layout)
            if name == LAYOUTS[0]:
                top = rule(points(3.25 + 1.2 * p + 0.9 * c + 0.9 * a), p, c)
                yield replace(cell(top, "ceiling"), items=layout)
            else:
                strong = rule(points(1.2 * p + 0.6 * a), p, c)
                yield replace(cell(strong, f"strong {name}"), items=layout)

    found = fitted(study, INTERACTION)
    plain = in_world(found["regression_terms"], LAYOUTS[0], "prevalence").query("rater == 'a'")
    claim = f"P's weight, {LAYOUTS[0]}, by `paper_p_value`"
    yield from each(claim, "unchecked", plain["paper_p_value"] < ALPHA)
    for name in LAYOUTS:
        for term, said in {"prevalence": "P's weight", PRODUCT: "P × C", "(fit)": "R²"}.items():
            if (name, term) == (LAYOUTS[0], "(fit)"):
                continue  # `explained_among_kinds` has it, from more studies
            yield from each(f"{said}, {name}", "false positives", supported(found, name, term))
    claim = f"P × C from a ceiling, {LAYOUTS[0]}"
    yield from each(claim, "false positives", supported(found, "ceiling", PRODUCT))
    pooled = supported(found, LAYOUTS[0], PRODUCT, is_pooled=True)
    yield from each(f"P × C, {LAYOUTS[0]}: 2 models at once", "false positives", pooled)
    for name in LAYOUTS[1:]:
        for term, said in {"prevalence": "P's weight of .85", "(fit)": "R² of .75"}.items():
            yield from each(f"{said}, {name}", "power", supported(found, f"strong {name}", term))


def explained_among_kinds(items: int, random: Generator) -> Iterator[CheckResult]:
    """Try the claim that the rule explains something, where its joint test is nearest the bound."""

    def study() -> Iterator[Cell]:
        layout = laid_out(LAYOUTS[0], items)
        [p], (c, a) = clustered(layout, 1, random, 0.9), clustered(layout, 2, random)
        yield replace(cell(rule(points(a + random.normal(0, 0.3, items)), p, c)), items=layout)

    said = supported(fitted(study, INTERACTION), "", "(fit)")
    yield from each(f"R², {LAYOUTS[0]}", "false positives", said)


def gains_among_kinds(items: int, random: Generator) -> Iterator[CheckResult]:
    """Try the joint test of two added factors, where half of all variance is shared."""

    def study() -> Iterator[Cell]:
        for name, planted in [*((name, 0) for name in LAYOUTS), (LAYOUTS[1], 1.2)]:
            *factors, noise = clustered(layout := laid_out(name, items), 5, random)
            own = pd.DataFrame(dict(zip(PSYCHOLOGICAL.terms, factors, strict=True)))
            own[ACCEPTABILITY] = points(0.5 * factors[0] + planted * factors[2] + 0.6 * noise)
            yield replace(cell(own, name + " strong" * bool(planted)), items=layout)

    found = fitted(study, PSYCHOLOGICAL)
    for name in LAYOUTS:
        yield from each(f"Ch and S add, {name}", "false positives", supported(found, name, GAIN))
    strong = supported(found, f"{LAYOUTS[1]} strong", GAIN)
    yield from each(f"Ch and S add two thirds of the variance, {LAYOUTS[1]}", "power", strong)


SIMULATIONS = {rule_among_kinds: 15, explained_among_kinds: 40, gains_among_kinds: 10}
SHARE_IN_TESTS = 0.07
