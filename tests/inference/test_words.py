"""Words as answers: their probabilities, local and hosted, and the reading of replies."""

import json
import random
from functools import cache

import numpy as np
import pytest
import torch
from transformers import AutoModelForCausalLM

from inference.answers.answer_sets import Words
from inference.answers.scales import Scale
from inference.answers.walk import Walk
from inference.answers.word_replies import parse_word
from inference.answers.word_spellings import WordTokens
from inference.answers.written import NOT_FIRST, OTHER_CAPITALS
from inference.hosted.completions import read_again, read_completion
from inference.local.checkpoints import from_hub
from inference.local.loading import load_model
from inference.local.ratings import LocalRater
from inference.local.text.templates import prompt_format
from tests.inference import oracle
from tests.inference.hosted_replies import read
from tests.inference.token_bytes import token_bytes
from tests.scripted_server import reply
from tests.tiny_models import SPECIAL, WORD_PIECES, reference, tiny_local, token_texts

ANSWERS = {"No way": -4, "No": -1, "Sí": 2}
TRUTH = Words.of({"False": 0, "True": 1})
AGREEMENT = Words.of(
    {"Disagree": -1, "Unsure": 0, "Don't know": 0, "Agree": 1, "Agree strongly": 3}
)


def mean(totals, answers):
    return sum(answers[word] * prob for word, prob in totals.items()) / sum(totals.values())


def assert_within_the_bound(judgment, totals, answers):
    mass = sum(totals.values())
    assert judgment.expected_rating == pytest.approx(mean(totals, answers), abs=0.01)
    assert judgment.valid_mass == pytest.approx(mass, rel=0.02)
    assert judgment.distribution == pytest.approx(list(totals.values()), abs=0.02 * mass)


@pytest.mark.parametrize("kind", WORD_PIECES)
def test_probabilities_equal_a_sum_over_every_tokenization(kind):
    local, texts = tiny_local("llama", kind), [*token_texts(kind), *map(str.encode, SPECIAL)]
    prompts, words = ["Hm?", "Ducks?", "Hm?"], Words.of(ANSWERS)
    *judgments, number = LocalRater(local).rate(prompts, [words, words, Scale(1, 7)], 3)
    [alone] = LocalRater(local).rate(prompts[2:], [Scale(1, 7)], 3)
    assert number.distribution == pytest.approx(alone.distribution, rel=1e-3)
    for ids, judgment in zip(local.text.encode(prompts[:2]), judgments, strict=True):
        model, floor = oracle.after_prompt(reference("llama", kind), ids), judgment.valid_mass / 1e5
        totals = oracle.word_probabilities(model, texts, ANSWERS, floor)
        assert_within_the_bound(judgment, totals, ANSWERS)


PIECES = [
    *(text.encode() for text in ["a", "A", "b", " ", " a", " b", "a b", "b.", "bb", "é", "É", "."]),
    *[b"x", b"7", "\u0301".encode(), "—".encode(), b"\xc3", b"\xa9", b"\x97", b"a\xc3", b"\xa9."],
]
NESTED = {"a": -2, "é": 0.5, "aé": 0.5, "a b": 7}
TOKENS = WordTokens(Words.of(NESTED), dict(enumerate(PIECES)))


@pytest.mark.parametrize("seed", range(24))
def test_a_whole_walk_is_exact_and_a_short_one_within_the_bound(seed):
    """Made-up models, whose next-token probabilities are random for each branch."""

    @cache
    def after(branch):
        logits = np.random.default_rng([seed, len(branch), *branch]).normal(size=len(PIECES))
        return torch.tensor(logits * (seed % 6)).softmax(-1)

    def walk(choose):
        state = Walk(TOKENS.words, TOKENS.root, TOKENS)
        while branches := choose(state):
            for branch in branches:
                state.follow(branch, TOKENS.read(after(branch).float()[None])[0].tolist())
        return state.distribution()

    totals = oracle.word_probabilities(
        lambda paths: [after(path).tolist() for path in paths], PIECES, TOKENS.words.words
    )
    assert walk(lambda state: list(state.open)) == pytest.approx(list(totals.values()), rel=1e-5)
    short = walk(Walk.wanted)
    found = np.average(TOKENS.words.values, weights=short)
    assert found == pytest.approx(mean(totals, NESTED), abs=0.01)
    assert short == pytest.approx(list(totals.values()), abs=0.02 * sum(totals.values()))


