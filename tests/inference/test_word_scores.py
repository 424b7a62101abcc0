"""Each word's score, against a brute-force computation and against minicons."""

import math
from itertools import pairwise
from uuid import UUID

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from minicons.scorer import IncrementalLMScorer, MaskedLMScorer
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import AutoModelForCausalLM, AutoTokenizer, PreTrainedTokenizerFast

from engine.stages.texts import scored_text
from inference.hosted.echoes import EchoedToken, read_echo
from inference.local.checkpoints import from_hub
from inference.local.kernels.cpu import choose_multiplication
from inference.local.loading import load_model
from inference.local.model import LocalModel, prepare
from inference.local.next_tokens import next_tokens
from inference.local.readings import LocalReader
from inference.local.text.spans import UnreadableError
from inference.local.text.text_format import TextFormat
from inference.words import word_ends
from ingest.items.frames import Parts
from tests.tiny_models import tiny_masked, tiny_masked_tokenizer, tiny_model

TEXTS = [
    ("", "Ducks lay eggs."),
    (" ", "Ducks lay eggs."),
    ("Ducks ", "lay eggs in ponds"),
    ("Ducks lay eggs. ", "All ducklings swim, naïvely."),
    ("Ducks lay eggs. ", "All ducks"),
    ("Owls hoot ", "é"),
]


def trained(kind):
    """A tokenizer with real merges, so that a word may be one token or several."""
    tokenizer = Tokenizer(models.BPE())
    if kind == "byte_level":
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        tokenizer.decoder, alphabet = decoders.ByteLevel(), pre_tokenizers.ByteLevel.alphabet()
    else:
        tokenizer.pre_tokenizer = pre_tokenizers.Metaspace(split=kind == "sentencepiece")
        tokenizer.decoder, alphabet = decoders.Metaspace(), [*"".join(map("".join, TEXTS))]
    trainer = trainers.BpeTrainer(
        special_tokens=["<s>", "<pad>"], initial_alphabet=alphabet, show_progress=False
    )
    tokenizer.train_from_iterator(["Ducks lay eggs", "All ducks lay", "lay eggs"], trainer)
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, bos_token="<s>", pad_token="<pad>")


def pair_of(kind, architecture="llama"):
    """genlake's model, and the same weights untouched."""
    tokenizer = trained(kind)
    tokenizer.add_tokens([f"<unused {n}>" for n in range(300 - len(tokenizer))])
    ids = {"vocab_size": len(tokenizer), "bos_token_id": 0, "eos_token_id": 0, "pad_token_id": 1}
    ours, plain = (tiny_model(architecture, **ids) for _ in range(2))
    return prepare(ours, TextFormat(tokenizer, ours.config)), plain


def scored(local, texts):
    made = [scored_text(local.text, Parts(*pair), by_word=True) for pair in texts]
    spans, edges = [each.span for each in made], [each.word_edges for each in made]
    if local.text.is_masked:
        return LocalReader(local).fill_in_turn(spans, [m.word_starts for m in made], edges)
    return LocalReader(local).score(spans, edges)


def brute_force(model, tokenizer, start, before, text):
    """A word's probability is that of the text through it and a space, over that before it."""
    names = tokenizer.convert_ids_to_tokens(list(range(len(tokenizer))))
    spaces = [token for token, name in enumerate(names) if name[0] in "Ġ▁"]

    def after(prefix):
        ids = [start, *tokenizer.encode(prefix, add_special_tokens=False)]
        with torch.no_grad():
            log_probs = model(torch.tensor([ids])).logits[0].double().log_softmax(-1)
        total, last = float(log_probs[range(len(ids) - 1), ids[1:]].sum()), log_probs[-1]
        ended = total + (float(last[spaces].logsumexp(0)) if prefix else 0)
        return total, ended, float(-(last.exp() * last).sum())

    words = text.split()
    prefixes = [before.rstrip(), *(before + " ".join(words[: n + 1]) for n in range(len(words)))]
    totals, ended, entropies = torch.tensor([*map(after, prefixes)], dtype=torch.double).T
    return totals.diff().tolist(), ended.diff().tolist(), entropies[:-1].tolist()


