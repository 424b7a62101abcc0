"""The steering sweep against a batched, hooked forward pass that scores the same answers.

python -m benchmarks.steering [MODEL] [--items N]

The hooked pass runs the whole model on each whole prompt. It has transformers' fastest attention,
no padding, the best of several batch sizes, logits only where they are read, and all of a prompt's
answer tokens in that one pass, chosen with hindsight. A batch is at most the 28 pushes of one item.
"""

import argparse
from collections import defaultdict
from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor

from benchmarks.models import USUAL, open_model
from benchmarks.workload import (
    QUESTIONS,
    REPLY_TOKENS,
    SCALES,
    STARTER,
    best_size,
    expected_ratings,
    read_items,
    timed,
)
from inference.answers.judgments import Judgment
from inference.answers.walk import Branch
from inference.interventions.pushed_scorers import Push
from inference.interventions.steering import Steerer
from inference.local.devices import choose_device
from inference.local.kernels.blocks import changing
from inference.local.kernels.mixed_precision import product_dtype
from inference.local.model import LocalModel
from inference.local.ratings import LocalRater
from inference.local.readings import mean_states
from inference.local.scorers import Request, Scorer
from inference.local.text.spans import Span

_QUESTION, _SCALE = QUESTIONS["acceptability"], SCALES["acceptability"]
_DIRECTIONS, _DOSES = 7, (-1, -0.5, 0.5, 1)
Noted = dict[int, list[Branch]]
"""The answer branches of each push, by its `id`."""


def the_papers_pushes(local: LocalModel, items: int) -> list[list[list[Push]]]:
    """Return pushes of the real size along random directions, by layer and then by item."""
    stems = [_QUESTION["stem"].format(**item) for item in read_items(STARTER)]
    texts = [local.chat.render(f"{stem} {_QUESTION['instruction']}") for stem in stems]
    starts = local.chat.encode([text.partition(" Answer with")[0] for text in texts])
    states, _ = mean_states(local, [Span(tuple(ids), len(ids) - 1, len(ids)) for ids in starts])
    distances = (states - states.mean(0)).norm(dim=-1).mean(0)
    torch.manual_seed(0)
    directions = torch.nn.functional.normalize(torch.randn(_DIRECTIONS, states.shape[-1]))
    depth = local.text.layers
    return [
        [
            [
                Push(tuple(ids), len(start) - 1, layer, dose * distances[layer - 1] * direction)
                for direction in directions
                for dose in _DOSES
            ]
            for ids, start in zip(local.chat.encode(texts[:items]), starts, strict=False)
        ]
        for layer in range(1, depth + 1)
        if 40 * depth <= 100 * layer <= 85 * depth
    ]


class _Noting(Steerer):
    """A steerer that notes the branches that each push follows."""

    def __init__(self, local: LocalModel) -> None:
        super().__init__(local)
        self.branches: Noted = defaultdict(list)

    def check(self, layers: list[int]) -> None:
        """Do the self-checks that a run's first batch does, and exit if one fails."""
        if reason := self.hooked_because or self._check(layers):
            raise SystemExit(f"This model cannot resume from a layer: {reason}")

    def _scorer(self, pushes: Sequence[Push]) -> Scorer:
        scorer = super()._scorer(pushes)
        extend = scorer.extend

        def noting(requests: Sequence[Request]) -> Tensor:
            for row, branch in requests:
                self.branches[id(pushes[row])].append(branch)
            return extend(requests)

        vars(scorer)["extend"] = noting
        return scorer


