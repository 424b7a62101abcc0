"""Steering in the report."""

from collections.abc import Iterator
from typing import ClassVar

from experiments.steering.report import intervention_figures as drawn
from experiments.steering.report import interventions, push_figures
from experiments.steering.settings import SteeringSection
from reporting.claims import claims_of
from reporting.results import Results, where
from reporting.section import ReportSection
from reporting.sentences import Sentences
from reporting.tables import ITEMS, number, table
from reporting.topics import ReportFigure, ReportText, Scope, Topic, rows_of
from reporting.views import View, estimated
from reporting.wording import listed

_DIRECTION = "study, dataset, rater, condition, fitted_to, factor"
_STEERING = f"""
    select
        dataset, rater, condition, fitted_to as "fitted to", factor,
        case when is_headline then sweep.layer end as layer, sweep.n,
        round(sweep.effect::numeric, 3) as effect,
        round(sweep.ci_low::numeric, 3) || ' to ' || round(sweep.ci_high::numeric, 3) as "95%% CI",
        round(sweep.p_shuffled_adjusted::numeric, 3) as "p vs shuffled",
        round(held_out.effect::numeric, 3) || ' at ' || held_out.layer as "held out",
        round(held_out.p_shuffled_adjusted::numeric, 3) as "its p",
        round(swap.effect::numeric, 3) as swap,
        concat_ws(
            '; ', nullif(sweep.status, 'ok'), sweep.health,
            case
                when sweep.status = 'ok' and factor != 'random' and sweep.p_shuffled is null
                then 'untested'
            end,
            case when factor = nullif(sweep.peak_factor, 'factuality') then 'sets the layer' end
        ) as note
    from (
        select distinct on (dataset, rater, condition, fitted_to, factor) *
        from report.steering_effects
        where study = %s and factor !~ '^random_[0-9]+$'
        order by dataset, rater, condition, fitted_to, factor, is_headline desc, layer
    ) as sweep
    left join report.held_out_effects as held_out using ({_DIRECTION})
    left join report.swap_effects as swap using ({_DIRECTION})
    order by dataset, rater, condition, fitted_to, factor
"""


def _steering(view: View) -> Sentences:
    rows = push_figures.main_effects(view)
    peaks = where(estimated(rows), is_headline=True, is_random=False)
    if len(peaks) and peaks["shuffled_directions"].isna().all():
        yield (
            "The effects are untested, as no shuffled controls were pushed. To add them, set "
            "shuffled_directions = 20 under [steering] and run the study again."
        )
    elif len(peaks):
        yield from claims_of(view, peaks)
        yield from claims_of(view, where(view.table("held_out_effects"), status="ok"))
    if len(peaks):
        columns = {
            "Effect": number("effect", digits=3, is_tested=True),
            **interventions.AGAINST_CONTROLS,
        }
        yield table(peaks, interventions.WHICH, ITEMS | columns)
    for rater in rows["rater"][~rows["rater"].isin(peaks["rater"])].unique():
        yield f"{rater} has no result ({'; '.join(where(rows, rater=rater)['status'].unique())})."


class SteeringReport(ReportSection):
    """The section on pushes along the factors' directions, and on the other interventions."""

    name = "steering"
    table = "steering_effects"
    result_rows = "status = 'ok'"
    terminal_tables: ClassVar = {
        "Steering: the change in expected acceptability, at the headline layer": _STEERING,
        **interventions.TABLES,
    }

    def topics(self, results: Results) -> Iterator[Topic]:
        """Yield the topic of single pushes, and that of any further interventions."""
        settings = results.experiment_settings(self.name, SteeringSection)
        scope = Scope(rests_on=rows_of(self.table))
        yield Topic(
            "Does shifting a model along a factor's direction change its judgments as predicted?",
            texts=[ReportText(_steering, "Steering has no result", scope)],
            figures=[
                ReportFigure("Steering by layer", push_figures.by_layer, scope),
                ReportFigure("Steering by dose", push_figures.by_dose, scope),
            ],
        )
        combining = "How do the factors combine inside a model?"
        if settings.pairs:
            text = ReportText(interventions.pairs, "The pairs have no result", scope)
            yield Topic(combining, [text], [ReportFigure("Pairs of pushes", drawn.pairs, scope)])
        if settings.mediator:
            text = ReportText(interventions.mediation, "Mediation has no result", scope)
            yield Topic(combining, [text], [ReportFigure("Mediation", drawn.mediation, scope)])
        if settings.erase:
            text = ReportText(interventions.erasure, "Erasure has no result", scope)
            yield Topic(combining, [text], [ReportFigure("Erasure", drawn.erasure, scope)])

    def methods(self, results: Results) -> Iterator[str]:
        """Describe the pushes, their test, and each further intervention."""
        settings = results.experiment_settings(self.name, SteeringSection)
        yield (
            f"Directions were fitted to {listed(settings.fitted_to)} ratings and pushed at the "
            f"stem's last token on up to {settings.items} items, at doses of "
            f"{listed(settings.doses)} typical distances, with the seed {settings.seed}. An effect "
            "was tested only where its factor had controls fitted to shuffled ratings: by a t test "
            "against their effects, with the Benjamini-Hochberg adjustment over factors and layers."
            " Intervals are over items, clustered by kind and by property where those repeat."
        )
        for key, sentence in interventions.METHODS.items():
            if getattr(settings, key):
                yield sentence.format(mediator=settings.mediator)
