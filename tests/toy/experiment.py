from typing import NamedTuple
from uuid import UUID

from sqlalchemy import select

from engine.batches import BatchStep, run_batches, store_in
from engine.computing import Computed
from engine.experiment import Experiment
from engine.stage import Stage, StagePlan, Trial
from engine.study.sections import ExperimentSection
from lake.queries import among
from lake.writes import content_id
from tests.toy import tables

MEANS = """
    select dataset, rater, avg(tokens)::float as mean_tokens, 'ok' as status
    from core.toy_trials join core.toy_counts using (text_id)
    join {0}.datasets using (study, dataset)
    group by dataset, rater
"""


class ToySection(ExperimentSection):
    times: int = 1


class Text(NamedTuple):
    id: UUID
    text: str

    def row(self):
        return self._asdict()


class CountStage(Stage):
    tables = (tables.texts, tables.trials)

    def plan(self, planning):
        times, trials = planning.study.file.settings(ToySection).times, []
        for name, dataset in planning.datasets.items():
            for entry in dataset.entries:
                text = entry.item.sentence * times
                asked = Text(content_id("Toy", planning.model.rater.id, text), text)
                trials.append(Trial(name, entry, "length", asked, None, {"text_id": asked.id}))
        stored = set(planning.connection.scalars(select(tables.counts.c.text_id)))
        missing = {t.request.id: t.request for t in trials if t.request.id not in stored}
        return StagePlan.of_trials("sentences", trials, missing)

    def compute(self, job, model, plan):
        step = BatchStep("count", read_texts, count_batch, store_in(tables.counts))
        run_batches(job, step, [dict.fromkeys(plan.missing, 1)], "sentences")


def read_texts(connection, ids):
    return connection.execute(select(tables.texts).where(among(tables.texts.c.id, ids))).all()


def count_batch(model, texts):
    counts = {key: {"tokens": len(model.local.text.encode([text])[0])} for key, text in texts}
    yield Computed(counts, 0, model.local.path)


class ToyExperiment(Experiment):
    name = "toy"
    needs = ("probabilities",)
    stages = (CountStage(),)
    settings = ToySection

    def analyse(self, build, study):
        return {"toy_lengths": build.frame(MEANS)}

    def report_section(self):
        from tests.toy.section import ToyReport

        return ToyReport()


EXPERIMENT = ToyExperiment()
