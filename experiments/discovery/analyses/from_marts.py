"""Read the ratings, halves and embeddings of a study, and hand them to discovery's analyses."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.cells import Row, cells
from engine.experiment import Frames
from engine.study.design import Study
from experiments.discovery.analyses.candidates import Candidate, candidate_tests
from experiments.discovery.analyses.claims import confirmations, with_verdicts
from experiments.discovery.analyses.embeddings import unexplained
from experiments.discovery.analyses.remainder import PredictionTarget, targets
from experiments.discovery.settings import DiscoverySection, datasets_in, factors_of, raters_of
from experiments.ratings.marts.ratings import read_ratings
from experiments.ratings.marts.reading import new_claims
from lake.publishing.publish import Build
from lake.queries import stream

_HALVES = "select dataset, sentence, subject, half from {0}.discovery_items"
_PROPOSALS = "select question, restates from {0}.proposals where status = 'ok' order by question"
_EMBEDDINGS = """
    select sentence, model, revision, vector from core.embeddings
    where id in (select embedding_id from {0}.discovery_items)
"""


def analyse(build: Build, study: Study) -> Frames:
    """Return `report.discovered_factors`, `report.unexplained_variance` and their claims."""
    settings, ratings = study.file.settings(DiscoverySection), read_ratings(build, study)
    ratings = replace(
        ratings,
        items=ratings.items.merge(build.frame(_HALVES)),
        own=ratings.own[ratings.own["rater"].isin([*raters_of(study), "human"])],
    )
    found = list(targets(cells(ratings), factors_of(study)))
    candidates = [Candidate(name) for name in settings.candidates]
    candidates += [Candidate(r["question"], True, r["restates"]) for r in build.records(_PROPOSALS)]
    main = [
        t for t in found if t.key["wording"] == ratings.main_wording and t.matches_design_factors()
    ]
    claims, tests = (
        new_claims(build, study),
        candidate_tests(found, candidates, settings.reliability),
    )
    return {
        "discovered_factors": confirmations(tests, claims),
        "unexplained_variance": with_verdicts(
            pd.DataFrame(_unexplained(build, study, main)), claims
        ),
        "claims": claims.frame(),
    }


def _unexplained(build: Build, study: Study, some: list[PredictionTarget]) -> Iterator[Row]:
    settings, vectors, model = study.file.settings(DiscoverySection), {}, None
    with stream(build.engine, build.statement(_EMBEDDINGS)) as rows:
        for row in rows:
            vectors[row["sentence"]] = np.array(row["vector"])
            model = f"{row['model'].partition('@')[0]}@{row['revision']}"
    readable = datasets_in(study, settings.embedding_languages)
    for target in some:
        if target.key["dataset"] in readable:
            yield unexplained(target, vectors, settings.seed) | {"embedding_model": model}
        else:
            yield target.key | {"n": 0, "status": "the embedding model is not for its language"}
