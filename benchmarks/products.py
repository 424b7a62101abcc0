"""float32 products from 16-bit weights, against the same products from float32 weights.

python -m benchmarks.products [MODEL | SHAPE] [--items N]

The products are those of a real batch of ratings, in its order, so weights come from memory and
not from the processor's cache. Both sides use the library that suits the processor.
"""

import argparse
from collections.abc import Callable
from functools import cache, partial
from statistics import median
from typing import Any

import torch
from torch import Tensor

from benchmarks.models import USUAL, open_model
from benchmarks.workload import STARTER, batches, rate, read_items, rendered, timed
from inference.local.devices import return_large_blocks
from inference.local.kernels.cpu import multiply, multiply_widening
from inference.local.kernels.narrow_weights import NarrowLinear


@torch.inference_mode()
def main() -> None:
    """Record the size of each product of some ratings, and time them both ways, in turn."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default=USUAL)
    parser.add_argument("--items", type=int, default=4)
    given, calls = parser.parse_args(), list[tuple[int, Tensor]]()
    return_large_blocks()
    local = open_model(given.model, "cpu", "float32")

    def record(layer: Any, inputs: Any) -> None:
        calls.append((inputs[0].shape[:-1].numel(), dict(layer.named_parameters())["weight"]))

    for layer in local.model.modules():
        if isinstance(layer, NarrowLinear):
            layer.register_forward_pre_hook(record)
    rate(local, batches(local, rendered(local, read_items(STARTER, given.items))), 3)
    wide, states = (
        {weight: weight.float() for weight in {weight for _, weight in calls}},
        cache(torch.randn),
    )

    def replay(product: Callable[..., Tensor], weights: dict[Tensor, Tensor]) -> None:
        for rows, weight in calls:
            product(states(rows, weight.shape[1]), weights.get(weight, weight), None)

    sides = (partial(replay, multiply, wide), partial(replay, multiply_widening, {}))
    shares = sorted(timed(sides[0])[0] / timed(sides[1])[0] for _ in range(5))
    print(
        f"16-bit weights: {median(shares):.0%} of the speed ({shares[0]:.0%} to {shares[-1]:.0%})"
    )


if __name__ == "__main__":
    main()
