import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from inference.answers.scales import Scale
from inference.errors import ModelError
from inference.local.checkpoints import from_folder
from inference.local.kernels.cpu import in_place
from inference.local.loading import load_model
from inference.local.model import prepare
from inference.local.ratings import LocalRater
from inference.local.scorers import PlainScorer, TreeScorer
from inference.local.text.chat import ChatFormat
from tests.inference import oracle
from tests.inference.scorer_cases import alone, prompts, tokens
from tests.tiny_models import (
    ARCHITECTURES,
    reference,
    save_tiny,
    tiny_local,
    tiny_model,
    tiny_tokenizer,
    token_texts,
)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_any_tree_in_any_order_equals_each_sequence_alone(architecture):
    tree_model, model = tiny_local(architecture).model, reference(architecture)

    @settings(max_examples=20)
    @given(prompts, st.data())
    def check(batch, data):
        scorers = [TreeScorer(tree_model, batch), PlainScorer(model, batch)]
        asked = requests = [(row, ()) for row in range(len(batch))]
        results = [scorer.start() for scorer in scorers]
        for _ in range(4):
            wanted = torch.stack([alone(model, [*batch[row], *path]) for row, path in requests])
            for logits in results:
                torch.testing.assert_close(logits, wanted, atol=5e-4, rtol=0)
            picks = st.lists(st.tuples(st.sampled_from(asked), tokens), min_size=1, max_size=5)
            requests = [(row, (*path, token)) for (row, path), token in data.draw(picks)]
            asked = asked + requests
            results = [scorer.extend(requests) for scorer in scorers]

    check()


@pytest.mark.parametrize("change", [{"attn_logit_softcapping": None}, {"sliding_window": 500}])
def test_the_tiny_gemma_does_depend_on_its_cap_and_window(change):
    ids = list(range(48, 57))
    difference = alone(tiny_model("gemma2", **change), ids) - alone(reference("gemma2"), ids)
    assert difference.abs().max() > 0.05


def test_shared_tokens_are_computed_once_and_logits_only_where_read():
    model = tiny_local().model
    rows = []
    model.lm_head.register_forward_hook(lambda _, given, __: rows.append(given[0].shape[1]))
    scorer = TreeScorer(model, [[1, 2, 3, 4], [1, 2, 3, 5, 6], [1, 7]])
    scorer.start()
    scorer.extend([(0, (8,)), (0, (9,))])
    assert scorer.tokens_computed == 7 + 2
    assert rows == [3, 2]


@pytest.mark.parametrize("architecture", ["bloom", "mamba"])
def test_an_architecture_that_the_tree_cannot_match_gives_the_same_judgments(architecture):
    local = tiny_local(architecture)
    assert local.plain_because
    prompts = [local.chat.render(message) for message in ("Rate: a", "Rate: bc")]
    judgment = LocalRater(local).rate(prompts, [Scale(-3, 3)] * 2, 3)[1]
    model, ids = tiny_model(architecture), local.chat.encode(prompts)[1]
    totals = oracle.exhaustive_distribution(model, ids, token_texts("single_digit"), -3, 3)
    assert judgment.expected_rating == pytest.approx(oracle.mean(totals), abs=0.01)
    assert judgment.reply == oracle.greedy_reply(model, local.chat.tokenizer, ids, 3)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_a_window_that_only_the_mask_knows_of_is_noticed(dtype):
    model = tiny_model("qwen2", sliding_window=40).to(dtype)
    for layer in model.model.layers:
        layer.self_attn.sliding_window = None
    local = prepare(model, ChatFormat(tiny_tokenizer(), model.config))
    assert "its mask limits attention" in local.plain_because


def test_a_model_that_ignores_position_ids_is_noticed():
    model = tiny_model("gpt2")
    in_order = lambda _, given: torch.arange(given[0].shape[1])[None]  # noqa: E731
    model.transformer.wpe.register_forward_pre_hook(in_order)
    local = prepare(model, ChatFormat(tiny_tokenizer(), model.config))
    assert "probabilities change" in local.plain_because


@pytest.mark.parametrize("file", ["model.safetensors", "tokenizer.json"])
def test_a_damaged_file_is_the_models_error(tmp_path, file):
    (save_tiny(tmp_path / "model") / file).write_text("{}")
    with pytest.raises(ModelError, match="cannot"):
        load_model(from_folder(tmp_path / "model", tmp_path), "cpu", "float32")


def test_a_checkpoint_with_missing_weights_is_refused(tmp_path):
    folder = save_tiny(tmp_path / "model")
    config = folder / "config.json"
    config.write_text(
        config.read_text().replace('"num_hidden_layers": 2', '"num_hidden_layers": 3')
    )
    with pytest.raises(ModelError, match=r"lacks weights, such as model\.layers\.2"):
        load_model(from_folder(folder, tmp_path), "cpu", "float32")


@pytest.mark.parametrize("family", ["llama", "mistral", "qwen2", "qwen3"])
def test_layers_that_work_in_place_equal_the_models_own_and_are_put_back(family):
    model, ids, gates = tiny_model(family), torch.tensor([[5, 3, 8]]), []
    model.model.layers[0].mlp.act_fn.register_forward_hook(lambda *_: gates.append("its own"))
    with torch.inference_mode():
        for name, weight in model.named_parameters():
            if "norm" in name:
                weight.uniform_(0.5, 2)
        with in_place(model):
            fast = model(ids).logits
        assert not gates
        torch.testing.assert_close(fast, model(ids).logits, atol=1e-4, rtol=0)
    assert gates == ["its own"]