def test_synonyms_share_the_mode_and_a_fraction_has_none():
    assert AGREEMENT.mode([0.3, 0.2, 0.2, 0.1, 0.1]) == 0
    assert TOKENS.words.mode([1, 0, 0, 0]) is None


@pytest.mark.parametrize(
    ("words", "text", "wanted"),
    [
        *((TRUTH, text, "True") for text in ["true.", " TRUE", "\n\nTrue", "Answer: True"]),
        *((TRUTH, text, "True") for text in ["__True__", r"$\boxed{True}$", "True because so"]),
        *((TRUTH, text, "False") for text in ["**False**", '"False"', "The answer is false."]),
        (TRUTH, "False. It is not true that ducks bark.", "False"),
        (TRUTH, "False, that is not true.", "False"),
        *((TRUTH, t, "no leading answer") for t in ["Not true", "Truely", "True story", "True?"]),
        *((TRUTH, t, "several answers") for t in ["True or false", "True/False", "True, or false"]),
        *((TRUTH, t, "several answers") for t in ["True\nFalse", "True.\nAnswer: **False**"]),
        (TRUTH, "True. Wait, the answer is false.", "several answers"),
        (TRUTH, " ", "empty reply"),
        (TRUTH, "<think>True", "thinking"),
        (AGREEMENT, "Agree strongly.", "Agree strongly"),
        (AGREEMENT, "Agree, as ducks do", "Agree"),
        (AGREEMENT, "Agree somewhat", "no leading answer"),
        (AGREEMENT, "Don’t know", "Don't know"),
        (AGREEMENT, "Unsure / don't know", "Unsure"),
        (Words.of({"No": 0, "Yes": 1}), "Yes, no doubt.", "Yes"),
        (Words.of({"No": 0, "Yes": 1}), "No-one knows", "no leading answer"),
        (Words.of({"Hayır": 0, "Evet": 1}), "HAYIR!", "Hayır"),  # noqa: RUF001
        (Words.of({"不是": 0, "是": 1}), "不是。", "不是"),
        (Words.of({"नहीं": 0, "हा": 1}), "हाँ", "no leading answer"),
        (Words.of({"Faux": 0, "Vrai": 1}), "Vrai ou faux", "several answers"),
    ],
)
def test_a_reply_gives_one_answer_or_the_reason(words, text, wanted):
    found = parse_word(text, words)
    assert (found if isinstance(found, str) else words.words[found]) == wanted


@pytest.mark.parametrize("text", ["Agree", "Agree str", "**Unsure**", "Unsure,", "Disagr"])
def test_a_reply_that_might_have_gone_on_is_cut_off(text):
    assert parse_word(text, AGREEMENT, cut_off=True) == "cut off"
    assert parse_word("Agree. Ducks do", AGREEMENT, cut_off=True) == AGREEMENT.words.index("Agree")


@pytest.mark.parametrize(
    ("words", "steps", "distribution"),
    [
        (TRUTH, [{"True": 0.5, " false": 0.2, "TRUE.": 0.1, "Truest": 0.2}], [0.2, 0.6]),
        (TRUTH, [{"True": 0.8, "False": 0.2}, {"": 0.5, "ly": 0.5}], [0.2, 0.4]),
        (TRUTH, [{"**": 1.0}, {"False": 0.75, "True": 0.25}, {"**": 1.0}], [0.75, 0.25]),
        (
            AGREEMENT,
            [{"Agree": 0.8, "Disagree": 0.2}, {" strongly": 0.5, ".": 0.25, " so": 0.25}],
            [0.2, 0, 0, 0.4, 0.4],
        ),
        (AGREEMENT, [{"Disagree": 0.8, "Agree": 0.2}], None),  # strongly, or not?
        (AGREEMENT, [{"Unsure": 0.8, "Dis": 0.2}], None),
        (TRUTH, [{"Well": 0.9, "True": 0.1}], None),
    ],
)
def test_a_hosted_distribution_adds_up_along_the_reply(words, steps, distribution):
    judgment, _ = read(words, *steps)
    assert judgment.distribution == (distribution and pytest.approx(distribution))
    if distribution:
        wanted = np.average(words.values, weights=distribution)
        assert judgment.expected_rating == pytest.approx(wanted)


