"""One model's share of a run."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from sqlalchemy import Row, Table

from engine.computing import WorkerPool
from engine.loaded_model import ModelToLoad
from engine.study.design import Study
from engine.study.questions import QuestionSection
from lake import writes
from lake.database import Lake
from lake.records.rounds import written_questions
from lake.records.runs import models_of, record_work, settings_of

T = TypeVar("T")


@dataclass
class Job:
    """A model's work in one run."""

    lake: Lake
    run_id: int
    rater: str
    """The model's name in the study."""
    pool: WorkerPool | None = None
    notices: set[str] = field(default_factory=set)
    """What the pool's workers have logged, and the run has passed on."""

    @cached_property
    def study(self) -> Study:
        """The study as the run stored it, with any questions that an experiment has added."""
        study = Study.from_stored(self.read(settings_of, self.run_id))
        written = self.read(written_questions, study.name)
        return study.with_questions([QuestionSection(**keys) for keys in written])

    @cached_property
    def model(self) -> Row[Any]:
        """The model's row of `core.run_raters`, with its backend, revision and dtype."""
        return self.read(models_of, self.run_id)[self.rater]

    @cached_property
    def to_load(self) -> ModelToLoad:
        """The description from which any process can load the job's local model."""
        columns = "source revision device dtype quantize inference_version batch_tokens"
        pinned: dict[str, Any] = writes.named(self.model, columns)
        return ModelToLoad(name=self.rater, hash_cache=self.lake.hash_cache, **pinned)

    def read(self, query: Callable[..., T], *arguments: object) -> T:
        """Call `query` with a connection to the lake, followed by `arguments`."""
        with self.lake.engine.connect() as connection:
            return query(connection, *arguments)

    def store(
        self, table: Table, rows: Iterable[writes.Row], tokens: int, path: tuple[str, str | None]
    ) -> None:
        """Commit a batch of observations, with the tokens and the path that computed them."""
        with self.lake.engine.begin() as connection:
            writes.insert_new(connection, table, ({**row, "run_id": self.run_id} for row in rows))
            record_work(connection, self.run_id, self.rater, tokens, path)
