"""What the report says of a study's own regression of one question on a list of `terms`."""

from reporting.claims import claims_in
from reporting.results import where
from reporting.sentences import Caveat, Sentences, for_each, trusted
from reporting.settings import StoredRegression
from reporting.tables import ITEMS, WHOSE, ResultTable, number, side_by_side, table
from reporting.views import View, estimated
from reporting.wording import spoken


def regression_text(regression: StoredRegression, view: View) -> Sentences:
    """Give each rater's R², gain and weights, with the claims about them."""
    fits, remarks = trusted(every := view.chosen("regression_fits", analysis=regression.name))
    outcome, shares = spoken(regression.outcome), for_each(fits, "r2")
    yield f"The share of variance in {outcome} that these terms explain is {shares}."
    yield from claims_in(view, kind="regression", analysis=regression.name)
    gain = {f"Gain over {regression.compared_to}": number("r2_change", None, 3, is_tested=True)}
    yield table(estimated(every), WHOSE, ITEMS | {"R²": number("r2", digits=3)} | gain)
    terms = estimated(view.chosen("regression_terms", analysis=regression.name))
    weight = number("estimate", is_tested=True)
    for some in side_by_side(list(terms["name"].unique())):
        rows = {t: where(terms, term=t, name=some).to_dict("records") for t in regression.terms}
        lines = tuple((spoken(term), *map(weight, cells)) for term, cells in rows.items())
        yield ResultTable(("Term", *some), lines, 1)
    yield from [Caveat("The weights are standardized."), *remarks]
