"""How far 16 bits and quantised weights move expected ratings, and at what speed.

python -m benchmarks.precision [MODEL] [--items N]
"""

import argparse
from functools import partial

import numpy as np

from benchmarks.models import USUAL
from benchmarks.workload import (
    SCALES,
    STARTER,
    batches,
    expected_ratings,
    rate,
    read_items,
    rendered,
    timed,
)
from inference.local.checkpoints import from_hub
from inference.local.devices import choose_device
from inference.local.loading import load_model


def main() -> None:
    """Rate the same prompts in each dtype, and print the differences from float32."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default=USUAL)
    parser.add_argument("--items", type=int, default=8)
    arguments, exact = parser.parse_args(), None
    kinds = [(dtype, None) for dtype in ("float32", "bfloat16", "float16")]
    for dtype, quantize in [*kinds, ("float32", "int8"), ("float32", "int4")]:
        local = load_model(from_hub(arguments.model), choose_device(), dtype, quantize)
        prompts = rendered(local, read_items(STARTER, arguments.items))
        seconds, found = timed(partial(rate, local, batches(local, prompts)))
        exact = exact or found
        said = [f"{quantize or dtype}: {seconds:.1f} s"]
        for points in sorted({len(scale.values) for scale in SCALES.values()}):
            texts = [
                t for name in prompts if len(SCALES[name].values) == points for t in prompts[name]
            ]
            rated, wanted = (expected_ratings(each[t] for t in texts) for each in (found, exact))
            gaps = np.abs(rated - wanted)
            said.append(f"on {points} points, mean {gaps.mean():.2g} and largest {gaps.max():.2g}")
        changed = sum(found[text].reply != exact[text].reply for text in exact)
        print("; ".join([*said, f"{changed} of {len(exact)} replies changed"]), flush=True)
        del local


if __name__ == "__main__":
    main()
