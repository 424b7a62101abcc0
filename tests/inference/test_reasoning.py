from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inference.ratings import LocalRater
from inference.replies import final_rating
from inference.scales import Scale
from tests.inference import oracle
from tests.tiny_models import ARCHITECTURES, reference, tiny_local

SEVEN = Scale(-3, 3)
MESSAGES = ["Why: Ducks lay eggs.", "Why: Ducks are female, 2 in 3.", "Hm?"]


def reason(local, limit):
    prompts = [local.chat.render(message) for message in MESSAGES]
    return local.chat.encode(prompts), LocalRater(local).reason(prompts, [SEVEN] * 3, limit)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_batched_replies_equal_greedy_decoding_of_each_alone(architecture):
    local = tiny_local(architecture)
    for ids, judgment in zip(*reason(local, 25), strict=True):
        wanted = oracle.greedy_reply(reference(architecture), local.chat.tokenizer, ids, 25)
        assert judgment.reply == wanted


def test_a_reply_that_ends_early_leaves_the_others_to_go_on():
    local = tiny_local()
    [ids, *_], whole = reason(local, 25)
    first_token = int(local.scorer(local.model, [ids]).start().argmax())
    stopping = replace(local)
    vars(stopping)["stop_tokens"] = {first_token}
    _, stopped = reason(stopping, 25)
    assert (stopped[0].reply, stopped[0].finish_reason) == ("", "stop")
    assert any(judgment.reply for judgment in stopped)
    assert all(
        a.reply.startswith(b.reply.rstrip("\ufffd")) for a, b in zip(whole, stopped, strict=True)
    )


@pytest.mark.parametrize(
    ("reply", "wanted"),
    [
        ("Only 1 in 2 do.\nRating: -2", -2),
        ("True.\n\n**Final rating:** +3 (Definitely accept)", 3),
        ("It is fine. Answer: 2.", 2),
        ("Steps:\n1. Read it.\n2. Judge it.\nRating:\n−1", -1),
        ("Reasons:\n- it is false\n\n-3", -3),
        ("I end with Rating: N.\nRating: 0", 0),
        ("<think>Rating: 1?</think>Rating: 2", 2),
        ("Rating: 1\nOn reflection, Rating: 3", "several numbers"),
        ("Rating: 2 or 3", "several numbers"),
        ("My answer:\n\n1. Most ducks do not.\nSo I reject it.", "no answer line"),
        ("Reasons for my rating:\n1. Most do not.\n2. Males never do.\n\nRating: -3", -3),
        ("Answer: Only females do. Rating: -2", -2),
        ("Rating: 2\nReasons for the rating: it is true.", 2),
        ("Rating: 8", "off the scale"),
        ("Ducks have 2 legs.", "no answer line"),
        ("Reasons:\n1. Ducks vary.\n2.", "no answer line"),
    ],
)
def test_the_final_rating(reply, wanted):
    found = final_rating(reply, SEVEN)
    assert (found.reason or found.rating) == wanted
    assert final_rating(reply, SEVEN, cut_off=True) == (None, "cut off")


@given(st.text("abc .\n:-", max_size=60), st.integers(-3, 3))
def test_no_reasoning_changes_the_rating_on_the_answer_line(reasoning, rating):
    assert final_rating(f"{reasoning}\nRating: {rating}", SEVEN).rating == rating
