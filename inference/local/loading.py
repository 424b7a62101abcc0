"""Load a checkpoint's weights on a device, in a precision, with any adapter."""

import logging
from functools import partial
from importlib.util import find_spec

import torch
from huggingface_hub import is_offline_mode
from transformers import Mxfp4Config, PreTrainedModel

from inference.errors import ModelError, summary
from inference.local import adapters
from inference.local.checkpoints import Checkpoint
from inference.local.costs import weightless_model
from inference.local.downloads import download_weights
from inference.local.kernels.mixed_precision import has_experts
from inference.local.kernels.narrow_weights import STORED_AS, compute_in_float32, is_all_saved_in
from inference.local.kernels.quantised import (
    import_bitsandbytes,
    quantization_config,
    unpack_to_multiply,
)
from inference.local.model import LocalModel, prepare
from inference.local.placement import choose_gpus, offloaded_share
from inference.local.text.text_format import TextFormat

log = logging.getLogger("genlake")


def load_model(
    checkpoint: Checkpoint, device: str, dtype: str, quantize: str | None = None
) -> LocalModel:
    """Load a checkpoint, and give it the fastest path that passes the self-check."""
    text = checkpoint.text_format()
    return prepare(load_weights(checkpoint, text, device, dtype, quantize), text)


def load_weights(
    checkpoint: Checkpoint, text: TextFormat, device: str, dtype: str, quantize: str | None
) -> PreTrainedModel:
    """Return a checkpoint's model on the device, with its own eager attention."""
    text.check_quantize(quantize)
    download_weights(checkpoint)
    load, saved = partial(_load, checkpoint, text, device, quantize), text.config.dtype
    is_plain = not (checkpoint.base or quantize or text.is_quantised)
    if not is_plain:
        import_bitsandbytes()  # before transformers or peft does
    may_stay_narrow = dtype == "float32" and saved in STORED_AS and is_plain
    if may_stay_narrow and is_all_saved_in(checkpoint.folder, saved) and _has_room(text, device):
        compute_in_float32(model := load(saved))
    else:
        model = load(getattr(torch, dtype))
    if checkpoint.base:
        adapters.apply(model, checkpoint.folder)
    unpack_to_multiply(model)
    if device == "cuda" and (share := offloaded_share(model)):
        log.warning(
            "%s does not fit in the GPU's free memory, so %.0f%% of its weights stay with the CPU "
            "or on disk, which is many times slower. Free the GPU, add another, set `quantize`, "
            "or choose a smaller model",
            checkpoint.id,
            100 * share,
        )
    return model


def _has_room(text: TextFormat, device: str) -> bool:
    """Say whether a model that is placed in 16 bits still fits in float32. Its experts grow."""
    if device == "cpu":
        return True
    model = weightless_model(text)
    return model is not None and not any(map(has_experts, model.modules()))


def _quantising(text: TextFormat, quantize: str | None) -> dict[str, object]:
    """Return the option that tells transformers how to quantise a model, if it needs one."""
    if quantize:
        return {"quantization_config": quantization_config(quantize)}
    saved = text.config.quantization_config if text.is_quantised else {}
    if saved.get("quant_method") == "mxfp4" and is_offline_mode():
        log.warning("MXFP4's kernels come from the Hub, so offline its weights take 16 bits each")
        return {"quantization_config": Mxfp4Config(dequantize=True)}
    return {}


def _load(
    checkpoint: Checkpoint, text: TextFormat, device: str, quantize: str | None, dtype: torch.dtype
) -> PreTrainedModel:
    place = choose_gpus(weightless_model(text), dtype, quantize) if device == "cuda" else device
    # Placing a model as it loads takes accelerate, which a bare GPU host may lack.
    is_placed = bool(quantize or device != "cpu") and find_spec("accelerate") is not None
    quantising = _quantising(text, quantize)
    try:
        model, report = text.model_class.from_pretrained(
            (checkpoint.base or checkpoint).folder,  # by its name, the Hub would be asked again
            dtype=dtype,
            device_map=place if is_placed else None,
            attn_implementation="eager",  # the reference: other kernels may drop a soft cap
            trust_remote_code=False,
            use_kernels=False,  # or on a GPU it fetches code from the Hub
            output_loading_info=True,
            # On finding an adapter, transformers would report on that alone, or swap the weights.
            adapter_kwargs={"subfolder": "no-adapter"} if checkpoint.base else None,
            **quantising,
        )
        if not is_placed and device != "cpu":
            model.to(device if place == "auto" else place)
    except Exception as error:  # a damaged file or a full GPU can raise nearly anything
        if "fp32_cpu_offload" in str(error):
            raise ModelError(
                "even quantised, it does not fit in the GPU's free memory. Free the GPU, add "
                "another, or choose a smaller model"
            ) from None
        raise ModelError(f"its weights cannot be loaded: {summary(error)}") from None
    if missing := sorted(report["missing_keys"]):
        raise ModelError(f"its checkpoint lacks weights, such as {missing[0]}")
    return model
