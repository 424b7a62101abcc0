"""A LoRA adapter's files, and putting it on its base model."""

import json
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from inference.errors import ModelError, summary

if TYPE_CHECKING:
    from transformers import PreTrainedModel

CONFIG = "adapter_config.json"
WEIGHTS = ["adapter_model.safetensors", "adapter_model.bin"]
BASE = "base_model_name_or_path"

_UNSUPPORTED = ["alora_invocation_tokens", "layer_replication"]
"""Settings that make a model more than its base's forward pass through changed layers."""


def read_settings(folder: Path) -> dict[str, Any]:
    """Read an adapter's configuration, and refuse any adapter but a plain LoRA."""
    try:
        settings = dict(json.loads((folder / CONFIG).read_bytes()))
    except (ValueError, TypeError) as error:
        raise ModelError(f"its {CONFIG} cannot be read: {summary(error)}") from None
    if (kind := settings.get("peft_type")) != "LORA":
        raise ModelError(f"its adapter is of the type {kind}, and only LoRA is supported")
    if used := [key for key in _UNSUPPORTED if settings.get(key)]:
        raise ModelError(f"its adapter uses {used[0]}, which is not supported")
    return settings


def apply(model: "PreTrainedModel", folder: Path) -> None:
    """Put the adapter in `folder` on the model, in place.

    The adapter stays apart from the weights: merged in 16 bits, much of a small update rounds away.
    """
    if find_spec("peft") is None:
        raise ModelError("it has an adapter, which needs peft. Run `pip install peft`")
    from peft import PeftModel

    try:  # peft changes the model's layers in place, so its wrapper is not needed
        PeftModel.from_pretrained(
            model, str(folder), torch_device="cpu", strict_adapter_check="error"
        )
    except Exception as error:  # a damaged file can raise nearly anything
        raise ModelError(f"its adapter cannot be loaded: {summary(error)}") from None
