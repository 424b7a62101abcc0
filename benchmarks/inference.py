"""Ratings and steering on a host that has only torch and transformers.

python -m benchmarks.inference [MODEL | SHAPE | config.json] [--items N] [--steered N]
"""

import argparse
from dataclasses import replace
from functools import partial
from statistics import median

import numpy as np

from benchmarks import steering
from benchmarks.models import USUAL, open_model
from benchmarks.workload import (
    REPLY_TOKENS,
    STARTER,
    Prompts,
    batches,
    expected_ratings,
    rate,
    read_items,
    rendered,
    timed,
)
from inference.answers.judgments import Judgment
from inference.check.random_models import SHAPES, is_random
from inference.check.speed import counting_flops, multiply_rates
from inference.local.devices import choose_device
from inference.local.kernels.mixed_precision import product_dtype
from inference.local.model import LocalModel

Judgments = dict[str, Judgment]


def against_the_multiply_rate(local: LocalModel, prompts: Prompts, reply_tokens: int) -> None:
    """Print the speed of ratings as a share of the machine's multiply rate.

    Only linear layers count as work, and everything counts as time. A shared machine's rate drifts,
    so it is measured anew after each batch.
    """
    seconds, rates = 0.0, []
    rate(local, [{name: texts[:1] for name, texts in prompts.items()}])  # warms up
    with counting_flops(local.model) as flops:
        for batch in batches(local, prompts):
            seconds += timed(partial(rate, local, [batch], reply_tokens))[0]
            rates += multiply_rates(local.model.device, product_dtype(local.model))
    ours, usual, best = sum(flops) / seconds / 1e9, median(rates) / 1e9, max(rates) / 1e9
    print(
        f"{sum(map(len, prompts.values()))} judgments in {seconds:.1f} s at {ours:,.0f} GFLOP/s: "
        f"{ours / usual:.0%} of the median multiply rate ({usual:,.0f}), and {ours / best:.0%} of "
        f"its best trial ({best:,.0f})"
    )


def against_the_plain_path(local: LocalModel, prompts: Prompts) -> None:
    """Print how much faster the token tree is than the plain path, and how their ratings differ."""
    seconds, ours = timed(partial(rate, local, [prompts]))
    with local.eagerly():
        slow, plain = timed(partial(rate, replace(local, plain_because="benchmark"), [prompts]))
    print(f"the token tree is {slow / seconds:.1f} times as fast as the plain path; ", end="")
    print(_difference(ours, plain))


def _difference(one: Judgments, other: Judgments) -> str:
    gaps = np.abs(expected_ratings(one.values()) - expected_ratings(other[text] for text in one))
    points = np.array([len(judgment.distribution or ()) for judgment in one.values()])
    within = " and ".join(
        f"{gaps[points == n].max():.2g} (mean {gaps[points == n].mean():.2g}) on {n} points"
        for n in np.unique(points)
    )
    same = sum(judgment.reply == other[text].reply for text, judgment in one.items())
    return f"expected ratings within {within}; {same} of {len(one)} replies equal"


def main() -> None:
    """Run each comparison on one model."""
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"Shapes: {', '.join(SHAPES)}")
    parser.add_argument("model", nargs="?", default=USUAL)
    parser.add_argument("--items", type=int, help="48 on a CPU, 480 on a GPU")
    parser.add_argument("--steered", type=int, help="2 on a CPU, 8 on a GPU")
    parser.add_argument("--dtype", default="auto")
    arguments, device = parser.parse_args(), choose_device()
    items, steered = (48, 2) if device == "cpu" else (480, 8)
    local = open_model(arguments.model, device, arguments.dtype)
    if local.plain_because:
        raise SystemExit(f"This model does not take the token tree: {local.plain_because}")
    print(f"{arguments.model} on {device}, in {product_dtype(local.model)}")
    # Random weights never end a reply, where a real model's is about three tokens long.
    reply_tokens = 3 if is_random(arguments.model) else REPLY_TOKENS
    prompts = rendered(local, read_items(STARTER, arguments.items or items))
    against_the_multiply_rate(local, prompts, reply_tokens)
    steering.against_a_hook(local, arguments.steered or steered)
    few = rendered(local, read_items(STARTER, 14))
    against_the_plain_path(local, {"acceptability": few["acceptability"][:6]})


if __name__ == "__main__":
    main()