def test_any_hosted_rating_is_within_the_bound_of_the_whole_distribution():
    """Models that write two characters at a time, seen through lists of three."""
    values, given = dict(zip(AGREEMENT.words, AGREEMENT.values, strict=True)), 0
    for seed in range(400):
        rng = random.Random(seed)
        weights = {word: rng.lognormvariate(0, 1 + seed % 20) for word in values}
        start, steps = "", []
        while "." not in start:
            nexts = {}
            for word in (word for word in weights if f"{word}.".startswith(start)):
                token = f"{word}."[len(start) :][:2]
                nexts[token] = nexts.get(token, 0) + weights[word]
            top = sorted(nexts, key=nexts.get, reverse=True)[:3]
            steps.append({token: nexts[token] / sum(nexts.values()) for token in top})
            start += top[0]
        if (found := read(AGREEMENT, *steps)[0].expected_rating) is not None:
            given += 1
            assert found == pytest.approx(mean(weights, values), abs=0.01)
    assert 40 < given < 360


def hosted(words, text, *steps):
    body = json.dumps(reply(text, *steps)[1])
    return read_completion(body, words, reasons=False, explains=False).judgment


def test_a_stored_reply_reads_the_same_again():
    judgment = hosted(TRUTH, "true", {"true": 0.4, "Well": 0.35, "False": 0.05, "I": 0.2})
    assert (judgment.written_answer, judgment.written_rating) == ("True", 1)
    assert judgment.expected_rating == pytest.approx(8 / 9)
    assert read_again(judgment, TRUTH, explains=False, hosted=True) == judgment


def test_capitals_that_would_count_as_a_shorter_answer_give_no_expected_rating():
    judgment = hosted(AGREEMENT, "Agree STRONGLY", {"Agree": 1.0}, {" STRONGLY": 1.0})
    assert (judgment.written_rating, judgment.expected_reason) == (3, OTHER_CAPITALS)


@pytest.mark.long
def test_gpt2_through_a_template_matches_a_plain_sum():
    name, question = "openai-community/gpt2", 'Is "Ducks lay eggs." true or false?'
    local = load_model(from_hub(name), "cpu", "float32")
    model, tokenizer = AutoModelForCausalLM.from_pretrained(name), local.text.tokenizer
    template = prompt_format(local.text, "Question: {prompt}\nAnswer: ")
    ids = [tokenizer.bos_token_id, *tokenizer.encode(f"Question: {question}\nAnswer:")]
    prompt = template.render(question)
    assert template.encode([prompt]) == [ids]
    sets = [{"False": 0, "True": 1}, {"No": -1, "Yes": 1, "Yes, it is": 3}, {"No": 0, "Yes": 1}]
    judgments = LocalRater(local).rate([prompt] * 3, [*map(Words.of, sets)], 16, "\n")
    written = oracle.greedy_reply(model, tokenizer, ids, 16)
    for answers, judgment in zip(sets, judgments, strict=True):
        after, floor = oracle.after_prompt(model, ids), judgment.valid_mass / 1e4
        totals = oracle.word_probabilities(after, token_bytes(tokenizer), answers, floor)
        wanted = pytest.approx(list(totals.values()), abs=0.02 * sum(totals.values()))
        assert judgment.distribution == wanted
        assert judgment.valid_mass > 0.01
        assert judgment.reply.strip() == written.strip().partition("\n")[0].strip()
    # It replies "Yes, it is true.", which opens with an answer only of the last set.
    assert [each.expected_reason for each in judgments] == [NOT_FIRST, NOT_FIRST, None]
    assert_within_the_bound(judgment, totals, answers)
