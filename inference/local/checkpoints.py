"""Find a model on the Hugging Face Hub or in a folder, and pin it, without reading its weights."""

import hashlib
import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download, snapshot_download
from huggingface_hub.errors import (
    EntryNotFoundError,
    GatedRepoError,
    HfHubHTTPError,
    HFValidationError,
    RevisionNotFoundError,
)
from huggingface_hub.utils.tqdm import tqdm
from transformers.utils import has_file

from inference.errors import ModelError
from inference.local import adapters
from inference.local.text.text_format import TextFormat, has_tokenizer, load_text_format

_FOLDER_HASH = "sha256:"
_ON_BASE = "+"
_PIN = "stands-for.json"
_SMALL_FILES = ["*.json", "*.jinja", "*.txt", "*.model"]
WEIGHT_FILES = ["model.safetensors", "pytorch_model.bin"]


class _Quiet(tqdm):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        options["disable"] = True
        super().__init__(*arguments, **options)  # type: ignore[no-untyped-call]


class _NotOnHubError(ModelError):
    """Nothing shows that the Hub has a model of this name."""


@dataclass(frozen=True)
class Checkpoint:
    """A model's files at one fixed revision, on the Hub or in a folder."""

    id: str
    """The name on the Hub, or the folder as given."""
    revision: str
    """The Hub's commit, or a hash of the folder's contents. An adapter's has its base's added."""
    folder: Path
    """The folder that holds the configuration and the other small files."""
    base: "Checkpoint | None" = None
    """The weights that an adapter changes, which may lie beside it. None without an adapter."""

    @property
    def commit(self) -> str | None:
        """The Hub's commit, or None for a folder."""
        is_folder = self.revision.startswith(_FOLDER_HASH)
        return None if is_folder else self.revision.partition(_ON_BASE)[0]

    @property
    def has_weights(self) -> bool:
        """Whether all of the weights' files are on this machine. For an adapter, its base's."""
        if self.base:
            return self.base.has_weights
        return any(
            all((self.folder / shard).is_file() for shard in self.shards(name))
            for name in WEIGHT_FILES
        )

    def shards(self, name: str) -> list[str]:
        """List the files that a file of weights is split into, or else its own name alone."""
        index = self.folder / f"{name}.index.json"
        if not index.is_file():
            return [name]
        return sorted(set(json.loads(index.read_bytes())["weight_map"].values()))

    def text_format(self, start_token: str | None = None) -> TextFormat:
        """Load the tokenizer and the configuration."""
        return load_text_format((self.base or self).folder, self._tokenizer_folder, start_token)

    def stand_in(self) -> dict[str, Path | str]:
        """Return the files of a weightless folder that `from_folder` takes for this checkpoint."""
        found = (file for pattern in _SMALL_FILES for file in self._tokenizer_folder.glob(pattern))
        files = {file.name: file for file in [*found, (self.base or self).folder / "config.json"]}
        return {**files, _PIN: json.dumps([self.id, self.revision])}

    @property
    def _tokenizer_folder(self) -> Path:
        return self.base.folder if self.base and not has_tokenizer(self.folder) else self.folder


def find(name: str, revision: str | None, within: Path, hash_cache: Path) -> Checkpoint:
    """Pin the model `name`: a folder, which may be relative to `within`, or a name on the Hub.

    A folder's revisions are the folders in it, as a trainer leaves them.
    """
    path = within / Path(name).expanduser()
    if path.is_dir():
        if revision and revision not in (each.name for each in path.iterdir() if each.is_dir()):
            raise ModelError(
                f"a folder has no revisions but the folders in it, and {path} holds no {revision}"
            )
        return from_folder((path / (revision or "")).resolve(), hash_cache)
    no_folder = f"there is no folder {path}. If it has moved, point `id` to it"
    if name.startswith((".", "/", "~")):
        raise ModelError(no_folder)
    try:
        return from_hub(name, revision)
    except _NotOnHubError as error:
        if revision:
            raise
        if name.count("/") != 1 or path.parent.is_dir():
            raise ModelError(f"{no_folder}. A model to download is named owner/model") from None
        raise ModelError(f"there is no folder {path}. As a model to download, {error}") from None


