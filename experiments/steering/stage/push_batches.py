"""The step that answers pushed prompts: read each push with its vectors, and steer the model."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from uuid import UUID

import torch
from sqlalchemy import Connection
from torch import Tensor

from engine.batches import BatchStep, store_in
from engine.computing import Computed
from engine.loaded_model import LoadedModel
from experiments.steering import tables
from experiments.steering.stage.stored import read_fits, read_holds, read_unanswered
from inference.answers.scales import Scale
from inference.interventions.clamps import Clamp
from inference.interventions.pushed_scorers import Push
from inference.interventions.steering import Steerer

log = logging.getLogger("genlake")


class PushRequest(NamedTuple):
    """A row of `core.pushes` with all that it refers to. A batch's requests share their vectors."""

    id: UUID
    text: str
    position: int
    scale: Scale
    max_reply_tokens: int
    layer: int
    shifts: Sequence[tuple[float, Tensor]]
    """The length and the direction of each shift. The push is their sum."""
    clamps: tuple[Clamp, ...]

    def push(self, prompt: Sequence[int]) -> Push:
        """Return the change to make, given the tokens of the request's text."""
        shift = torch.stack([length * direction for length, direction in self.shifts]).sum(0)
        return Push(tuple(prompt), self.position, self.layer, shift, self.clamps)


def read_pushes(connection: Connection, ids: list[UUID]) -> list[PushRequest]:
    """Read those of these pushes that have no judgment yet."""
    rows = read_unanswered(connection, ids)
    keys = {key for row in rows for key in (row.direction_id, row.second_direction_id) if key}
    directions = read_fits(connection, tables.directions, keys)
    vectors = {key: torch.tensor(direction.vector) for key, direction in directions.items()}
    holds: dict[UUID | None, tuple[Clamp, ...]] = defaultdict(tuple)
    for each in read_holds(connection, {row.hold_id for row in rows if row.hold_id}):
        holds[each.hold_id] += (Clamp(each.layer, along := torch.tensor(each.vector), along),)
    fitted = read_fits(connection, tables.erasers, {row.eraser_id for row in rows if row.eraser_id})
    erasers = {
        key: Clamp(each.layer, torch.tensor(each.reader), torch.tensor(each.writer), each.centre)
        for key, each in fitted.items()
    }
    requests = []
    for row in rows:
        scale = Scale(row.scale_low, row.scale_high)
        asked = row.id, row.text, row.position, scale, row.decoding["max_reply_tokens"]
        if eraser := erasers.get(row.eraser_id):
            requests.append(PushRequest(*asked, eraser.layer, [(0, eraser.writer)], (eraser,)))
            continue
        shifts = [(row.shift, vectors[row.direction_id])]
        if row.second_direction_id:
            shifts.append((row.second_shift, vectors[row.second_direction_id]))
        layer = directions[row.direction_id].layer
        requests.append(PushRequest(*asked, layer, shifts, holds[row.hold_id]))
    return requests


def _steerer(model: LoadedModel) -> Steerer:
    steerer = Steerer(model.local)
    if steerer.hooked_because:
        notice = "%s is steered with a plain hook, which is much slower: %s"
        log.warning(notice, model.name, steerer.hooked_because)
    return steerer


def steer_batch(model: LoadedModel, requests: Sequence[PushRequest]) -> Iterator[Computed]:
    """Yield the judgments of these pushes, which all have one scale."""
    steerer, texts = model.keep(_steerer), list({each.text for each in requests})
    prompts = dict(zip(texts, model.local.text.encode(texts), strict=True))
    pushes = [each.push(prompts[each.text]) for each in requests]
    judged, tokens = steerer.steer(pushes, requests[0].scale, requests[0].max_reply_tokens)
    results = {each.id: vars(found) for each, found in zip(requests, judged, strict=True)}
    path = ("plain", steerer.hooked_because) if steerer.hooked_because else model.local.path
    yield Computed(results, tokens, path)


STEERING_STEP = BatchStep("steer", read_pushes, steer_batch, store_in(tables.steered_judgments))
