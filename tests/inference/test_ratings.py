import math

import pytest
import torch
from transformers import AutoModelForCausalLM

from inference.answers.scales import Scale
from inference.local.checkpoints import from_folder
from inference.local.loading import load_model
from inference.local.ratings import LocalRater
from tests.inference import oracle
from tests.inference.scripted_model import script
from tests.tiny_models import (
    ARCHITECTURES,
    PIECES,
    reference,
    tiny_local,
    tiny_model,
    tiny_tokenizer,
    token_texts,
)

SEVEN, HUNDRED = Scale(-3, 3), Scale(0, 100)
MESSAGES = ["Rate: Ducks lay eggs.", "Rate: Ducks are female, 2 in 3.", "Hm?"]


def rate(local, messages, scale=SEVEN, limit=6):
    prompts = [local.chat.render(message) for message in messages]
    return LocalRater(local).rate(prompts, [scale] * len(prompts), limit)


@pytest.mark.parametrize("kind", PIECES)
@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.parametrize(("scale", "tolerance"), [(SEVEN, 0.01), (HUNDRED, 0.3)])
def test_judgments_match_an_exhaustive_walk_and_greedy_decoding(
    architecture, kind, scale, tolerance
):
    local, model = tiny_local(architecture, kind), reference(architecture, kind)
    assert local.plain_because is None
    judgments = rate(local, MESSAGES, scale)
    for message, judgment in list(zip(MESSAGES, judgments, strict=True))[1:]:
        [ids] = local.chat.encode([local.chat.render(message)])
        totals = oracle.exhaustive_distribution(model, ids, token_texts(kind), *scale)
        mass = sum(totals.values())
        assert judgment.expected_rating == pytest.approx(oracle.mean(totals), abs=tolerance)
        assert judgment.valid_mass == pytest.approx(mass, rel=0.02)
        assert judgment.distribution == pytest.approx(list(totals.values()), abs=0.02 * mass)
        assert totals[judgment.modal_rating] >= max(totals.values()) - 0.02 * mass
        assert judgment.reply == oracle.greedy_reply(model, local.chat.tokenizer, ids, 6)


@pytest.mark.parametrize("kind", PIECES)
def test_with_no_tolerance_each_probability_is_exact(kind, monkeypatch):
    monkeypatch.setattr("inference.answers.walk.MASS_TOLERANCE", 1e-12)
    local = tiny_local("llama", kind)
    [ids] = local.chat.encode([local.chat.render(MESSAGES[0])])
    for scale in (SEVEN, HUNDRED):
        [judgment] = rate(local, MESSAGES[:1], scale)
        totals = oracle.exhaustive_distribution(
            reference("llama", kind), ids, token_texts(kind), *scale
        )
        assert judgment.distribution == pytest.approx(list(totals.values()), rel=2e-3, abs=1e-8)


@pytest.mark.parametrize(
    ("kind", "tokens", "scale", "rating"),
    [
        ("single_digit", [b"1"], HUNDRED, 1),
        ("single_digit", [b"1", b"0"], HUNDRED, 10),
        ("multi_digit", [b"1", b"00"], HUNDRED, 100),
        ("multi_digit", [b" 10", b"0%"], HUNDRED, 100),
        ("multi_digit", [b"3."], SEVEN, 3),
        ("single_digit", [b"\xe2\x88", b"\x92", b"2"], SEVEN, -2),
        ("sentencepiece", [b"\xe2", b"\x88", b"\x92", b"2"], SEVEN, -2),
        ("sentencepiece", [b" 3"], SEVEN, 3),
    ],
)
def test_a_certain_answer_is_both_ratings(kind, tokens, scale, rating):
    [judgment] = rate(script(tiny_local("llama", kind), *tokens, kind=kind), ["Hm?"], scale)
    assert (judgment.written_rating, judgment.modal_rating) == (rating, rating)
    assert judgment.expected_rating == pytest.approx(rating, abs=1e-3)
    assert judgment.valid_mass == pytest.approx(1, abs=1e-4)
    assert judgment.finish_reason == "stop"


