"""The masked experiment, as the runner sees it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from sqlalchemy import Table

from engine.experiment import Experiment, Frames
from engine.model import PinnedModel
from engine.stages.quantifiers import Quantifier, quantifiers_of
from engine.stages.texts import TEXTS, TextRecipe
from engine.study.design import Study
from experiments.masked.settings import MaskedSection
from experiments.masked.tables import study_quantifiers
from experiments.masked.texts import listed_quantifiers, recipes
from ingest.languages.frequencies import frequency
from ingest.languages.language import Language
from lake.publishing.publish import Build
from lake.writes import Row

if TYPE_CHECKING:
    from reporting.section import ReportSection

_QUANTIFIERS = """
    select
        dataset, rater, style, frame, quantifier, sentence, subject, items.label, log_prob, share,
        scoring
    from {0}.quantifier_scores join {0}.items using (dataset, sentence)
"""
_SIMILARITIES = """
    select dataset, rater, layer, quantifier, sentence, subject, items.label, similarity, probe_id
    from {0}.subject_similarities join {0}.items using (dataset, sentence)
    where layer is not null
"""


class MaskedExperiment(Experiment):
    """Scores the quantifiers that a model puts before a generic, and how they move its subject."""

    name = "masked"
    needs = ("probabilities", "states")
    stages = (TEXTS,)
    settings = MaskedSection

    def texts(self, study: Study, model: PinnedModel) -> Iterator[TextRecipe]:
        """Yield the texts of each quantifier."""
        return recipes(study, model.text)

    def setting_rows(self, study: Study) -> dict[Table, list[Row]]:
        """List each data set's quantifiers, with their frequencies and which are universal."""
        rows: list[Row] = []
        for name in study.file.main_datasets():
            spoken, listed = study.language_of(name), study.file.settings(MaskedSection).universal
            universal = [q.name for q in quantifiers_of(spoken, listed, study.spoken_languages())]
            rows += (
                {"dataset": name, "quantifier": word.name, "position": position}
                | {"is_universal": word.name in universal, "is_in_language": not word.lacking}
                | {"frequency": None if word.lacking else _frequency(word, spoken)}
                for position, word in enumerate(listed_quantifiers(study, spoken), 1)
            )
        return {study_quantifiers: rows}

    def analyse(self, build: Build, study: Study) -> Frames:
        """Test the differences between quantifiers, and between the items' labels."""
        from engine.claims import ClaimList
        from experiments.masked import analysis

        words = {
            each.name: [q.name for q in listed_quantifiers(study, study.language_of(each.name))]
            for each in study.file.datasets
        }
        scores, similarities = build.frame(_QUANTIFIERS), build.frame(_SIMILARITIES)
        claims, labels = ClaimList(), analysis.similarity_label_tests(similarities)
        labels = claims.judged(labels.assign(measure="similarity"), analysis.label_claim)
        return {
            "quantifier_tests": analysis.quantifier_tests(scores, words),
            "quantifier_label_tests": analysis.quantifier_label_tests(scores),
            "similarity_tests": analysis.similarity_tests(similarities, words),
            "similarity_label_tests": labels,
            "claims": claims.frame(),
            "similarity_intervals": analysis.similarity_intervals(similarities),
        }

    def report_section(self) -> "ReportSection":
        """Return its section of the report."""
        from experiments.masked.section import MaskedReport

        return MaskedReport()


def _frequency(word: Quantifier, spoken: Language) -> float | None:
    """Return the share of all words that are a form of the quantifier, if each is known."""
    forms = spoken.forms(word.meaning) if word.meaning in spoken.quantifiers else [word.name]
    found = [frequency(form, spoken.code) for form in set(forms)]
    return sum(filter(None, found)) if all(found) else None


EXPERIMENT = MaskedExperiment()
