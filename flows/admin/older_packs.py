"""Migrate the study file of an older pack, so that it gives the tables that were packed.

Format 1 left some keys to be guessed: an item file's encoding, and whether the study computed
shuffled controls and pseudo-log-likelihoods. The pack's rows show what each of them was. A pack of
either format may hold people's ratings that have no level of a factor.
"""

import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import tomlkit
import webencodings

from engine.datasets import read_datasets
from engine.design_checks import asked_factors
from engine.seen_levels import EVERY_LEVEL, unnamed_factors
from engine.study.design import Study
from engine.study.reading import read_study
from ingest.files.text import EncodingError, UserFile, read_text
from lake.admin.packs import Columns
from lake.database import Lake
from lake.errors import UserError

log = logging.getLogger("genlake")

_ACCENTED_WORD = re.compile(r"\w*[^\x00-\x7f]\w*")
_NULL = r"\N"


def add_missing_keys(folder: Path, study: Study, pack: ZipFile, columns: Columns) -> None:
    """Write those keys into the unpacked `study.toml`. `columns` are the manifest's, by table."""

    def rows(table: str) -> Iterator[dict[str, str]]:
        lines = pack.read(f"rows/{table}.tsv").decode().split("\n") if table in columns else []
        return (dict(zip(columns[table], x.split("\t"), strict=True)) for x in lines if x)

    keys: Any = tomlkit.parse((file := folder / "study.toml").read_text("utf-8"))
    for section, table in zip(study.file.datasets, keys["datasets"], strict=True):
        if section.path and not section.encoding and not section.path.endswith(".xlsx"):
            try:
                read_text(items := folder / section.path)
            except EncodingError:
                stored = pack.read("rows/items.tsv").decode()
                table["encoding"] = tomlkit.inline_table()
                table["encoding"]["path"] = _encoding_that_gives(stored, items)
    if any(r["status"] == "ok" and r["expects_shuffles"] == _NULL for r in rows("directions")):
        keys.setdefault("steering", {}).setdefault("shuffled_directions", 0)
    # The key `languages` came with pseudo-log-likelihoods, so a run without it is from before them.
    is_older = any('"languages"' not in run["settings"] for run in rows("runs"))
    if is_older and not any(request["kind"] == "pseudo" for request in rows("probes")):
        keys.setdefault("pseudo_likelihood", False)
    file.write_text(tomlkit.dumps(keys), "utf-8")


def add_missing_levels(lake: Lake, folder: Path) -> None:
    """Write `ratings_conditions` where people's ratings were packed with no level of a factor."""
    study = read_study(file := folder / "study.toml")
    sections, every = study.file.datasets, {factor.name: EVERY_LEVEL for factor in study.factors()}
    would_download = any(each.source and not each.data_dir for each in sections)
    if not every or would_download or any(each.ratings_conditions for each in sections):
        return
    lenient = [each.model_copy(update={"ratings_conditions": every}) for each in sections]
    try:
        datasets = read_datasets(lake, file, study.with_keys(datasets=lenient))
    except UserError:
        return  # a run gives the same message, with the files at hand
    keys: Any = tomlkit.parse(file.read_text("utf-8"))
    for table, (name, dataset) in zip(keys["datasets"], datasets.items(), strict=True):
        if unnamed := unnamed_factors(dataset, asked_factors(study, name)):
            table["ratings_conditions"] = tomlkit.inline_table()
            table["ratings_conditions"].update(dict.fromkeys(unnamed, EVERY_LEVEL))
            log.warning(
                "%s: in the packed results, people's ratings stand at every level of %s. If they "
                "saw one level, write it in `ratings_conditions`",
                name,
                " and ".join(unnamed),
            )
    file.write_text(tomlkit.dumps(keys), "utf-8")


def _encoding_that_gives(stored_items: str, file: Path) -> str:
    stored = set(_ACCENTED_WORD.findall(stored_items))

    def words_found(encoding: str) -> int:
        with suppress(EncodingError, LookupError):
            return len(stored & set(_ACCENTED_WORD.findall(read_text(UserFile(file, encoding)))))
        return -1

    others: list[str] = sorted(
        {webencodings.lookup(name).codec_info.name for name in webencodings.LABELS}
    )
    return max(["windows-1252", *others], key=words_found)
