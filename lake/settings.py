"""Find the lake that the environment names, the downloads, and the files that genlake ships."""

import hashlib
import json
import os
import re
import sys
import tempfile
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path, user_data_path

from lake.errors import UserError


def is_root() -> bool:
    """Say whether this process runs as the root user."""
    return hasattr(os, "geteuid") and os.geteuid() == 0


def home_path() -> Path:
    """Return the lake's folder: GENLAKE_HOME, or else the platform's default. It is not made."""
    if chosen := os.environ.get("GENLAKE_HOME"):
        return Path(chosen).expanduser().resolve()
    if is_root() and sys.platform == "linux":
        return Path("/var/lib/genlake")  # Postgres refuses root, and no one else may enter /root
    return user_data_path("genlake")


def home(path: Path) -> Path:
    """Make the lake's folder if need be, check that it can be written to, and return it."""
    try:
        for folder in [*reversed(path.parents), path]:
            if not folder.is_dir():
                folder.mkdir(exist_ok=True)
                folder.chmod(0o755)  # whatever the umask: the server may run as another user
    except OSError as error:
        raise UserError(f"cannot make the lake's folder {path}: {error.strerror}") from None
    if not os.access(path, os.W_OK):
        raise UserError(f"cannot write to the lake's folder {path}. Set GENLAKE_HOME to your own")
    return path


def file_name(name: str) -> str:
    """Return a safe file name that differs for different names, even where case is ignored."""
    plain = re.sub(r"[^a-z0-9_-]+", "-", name.lower())[:60]
    return name if plain == name else f"{plain}-{zlib.crc32(name.encode()):08x}"


def downloads() -> Path:
    """Return the folder of downloaded packages and data sets, which this user's lakes share."""
    try:
        return user_cache_path("genlake", ensure_exists=True)
    except OSError as error:
        raise UserError(f"cannot make the folder {error.filename}: {error.strerror}") from None


def data_dir() -> Path | None:
    """Return GENLAKE_DATA_DIR, where the user keeps public data sets, if it is set."""
    chosen = os.environ.get("GENLAKE_DATA_DIR")
    return Path(chosen).expanduser() if chosen else None


def database_url() -> str | None:
    """Return GENLAKE_DATABASE_URL, the address of the user's Postgres, if it is set."""
    return os.environ.get("GENLAKE_DATABASE_URL") or None


def bundled(name: str) -> Path:
    """Return one of genlake's own top-level folders, such as `dbt`, `migrations` or `studies`."""
    return Path(__file__).parents[1] / name


def code_hash(folders: Iterable[Path]) -> str:
    """Hash every file in these folders. A version number would miss an edit, or another commit."""
    digest = hashlib.sha256()
    for folder in folders:
        files = [f for f in sorted(folder.rglob("*")) if f.is_file() and f.suffix != ".pyc"]
        if not files:
            raise FileNotFoundError(f"{folder} holds none of genlake's code")
        for file in files:
            digest.update(bytes(file.relative_to(folder)) + b"\0" + file.read_bytes())
    return digest.hexdigest()


def remember(file: Path, **values: Any) -> dict[str, Any]:
    """Return the values kept in a JSON file.

    If there is none, first write these, for this user only.
    """
    if not file.exists():
        with tempfile.TemporaryDirectory(dir=file.parent) as folder:
            (draft := Path(folder, file.name)).touch(mode=0o600)
            draft.write_text(json.dumps(values, indent=2))
            draft.replace(file)
    try:
        kept: dict[str, Any] = json.loads(file.read_text())
    except ValueError as error:
        raise UserError(f"{file}: not valid JSON: {error}") from None
    return kept
