"""The one model that a process keeps loaded from batch to batch."""

import logging
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from lake import settings
from lake.database import open_lake
from lake.runs import models_of

if TYPE_CHECKING:
    from inference.checkpoints import Checkpoint
    from inference.local_model import LocalModel
    from inference.steering import Steerer

log = logging.getLogger("genlake")


@dataclass
class Held:
    rater: str
    local: "LocalModel"
    share: float
    """How much of a batch fits in memory."""

    @cached_property
    def steerer(self) -> "Steerer":
        from inference.steering import Steerer

        steerer = Steerer(self.local)
        if steerer.hooked_because:
            notice = "%s is steered with a plain hook, which is much slower: %s"
            log.warning(notice, self.rater, steerer.hooked_because)
        return steerer


_held: dict[tuple[int, str], Held] = {}


def held(run_id: int, rater: str) -> Held:
    from inference.capacity import fitting_tokens
    from inference.local_model import load_model

    if (run_id, rater) not in _held:
        release()
        with open_lake().connect() as connection:
            model = models_of(connection, run_id)[rater]
        log.info("%s: loading %s in %s", rater, model.source, model.dtype)
        local = load_model(checkpoint_of(run_id, rater), model.device, model.dtype)
        if local.plain_because:
            notice = "%s takes the plain path, which is much slower: %s"
            log.warning(notice, rater, local.plain_because)
        share = fitting_tokens(local.model, model.batch_tokens) / model.batch_tokens
        _held[run_id, rater] = Held(rater, local, share)
    return _held[run_id, rater]


def release() -> None:
    if _held:
        from inference.devices import free_memory

        _held.clear()
        free_memory()


def checkpoint_of(run_id: int, rater: str) -> "Checkpoint":
    from inference.checkpoints import pinned

    with open_lake().connect() as connection:
        model = models_of(connection, run_id)[rater]
    return pinned(model.source, model.revision, settings.hash_cache())
