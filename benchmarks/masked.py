"""Masked scoring against transformers' fill-mask pipeline, on the masked paper's sentences.

python -m benchmarks.masked [MODEL]
"""

import argparse
import math
from functools import partial
from typing import Any

from transformers import pipeline

from benchmarks.workload import timed
from experiments.masked.settings import MaskedSection
from inference.local.checkpoints import from_hub
from inference.local.devices import choose_device
from inference.local.loading import load_model
from inference.local.model import LocalModel
from inference.local.readings import LocalReader
from inference.local.text.spans import mask_word
from ingest.items.frames import FRAMES, Parts, around_quantifier
from ingest.sources.readers import read_source
from lake.settings import data_dir


def ours(local: LocalModel, sentences: list[list[Parts]]) -> list[float]:
    """Score each quantifier of each sentence with genlake."""
    masks = [mask_word(local.text, *parts) for versions in sentences for parts in versions]
    readings = LocalReader(local).fill([span for span, _ in masks], [token for _, token in masks])
    return [reading.log_prob or math.nan for reading in readings]


def theirs(fill: Any, sentences: list[list[Parts]]) -> list[float]:
    """Score the same with the pipeline: a call a sentence, with all quantifiers as targets."""
    found = []
    for versions in sentences:
        text = versions[0]._replace(part=fill.tokenizer.mask_token).text
        words = [" " * bool(parts.before) + parts.part for parts in versions]
        targets = [fill.tokenizer.tokenize(word)[0] for word in words]
        scores = {each["token"]: each["score"] for each in fill(text, targets=targets)}
        found += [math.log(scores[t]) for t in fill.tokenizer.convert_tokens_to_ids(targets)]
    return found


def main() -> None:
    """Print the speed of both sides in each frame, and how far their scores differ."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="FacebookAI/roberta-base")
    name, device = parser.parse_args().model, choose_device()
    dtype = "float32"
    local = load_model(from_hub(name), device, dtype)
    fill = pipeline("fill-mask", name, device=device, dtype=dtype)
    items = [entry.item for entry in read_source("collacciani2023", data_dir()).entries]
    for frame in FRAMES:
        sentences = [
            [around_quantifier(item, word, frame, "clean") for word in MaskedSection().quantifiers]
            for item in items
        ]
        ours(local, sentences[:3]), theirs(fill, sentences[:3])  # both warm up
        our_time, our_values = timed(partial(ours, local, sentences))
        their_time, their_values = timed(partial(theirs, fill, sentences))
        difference = max(abs(a - b) for a, b in zip(our_values, their_values, strict=True))
        print(
            f"{frame}, {len(items)} sentences on {device}: {their_time / our_time:.1f} times as "
            f"fast ({our_time:.1f} s, {their_time:.1f} s); results within {difference:.0e}"
        )


if __name__ == "__main__":
    main()
