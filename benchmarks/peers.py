"""genlake's ratings against lm-evaluation-harness and minicons, on the same weights and threads.

python -m benchmarks.peers ITEMS.csv [--items N] [--peers NAME ...] [--model ID]

The peers score each answer's plain spellings, such as 2 and +2, and write replies with batched
`generate`. Their numbers are checked against genlake's before any time is shown. The
harness scores a prompt's last line break too, so the check suits a model that is sure of it.
"""

import argparse
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoModelForCausalLM, AutoTokenizer

from benchmarks.models import USUAL, open_model
from benchmarks.workload import (
    REPLY_TOKENS,
    SCALES,
    Prompts,
    batches,
    best_size,
    expected_ratings,
    rate,
    read_items,
    rendered,
    timed,
)
from inference.answers.scales import Scale
from inference.local.devices import choose_device
from inference.local.kernels.mixed_precision import product_dtype
from inference.local.model import LocalModel
from inference.local.scorers import Request

_PEERS = ["lm-eval", "minicons"]
Pairs = list[tuple[str, str]]
"""Prompts, each with an answer to score."""
Score = Callable[[Pairs], list[float]]
Write = Callable[[list[str]], list[str]]
_AGREEMENT = (
    "log-probabilities within {:.0e}; {:.0%} of replies differ; "
    "its expected ratings by {:.1%} of the scale on average"
)


def spellings(scale: Scale) -> dict[str, int]:
    """Map the plain spellings that the peers score to their values."""
    signed = {f"+{value}": value for value in scale.values if value > 0 > scale.low}
    return {str(value): value for value in scale.values} | signed


def harness(model: Any, tokenizer: Any, size: int) -> Score:
    """Return a function that scores pairs with lm-evaluation-harness, in batches of `size`."""
    from lm_eval.api.instance import Instance
    from lm_eval.models.huggingface import HFLM

    scorer = HFLM(model, tokenizer=tokenizer, batch_size=size, add_bos_token=False)

    def score(pairs: Pairs) -> list[float]:
        requests = [Instance("loglikelihood", {}, pair, index) for index, pair in enumerate(pairs)]
        return [log_prob for log_prob, _ in scorer.loglikelihood(requests, disable_tqdm=True)]

    return score


def minicons(model: Any, tokenizer: Any, size: int) -> Score:
    """Return a function that scores pairs with minicons, in batches of `size`."""
    from minicons.scorer import IncrementalLMScorer

    scorer = IncrementalLMScorer(model, str(model.device), tokenizer=tokenizer)

    def score(pairs: Pairs) -> list[float]:
        found = []
        for first in range(0, len(pairs), size):
            prompts, answers = map(list, zip(*pairs[first : first + size], strict=True))
            found += scorer.conditional_score(prompts, answers, "", lambda each: each.sum().item())
        return found

    return score


@torch.inference_mode()
def replies(
    model: Any, tokenizer: Any, texts: list[str], size: int, tokens: int = REPLY_TOKENS
) -> list[str]:
    """Write greedy replies with `generate`, in batches of `size`."""
    found = []
    for first in range(0, len(texts), size):
        batch = tokenizer(
            texts[first : first + size],
            add_special_tokens=False,
            padding=True,
            padding_side="left",
            return_tensors="pt",
        ).to(model.device)
        ids = model.generate(**batch, max_new_tokens=tokens, do_sample=False)
        found += tokenizer.batch_decode(
            ids[:, batch.input_ids.shape[1] :], skip_special_tokens=True
        )
    return found


def _pairs(name: str, texts: list[str]) -> Pairs:
    return [(text, answer) for text in texts for answer in spellings(SCALES[name])]


def _our_scores(local: LocalModel, name: str, texts: list[str]) -> list[float]:
    """Compute the peers' quantity on the token tree: no other spellings, no end of the number."""
    answers = [tuple(ids) for ids in local.chat.encode(list(spellings(SCALES[name])))]
    scorer, rows = local.scorer(local.model, local.chat.encode(texts)), range(len(texts))
    asked: list[Request] = [(row, ()) for row in rows]
    after = dict(zip(asked, scorer.start().float().log_softmax(-1), strict=True))
    for length in range(1, max(map(len, answers))):
        asked = list(product(rows, {answer[:length] for answer in answers if answer[length:]}))
        after |= zip(asked, scorer.extend(asked).float().log_softmax(-1), strict=True)
    return [
        sum(float(after[row, answer[:n]][token]) for n, token in enumerate(answer))
        for row, answer in product(rows, answers)
    ]