class _OnePass:
    """One prompt under several pushes, with its answer branches behind it under a tree mask."""

    tokens_computed = 0

    def __init__(self, local: LocalModel, noted: Noted, pushes: Sequence[Push]) -> None:
        self._model, self._noted, self._pushes = local.model, noted, pushes
        self.places: list[list[int]] = []
        self._run()

    def _run(self) -> None:
        model, pushes = self._model, self._pushes
        branches = sorted({b for push in pushes for b in self._noted[id(push)]}, key=len)
        prompt, position, layer, *_ = pushes[0]
        size = len(prompt) + len(branches)
        self._places = {branch: place for place, branch in enumerate([(), *branches])}
        visible = torch.ones(size, size, dtype=torch.bool).tril()
        for row, branch in enumerate(branches, len(prompt)):
            visible[row, len(prompt) :] = torch.tensor([branch[: len(b)] == b for b in branches])
        ids = [*prompt, *(branch[-1] for branch in branches)]
        positions = [*range(len(prompt)), *(len(prompt) + len(branch) - 1 for branch in branches)]

        def push(states: Tensor) -> Tensor:
            states[:, position] += torch.stack([each.shift for each in pushes]).to(states)
            return states

        with changing(model, layer, push):
            self._logits: Tensor = model(
                input_ids=torch.tensor([ids] * len(pushes), device=model.device),
                position_ids=torch.tensor([positions], device=model.device),
                attention_mask=visible[None, None].to(model.device),
                logits_to_keep=len(self._places),
                use_cache=False,
            ).logits

    def start(self, *, every_token: bool = False) -> Tensor:
        return self._logits[:, 0]

    def extend(self, requests: Sequence[Request]) -> Tensor:
        if lacking := [(row, branch) for row, branch in requests if branch not in self._places]:
            for row, branch in lacking:
                self._noted[id(self._pushes[row])].append(branch)
            self._run()
        return torch.stack([self._logits[row, self._places[branch]] for row, branch in requests])


@torch.inference_mode()
def hooked(
    local: LocalModel, groups: list[list[Push]], branches: Noted, size: int
) -> list[Judgment]:
    """Judge each group's pushes by hooked forward passes, `size` pushes at a time."""
    rater, scorer, found = LocalRater(local), partial(_OnePass, local, branches), []
    with local.eagerly():
        local.model.set_attn_implementation("sdpa")
        for batch in (g[first : first + size] for g in groups for first in range(0, len(g), size)):
            found += rater.judge(scorer, batch, [_SCALE] * len(batch), REPLY_TOKENS, writes=False)
    return found


def against_a_hook(local: LocalModel, items: int) -> None:
    """Print the sweep's speed against the hook's, or exit if their ratings disagree.

    They take turns layer by layer, so that a drift in the machine's speed falls on both.
    """
    steerer, ours, theirs, gap, size = _Noting(local), 0.0, 0.0, 0.0, 0
    layers = the_papers_pushes(local, items)
    checks, _ = timed(partial(steerer.check, [groups[0][0].layer for groups in layers]))
    exact = product_dtype(local.model) == torch.float32
    for groups in layers:
        pushes = [push for group in groups for push in group]
        seconds, (judged, _) = timed(partial(steerer.steer, pushes, _SCALE, REPLY_TOKENS))
        trial = partial(hooked, local, groups[:1], steerer.branches)
        size = size or best_size({n: partial(trial, n) for n in (7, 14, 28)})
        hook = partial(hooked, local, groups, steerer.branches, size)
        if not exact:
            hook()  # rounding may lead it down other branches, which it then knows beforehand
        slow, expected = timed(hook)
        ours, theirs = ours + seconds, theirs + slow
        gap = np.abs(expected_ratings(judged) - expected_ratings(expected)).max(initial=gap)
    if not gap <= (_SCALE.tolerance if exact else 0.5):
        raise SystemExit(f"The sweep and the hook disagree by {gap:.2g}")
    print(
        f"{len(layers) * len(pushes)} pushes in {ours:.1f} s: {theirs / ours:.2f} times as fast as "
        f"a hook in batches of {size}; expected ratings within {gap:.0e}. With the {checks:.1f} s "
        f"of the layers' self-checks, which a run does once: {theirs / (ours + checks):.2f} times"
    )


def main() -> None:
    """Compare the sweep with the hook on one model."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default=USUAL)
    parser.add_argument(
        "--items", type=int, default=2, help="those of one batch: 2 in a run on a CPU"
    )
    arguments, device = parser.parse_args(), choose_device()
    local = open_model(arguments.model, device)
    against_a_hook(local, arguments.items)


if __name__ == "__main__":
    main()
