"""Random weights in the shape of a real model, for a machine that cannot download one."""

import json
from collections.abc import Iterable
from pathlib import Path

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedConfig, PreTrainedTokenizerFast

from inference.errors import ModelError, summary
from inference.local.checkpoints import Checkpoint, from_folder
from inference.local.devices import free_memory, minding_memory
from inference.local.placement import choose_gpus

SHAPES = {
    "tiny": ("llama", 4, 64, 128, 4, 2, 1024),
    "smollm2-135m": ("llama", 30, 576, 1536, 9, 3, 49152),
    "smollm2-360m": ("llama", 32, 960, 2560, 15, 5, 49152),
    "qwen2.5-0.5b": ("qwen2", 24, 896, 4864, 14, 2, 151936),
    "qwen2.5-7b": ("qwen2", 28, 3584, 18944, 28, 4, 152064),
    "qwen3-8b": ("qwen3", 36, 4096, 12288, 32, 8, 151936),
    "llama-3.1-8b": ("llama", 32, 4096, 14336, 32, 8, 128256),
    "mistral-7b": ("mistral", 32, 4096, 14336, 32, 8, 32768),
    "olmo-3-7b": ("olmo3", 32, 4096, 11008, 32, 32, 100278),
    "gemma-2-9b": ("gemma2", 42, 3584, 14336, 16, 8, 256000),
}
_SIZES = [
    *("num_hidden_layers", "hidden_size", "intermediate_size"),
    *("num_attention_heads", "num_key_value_heads", "vocab_size"),
]
_TEMPLATE = (
    "<|im_start|>system\nYou are a helpful assistant.<|im_end|>\n"
    "<|im_start|>user\n{{ messages[0].content }}<|im_end|>\n<|im_start|>assistant\n"
)


def is_random(name: str) -> bool:
    """Say whether `name` stands for random weights: one of `SHAPES`, or a config.json's path."""
    return name in SHAPES or name.endswith(".json")


@minding_memory()
def save_random(name: str, texts: Iterable[str], folder: Path, device: str) -> Checkpoint:
    """Save a model with seeded random weights in bfloat16, and a tokenizer that suits `texts`.

    It is saved, so that it is then loaded as any other model is.
    """
    config, empty = _weightless(name)
    if device.startswith("cuda"):  # which draws them much faster, if it has room
        device = choose_gpus(empty, torch.bfloat16, None).replace("auto", "cpu")
    torch.manual_seed(0)
    with torch.device(device):
        model = AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16)
    model.save_pretrained(folder / "model", max_shard_size="4GB")
    del model
    free_memory()
    _tokenizer(texts, config.get_text_config().vocab_size).save_pretrained(folder / "model")
    return from_folder(folder / "model", folder)


def _weightless(name: str) -> tuple[PreTrainedConfig, torch.nn.Module]:
    """Return the configuration that `name` stands for, and its model on the meta device."""
    if name not in SHAPES and not Path(name).is_file():
        raise ModelError("there is no such file")
    try:
        if name in SHAPES:
            kind, *sizes = SHAPES[name]
            config = AutoConfig.for_model(kind, **dict(zip(_SIZES, sizes, strict=True)))
        else:
            config = AutoConfig.from_pretrained(name, trust_remote_code=False)
        with torch.device("meta"):
            return config, AutoModelForCausalLM.from_config(config)
    except Exception as error:  # a damaged file can raise nearly anything
        raise ModelError(f"it does not describe a causal model: {summary(error)}") from None


def _tokenizer(texts: Iterable[str], size: int) -> PreTrainedTokenizerFast:
    """Train a tokenizer on the texts, so that words and digits are tokens, as in real ones."""
    tokenizer = Tokenizer(models.BPE())
    whole_bytes = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.Digits(True), whole_bytes])
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=size,
        special_tokens=["<|im_start|>", "<|im_end|>"],
        initial_alphabet=whole_bytes.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator([*texts, _TEMPLATE], trainer)
    saved = json.loads(tokenizer.to_str())  # filled up, so that any reply has a text
    saved["model"]["vocab"] |= {f"<{n}>": n for n in range(tokenizer.get_vocab_size(), size)}
    return PreTrainedTokenizerFast(
        tokenizer_object=Tokenizer.from_str(json.dumps(saved)),
        eos_token="<|im_end|>",
        chat_template=_TEMPLATE,
    )
