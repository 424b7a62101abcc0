"""Explanations against batched `generate`, on the same weights and threads.

python -m benchmarks.explanations [--items N] [--tokens N] [--sizes N ...] [--model ID]
"""

import argparse
import tomllib
from functools import partial
from pathlib import Path

from transformers import AutoModelForCausalLM, AutoTokenizer

from benchmarks.models import USUAL, open_model
from benchmarks.peers import replies
from benchmarks.workload import STARTER, read_items, timed
from inference.answers.scales import Scale
from inference.local.capacity import reply_rows
from inference.local.devices import choose_device
from inference.local.kernels.mixed_precision import product_dtype
from inference.local.reasoning import Reasoner

_ENGLISH = Path(__file__).parents[1] / "ingest/languages/en.toml"


def main() -> None:
    """Time genlake and `generate` at each batch size, and count the equal replies."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=28)
    parser.add_argument("--tokens", type=int, default=400)
    parser.add_argument("--sizes", type=int, nargs="+", default=[8, 28, 84])
    parser.add_argument("--model", default=USUAL)
    arguments, device = parser.parse_args(), choose_device()
    local = open_model(arguments.model, device)
    prompts = sorted(
        local.chat.render(f"{asked['stem'].format(**item)} {asked['instruction']}")
        for asked in tomllib.loads(_ENGLISH.read_text("utf-8"))["explanations"].values()
        for item in read_items(STARTER, arguments.items)
    )
    rows = reply_rows(local.model, max(map(len, local.chat.encode(prompts))) + arguments.tokens)
    writer = Reasoner(local, arguments.tokens)
    scales = [Scale(-3, 3)] * len(prompts)
    seconds, found = timed(lambda: dict(writer.judgments(prompts, scales, rows)))
    ours = [found[index].reply or "" for index in range(len(prompts))]
    lengths = sorted(map(len, local.chat.encode(ours)))
    print(
        f"genlake: {len(prompts)} replies in {seconds:.0f} s, {rows} at a time, of "
        f"{sum(lengths) / len(lengths):.0f} tokens on average and at most {lengths[-1]}",
        flush=True,
    )
    model = AutoModelForCausalLM.from_pretrained(
        arguments.model, dtype=product_dtype(local.model)
    ).to(device)
    tokenizer = AutoTokenizer.from_pretrained(arguments.model)
    for size in arguments.sizes:
        taken, theirs = timed(partial(replies, model, tokenizer, prompts, size, arguments.tokens))
        pairs = list(zip(ours, theirs, strict=True))
        same = sum(reply == other for reply, other in pairs)
        ended = sum(other.startswith(f"{reply}\n") for reply, other in pairs)
        print(
            f"generate in batches of {size}: {taken / seconds:.1f} times as long; {same} replies "
            f"are equal, and {ended} more up to their answer line",
            flush=True,
        )


if __name__ == "__main__":
    main()