def _expected(scale: Scale, scores: list[float]) -> NDArray[np.float64]:
    """Return expected ratings from plain spellings, with "10" taken out of "1".

    This misses " 2", and "25" on 7 points.
    """
    texts = spellings(scale)
    longer = np.array([[other[:-1] == text for text in texts] for other in texts])
    probs = np.exp(scores).reshape(-1, len(texts))
    probs -= probs @ longer
    return np.asarray(probs @ list(texts.values()) / probs.sum(axis=1))


def _turn(
    score: Score, write: Write, local: LocalModel, prompts: Prompts
) -> tuple[list[float], NDArray[np.float64]]:
    """Return the seconds of genlake, the peer and `generate`, and how far their numbers differ."""
    texts = [text for some in prompts.values() for text in some]
    seconds, ours = timed(partial(rate, local, batches(local, prompts)))
    writing, written = timed(partial(write, texts))
    differing = np.mean(np.array(written) != [ours[text].reply for text in texts])
    scoring, gaps = 0.0, []
    for name, some in prompts.items():
        taken, scores = timed(partial(score, _pairs(name, some)))
        scoring, scale = scoring + taken, SCALES[name]
        off = expected_ratings(ours[text] for text in some) - _expected(scale, scores)
        exact = np.abs(np.subtract(scores, _our_scores(local, name, some))).max()
        gaps.append([exact, differing, np.abs(off).mean() / (scale.high - scale.low)])
    return [seconds, scoring, writing], np.max(gaps, axis=0)


def compare(
    peer: str, score: Score, write: Write, local: LocalModel, turns: dict[str, Prompts]
) -> None:
    """Print genlake's speed against a peer's, or exit if their numbers disagree.

    The sides take turns, so that a drift in the machine's speed falls on both.
    """
    times, gaps = {}, np.zeros(3)
    bounds = (1e-3, 0, 0.05) if product_dtype(local.model) == torch.float32 else (1, 0.25, 0.1)
    for name, prompts in turns.items():
        times[name], found = _turn(score, write, local, prompts)
        if not np.less_equal(gaps := np.maximum(gaps, found), bounds).all():
            raise SystemExit(f"{peer} disagrees on {name}: {_AGREEMENT.format(*found)}")
    seconds, scoring, writing = np.sum(list(times.values()), axis=0)
    each = ", ".join(f"{name} {sum(theirs) / ours:.1f}" for name, (ours, *theirs) in times.items())
    print(
        f"genlake ({seconds:.0f} s) is {(scoring + writing) / seconds:.1f} times as fast as {peer} "
        f"({scoring:.0f} s) and generate ({writing:.0f} s): {each}\n{_AGREEMENT.format(*gaps)}",
        flush=True,
    )


def main() -> None:
    """Find each peer's best batch size, and compare genlake with it."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--items", type=int, default=48)
    parser.add_argument("--subset", type=int, default=4, help="the items for minicons")
    parser.add_argument("--peers", nargs="+", choices=_PEERS, default=_PEERS)
    parser.add_argument("--model", default=USUAL)
    arguments, device = parser.parse_args(), choose_device()
    local = open_model(arguments.model, device)
    model = AutoModelForCausalLM.from_pretrained(
        arguments.model, dtype=product_dtype(local.model)
    ).to(device)
    tokenizer = AutoTokenizer.from_pretrained(arguments.model)
    # minicons takes every pad token for padding, so it must not be one that prompts hold.
    tokenizer.pad_token = next(
        t for t in tokenizer.get_added_vocab() if t not in local.chat.render("")
    )
    prompts = rendered(local, read_items(arguments.file, arguments.items))
    few = rendered(local, read_items(arguments.file, arguments.subset))
    sizes = (4, 8, 16, 32) if device == "cpu" else (16, 32, 64, 128, 256)
    write, pairs = partial(replies, model, tokenizer), _pairs("prevalence", prompts["prevalence"])
    texts = prompts["acceptability"][: sizes[-1]]
    reply_size = best_size({size: partial(write, texts, size) for size in sizes})
    # The harness answers about ten spellings with each sequence that it runs.
    peers = {
        "lm-eval": (harness, {q: {q: prompts[q]} for q in prompts}, pairs[: 10 * sizes[-1]]),
        "minicons": (minicons, {"the subset": few}, pairs[: sizes[-1]]),  # one batch of a run
    }
    for peer in arguments.peers:
        scorer, turns, trial = peers[peer]
        scorers = {size: scorer(model, tokenizer, size) for size in sizes}
        size = best_size({size: partial(score, trial) for size, score in scorers.items()})
        print(f"{peer} in batches of {size}, and generate in batches of {reply_size}", flush=True)
        compare(peer, scorers[size], partial(write, size=reply_size), local, turns)


if __name__ == "__main__":
    main()
