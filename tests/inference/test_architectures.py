"""Hybrids and other newer architectures: on the token tree, or forking their own cache."""

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from inference.answers.scales import Scale
from inference.interventions.steering import Steerer
from inference.local import forking
from inference.local.model import LocalModel, prepare
from inference.local.ratings import LocalRater
from inference.local.readings import mean_states
from inference.local.reasoning import Reasoner
from inference.local.text.spans import Span
from tests.inference import oracle
from tests.inference.families import (
    FAMILIES,
    ON_THE_TREE,
)
from tests.inference.scorer_cases import alone, prompts, tokens
from tests.inference.steering_cases import expected, hooked, some_pushes
from tests.tiny_models import tiny_chat, tiny_local, tiny_model

STEMS = [f"Rate this from -3 to 3: {each}. Only a number." for each in ("ducks lay", "owls hoot")]


@pytest.fixture(scope="module", params=FAMILIES)
def both(request):
    """As genlake runs it, and untouched."""
    name = request.param
    local = tiny_local(name, **FAMILIES[name])
    assert local.path[0] == ("tree" if name in ON_THE_TREE else "forked"), local.path
    assert local.pads == (name not in [*ON_THE_TREE, "llama4_text"])
    return local, tiny_model(name, **FAMILIES[name])


def test_any_branches_in_any_order_equal_each_sequence_alone(both, monkeypatch):
    local, model = both
    monkeypatch.setattr(forking, "_LEAST_SHARED", 2)
    monkeypatch.setattr(forking, "_MOST_BYTES", 20_000)

    @settings(max_examples=6)
    @given(prompts, st.data())
    def check(batch, data):
        scorer = local.scorer(local.model, batch)
        asked = requests = [(row, ()) for row in range(len(batch))]
        logits = scorer.start()
        for _ in range(4):
            wanted = torch.stack([alone(model, [*batch[row], *path]) for row, path in requests])
            torch.testing.assert_close(logits, wanted, atol=2e-3, rtol=0)
            picks = st.lists(st.tuples(st.sampled_from(asked), tokens), min_size=1, max_size=5)
            requests = [(row, (*path, token)) for (row, path), token in data.draw(picks)]
            asked, logits = asked + requests, scorer.extend(requests)

    check()


def test_ratings_and_explanations_equal_the_plain_paths(both):
    local, model = both
    texts, scales = [*map(local.chat.render, STEMS)], [Scale(-3, 3), Scale(0, 100)]
    raters = LocalRater(local), LocalRater(LocalModel(model, local.text, "a test"))
    for ours, plain in zip(*(rater.rate(texts, scales, 4) for rater in raters), strict=True):
        assert ours.reply == plain.reply
        assert ours.distribution == pytest.approx(plain.distribution, abs=1e-4)
    writers = [Reasoner(rater.local, 8) for rater in raters]
    ours, plain = ({n: j.reply for n, j in each.judgments(texts, scales, 2)} for each in writers)
    assert ours == plain
    fast, slow = (
        rater.tokens_computed + writer.tokens_computed
        for rater, writer in zip(raters, writers, strict=True)
    )
    assert fast < slow / 5


def test_each_tokens_logits_and_states_are_where_the_scorer_says(both):
    local, model = both
    batch = [[*range(40, 52), *ending] for ending in ([1, 2], [1, 3, 4], [5], [])]
    scorer = local.scorer(local.model, batch)
    logits = scorer.start(every_token=True)
    states, _ = mean_states(local, [Span(tuple(ids), 10, len(ids)) for ids in batch])
    for ids, places, own in zip(batch, scorer.places, states, strict=True):
        with torch.inference_mode():
            wanted = model(torch.tensor([ids]), use_cache=False).logits[0]
        torch.testing.assert_close(logits[list(places)], wanted, atol=2e-3, rtol=0)
        wanted = oracle.block_outputs(model, ids)[:, 10:].mean(1)
        torch.testing.assert_close(own, wanted, atol=2e-3, rtol=1e-3)


@pytest.mark.parametrize("name", ON_THE_TREE)
def test_those_on_the_tree_are_steered_as_by_a_plain_hook(name):
    keys = FAMILIES[name] | {"num_hidden_layers": 4}
    local, model = tiny_local(name, **keys), tiny_model(name, **keys)
    pushes = some_pushes(local)[:6:2]
    wanted = [hooked(model, push) for push in pushes]
    assert expected(Steerer(local), pushes) == pytest.approx(wanted, abs=0.01)


@pytest.mark.parametrize("scale", [Scale(-3, 3), Scale(0, 100)])
@pytest.mark.parametrize("task", ["rate", "reason"])
def test_forking_computes_at_most_twice_the_trees_tokens(scale, task):
    tree = tiny_local()
    texts = [tree.chat.render(f"{stem} {n}") for stem in STEMS for n in range(3)]
    scales = [scale] * len(texts)

    def tokens(local):
        if task == "rate":
            (worker := LocalRater(local)).rate(texts, scales, 16)
        else:
            list((worker := Reasoner(local, 16)).judgments(texts, scales, len(texts)))
        return worker.tokens_computed

    assert 0 < tokens(LocalModel(tiny_model(), tree.text, "a test", True)) <= 2 * tokens(tree)


def test_a_model_whose_cache_gives_other_numbers_takes_the_plain_path():
    model = tiny_model("lfm2", **FAMILIES["lfm2"])

    def forget(_model, arguments, named):
        return arguments, {k: v for k, v in named.items() if k not in ("cache", "past_key_values")}

    model.register_forward_pre_hook(forget, with_kwargs=True)
    assert prepare(model, tiny_chat()).path[0] == "plain"