def from_hub(name: str, revision: str | None = None) -> Checkpoint:
    """Pin a model on the Hub. An adapter's `revision` may go on with + and its base's revision."""
    commit, _, base_revision = (revision or "").partition(_ON_BASE)
    checkpoint = _on_hub(name, commit or None)
    if not _holds_adapter(checkpoint.folder):
        return checkpoint
    settings = adapters.read_settings(checkpoint.folder)
    if (checkpoint.folder / "config.json").is_file() and _offers_weights(checkpoint):
        return _adapted(checkpoint, checkpoint)
    return _adapted(checkpoint, _base_of(settings, base_revision))


def from_folder(folder: Path, hash_cache: Path, base_revision: str = "") -> Checkpoint:
    """Pin a model in a folder by hashing its files.

    `hash_cache` is a folder that remembers hashes, so that unchanged files are read once.
    """
    if not ((folder / "config.json").is_file() or _holds_adapter(folder)):
        raise ModelError(f"{folder} holds no config.json, so it is not a transformers model")
    if (folder / _PIN).is_file():
        name, revision = json.loads((folder / _PIN).read_bytes())
        return Checkpoint(name, revision, folder)
    if _holds_adapter(folder) != any((folder / name).is_file() for name in adapters.WEIGHTS):
        lacking = adapters.WEIGHTS[0] if _holds_adapter(folder) else adapters.CONFIG
        raise ModelError(f"{folder} holds part of an adapter, but no {lacking}")
    patterns = [*_SMALL_FILES, "*.safetensors", "pytorch_model*.bin", *adapters.WEIGHTS]
    files = sorted({file for pattern in patterns for file in folder.glob(pattern)})
    hashes = {file.name: _hash_file(file, hash_cache) for file in files}
    if settings := adapters.read_settings(folder) if _holds_adapter(folder) else {}:
        # The base counts by its contents, not by where it is.
        hashes[adapters.CONFIG] = json.dumps(settings | {adapters.BASE: None}, sort_keys=True)
    contents = json.dumps(list(hashes.items()))
    checkpoint = Checkpoint(str(folder), _FOLDER_HASH + _hash_text(contents), folder)
    if settings and not any([*folder.glob("model*.safetensors"), *folder.glob("pytorch_*.bin")]):
        return _adapted(checkpoint, _base_of(settings, base_revision, (folder, hash_cache)))
    if not checkpoint.has_weights:
        raise ModelError(f"{folder} holds no weights, or only some of their files")
    return _adapted(checkpoint, checkpoint) if settings else checkpoint


def pinned(source: str, revision: str, hash_cache: Path) -> Checkpoint:
    """Return the very checkpoint that an earlier look-up found, or raise if it has changed."""
    if not revision.startswith(_FOLDER_HASH):
        checkpoint = from_hub(source, revision)
    elif Path(source).is_dir():
        checkpoint = from_folder(Path(source), hash_cache, revision.partition(_ON_BASE)[2])
    else:
        raise ModelError(f"its weights are not at {source}. Point its `id` to a copy of them")
    if checkpoint.revision != revision:
        raise ModelError("its folder changed during the run. Run the study again")
    return checkpoint


