"""genlake's scores against minicons and lm-evaluation-harness, on the same weights and threads.

python -m benchmarks.scores [--arguments N] [--model ID]

Each side goes from text to summed log-probabilities, after the model's start token. genlake also
gives each word's score, its correction and its entropy. A peer runs at its best batch size, on
texts sorted by length, and its numbers are checked against genlake's before any time is shown.
"""

import argparse
from collections.abc import Callable
from functools import partial
from uuid import UUID, uuid4

import numpy as np
from transformers import AutoModelForCausalLM, AutoTokenizer

from benchmarks import peers
from benchmarks.peers import Pairs, Score
from benchmarks.workload import timed
from engine.batches import split_into_batches
from engine.stages.texts import scored_text
from inference.local.checkpoints import from_hub
from inference.local.devices import choose_device, default_batch_tokens
from inference.local.loading import load_model
from inference.local.model import LocalModel
from inference.local.readings import LocalReader
from inference.local.text.spans import Span
from ingest.items.frames import Parts
from ingest.sources.readers import read_source
from lake.records.text_requests import sizes
from lake.settings import data_dir

_TOLERANCE = 0.002
_ROUNDS = 2


def ours(local: LocalModel, device: str, pairs: Pairs) -> list[float]:
    """Score each pair in the order and the batches of a run."""
    rater = uuid4()
    made = (scored_text(local.text, Parts(*pair), by_word=True) for pair in pairs)
    requests = [each.request(rater) for each in made]
    by_id, found = {each.id: each for each in requests}, dict[UUID, float]()
    for batch in split_into_batches(sizes(requests), default_batch_tokens(device)):
        some = [by_id[key] for key in batch]
        spans = [Span(tuple(each.token_ids), each.span_start, each.span_end) for each in some]
        readings = LocalReader(local).score(spans, [each.word_edges for each in some])
        found |= {key: each.log_prob or np.nan for key, each in zip(batch, readings, strict=True)}
    return [found[each.id] for each in requests]


def workloads(arguments: int) -> dict[str, Pairs]:
    """Return Misra's first arguments, and sentences of ConGen that each start with another word."""
    cells = (entry.attributes for entry in read_source("misra2021", data_dir()).entries[:arguments])
    misra = [(each["premise"] + " ", each["conclusion"]) for each in cells]
    split = (e.item.sentence.partition(" ") for e in read_source("congen", data_dir()).entries)
    apart = {first[:3].lower(): (f"{first} ", rest) for first, _, rest in split if rest}
    return {"Misra's arguments": misra, "No shared start": list(apart.values())}


def at_best_size(peer: Callable[[int], Score], pairs: Pairs) -> Score:
    """Return a peer at the batch size that is fastest on a sample of these pairs."""
    sample = pairs[len(pairs) // 2 :][:128]
    return min(map(peer, (8, 32, 128)), key=lambda score: timed(partial(score, sample))[0])


def main() -> None:
    """Print the speed of each side on each workload, and how far their scores differ."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--arguments", type=int, default=1000)
    parser.add_argument("--model", default="openai-community/gpt2")
    options, device = parser.parse_args(), choose_device()
    local = load_model(from_hub(options.model), device, "float32")
    model = AutoModelForCausalLM.from_pretrained(options.model, dtype="float32").to(device).eval()
    tokenizer = AutoTokenizer.from_pretrained(options.model)
    # minicons would pad with the start token, and then miscount the context by one.
    tokenizer.pad_token = tokenizer.tokenize("\x01")[-1]
    start = tokenizer.decode(local.text.ends[0])
    for title, pairs in workloads(options.arguments).items():
        pairs.sort(key=lambda pair: len(local.text.encode(["".join(pair)])[0]))
        given = [(start + context.rstrip(), f" {text}") for context, text in pairs]
        sides = {"genlake": partial(ours, local, device, pairs)}
        for name, peer in (("minicons", peers.minicons), ("lm-eval", peers.harness)):
            sides[name] = partial(at_best_size(partial(peer, model, tokenizer), given), given)
        rounds = [{name: timed(side) for name, side in sides.items()} for _ in range(_ROUNDS)]
        seconds = {name: min(each[name][0] for each in rounds) for name in sides}
        print(
            f"{title}, {len(pairs):,} texts on {device}: genlake takes {seconds['genlake']:.1f} s"
        )
        for name in list(sides)[1:]:
            apart = np.abs(np.subtract(rounds[0]["genlake"][1], rounds[0][name][1])).max()
            assert apart < _TOLERANCE, f"{name}'s scores differ by {apart:.2g}"
            ratio = seconds[name] / seconds["genlake"]
            print(f"  {ratio:.2f} times as fast as {name}; scores within {apart:.0e}", flush=True)


if __name__ == "__main__":
    main()
