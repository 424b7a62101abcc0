import json

import pytest
import torch

from inference.answers.scales import Scale
from inference.errors import ModelError
from inference.interventions.pushed_scorers import Push
from inference.interventions.steering import Steerer
from inference.local.checkpoints import from_folder
from inference.local.loading import load_model
from inference.local.model import prepare
from inference.local.ratings import LocalRater
from inference.local.readings import mean_states
from inference.local.text.chat import chat_format
from inference.local.text.spans import Span
from inference.local.text.text_format import TextFormat, load_text_format
from tests.inference import oracle
from tests.tiny_models import TEMPLATE, save_tiny_with_vision, tiny_tokenizer, token_texts


@pytest.mark.parametrize("architecture", ["mistral3", "mistral4", "qwen3_vl"])
def test_a_chat_model_with_a_vision_tower_rates_and_is_steered(tmp_path, architecture):
    model = save_tiny_with_vision(tmp_path / "model", architecture)
    local = load_model(from_folder(tmp_path / "model", tmp_path), "cpu", "float32")
    prompt, scale = local.chat.render("Rate: ducks"), Scale(-3, 3)
    [ids] = local.chat.encode([prompt])

    def wanted():
        texts = token_texts("single_digit")
        return oracle.mean(oracle.exhaustive_distribution(model, ids, texts, *scale))

    [plain] = LocalRater(local).rate([prompt], [scale], 2)
    assert plain.expected_rating == pytest.approx(wanted(), abs=0.01)
    assert mean_states(local, [Span(tuple(ids), 2, 3)])[0].shape == (1, 3, 32)

    def hook(_block, _inputs, states):
        states[:, push.position] += push.shift

    push = Push(tuple(ids), len(ids) - 1, 2, 10 * torch.randn(32))
    [steered], _ = Steerer(local).steer([push], scale, 2)
    with model.get_decoder().layers[1].register_forward_hook(hook):
        assert steered.expected_rating == pytest.approx(wanted(), abs=0.01)
    assert abs(steered.expected_rating - plain.expected_rating) > 0.05


def test_a_processors_template_that_takes_only_parts_is_used(tmp_path):
    save_tiny_with_vision(tmp_path, "mistral3", template=None)
    template = TEMPLATE.replace("m.content", "m.content[0].text")
    (tmp_path / "chat_template.json").write_text(json.dumps({"chat_template": template}))
    prompt = chat_format(load_text_format(tmp_path)).render("Hm?")
    assert prompt == "<s><|im_start|>user\nHm?<|im_end|>\n<|im_start|>assistant\n"


def test_a_model_whose_tokens_see_ahead_is_refused(tmp_path):
    model = save_tiny_with_vision(tmp_path, "mistral3")
    model.get_input_embeddings().register_forward_hook(lambda _m, _i, out: out + out[:, -1:])
    with pytest.raises(ModelError, match="left to right"):
        prepare(model, TextFormat(tiny_tokenizer(), model.config))