def _on_hub(name: str, revision: str | None) -> Checkpoint:
    try:
        # A gated model lists its files to anyone; only fetching one shows whether we have access.
        try:
            folder = Path(hf_hub_download(name, "config.json", revision=revision)).parent
        except EntryNotFoundError:
            folder = Path(hf_hub_download(name, adapters.CONFIG, revision=revision)).parent
    except HFValidationError:
        raise _NotOnHubError("it is not a valid name on the Hugging Face Hub") from None
    except OSError as error:
        raise explain_hub_error(error, name, revision) from None
    try:
        snapshot_download(
            name,
            revision=folder.name,
            allow_patterns=_SMALL_FILES,
            ignore_patterns="*/*",
            tqdm_class=_Quiet,
        )
    except OSError as error:
        if not any((folder / f).is_file() for f in ["tokenizer_config.json", *adapters.WEIGHTS]):
            raise explain_hub_error(error, name, revision) from None
    return Checkpoint(name, folder.name, folder)


def _holds_adapter(folder: Path) -> bool:
    return (folder / adapters.CONFIG).is_file()


def _offers_weights(found: Checkpoint) -> bool:
    if found.has_weights or any(found.folder.glob("*.index.json")):
        return True
    try:
        return any(has_file(found.id, name, revision=found.revision) for name in WEIGHT_FILES)
    except OSError as error:
        raise explain_hub_error(error, found.id, found.revision) from None


def _adapted(adapter: Checkpoint, base: Checkpoint) -> Checkpoint:
    return replace(adapter, revision=adapter.revision + _ON_BASE + base.revision, base=base)


def _base_of(
    settings: dict[str, Any], revision: str, local: tuple[Path, Path] | None = None
) -> Checkpoint:
    """Find an adapter's base. For an adapter in a folder, `local` has it and the hash cache."""
    if not isinstance(name := settings.get(adapters.BASE), str) or not name:
        raise ModelError(f"its adapter names no base model. Set {adapters.BASE} in its settings")
    # A relative path is from wherever the adapter was trained, which is usually above it.
    places = [root / name for root in (local[0], *local[0].parents)] if local else []
    folder = next((place for place in places if (place / "config.json").is_file()), None)
    try:
        if local and folder:
            if _holds_adapter(folder):
                raise ModelError("it has an adapter itself")
            return from_folder(folder.resolve(), local[1])
        if name.startswith((".", "/")) or revision.startswith(_FOLDER_HASH):
            raise ModelError("there is no model in that folder")
        if _holds_adapter((base := _on_hub(name, revision or settings.get("revision"))).folder):
            raise ModelError("it has an adapter itself")
    except ModelError as error:
        where = f"{adapters.BASE} in its {adapters.CONFIG}"
        raise ModelError(f"it is an adapter for {name} ({where}), and {error}") from None
    return base


def _hash_text(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _hash_file(file: Path, hash_cache: Path) -> str:
    stat = file.stat()
    known = hash_cache / _hash_text(f"{file} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}")
    if known.is_file() and len(digest := known.read_text()) == 64:
        return digest
    with file.open("rb") as stream:
        digest = hashlib.file_digest(stream, "sha256").hexdigest()
    hash_cache.mkdir(parents=True, exist_ok=True)
    known.write_text(digest)
    return digest


def explain_hub_error(error: OSError, name: str, revision: str | None) -> ModelError:
    """Return the error that says why a download from the Hub failed, and what to do."""
    cause = error.__cause__ if not isinstance(error, HfHubHTTPError) else error
    if isinstance(cause, GatedRepoError):
        return ModelError(
            f"it is gated. Accept its terms at https://huggingface.co/{name}, "
            "then run `hf auth login` or set HF_TOKEN"
        )
    if isinstance(cause, RevisionNotFoundError):
        return ModelError(f"it has no revision {revision!r}")
    if isinstance(cause, HfHubHTTPError) and cause.response.status_code in (401, 403, 404):
        wanted = f"its revision {revision!r}" if revision else "it"
        return _NotOnHubError(
            f"{wanted} was not found as a transformers model on the Hugging Face "
            f"Hub (HTTP {cause.response.status_code}). Check the spelling; a private or gated "
            "model needs `hf auth login` or HF_TOKEN"
        )
    return _NotOnHubError("it is not downloaded yet, and the Hugging Face Hub cannot be reached")