@pytest.mark.parametrize("tokens", [[b"1", b"0"], [b"0", b"3"], [b"4"], [b"-", b"0"]])
def test_a_number_off_the_scale_has_no_valid_mass(tokens):
    [judgment] = rate(script(tiny_local(), *tokens), ["Hm?"])
    assert judgment.valid_mass < 1e-6


def test_thinking_is_flagged_and_not_renormalised():
    [judgment] = rate(script(tiny_local(), b"<think>", b"3"), ["Hm?"])
    assert (judgment.expected_rating, judgment.expected_reason) == (None, "thinking")
    assert (judgment.written_rating, judgment.written_reason) == (None, "thinking")
    assert judgment.valid_mass < 1e-6


@pytest.mark.parametrize("architecture", ["gpt2", "gemma2"])
def test_batches_of_one_and_eight_agree(architecture):
    local = tiny_local(architecture)
    messages = [f"Rate: {'very ' * n}odd {n}" for n in range(8)]
    for message, together in zip(messages, rate(local, messages), strict=True):
        [alone] = rate(local, [message])
        assert alone.reply == together.reply
        assert alone.distribution == pytest.approx(together.distribution, abs=1e-4)


def test_splitting_branches_over_passes_changes_nothing(monkeypatch):
    local = tiny_local()
    whole = rate(local, MESSAGES, HUNDRED)
    monkeypatch.setattr("inference.local.ratings.LOGIT_ROWS", 3)
    for one, other in zip(whole, rate(local, MESSAGES, HUNDRED), strict=True):
        assert one.reply == other.reply
        assert one.distribution == pytest.approx(other.distribution, abs=1e-5)


def test_probabilities_are_normalised_in_float32_for_a_bfloat16_model():
    local = tiny_local()
    local.model.to(torch.bfloat16)

    def level(_, __, output):
        output.logits[:] = 0

    local.model.register_forward_hook(level)
    [judgment] = rate(local, ["Hm?"], Scale(1, 2))
    size = local.model.config.vocab_size
    # "1" alone, then after " ", "+" or " +" as one token; bfloat16 would be off by 1 in 100.
    one = (1 / size + 3 / size**2) * (1 - 10 / size)
    assert judgment.distribution[0] == pytest.approx(one, rel=4e-3)


def test_a_checkpoints_decoding_settings_do_not_change_the_reply(tmp_path):
    model, tokenizer = tiny_model(), tiny_tokenizer()
    model.generation_config.update(repetition_penalty=2.0, do_sample=True, temperature=5.0)
    model.save_pretrained(tmp_path / "model")
    tokenizer.save_pretrained(tmp_path / "model")
    local = load_model(from_folder(tmp_path / "model", tmp_path), "cpu", "float32")
    message = "0123456789 +- " * 2
    [ids] = local.chat.encode([local.chat.render(message)])
    [judgment] = rate(local, [message], limit=12)
    assert judgment.reply == oracle.greedy_reply(reference(), tokenizer, ids, 12)
    saved = AutoModelForCausalLM.from_pretrained(tmp_path / "model")
    penalised = saved.generate(torch.tensor([ids]), max_new_tokens=12, do_sample=False)
    assert tokenizer.decode(penalised[0, len(ids) :]) != judgment.reply


def test_every_stop_token_of_the_checkpoint_ends_a_reply():
    local = script(tiny_local(), b"2", b"#", b"7")
    local.model.generation_config.eos_token_id = [local.chat.tokenizer.eos_token_id, ord("#")]
    assert rate(local, ["Hm?"])[0].reply == "2"


def test_a_prompt_that_gives_nan_leaves_its_batch_whole():
    local = tiny_local()
    [healthy] = rate(local, ["Rate: b"], limit=1)
    with torch.no_grad():
        local.model.get_input_embeddings().weight[ord("~")] = math.nan
    broken, neighbour = rate(local, ["Rate: ~", "Rate: b"], limit=1)
    assert (broken.valid_mass, broken.expected_reason) == (None, "logits not finite")
    assert neighbour.expected_rating == pytest.approx(healthy.expected_rating, abs=1e-4)
