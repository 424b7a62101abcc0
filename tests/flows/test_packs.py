"""A study that is packed in one lake gives the same tables in another."""

import json
from zipfile import ZipFile

import pytest
from sqlalchemy import text

from flows.admin.pack import MANIFEST, pack_study
from flows.admin.unpack import unpack
from flows.runner.plan import make_plan
from flows.runner.run import run_study
from lake.admin.backup import restore
from lake.database import Lake
from lake.errors import UserError
from lake.queries import query
from tests.released.upgrading import kept_as_released
from tests.rows import assert_same, counts, published

KEY = "sk-test-0123456789abcdef"


@pytest.fixture(scope="module")
def source(module_lake, prefect_api, tmp_path_factory):
    """The released lake, which has local and hosted models, with its files somewhere else."""
    folder = kept_as_released(tmp_path_factory.mktemp("source") / "study").parent
    restore(module_lake, folder / "lake.dump")
    run_study(module_lake, folder / "study.toml")
    return module_lake, folder


@pytest.fixture(scope="module")
def packed(source):
    lake, folder = source
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RELEASED_KEY", KEY)
        pack_study(lake, "released", folder.parent / "released.zip")
    return folder.parent / "released.zip"


def members(file):
    with ZipFile(file) as pack:
        return {name: pack.read(name) for name in pack.namelist()}


def repacked(file, contents):
    with ZipFile(file, "w") as pack:
        for name, data in contents.items():
            pack.writestr(name, data)
    return file


@pytest.mark.usefixtures("prefect_api")
@pytest.mark.long
def test_it_gives_the_same_tables_with_no_weights_key_or_request(
    lake, packed, source, engine, tmp_path, monkeypatch
):
    assert not any(
        KEY.encode() in data or "safetensors" in n for n, data in members(packed).items()
    )
    monkeypatch.setattr("inference.local.loading.load_model", None)
    monkeypatch.setattr("ingest.builder.build.build_items", None)
    monkeypatch.delenv("RELEASED_KEY", raising=False)
    with engine.begin() as connection:  # so that the runs' numbers are not the pack's
        connection.execute(text("alter table core.runs alter id restart with 7"))
    _, added = unpack(lake, packed, tmp_path / "one")
    assert added > 0
    assert counts(engine) == counts(source[0].engine) | {"runs": 1, "run_raters": 3}
    run_study(lake, tmp_path / "one/study.toml")
    theirs = published(source[0].engine, "released")
    for rater in theirs["marts.raters"]:
        rater["model"] = rater["model"] and rater["model"].replace("/srv/study", "...")
    assert_same(published(engine, "released"), theirs)

    stored = counts(engine)
    pack_study(lake, "released", tmp_path / "again.zip")
    assert unpack(lake, tmp_path / "again.zip", tmp_path / "two")[1] == 0
    assert counts(engine) == stored


def test_a_lake_keeps_its_own_answers_and_says_so(lake, packed, engine, tmp_path, caplog):
    unpack(lake, packed, tmp_path / "one")
    change = "update core.judgments set reply = 'mine' where prompt_id::text like '00c24a0a%'"
    with engine.begin() as connection:
        connection.execute(text(change))
    unpack(lake, packed, tmp_path / "two")
    assert "other answers to 1 of the pack's requests" in caplog.text
    assert len(query(engine, "select from core.judgments where reply = 'mine'").rows) == 1

    with engine.begin() as connection:
        connection.execute(text("update core.review_decisions set reviewer = 'another'"))
    with pytest.raises(UserError, match="other reviewers' decisions"):
        unpack(lake, packed, tmp_path / "three")


def edited(name, old, new):
    return lambda files: {name: files[name].replace(old, new)}


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda _: {"files/../outside.toml": ""}, "which no pack does"),
        (lambda _: {"files/data/../../outside": ""}, "which no pack does"),
        (lambda _: {"/outside": ""}, "which no pack does"),
        (lambda _: {"files/models/causal/modeling.py": ""}, "which no pack does"),
        (lambda _: {MANIFEST: json.dumps({"format": 3})}, "newer genlake"),
        (lambda _: {MANIFEST: "[]"}, "not a whole pack"),
        (edited(MANIFEST, b'"reply"', b'"reply) from x; --"'), "does not know"),
        (edited("files/study.toml", b"data/mine/items.csv", b"../pack.zip"), "not in the pack"),
        (lambda _: {"rows/steered_judgments.tsv": "half a row"}, "not a whole pack .invalid input"),
        (lambda _: {"rows/prompts.tsv": ""}, "not a whole pack .*foreign key"),
    ],
)
def test_a_bad_pack_leaves_nothing_behind(lake, packed, engine, tmp_path, change, words):
    bad = repacked(tmp_path / "pack.zip", members(packed) | change(members(packed)))
    with pytest.raises(UserError, match=f"nothing was unpacked.*{words}"):
        unpack(lake, bad, tmp_path / "out")
    assert (list(tmp_path.iterdir()), counts(engine)) == ([bad], {})


def test_neither_a_cut_file_nor_a_used_folder_is_unpacked(packed, lake, tmp_path):
    (cut := tmp_path / "cut.zip").write_bytes(packed.read_bytes()[:5000])
    with pytest.raises(UserError, match="not a whole pack"):
        unpack(lake, cut, tmp_path / "out")
    with pytest.raises(UserError, match="not an empty folder"):
        unpack(lake, packed, tmp_path)
    assert list(tmp_path.iterdir()) == [cut]


def test_files_that_have_changed_since_are_not_packed(packed, source, tmp_path):
    lake, folder = source
    with pytest.raises(UserError, match="Add --force"):
        pack_study(lake, "released", packed)
    with pytest.raises(UserError, match="one of the files to be packed"):
        pack_study(lake, "released", folder / "items.csv", force=True)
    (answers := folder / "answers.csv").write_text(answers.read_text().replace(",7\n", ",6\n"))
    with pytest.raises(UserError, match="data set mine has changed"):
        pack_study(lake, "released", tmp_path / "pack.zip")


@pytest.mark.long
@pytest.mark.usefixtures("prefect_api")
def test_a_named_source_and_a_model_of_the_hub_travel_too(lake, public_data, tmp_path, monkeypatch):
    (path := tmp_path / "named.toml").write_text(
        'name = "named"\nexperiments = ["masked"]\n'
        'datasets = [{name = "t", source = "tessler2019", limit = 3}]\n'
        'models = [{name = "bert", id = "google-bert/bert-base-uncased"}]'
    )
    run_study(lake, path)
    pack_study(lake, "named", tmp_path / "pack.zip")
    unpack(lake, tmp_path / "pack.zip", tmp_path / "out")
    monkeypatch.setattr("ingest.sources.files._download", None)
    monkeypatch.setattr("inference.local.checkpoints.from_hub", None)
    assert make_plan(Lake(lake.home, lake.url), tmp_path / "out/study.toml").is_complete
