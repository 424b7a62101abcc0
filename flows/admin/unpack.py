"""`genlake unpack`. A pack is data from a stranger: none of it is run or trusted."""

import json
import logging
import re
import shutil
import zlib
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import psycopg
from pydantic import BaseModel, ValidationError

from engine.study.design import Study
from engine.study.reading import read_study
from flows.admin.older_packs import add_missing_keys, add_missing_levels
from flows.admin.pack import FORMAT, MANIFEST
from lake.admin.packs import Columns, add_rows
from lake.database import Lake
from lake.errors import UserError

log = logging.getLogger("genlake")

MOST_BYTES = 20 * 10**9
MOST_FILES = 5000

_PART = r"[\w-][\w. +-]{0,200}"
_PLACES = re.compile(
    rf"{MANIFEST}|rows/\w+\.tsv|files/(study\.toml|data(/{_PART}){{2,3}}"
    rf"|dbt_models/{_PART}\.(sql|ya?ml|md)|models/{_PART}/{_PART}\.(json|jinja|txt|model))"
)
_DAMAGE = (BadZipFile, KeyError, EOFError, RuntimeError, ValueError, ValidationError, zlib.error)
_BAD_ROWS = (psycopg.DataError, psycopg.IntegrityError, psycopg.ProgrammingError)


class _Manifest(BaseModel):
    format: int
    tables: Columns = {}


def unpack(lake: Lake, file: Path, out: Path) -> tuple[Study, int]:
    """Add a pack's rows to the lake and its files to `out`, all or nothing.

    Returns the study, and how many of its observations were new to the lake.
    """
    if not file.is_file():
        raise UserError(f"{file}: there is no such file")
    if (existed := out.exists()) and (not out.is_dir() or any(out.iterdir())):
        raise UserError(f"{out}: is not an empty folder. Choose a new one")
    try:
        return _unpack(lake, file, out)
    except BaseException as error:
        for made in list(out.iterdir()) if existed else [out]:
            made.unlink() if made.is_file() else shutil.rmtree(made, ignore_errors=True)
        if isinstance(error, OSError):
            raise UserError(f"{error.filename or out}: {error.strerror}") from None
        if isinstance(error, (UserError, *_DAMAGE, *_BAD_ROWS)):
            cause = str(error).partition("\n")[0]
            problem = cause if isinstance(error, UserError) else f"it is not a whole pack ({cause})"
            raise UserError(f"{file}: nothing was unpacked: {problem}") from None
        raise


def _unpack(lake: Lake, file: Path, out: Path) -> tuple[Study, int]:
    with ZipFile(file) as pack:
        manifest = _checked(pack)
        out.mkdir(parents=True, exist_ok=True)
        for name in (name for name in pack.namelist() if name.startswith("files/")):
            (target := out / name.removeprefix("files/")).parent.mkdir(parents=True, exist_ok=True)
            with pack.open(name) as source, target.open("xb") as copy:
                shutil.copyfileobj(source, copy)
        study = _self_contained(out)
        if manifest.format == 1:
            add_missing_keys(out, study, pack, manifest.tables)
        add_missing_levels(lake, out)
        with lake.engine.begin() as connection:
            added, differing = add_rows(connection, study.name, pack, manifest.tables)
    if differing:
        log.warning(
            "This lake already holds other answers to %s of the pack's requests, and keeps them. "
            "For the very results that were packed, unpack into a new lake",
            f"{differing:,}",
        )
    for model in (model for model in study.file.models if model.key_variable):
        notice = "If %s is ever asked anything new, the key in %s goes to %s"
        log.info(notice, model.name, model.key_variable, model.base_url)
    if study.file.dbt_models:
        notice = "Read the files in %s before you run it: they are code, with your database rights"
        log.warning(notice, out / study.file.dbt_models)
    return study, added


def _checked(pack: ZipFile) -> _Manifest:
    members = pack.infolist()
    if len(members) > MOST_FILES or sum(member.file_size for member in members) > MOST_BYTES:
        raise UserError(f"it is over the limit of {MOST_FILES:,} files or {MOST_BYTES // 10**9} GB")
    with pack.open(MANIFEST) as text:
        manifest = _Manifest.model_validate(json.loads(text.read(2**20)))
    if manifest.format > FORMAT:
        raise UserError("it was written by a newer genlake. Upgrade genlake to unpack it")
    for name in pack.namelist():
        if not _PLACES.fullmatch(name):
            raise UserError(f"it holds {name!r}, which no pack does")
    return manifest


def _self_contained(out: Path) -> Study:
    """Read the unpacked study, and raise UserError if it names a file outside the pack."""
    study = read_study(out / "study.toml")
    named = [name for d in study.file.datasets for name in (d.path, d.ratings, d.data_dir)]
    named += [study.file.dbt_models, *(m.id for m in study.file.models if not m.is_hosted)]
    for name in filter(None, named):
        place = (out / Path(name).expanduser()).resolve()
        if not (place.is_relative_to(out.resolve()) and place.exists()):
            raise UserError(f"its study names {name}, which is not in the pack")
    return study