def by_minicons(model, tokenizer, start, before, text):
    """Return minicons' corrected scores of the whole text's tokens, summed over each word."""
    scorer = IncrementalLMScorer(model, "cpu", tokenizer=tokenizer)
    whole = tokenizer.encode(before + text, add_special_tokens=False)
    encoded = tokenizer.pad({"input_ids": [[start, *whole]]}, return_tensors="pt")
    [tokens] = scorer.compute_stats((encoded, [0]), bow_correction=True)
    words = text.split()
    prefixes = [before.rstrip(), *(before + " ".join(words[: n + 1]) for n in range(len(words)))]
    edges = [len(tokenizer.encode(each, add_special_tokens=False)) for each in prefixes]
    return [sum(tokens[a:b]) for a, b in pairwise(edges)]


def check_against_both(local, plain, tokenizer):
    for pair, found in zip(TEXTS, scored(local, TEXTS), strict=True):
        given_to = plain, tokenizer, local.text.ends[0][0], *pair
        words, corrected, entropies = brute_force(*given_to)
        assert found.word_log_probs == pytest.approx(words, abs=5e-4)
        assert found.log_prob == pytest.approx(sum(words), abs=5e-4)
        assert found.entropies == pytest.approx(entropies, abs=5e-4)
        assert found.corrected_log_probs == pytest.approx(corrected, abs=5e-4)
        assert found.corrected_log_probs == pytest.approx(by_minicons(*given_to), abs=5e-4)
        assert found.corrected_log_probs != pytest.approx(words, abs=1e-2)


@pytest.mark.parametrize("architecture", ["llama", "gpt2", "gemma2"])
@pytest.mark.parametrize("kind", ["byte_level", "sentencepiece"])
def test_word_scores_equal_a_brute_force_computation_and_minicons(kind, architecture):
    local, plain = pair_of(kind, architecture)
    check_against_both(local, plain, local.text.tokenizer)


@pytest.mark.long
@pytest.mark.parametrize("name", ["openai-community/gpt2", "HuggingFaceTB/SmolLM2-360M-Instruct"])
def test_a_real_models_word_scores_do_too(name):
    plain = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32).eval()
    local = load_model(from_hub(name), "cpu", "float32")
    check_against_both(local, plain, AutoTokenizer.from_pretrained(name))


@pytest.mark.parametrize("forks", [False, True])
def test_a_model_off_the_tree_gives_the_same_words(forks):
    local, plain = pair_of("byte_level")
    slow = LocalModel(plain, local.text, "a test says so", forks)
    for fast, found in zip(scored(local, TEXTS), scored(slow, TEXTS), strict=True):
        assert fast.corrected_log_probs == pytest.approx(found.corrected_log_probs, abs=1e-4)


def test_passes_of_any_size_give_the_same_scores(monkeypatch):
    local, _ = pair_of("byte_level")
    together = [each.log_prob for each in scored(local, TEXTS)]
    monkeypatch.setattr("inference.local.readings._CPU_ROWS", 1)
    assert [each.log_prob for each in scored(local, TEXTS)] == pytest.approx(together, abs=1e-4)


def test_gpt2s_faster_layers_give_its_own_logits():
    fast, plain, ids = tiny_model("gpt2"), tiny_model("gpt2"), torch.arange(24).view(2, 12)
    choose_multiplication(fast)
    assert type(fast.transformer.h[0].mlp.c_fc) is not type(plain.transformer.h[0].mlp.c_fc)
    with torch.inference_mode():
        torch.testing.assert_close(fast(ids).logits, plain(ids).logits, atol=1e-4, rtol=0)


def test_a_token_that_crosses_an_edge_gives_a_reason_and_never_a_shifted_number():
    local, _ = pair_of("across_words")
    assert len(local.text.encode(["lay eggs"])[0]) == 1
    with pytest.raises(UnreadableError, match="crosses the edge"):
        scored(local, [("lay ", "eggs")])
    [found] = scored(local, [("Owls ", "hoot lay eggs")])
    assert found.word_log_probs[1:] == found.corrected_log_probs[1:] == [None, None]
    assert found.log_prob < found.word_log_probs[0] < 0


