"""What `plan` says of formulas and hypotheses, from the files alone."""

import pytest

from engine.datasets import read_datasets
from engine.design_checks import check_design
from engine.study.reading import read_study
from lake.errors import UserError
from tests.lakes import UNOPENED
from tests.studies import write_study

ITEMS = "sentence,domain,length\n" + "".join(
    f"Things do {n}.,{['animal', 'Social'][n % 2]},{n}\n" for n in range(12)
)
TOP = 'questions = ["acceptability", "prevalence"]'
DESIGN = """
[conditions]
context = { none = "", exception = "Some do not." }
rate = [10, 90]
[[custom_questions]]
name = "acceptability"
preamble = "{context} {rate}"
[[regressions]]
name = "main"
"""
FORMULA = 'formula = "acceptability ~ context * domain + rate"\nrandom = "maximal"\n'
HYPOTHESIS = '[[hypotheses]]\nname = "H1"\nregression = "main"\n'


def check(folder, tail, top=TOP):
    study = read_study(path := write_study(folder, items=ITEMS, top=top, tail=DESIGN + tail))
    check_design(path, study, read_datasets(UNOPENED, path, study))


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ('formula = "acceptability ~ center(context)"', "context is a category, with the levels"),
        ('formula = "acceptability ~ (scale(domain) | item)"', "scale.domain. needs numbers"),
        ('formula = "acceptability ~ log(length)"', "above zero, but one is 0"),
        ('formula = "prevalence ~ context"', "prevalence is not asked under context"),
        ('formula = "acceptability ~ item * factor(length)"', "144 coefficients"),
        ('formula = "acceptability ~ rate"\nfamily = "binomial"', "needs a question with two"),
        ('formula = "acceptability ~ 0 + rate"\nfamily = "ordinal"', "needs its intercept"),
        ('terms = ["prevalence"]\nrandom = "maximal"', "`random` needs a `formula`"),
        (f'terms = ["prevalence"]\n{HYPOTHESIS}contrast = "a"\nexpect = "positive"', "not `terms`"),
    ],
)
def test_a_formulas_mistake_is_found_before_any_rating(tmp_path, keys, said):
    with pytest.raises(UserError, match=said):
        check(tmp_path, keys)


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ('contrast = { context = ["exeption", "none"] }', "no level exeption. These exist: none"),
        ('contrast = { context = ["None", "none"] }', "two different levels"),
        ('contrast = { context = ["none"] }', "give each factor two levels"),
        ('contrast = "context"', "context has no slope"),
        ('contrast = "length"', "length is no predictor of main"),
        ('contrast = { rate = ["high", "low"] }', "rate is a number, and high is not"),
        ("contrast = { rate = [900, 10] }", "rate runs from 10 to 90, so a fit can say nothing"),
        ('contrast = { rate = [90, 10], domain = ["social", "animal"] }', "the term rate:domain"),
        ('contrast = "rate"\nat = { context = "none" }', "Put rate . context in the formula"),
        ('contrast = { domain = ["social", "animal"] }\nat = { domain = "animal" }', "in both"),
    ],
)
def test_a_hypothesiss_mistake_is_found_before_any_rating(tmp_path, keys, said):
    with pytest.raises(UserError, match=said):
        check(tmp_path, f'{FORMULA}{HYPOTHESIS}expect = "positive"\n{keys}')


def test_no_effect_is_predicted_only_with_a_smallest_one(tmp_path, caplog):
    keys = (
        'contrast = { domain = ["social", "ANIMAL"] }\nat = { context = "None" }\nexpect = "none"'
    )
    with pytest.raises(UserError, match="needs `smallest`"):
        check(tmp_path, FORMULA + HYPOTHESIS + keys)
    check(tmp_path, f"{FORMULA}{HYPOTHESIS}{keys}\nsmallest = 0.2")
    assert not caplog.messages


@pytest.mark.parametrize(
    ("keys", "top", "said"),
    [
        ('formula = "acceptability ~ context"', "", 'no claim will count: set random = "maximal"'),
        (FORMULA, "limit = 4", "its gaussian fit needs 5 items, and it has 4"),
        (f'{FORMULA}family = "ordinal"', 'measure = "expected"', "models get no ordinal fit"),
        (f'{FORMULA}family = "ordinal"', "", "needs 20 items, and it has 12"),
    ],
)
def test_a_study_in_which_no_claim_could_count_is_told_so(tmp_path, caplog, keys, top, said):
    check(tmp_path, keys, f"{TOP}\n{top}")
    assert said in caplog.text
