import json
import shutil
from pathlib import Path

import pytest
import torch
from peft import LoraConfig, get_peft_model
from safetensors.torch import load_file, save_file

from inference.answers.scales import Scale
from inference.errors import ModelError
from inference.interventions.pushed_scorers import Push
from inference.interventions.steering import Steerer
from inference.local.checkpoints import from_folder, from_hub, pinned
from inference.local.loading import load_model
from inference.local.ratings import LocalRater
from tests.inference import oracle
from tests.tiny_models import TEMPLATE, save_tiny, tiny_model, tiny_tokenizer, token_texts

IDS = [5, 6, 7, 8, 9]


def save_adapter(folder, base, **settings):
    """Returns peft's own model."""
    model = get_peft_model(tiny_model(), LoraConfig(r=4, target_modules="all-linear", **settings))
    with torch.no_grad():
        for weight in model.parameters():
            if weight.requires_grad:
                weight.add_(0.1 * torch.randn_like(weight))
    model.save_pretrained(folder, save_embedding_layers=False)
    edit(folder, base_model_name_or_path=str(base))
    return model.eval()


def edit(folder, **settings):
    file = folder / "adapter_config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | settings))


def assert_is(checkpoint, model, hashes):
    local = load_model(pinned(checkpoint.id, checkpoint.revision, hashes), "cpu", "float32")
    assert local.plain_because is None
    found = local.scorer(local.model, [IDS]).start()[0]
    with torch.no_grad():
        wanted, without = (
            each(torch.tensor([IDS])).logits[0, -1] for each in (model, tiny_model())
        )
    torch.testing.assert_close(found, wanted, atol=1e-3, rtol=0)
    assert (wanted - without).abs().max() > 0.5
    return local


@pytest.mark.parametrize(
    ("place", "base", "settings"),
    [
        ("base", "somewhere/else", {}),
        ("runs/one", "base", {}),
        ("adapter", "{}/base", {"use_dora": True}),
        ("adapter", "../base", {"modules_to_save": ["lm_head"], "use_rslora": True}),
    ],
)
def test_an_adapter_is_applied_as_peft_applies_it(tmp_path, place, base, settings):
    plain = from_folder(save_tiny(tmp_path / "base"), tmp_path)
    model = save_adapter(tmp_path / place, base.format(tmp_path), **settings)
    checkpoint = from_folder(tmp_path / place, tmp_path)
    assert checkpoint.revision != plain.revision
    assert_is(checkpoint, model, tmp_path)


def test_a_model_with_an_adapter_rates_and_is_steered(tmp_path):
    model = save_adapter(tmp_path / "adapter", save_tiny(tmp_path / "base"))
    local = load_model(from_folder(tmp_path / "adapter", tmp_path), "cpu", "float32")
    [ids] = local.chat.encode([prompt := local.chat.render("Rate: a")])
    texts, scale, steerer = token_texts("single_digit"), Scale(-3, 3), Steerer(local)
    wanted = oracle.mean(oracle.exhaustive_distribution(model, ids, texts, *scale))
    [rated] = LocalRater(local).rate([prompt], [scale], 2)
    [steered], _ = steerer.steer([Push(tuple(ids), 3, 1, torch.zeros(32))], scale, 2)
    assert steerer.hooked_because is None
    assert [rated.expected_rating, steered.expected_rating] == pytest.approx([wanted] * 2, abs=0.01)


def test_an_adapter_is_known_by_its_own_contents_and_its_bases(tmp_path):
    save_adapter(folder := tmp_path / "adapter", save_tiny(tmp_path / "base"))
    first = from_folder(folder, tmp_path).revision
    (tmp_path / "base").rename(tmp_path / "moved")
    with pytest.raises(ModelError, match=f"adapter for {tmp_path}/base .* no model in that folder"):
        from_folder(folder, tmp_path)
    edit(folder, base_model_name_or_path=str(tmp_path / "moved"))
    assert from_folder(folder, tmp_path).revision == first
    save_tiny(tmp_path / "moved", seed=1)
    second = from_folder(folder, tmp_path).revision
    edit(folder, lora_alpha=3)
    assert len({first, second, from_folder(folder, tmp_path).revision}) == 3


@pytest.mark.parametrize("own_tokenizer", [True, False])
def test_an_adapters_stand_in_needs_neither_it_nor_its_base(tmp_path, own_tokenizer):
    save_adapter(folder := tmp_path / "adapter", save_tiny(tmp_path / "base"))
    if own_tokenizer:
        tiny_tokenizer(template="Hi" + TEMPLATE).save_pretrained(folder)
    checkpoint = from_folder(folder, tmp_path)
    (pack := tmp_path / "pack").mkdir()
    for name, file in checkpoint.stand_in().items():
        (pack / name).write_text(file.read_text() if isinstance(file, Path) else file)
    shutil.rmtree(folder)
    shutil.rmtree(tmp_path / "base")
    found = from_folder(pack, tmp_path)
    assert (found.id, found.revision) == (checkpoint.id, checkpoint.revision)
    assert found.text_format().tokenizer.chat_template == "Hi" * own_tokenizer + TEMPLATE


@pytest.mark.parametrize("beside", [True, False])
def test_an_adapter_from_the_hub_is_pinned_with_its_base(tmp_path, monkeypatch, beside):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))

    def downloaded(name, commit):
        (refs := tmp_path / f"models--lab--{name}/refs").mkdir(parents=True, exist_ok=True)
        (refs / "main").write_text(commit * 40)
        return refs.parent / "snapshots" / (commit * 40)

    model = save_adapter(downloaded("tuned", "a"), "lab/base")
    save_tiny(downloaded("tuned", "a") if beside else downloaded("base", "b"))
    checkpoint = from_hub("lab/tuned")
    assert checkpoint.revision == "a" * 40 + "+" + ("a" if beside else "b") * 40
    save_tiny(downloaded("base", "c"), seed=1)
    assert (from_hub("lab/tuned").revision == checkpoint.revision) == beside
    assert_is(checkpoint, model, tmp_path)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda folder: edit(folder, peft_type="PREFIX_TUNING"), "only LoRA"),
        (lambda folder: edit(folder, alora_invocation_tokens=[5]), "not supported"),
        (lambda folder: edit(folder, target_modules=["q_proj"]), "unexpected adapter keys"),
        (lambda folder: edit(folder, r=8), "adapter cannot be loaded"),
        (lambda folder: (folder / "adapter_config.json").unlink(), "part of an adapter"),
        (lambda folder: (folder / "adapter_model.safetensors").unlink(), "part of an adapter"),
        (
            lambda folder: drop_a_weight(folder / "adapter_model.safetensors"),
            "missing adapter keys",
        ),
        (lambda folder: drop_a_weight(folder / "model.safetensors"), "checkpoint lacks"),
    ],
)
def test_an_adapter_that_would_not_be_applied_whole_is_refused(tmp_path, spoil, message):
    save_adapter(folder := save_tiny(tmp_path / "model"), "lab/base")
    spoil(folder)
    with pytest.raises(ModelError, match=message):
        load_model(from_folder(folder, tmp_path), "cpu", "float32")


def drop_a_weight(file):
    save_file({name: each.clone() for name, each in list(load_file(file).items())[1:]}, file)
