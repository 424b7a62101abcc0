"""A model to measure: one from the Hub, or random weights of a real shape, with no download."""

import tempfile
from pathlib import Path

from benchmarks.workload import STARTER, messages, read_items
from inference.check.random_models import is_random, save_random
from inference.local.checkpoints import from_hub
from inference.local.devices import choose_dtype
from inference.local.loading import load_model
from inference.local.model import LocalModel

USUAL = "HuggingFaceTB/SmolLM2-360M-Instruct"


def open_model(name: str, device: str, dtype: str = "auto") -> LocalModel:
    """Load or make a model. `name` is a shape's, a config.json's path, or a Hub id."""
    with tempfile.TemporaryDirectory() as folder:
        texts = (text for some in messages(read_items(STARTER)).values() for text in some)
        found = (
            save_random(name, texts, Path(folder), device) if is_random(name) else from_hub(name)
        )
        return load_model(found, device, choose_dtype(dtype, device, found.text_format()))
