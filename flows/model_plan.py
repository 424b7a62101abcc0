"""What one model of a study will be asked, and how much of that is still missing."""

from collections import Counter
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple
from uuid import UUID

from sqlalchemy import Connection

from flows.model_section import ModelSection
from flows.prompt_plan import Trial
from lake.materials import Rater
from lake.probes import Probe, sizes
from lake.prompts import Prompt, answered, size

if TYPE_CHECKING:
    from flows.probe_plan import ProbeTrial
    from flows.steering_plan import Progress


class Work(NamedTuple):
    unit: str
    stored: int
    missing: int
    skipped: int
    tokens: int
    """Of what is missing."""
    effort: int
    """The same with the replies' tokens, as passes of one token through the whole model."""


@dataclass(frozen=True, kw_only=True)
class ModelPlan:
    section: ModelSection
    rater: Rater
    device: str
    batch_tokens: int
    unable: dict[str, str]
    """The study's experiments that it cannot do, and why."""
    trials: list[Trial]
    missing: dict[UUID, Prompt]
    probe_trials: "list[ProbeTrial]" = field(default_factory=list)
    missing_probes: dict[UUID, Probe] = field(default_factory=dict)
    steering: "list[Progress]" = field(default_factory=list)

    def work(self) -> Iterator[Work]:
        if self.trials:
            asked = [trial.prompt.id if trial.prompt else None for trial in self.trials]
            tokens = sum(prompt.tokens for prompt in self.missing.values())
            effort = sum(map(size, self.missing.values()))
            yield _work("prompts", asked, self.missing, tokens, effort)
        if self.probe_trials:
            asked = [trial.probe.id if trial.probe else None for trial in self.probe_trials]
            tokens = sum(sizes(self.missing_probes.values()).values())
            yield _work("texts", asked, self.missing_probes, tokens, tokens)

    def skips(self) -> Counter[tuple[str, str]]:
        """How many items are left out of what, and why. Rejected items are not counted."""
        named: list[tuple[str, Trial | ProbeTrial]] = [(t.question.name, t) for t in self.trials]
        named += [(trial.measure, trial) for trial in self.probe_trials]
        items = {
            (what, trial.skip_reason, trial.dataset, trial.entry.item.sentence)
            for what, trial in named
            if trial.skip_reason and not trial.entry.outcome.skip_reason
        }
        return Counter((what, reason) for what, reason, _, _ in sorted(items))

    def cost(self) -> str | None:
        """None if nothing is missing."""
        return ", ".join(f"{w.missing:,} {w.unit}" for w in self.work() if w.missing) or None


def missing_prompts(connection: Connection, trials: list[Trial]) -> dict[UUID, Prompt]:
    prompts = {trial.prompt.id: trial.prompt for trial in trials if trial.prompt}
    stored = answered(connection, prompts)
    return {key: prompt for key, prompt in prompts.items() if key not in stored}


def _work(
    unit: str, asked: list[UUID | None], missing: Container[UUID], tokens: int, effort: int
) -> Work:
    skipped, lacking = asked.count(None), sum(request in missing for request in asked)
    return Work(unit, len(asked) - skipped - lacking, lacking, skipped, tokens, effort)
