"""Ratings and steering on a host that has only torch and transformers.

python -m benchmarks.inference [MODEL | SHAPE | config.json] [--items N] [--steered N]
"""

import argparse
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any

import torch
from torch import nn

from benchmarks import steering
from benchmarks.models import SHAPES, USUAL, open_model
from benchmarks.workload import SCALES, STARTER, Prompts, rate, read_items, rendered, timed
from inference.cpu_kernels import use_onednn
from inference.devices import choose_device, choose_dtype
from inference.judgments import Judgment
from inference.local_model import LocalModel

Judgments = dict[str, list[Judgment]]


@torch.inference_mode()
def multiply_rate(device: torch.device, dtype: torch.dtype) -> float:
    """FLOPs a second on large square matrices, with the better of the kernels at hand."""
    size, repeats = (8192, 20) if device.type == "cuda" else (2048, 1)
    layer = nn.Linear(size, size, bias=False, device=device, dtype=dtype)

    def multiply() -> float:
        return float([layer(layer.weight)[0, 0].clone() for _ in range(repeats)][-1])

    seconds = [timed(multiply)[0] for _ in range(8)]
    use_onednn(layer)
    seconds += [timed(multiply)[0] for _ in range(8)]
    return 2 * size**3 * repeats / min(seconds)


def against_the_multiply_rate(local: LocalModel, prompts: Prompts) -> None:
    """Only linear layers count as work, and everything counts as time."""
    flops = 0

    def count(layer: nn.Module, inputs: Any) -> None:
        nonlocal flops
        flops += 2 * inputs[0].numel() * layer.get_parameter("weight").shape[0]

    rate(local, {name: texts[:1] for name, texts in prompts.items()})  # warms up
    with ExitStack() as hooks:
        for layer in local.model.modules():
            if isinstance(layer, nn.Linear):
                hooks.enter_context(layer.register_forward_pre_hook(count))
        seconds, _ = timed(partial(rate, local, prompts))
    ours, best = flops / seconds, multiply_rate(local.model.device, local.model.dtype)
    print(
        f"{sum(map(len, prompts.values()))} judgments in {seconds:.1f} s: {ours / 1e9:,.0f} of "
        f"{best / 1e9:,.0f} GFLOP/s, {ours / best:.0%} of the multiply rate"
    )


def against_the_plain_path(local: LocalModel, prompts: Prompts) -> None:
    seconds, ours = timed(partial(rate, local, prompts))
    with local.eagerly():
        slow, plain = timed(partial(rate, replace(local, plain_because="benchmark"), prompts))
    print(f"the token tree is {slow / seconds:.1f} times as fast as the plain path; ", end="")
    print(_difference(ours, plain))


def against_other_hardware(local: LocalModel, prompts: Prompts) -> None:
    """Moves and converts the model, which is then of no further use."""
    device, found = local.model.device.type, {}
    for place, dtype in dict.fromkeys(
        [(device, "float32"), ("cpu", "float32"), (device, "bfloat16")]
    ):
        local.model.to(place)
        for weight in local.model.parameters():  # not its buffers, which rotate in float32
            weight.data = weight.data.to(getattr(torch, dtype))
        found[f"{dtype} on {place}"] = rate(local, prompts)
    reference = found.pop("float32 on cpu")
    for name, judgments in found.items():
        print(f"{name} against float32 on cpu: {_difference(judgments, reference)}")


def _difference(one: Judgments, other: Judgments) -> str:
    gaps: dict[int, float] = {}
    same = []
    for name, judgments in one.items():
        for a, b in zip(judgments, other[name], strict=True):
            gap = abs((a.expected_rating or 0) - (b.expected_rating or 0))
            points = len(SCALES[name].values)
            gaps[points] = max(gaps.get(points, 0), gap)
            same.append(a.written_rating == b.written_rating)
    within = " and ".join(f"{gap:.2g} on {points} points" for points, gap in gaps.items())
    return f"expected ratings within {within}; {sum(same)} of {len(same)} written ones equal"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"Shapes: {', '.join(SHAPES)}")
    parser.add_argument("model", nargs="?", default=USUAL)
    parser.add_argument("--items", type=int, help="48 on a CPU, 480 on a card")
    parser.add_argument("--steered", type=int, help="1 on a CPU, 8 on a card")
    arguments, device = parser.parse_args(), choose_device()
    items, steered = (48, 1) if device == "cpu" else (480, 8)
    local = open_model(arguments.model, device, choose_dtype("auto", device))
    if local.plain_because:
        raise SystemExit(f"This model does not take the token tree: {local.plain_because}")
    print(f"{arguments.model} on {device}, in {local.model.dtype}")
    against_the_multiply_rate(local, rendered(local, read_items(STARTER, arguments.items or items)))
    steering.against_a_hook(local, arguments.steered or steered)
    few = rendered(local, read_items(STARTER, 14))
    against_the_plain_path(local, {"acceptability": few["acceptability"]})
    against_other_hardware(local, {name: few[name] for name in ("acceptability", "prevalence")})


if __name__ == "__main__":
    main()
