"""Pin the embedding model, and store each sentence's embedding once."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from uuid import UUID

from sqlalchemy import ARRAY, Text, any_, func, literal, select

from engine.progress import progress
from engine.tasks import as_task
from experiments.discovery.tables import embeddings
from inference.errors import ModelError, summary
from lake.database import Lake
from lake.errors import UserError
from lake.queries import among
from lake.writes import content_id, insert_new

MOST_SENTENCES = 100_000
_PER_COMMIT = 1000


@dataclass(frozen=True)
class Embedder:
    """A sentence-transformers model at one revision, with the embeddings that it has stored."""

    lake: Lake
    study_file: Path
    name: str
    """The model's name as the study file has it."""
    revision: str

    def id_of(self, sentence: str) -> UUID:
        """Return the id of a sentence's embedding by this model."""
        return content_id("Embedding", self.name, self.revision, sentence)

    def stored(self, sentences: Collection[str]) -> dict[str, UUID]:
        """Return the embedding's id for each of these sentences that has one in the lake."""
        query = select(embeddings.c.sentence, embeddings.c.id)
        query = query.where(among(embeddings.c.id, [*map(self.id_of, sentences)]))
        with self.lake.engine.connect() as connection:
            return {row.sentence: row.id for row in connection.execute(query)}

    def compute(self, sentences: list[str], run_id: int) -> None:
        """Embed the sentences on the CPU, as unit vectors, and store them in batches."""
        if sentences:
            as_task("embed", self._embed, sentences, run_id)

    def load(self) -> Any:
        """Load the model on the CPU, and download it first if need be."""
        from huggingface_hub import try_to_load_from_cache
        from sentence_transformers import SentenceTransformer
        from transformers.utils.logging import disable_progress_bar

        disable_progress_bar()
        folder = _folder(self.study_file, self.name)
        source = str(folder) if folder.is_dir() else self.name.partition("@")[0]
        revision = None if folder.is_dir() else self.revision
        # From the cache's folder if that is whole: with no network, the Hub is tried at length.
        if revision and (
            cached := try_to_load_from_cache(source, "modules.json", revision=revision)
        ):
            with suppress(OSError, ValueError, TypeError):
                return SentenceTransformer(str(Path(cached).parent), device="cpu")
        try:
            return SentenceTransformer(source, revision=revision, device="cpu")
        except (OSError, ValueError) as error:
            raise _refusal(self.study_file, f"cannot load {source}: {summary(error)}") from None

    def _embed(self, sentences: list[str], run_id: int) -> None:
        model = self.load()
        shared = {"run_id": run_id, "model": self.name, "revision": self.revision}
        with progress("discovery", len(sentences), len(sentences), "sentences") as advance:
            for start in range(0, len(sentences), _PER_COMMIT):
                batch = sentences[start : start + _PER_COMMIT]
                vectors = model.encode(batch, normalize_embeddings=True, show_progress_bar=False)
                rows = (
                    shared | {"id": self.id_of(sentence), "sentence": sentence, "vector": vector}
                    for sentence, vector in zip(batch, vectors.tolist(), strict=True)
                )
                with self.lake.engine.begin() as connection:
                    insert_new(connection, embeddings, rows)
                advance(len(batch), len(batch))


def pin(lake: Lake, study_file: Path, name: str, sentences: Collection[str]) -> Embedder:
    """Fix the embedding model to one revision, without loading it.

    A name on the Hub stays at the revision that the lake has used for it, so a pack needs no model.
    """
    if len(sentences) > MOST_SENTENCES:
        raise _refusal(study_file, f"the study has over the limit of {MOST_SENTENCES:,} sentences")
    folder, (source, _, wanted) = _folder(study_file, name), name.partition("@")
    if not folder.is_dir():
        commit = wanted if re.fullmatch("[0-9a-f]{40}", wanted) else _used(lake, name, sentences)
        if commit:
            return Embedder(lake, study_file, name, commit)
    from inference.local.checkpoints import find  # imports transformers

    given = (name, None) if folder.is_dir() else (source, wanted or None)
    try:
        found = find(*given, study_file.parent, lake.hash_cache)
    except ModelError as error:
        raise _refusal(study_file, f"{name}: {error}") from None
    return Embedder(lake, study_file, name, found.revision)


def _used(lake: Lake, name: str, sentences: Collection[str]) -> str | None:
    """Return the stored revision that has most of these sentences. Packs may bring several."""
    ours = embeddings.c.sentence == any_(literal(list(sentences), ARRAY(Text)))
    query = select(embeddings.c.revision).filter_by(model=name).group_by(embeddings.c.revision)
    query = query.order_by(func.count().filter(ours).desc(), embeddings.c.revision)
    with lake.engine.connect() as connection:
        revision: str | None = connection.scalar(query)
    return revision


def _folder(study_file: Path, name: str) -> Path:
    return study_file.parent / Path(name).expanduser()


def _refusal(study_file: Path, problem: str) -> UserError:
    return UserError(f"{study_file}: discovery, embedding_model: {problem}")
