"""`genlake items build`: complete items with the item builder, and write them out."""

import logging
import sys
from collections import Counter
from dataclasses import asdict, fields
from itertools import islice
from pathlib import Path

from engine import datasets
from engine.study.reading import find_study, read_study
from flows.runner.waves import with_waves
from ingest.files.text import UserFile, known_encoding
from ingest.items.item_files import read_item_file
from ingest.languages.detection import WRONG_LANGUAGE
from ingest.languages.language import ENGLISH
from ingest.languages.questions import paper_questions, people_questions
from ingest.sources.files import catalogue
from ingest.sources.readers import read_source
from lake.database import Lake
from lake.errors import UserError
from lake.queries import Result
from lake.records.materials import Dataset, HumanRating, Item
from reporting.exports.sheets import check_target, write_sheet
from reporting.formats import write_csv, write_table

log = logging.getLogger("genlake")

_MOST_NOTICES = 20


def build_items(
    lake: Lake,
    name: str,
    out: Path | None,
    dataset: str | None,
    *,
    force: bool,
    encoding: str | None = None,
) -> None:
    """Complete the items of a file, a named source or a study, and write them out."""
    path = find_study(name)
    if out:
        check_output(out, path, force=force)
    if path.suffix.lower() == ".toml":
        if encoding:
            raise UserError("--encoding needs an item file. A study's data set has `encoding`")
        done = _of_study(lake, path, dataset)
    elif dataset:
        raise UserError("--dataset needs a study file")
    else:
        if name in catalogue() and not path.is_file():
            given, spoken = read_source(name, lake.data_dir), catalogue()[name].get("language")
        else:
            questions = people_questions() | paper_questions()
            given, spoken = read_item_file(with_encoding(path, encoding), questions), None
        lacking = datasets.incomplete(given) if spoken in (None, ENGLISH) else []
        done = datasets.completed(given, dict(datasets.build(lacking)))
    if out:
        write_sheet(item_table(done), out)
    else:
        write_csv(item_table(done), sys.stdout)
    write_table(outcome_table(done), sys.stdout if out else sys.stderr, f"Items of {done.source}")
    if any(entry.outcome.reason == WRONG_LANGUAGE for entry in done.entries):
        log.warning(
            "The builder reads English. For another language, fill in the phrases yourself, "
            "and set `language` in a study file"
        )
    if done.citation:
        print(f"Credit: {done.citation}", file=sys.stderr)


def with_encoding(path: Path, encoding: str | None) -> UserFile:
    """Return a file of the command line, with the value of its option --encoding."""
    try:
        return UserFile(path, encoding and known_encoding(encoding), "--encoding %s")
    except ValueError as error:
        raise UserError(f"--encoding: {error}") from None


def check_output(out: Path, source: Path, *, force: bool) -> None:
    """Raise UserError if `out` may not be written. Not even --force replaces an input file."""
    inputs = [source]
    if source.suffix.lower() == ".toml":
        names = (name for d in read_study(source).file.datasets for name in (d.path, d.ratings))
        inputs += [source.parent / Path(name).expanduser() for name in names if name]
    if out.resolve() in {file.resolve() for file in inputs}:
        raise UserError(f"{out}: is one of the files to be read. Write to another")
    check_target(out, force=force)


def _of_study(lake: Lake, path: Path, name: str | None) -> Dataset:
    study = read_study(path)
    names = [section.name for section in study.file.datasets]
    if name is None and len(names) == 1:
        [name] = names
    if name not in names:
        raise UserError(f"{path}: choose one of its data sets with --dataset: {', '.join(names)}")
    if not (spoken := study.language_of(name)).is_english:
        log.warning("%s: the builder reads English, not %s, so it adds nothing", name, spoken.name)
    if study.file.judge:
        from flows.runner.judge import judge_items

        return judge_items(lake, path).datasets[name]
    given = datasets.read_datasets(lake, path, with_waves(lake, study))
    built = datasets.build_datasets(lake.engine, study, given)
    return datasets.apply_reviews(lake.engine, study, given, built)[name]


def item_table(dataset: Dataset) -> Result:
    """Return a data set as an item file, with its further columns and its plain mean ratings.

    Ratings by participant, or on a declared `scale`, are left out.
    """
    ratings = [given for entry in dataset.entries for given in entry.human_ratings]
    left = {given.question.name for given in ratings if not _is_plain_mean(given)}
    if left:
        log.warning(
            "People's ratings of %s are by participant or on a declared scale, so they are not "
            "written with the items",
            ", ".join(sorted(left)),
        )
    for fault in islice(filter(None, dataset.columns.values()), _MOST_NOTICES):
        log.warning("%s, %s, so not all of that column is written", dataset.source, fault)
    filled = {name for entry in dataset.entries for name in entry.attributes}
    further = [name for name, fault in dataset.columns.items() if name in filled or not fault]
    means = [
        {given.question.name: given.rating for given in e.human_ratings if _is_plain_mean(given)}
        for e in dataset.entries
    ]
    rated = list(dict.fromkeys(name for ratings in means for name in ratings))
    rows = [
        (
            *asdict(entry.item).values(),
            entry.label,
            *(entry.outcome.status, entry.outcome.reason, entry.outcome.flag),
            *map(ratings.get, rated),
            *map(entry.attributes.get, further),
        )
        for entry, ratings in zip(dataset.entries, means, strict=True)
    ]
    names = [column.name for column in fields(Item)]
    return Result([*names, "label", "status", "reason", "flag", *rated, *further], rows)


def _is_plain_mean(given: HumanRating) -> bool:
    scale = (given.question.scale_low, given.question.scale_high)
    return not given.participant and (given.scale_low, given.scale_high) == scale


def outcome_table(dataset: Dataset) -> Result:
    """Count the items by status and reason. One that had several repairs counts under its first."""
    sentences: Counter[tuple[str, str]] = Counter()
    flagged: Counter[tuple[str, str]] = Counter()
    for outcome in (entry.outcome for entry in dataset.entries):
        key = (outcome.status, (outcome.reason or "").split("; ")[0])
        sentences[key] += 1
        flagged[key] += bool(outcome.flag)
    order = ["ok", "repaired", "rejected"]
    keys = sorted(sentences, key=lambda key: (order.index(key[0]), -sentences[key], key))
    rows = [(*key, sentences[key], flagged[key]) for key in keys]
    return Result(["status", "reason", "sentences", "flagged"], rows)
