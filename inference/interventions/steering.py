"""A local model's expected rating after a push on its hidden state."""

import logging
from collections.abc import Iterable, Sequence
from contextlib import nullcontext

import torch

from inference.answers.judgments import Judgment
from inference.answers.scales import Scale
from inference.interventions.pushed_scorers import Baseline, HookedScorer, Push, ResumedScorer
from inference.local.devices import minding_memory
from inference.local.kernels.blocks import find_blocks
from inference.local.kernels.mixed_precision import exact_products
from inference.local.model import UNSUITED_ERRORS, LocalModel, check_prompts, mismatch, self_check
from inference.local.ratings import LocalRater
from inference.local.scorers import Scorer

log = logging.getLogger("genlake")


class Steerer:
    """A rater of pushed prompts, which resumes from the pushed layer if a self-check allows it."""

    def __init__(self, local: LocalModel) -> None:
        find_blocks(local.model)
        self.local = local
        self._checked: set[int] = set()
        # Blocks that take more than states from lower ones, such as their keys, are at the top.
        depth = local.text.layers
        self.hooked_because = local.plain_because or self._check([(depth + 1) // 2, depth - 1 or 1])
        """The reason why each push takes a whole forward pass, or None if pushes resume."""
        self._rater = LocalRater(local)
        self._baseline: Baseline | None = None

    @minding_memory()
    @torch.inference_mode()
    def steer(
        self, pushes: Sequence[Push], scale: Scale, max_reply_tokens: int
    ) -> tuple[list[Judgment], int]:
        """Return one batch's judgments, whose replies are cut short, and the tokens computed.

        The unpushed prompts are kept for the next batch, so put a prompt's batches in a row.
        """
        try:
            return self._steer(pushes, scale, max_reply_tokens)
        except BaseException:
            self._baseline = None  # a pass that broke off has left it half extended
            raise

    def _steer(
        self, pushes: Sequence[Push], scale: Scale, max_reply_tokens: int
    ) -> tuple[list[Judgment], int]:
        if not self.hooked_because and (reason := self._check(push.layer for push in pushes)):
            log.warning("Steering goes on with a plain hook, which is much slower: %s", reason)
            self.hooked_because, self._baseline = reason, None
        prompts = list(dict.fromkeys(push.prompt for push in pushes))
        if self._baseline and not self._baseline.row_of.keys() >= set(prompts):
            self._baseline = None
        before = self._tokens_computed()
        if not (self._baseline or self.hooked_because):
            self._baseline = Baseline(self.local.model, prompts)
        found: dict[int, Judgment] = {}
        with self.local.eagerly() if self.hooked_because else nullcontext():
            for layer in dict.fromkeys(push.layer for push in pushes):
                here = [index for index, push in enumerate(pushes) if push.layer == layer]
                scales = [scale] * len(here)
                judged = self._rater.judge(
                    self._scorer, [pushes[i] for i in here], scales, max_reply_tokens, writes=False
                )
                found |= zip(here, judged, strict=True)
        return [found[index] for index in range(len(pushes))], self._tokens_computed() - before

    def _check(self, layers: Iterable[int]) -> str | None:
        """Return why the model cannot resume from one of these layers, checking each only once."""
        if not (new := [layer for layer in dict.fromkeys(layers) if layer not in self._checked]):
            return None
        with exact_products(self.local.model):
            reason = _cannot_resume(self.local, new)
        self._checked.update(new)
        return reason

    def _scorer(self, pushes: Sequence[Push]) -> Scorer:
        if self._baseline:
            return ResumedScorer(self._baseline, pushes)
        return HookedScorer(self.local.model, pushes)

    def _tokens_computed(self) -> int:
        unpushed = self._baseline.tokens_computed if self._baseline else 0
        return self._rater.tokens_computed + unpushed


@torch.inference_mode()
def _cannot_resume(local: LocalModel, layers: Sequence[int]) -> str | None:
    """Return why resuming from one of these layers disagrees with a plain hook, or None.

    The check is needed because resuming leans on how transformers runs its blocks.
    """
    prompts, baseline = check_prompts(local.text), None
    for layer in layers:
        try:
            baseline = baseline or Baseline(local.model, [tuple(prompt) for prompt in prompts])
            # As large as the states themselves, and just before the end, where it counts most.
            shifts = baseline.recording.states(layer)[[2, 3]].float().roll(1, -1)
            pushes = [
                Push(tuple(prompt), len(prompt) - 2, layer, shift)
                for prompt, shift in zip(prompts, shifts, strict=True)
            ]
            resumed = self_check(ResumedScorer(baseline, pushes), prompts)
        except torch.OutOfMemoryError:
            raise
        except UNSUITED_ERRORS as error:
            return f"it fails to resume from layer {layer} ({type(error).__name__})"
        with local.eagerly():
            hooked = self_check(HookedScorer(local.model, pushes), prompts)
        if distance := mismatch(resumed, hooked, local.model):
            return f"its probabilities change by {distance:.2g} when it resumes from layer {layer}"
    return None
