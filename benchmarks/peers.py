"""genlake's ratings against lm-evaluation-harness and minicons, on the same weights and threads.

python -m benchmarks.peers ITEMS.csv [--items N] [--model ID]

The peers score each answer's plain spellings, such as 2 and +2, and write replies with batched
`generate`. Their numbers are checked against genlake's before any time is shown.
"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from benchmarks.models import USUAL, open_model
from benchmarks.workload import REPLY_TOKENS, SCALES, Prompts, rate, read_items, rendered, timed
from inference.devices import choose_device, choose_dtype
from inference.local_model import LocalModel
from inference.scales import Scale

Pairs = list[tuple[str, str]]
Score = Callable[[Pairs, int], list[float]]
"""The log-probability of each answer after its prompt, in batches of a size."""


def spellings(scale: Scale) -> dict[str, int]:
    signed = {f"+{value}": value for value in scale.values if value > 0 > scale.low}
    return {str(value): value for value in scale.values} | signed


def harness(model: Any, tokenizer: Any, pairs: Pairs, size: int) -> list[float]:
    from lm_eval.api.instance import Instance
    from lm_eval.models.huggingface import HFLM

    requests = [Instance("loglikelihood", {}, pair, index) for index, pair in enumerate(pairs)]
    scorer = HFLM(model, tokenizer=tokenizer, batch_size=size, add_bos_token=False)
    return [log_prob for log_prob, _ in scorer.loglikelihood(requests, disable_tqdm=True)]


def minicons(model: Any, tokenizer: Any, pairs: Pairs, size: int) -> list[float]:
    from minicons.scorer import IncrementalLMScorer

    scorer, found = IncrementalLMScorer(model, str(model.device), tokenizer=tokenizer), []
    for first in range(0, len(pairs), size):
        prompts, answers = map(list, zip(*pairs[first : first + size], strict=True))
        found += scorer.conditional_score(prompts, answers, "", lambda each: each.sum().item())
    return found


@torch.inference_mode()
def replies(model: Any, tokenizer: Any, texts: list[str], size: int) -> list[str]:
    found = []
    for first in range(0, len(texts), size):
        batch = tokenizer(
            texts[first : first + size],
            add_special_tokens=False,
            padding=True,
            padding_side="left",
            return_tensors="pt",
        ).to(model.device)
        ids = model.generate(**batch, max_new_tokens=REPLY_TOKENS, do_sample=False)
        found += tokenizer.batch_decode(
            ids[:, batch.input_ids.shape[1] :], skip_special_tokens=True
        )
    return found


def _pairs(prompts: Prompts) -> Pairs:
    asked = ((text, SCALES[name]) for name, texts in prompts.items() for text in texts)
    return [(text, answer) for text, scale in asked for answer in spellings(scale)]


def _best_size(work: Callable[[int], object], sizes: tuple[int, ...]) -> int:
    return min(sizes, key=lambda size: timed(partial(work, size))[0])


@torch.inference_mode()
def _our_scores(local: LocalModel, prompts: Prompts) -> list[float]:
    """The peers' own quantity, from the token tree: no other spellings, no end of the number."""
    found = []
    for name, text in ((name, text) for name, texts in prompts.items() for text in texts):
        answers = [tuple(ids) for ids in local.chat.encode(list(spellings(SCALES[name])))]
        scorer = local.scorer(local.model, local.chat.encode([text]))
        after: dict[tuple[int, ...], torch.Tensor] = {(): scorer.start()[0]}
        for length in range(1, max(map(len, answers))):
            starts = list({answer[:length] for answer in answers if len(answer) > length})
            after |= zip(starts, scorer.extend([(0, start) for start in starts]), strict=True)
        after = {start: logits.float().log_softmax(-1) for start, logits in after.items()}
        found += [sum(float(after[a[:n]][a[n]]) for n in range(len(a))) for a in answers]
    return found


def compare(
    name: str, score: Score, write: Callable[..., list[str]], local: LocalModel, prompts: Prompts
) -> None:
    trial, sizes = {"acceptability": prompts["acceptability"][:4]}, (2, 4, 8, 16)
    if local.model.device.type == "cuda":
        trial, sizes = prompts, (16, 32, 64, 128)
    texts = [text for some in prompts.values() for text in some]
    size = _best_size(partial(score, _pairs(trial)), sizes)
    reply_size = _best_size(partial(write, texts[: sizes[-1]]), sizes[1:])
    scoring, scores = timed(partial(score, _pairs(prompts), size))
    writing, written = timed(partial(write, texts, reply_size))
    seconds, ours = timed(partial(rate, local, prompts))

    gap = np.abs(np.subtract(scores, _our_scores(local, prompts))).max()
    same = np.array(written) == [judgment.reply for some in ours.values() for judgment in some]
    if local.model.dtype == torch.float32 and (gap > 1e-3 or not same.all()):
        raise SystemExit(f"{name} disagrees: by {gap:.2g}, and in {(~same).sum()} replies")
    print(
        f"{len(texts)} judgments in {seconds:.0f} s: {(scoring + writing) / seconds:.1f} times as "
        f"fast as {name} ({scoring:.0f} s in batches of {size}) and generate ({writing:.0f} s in "
        f"batches of {reply_size}); log-probabilities within {gap:.0e}; {same.sum()} replies equal"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--items", type=int, default=48)
    parser.add_argument("--subset", type=int, default=4, help="the items for minicons")
    parser.add_argument("--model", default=USUAL)
    arguments, device = parser.parse_args(), choose_device()
    local = open_model(arguments.model, device, dtype := choose_dtype("auto", device))
    model = AutoModelForCausalLM.from_pretrained(arguments.model, dtype=dtype).to(device)
    tokenizer = AutoTokenizer.from_pretrained(arguments.model)
    # minicons takes every pad token for padding, so it must not be one that prompts hold.
    tokenizer.pad_token = next(
        t for t in tokenizer.get_added_vocab() if t not in local.chat.render("")
    )
    peers = [
        ("lm-evaluation-harness", harness, arguments.items),
        ("minicons", minicons, arguments.subset),
    ]
    for name, score, items in peers:
        prompts = rendered(local, read_items(arguments.file, items))
        compare(
            name,
            partial(score, model, tokenizer),
            partial(replies, model, tokenizer),
            local,
            prompts,
        )


if __name__ == "__main__":
    main()