def test_a_line_break_that_ends_a_context_is_not_scored():
    local, _ = pair_of("byte_level")
    made = scored_text(local.text, Parts("Owls\n ", "lay"), by_word=True)
    assert local.text.tokenizer.decode(made.span.ids[made.span.start :]) == " lay"


def test_a_masked_models_words_are_minicons_pseudo_log_likelihoods():
    tokenizer, model = tiny_masked_tokenizer(), tiny_masked()
    [found] = scored(
        prepare(model, TextFormat(tokenizer, model.config)), [("ducks ", "lay big eggs.")]
    )
    tokenizer.batch_encode_plus = tokenizer  # which minicons calls, and transformers has dropped
    peer = MaskedLMScorer(tiny_masked(), "cpu", tokenizer=tokenizer)
    [tokens] = peer.token_score("ducks lay big eggs.", PLL_metric="within_word_l2r")
    values = [value for _, value in tokens]
    assert found.word_log_probs == pytest.approx(
        [values[1], sum(values[2:5]), sum(values[5:])], abs=1e-4
    )
    assert (found.tokens, found.corrected_log_probs) == (6, None)


def test_a_context_with_a_word_that_has_no_tokens_is_not_scored():
    model = TextFormat(tiny_masked_tokenizer(), tiny_masked().config)
    with pytest.raises(UnreadableError, match="10% of ducks"):
        scored_text(model, Parts("10% of ducks ", "lay eggs."), by_word=True)


def test_tokens_that_a_model_rules_out_leave_the_entropy_finite():
    [found] = next_tokens(torch.tensor([[0.0, 0.0, -math.inf]]), [0], [1], torch.tensor([0, 7]))
    assert found == pytest.approx((-math.log(2), math.log(2), -math.log(2)))


def test_a_scores_id_is_frozen():
    local, _ = pair_of("byte_level")
    made = scored_text(local.text, Parts("Ducks ", "lay eggs"), by_word=True)
    fixed = made._replace(span=made.span._replace(ids=(0, 1, 2, 3)))
    assert str(fixed.request(UUID(int=1)).id) == "26ef2ad4-e6ae-3e53-ccfd-d63dba44bd7a"


WORDS = st.lists(st.text("abé語.", min_size=1, max_size=4), min_size=1, max_size=4)


@settings(max_examples=200)
@given(WORDS, WORDS, st.data(), st.sampled_from([" ", "▁", ""]), st.sampled_from([None, "<s>", ""]))
def test_a_servers_tokens_are_summed_by_word_however_it_spells_them(
    context, text, data, space, start
):
    tokens, sums = [] if start is None else [EchoedToken(start, None)], []
    for word in context + text:
        cut = data.draw(st.integers(0, len(word) - 1))
        pieces = [space + word[:cut], word[cut:]] if cut else [space + word]
        values = [-float(len(tokens) + place + 1) for place in range(len(pieces))]
        tokens += map(EchoedToken, pieces, values)
        sums.append(sum(values))
    tokens[0] = tokens[0]._replace(log_prob=None)
    prompt, before = " ".join(context + text), len(" ".join(context)) + 1
    found = read_echo(tokens, prompt, word_ends(prompt, before))
    assert (found.word_log_probs, found.log_prob) == (
        sums[len(context) :],
        sum(sums[len(context) :]),
    )


@pytest.mark.parametrize(
    ("tokens", "before", "reason"),
    [
        ([("a", None), (" b", -1)], 0, "gives a text's first token no probability"),
        ([("<s>", None), ("a b", -1)], 2, "crosses the edge of the context"),
        ([("a", None), (" \ufffd", -1)], 2, "do not spell the text"),
        ([("<user>", None), ("Hi", -1), ("a", -1), (" b", -1)], 2, "do not spell the text"),
        ([("a", None), (" b", -9999.0)], 2, "gives a token no probability"),
        ([("a", None), (" b", None)], 2, "gives a token no probability"),
    ],
)
def test_what_a_server_cannot_score_gets_a_reason(tokens, before, reason):
    found = read_echo([EchoedToken(*each) for each in tokens], "a b", word_ends("a b", before))
    assert reason in found.reason
    assert found.log_prob is None
