"""The token tree against the plain path, on the starter items, within one run.

python -m benchmarks.ratings [MODEL] [--items N]
"""

import argparse
import csv
import time
from pathlib import Path

from inference.checkpoints import from_hub
from inference.devices import choose_device, choose_dtype
from inference.local_model import LocalModel, load_model
from inference.ratings import LocalRater
from inference.scales import Scale
from ingest.questions import message, paper_questions
from lake.materials import Item

_QUESTION = paper_questions()["acceptability"]


def measure(local: LocalModel, prompts: list[str]) -> tuple[float, int, list[float]]:
    rater = LocalRater(local)
    scales = [Scale(_QUESTION.scale_low, _QUESTION.scale_high)] * len(prompts)
    started = time.perf_counter()
    judgments = rater.rate(prompts, scales, 16)
    seconds = time.perf_counter() - started
    return seconds, rater.tokens_computed, [j.expected_rating or 0.0 for j in judgments]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="HuggingFaceTB/SmolLM2-360M-Instruct")
    parser.add_argument("--items", type=int, default=14)
    arguments = parser.parse_args()

    device = choose_device()
    tree = load_model(from_hub(arguments.model), device, choose_dtype("auto", device))
    if tree.plain_because:
        raise SystemExit(f"This model does not take the token tree: {tree.plain_because}")
    with (Path(__file__).parents[1] / "studies" / "starter.csv").open() as file:
        items = [Item(row["sentence"]) for row in csv.DictReader(file)][: arguments.items]
    prompts = [tree.chat.render(message(_QUESTION, item)) for item in items]

    tree_seconds, tree_tokens, tree_ratings = measure(tree, prompts)
    tree.model.set_attn_implementation("eager")
    plain = LocalModel(tree.model, tree.chat, "benchmark")
    plain_seconds, plain_tokens, plain_ratings = measure(plain, prompts)
    difference = max(abs(a - b) for a, b in zip(tree_ratings, plain_ratings, strict=True))
    print(f"{len(prompts)} acceptability prompts on {device}")
    print(f"plain / tree, time:   {plain_seconds / tree_seconds:.1f}")
    print(f"plain / tree, tokens: {plain_tokens / tree_tokens:.1f}")
    print(f"largest difference in expected rating: {difference:.1e}")


if __name__ == "__main__":
    main()
