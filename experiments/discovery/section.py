"""The search for missing factors in the report."""

from collections.abc import Iterator
from typing import ClassVar

import pandas as pd

from experiments.discovery import figures
from experiments.discovery.settings import DiscoverySection
from reporting.claims import SQL_IS_STARRED, claims_of
from reporting.results import Results, where
from reporting.section import ReportSection
from reporting.sentences import Caveat, Sentences
from reporting.tables import ITEMS, number, table
from reporting.topics import ReportFigure, ReportText, Scope, Topic, rows_of
from reporting.views import NothingToShowError, View, estimated
from reporting.wording import counted, listed, spoken

_UNEXPLAINED = """
    select
        dataset, rater, predictors_from as "predictors from", measure, condition, n,
        round(r2_factors::numeric, 3) as factors,
        round(held_out_r2_gain::numeric, 3) as "sentences add",
        round(ci_low::numeric, 3) || ' to ' || round(ci_high::numeric, 3) as "95%% CI",
        round(ceiling::numeric, 3) as ceiling, nullif(status, 'ok') as note
    from report.unexplained_variance
    where study = %s and claim is not null
    order by 1, 2, 3, 4, 5
"""
_PROPOSALS = """
    select residuals_of as "residuals of", name as question, proposal, nullif(status, 'ok') as note
    from core.study_proposals left join core.questions on question_id = id
    where study = %s
    order by residuals_of, position
"""
_CANDIDATES = f"""
    select
        dataset, question, rater, predictors_from as "predictors from", measure, condition,
        n, round(held_out_r2_gain::numeric, 3) as "R² gain",
        round(p_adjusted::numeric, 4) as "adjusted p", {SQL_IS_STARRED} as confirmed,
        coalesce(flag, reason) as note
    from report.discovered_factors
    where study = %s and claim is not null
    order by dataset, question, rater, predictors_from, condition
"""


def _left(view: View) -> Sentences:
    rows = estimated(figures.chosen(view, "unexplained_variance"))
    yield from claims_of(view, rows)
    columns = {
        "Factors' R²": number("r2_factors", None, 3),
        "Sentences add": number("held_out_r2_gain", digits=3, is_tested=True),
        "Ceiling": number("ceiling", None, 3),
    }
    yield table(rows, {"Rater": lambda row: row["name"]}, ITEMS | columns)
    yield Caveat("The shares are of held-out variance. A ceiling is the agreement of two wordings.")
    yield from _caution(rows)


def _proposed(view: View) -> Iterator[str]:
    rows = view.results.read("select * from marts.proposals where study = %(study)s")
    for whose, some in rows.sort_values("position").groupby("residuals_of"):
        opening = f"From the residuals of {whose}, {some['proposer'].iloc[0]} proposed"
        if (found := where(some, status="ok")).empty:
            yield f"{opening} nothing ({some['status'].iloc[0]})."
        else:
            quoted = [f"{row.question}, “{row.proposal}”" for row in found.itertuples()]
            yield f"{opening} these model-written questions: {'; '.join(quoted)}."


def _confirmed(view: View) -> Sentences:
    """Give the claim about each candidate, and name those that restate a known question."""
    if (rows := figures.chosen(view, "discovered_factors")).empty:
        raise NothingToShowError("there are no candidates")
    tested = estimated(rows).sort_values("question", kind="stable")
    count = counted(tested["question"].nunique(), "candidate")
    yield f"The second half of the items tested {count}."
    for question, some in rows.dropna(subset="restates").groupby("question"):
        restated = listed(sorted(map(spoken, some["restates"].unique())))
        yield (
            f"{question} is flagged as restating {restated}, in {len(some)} of its "
            f"{len(where(rows, question=question))} results, and cannot be confirmed there."
        )
    yield from claims_of(view, tested)


def _caution(rows: pd.DataFrame) -> Iterator[str]:
    if len(poor := rows.dropna(subset="health")):
        names = listed(poor["predictors_from"].unique())
        yield Caveat(f"Treat these with caution: some ratings of {names} are unhealthy.")


class DiscoveryReport(ReportSection):
    """The section on what the known factors leave unexplained, and on candidates for more."""

    name = "discovery"
    table = "unexplained_variance"
    terminal_tables: ClassVar = {
        "Missing factors: the held-out R² that the sentences add": _UNEXPLAINED,
        "Proposals, all model-written": _PROPOSALS,
        "Candidates on the second half": _CANDIDATES,
    }

    def topics(self, results: Results) -> Iterator[Topic]:
        """Yield one topic: what is left, any proposals, and the tests of the candidates."""
        left = Scope(rests_on=rows_of(self.table))
        tested = Scope(rests_on=rows_of("discovered_factors"))
        texts = [ReportText(_left, "What is left could not be measured", left)]
        if results.experiment_settings(self.name, DiscoverySection).proposer:
            texts.append(ReportText(_proposed, "Nothing was proposed"))
        texts.append(ReportText(_confirmed, "No candidate could be tested", tested))
        unexplained = ReportFigure("What is left to find", figures.unexplained, left)
        candidates = ReportFigure("Candidate factors", figures.candidates, tested)
        yield Topic("Which factors are missing?", texts, [unexplained, candidates])

    def methods(self, results: Results) -> Iterator[str]:
        """Describe the ridge regression, the split into halves and the candidates' test."""
        settings = results.experiment_settings(self.name, DiscoverySection)
        yield (
            "What the factors leave unexplained was predicted by ridge regression on embeddings "
            f"from {settings.embedding_model}, in ten folds of subjects, with the penalty chosen "
            "within the training folds."
        )
        if settings.proposer or settings.candidates:
            yield f"The subjects were split in two with the seed {settings.seed}."
        if settings.proposer:
            yield "The proposer saw residuals of the first half only."
        if len(results.table("discovered_factors", status="ok")):
            yield (
                "Candidates were tested on the second half, with a jackknife over subjects, "
                "allowing for a bounded scale and for factors as unreliable as "
                f"{settings.reliability}, and with Holm's adjustment over all that are reported."
            )

    def model_tasks(self, results: Results) -> dict[str, str | None]:
        """Name the proposer, if the study runs this experiment."""
        proposer = results.experiment_settings(self.name, DiscoverySection).proposer
        return {"proposed factors": proposer} if self.name in results.settings.experiments else {}
