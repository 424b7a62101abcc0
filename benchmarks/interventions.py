"""What a pair, a hold and an erasure cost beside a single push.

python -m benchmarks.interventions [MODEL]

All take the same prompts at the sweep's lowest layer, where a hold has the most layers to act in.
They take turns, and the fastest of three rounds counts.
"""

import sys
from functools import partial

import torch

from benchmarks.models import USUAL, open_model
from benchmarks.steering import the_papers_pushes
from benchmarks.workload import REPLY_TOKENS, SCALES, timed
from inference.interventions.clamps import Clamp
from inference.interventions.steering import Steerer
from inference.local.devices import choose_device


def main(model: str) -> None:
    """Print the time of each kind of intervention against a single push."""
    local = open_model(model, choose_device())
    single, steerer = the_papers_pushes(local, 1)[0][0], Steerer(local)
    layer, along = single[0].layer, torch.nn.functional.normalize(single[0].shift, dim=0)
    hold = tuple(Clamp(later, along, along) for later in range(layer + 1, local.text.layers))
    kinds = {
        "A push": single,
        "A pair": [push._replace(shift=push.shift + single[-1].shift) for push in single],
        "A hold": [push._replace(clamps=hold) for push in single],
        "An erasure": [
            push._replace(shift=0 * along, clamps=(Clamp(layer, along, along, float(number)),))
            for number, push in enumerate(single)
        ],
    }
    steer = partial(steerer.steer, scale=SCALES["acceptability"], max_reply_tokens=REPLY_TOKENS)
    rounds = [[timed(partial(steer, pushes))[0] for pushes in kinds.values()] for _ in range(3)]
    best = [min(times) for times in zip(*rounds, strict=True)]
    for kind, seconds in zip(kinds, best, strict=True):
        print(f"{kind}: {len(single)} in {seconds:.1f} s, {seconds / best[0]:.2f} times a push")


if __name__ == "__main__":
    main(sys.argv[1] if sys.argv[1:] else USUAL)
