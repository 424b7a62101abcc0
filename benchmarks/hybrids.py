"""A tiny hybrid, LFM2, against a Llama of its size: the ratings alone, and then whole runs.

python -m benchmarks.hybrids [--items N] [--rounds N]
"""

import argparse
import csv
import json
import tempfile
from functools import partial
from pathlib import Path
from statistics import median

from transformers import AutoConfig

from benchmarks.processes import GENLAKE, measure
from benchmarks.scratch import scratch_lake
from benchmarks.workload import STARTER, batches, messages, rate, read_items, rendered, timed
from inference.check.random_models import save_random
from inference.local.loading import load_model

_SIZES = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 4, "vocab_size": 2000}
_SIZES |= {"num_attention_heads": 4, "num_key_value_heads": 2}
_FAMILIES = {"llama": {}, "lfm2": {"layer_types": ["conv", "full_attention"] * 2}}
_STUDY = """name = "{name}"
datasets = [{{name = "items", path = "items.csv", build = false}}]
models = [{{name = "tiny", id = {model}}}]
"""


def main() -> None:
    """Time both models in turn. Each round has items of its own, so that all are computed."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=48)
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    every = read_items(STARTER, given.items * (given.rounds + 1))
    texts = [text for some in messages(every).values() for text in some]
    with scratch_lake(), tempfile.TemporaryDirectory() as name:
        folder, models = Path(name), {}
        for family, settings in _FAMILIES.items():
            AutoConfig.for_model(family, **_SIZES, **settings).save_pretrained(folder / family)
            config = str(folder / family / "config.json")
            models[family] = save_random(config, texts, folder / family, "cpu")
        rounds = []
        for number in range(given.rounds + 1):
            items, seconds = every[number * given.items :][: given.items], []
            with (folder / "items.csv").open("w", newline="") as file:
                (writer := csv.DictWriter(file, list(items[0]))).writeheader()
                writer.writerows(items)
            for family, checkpoint in models.items():
                local = load_model(checkpoint, "cpu", "float32")
                seconds.append(
                    timed(partial(rate, local, batches(local, rendered(local, items))))[0]
                )
                study = _STUDY.format(name=f"{family}{number}", model=json.dumps(checkpoint.id))
                (folder / "study.toml").write_text(study)
                seconds.append(measure(GENLAKE, "run", folder / "study.toml")[0])
            rounds.append(seconds)
    for place, work in enumerate(["the ratings alone", "a whole run"]):
        # The first round has started the lake.
        llama, hybrid = (median(each[at] for each in rounds[1:]) for at in (place, place + 2))
        print(f"{work}: {hybrid:.1f} s for LFM2, which is {hybrid / llama:.2f} times the Llama's")


if __name__ == "__main__":
    main()
