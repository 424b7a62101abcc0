"""How a model reads plain text: its kind, its tokens and its limits. No weights are needed."""

import json
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from transformers import (
    MODEL_FOR_CAUSAL_LM_MAPPING,
    MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING,
    MODEL_FOR_MASKED_LM_MAPPING,
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForImageTextToText,
    AutoModelForMaskedLM,
    AutoTokenizer,
    PreTrainedConfig,
    PreTrainedTokenizerBase,
)

from inference.errors import ModelError, summary
from inference.local.text.start_token import choose_start

MAX_SEQUENCE_TOKENS = 2048
"""The limit on a text, or on a prompt and its reply. The paper's longest prompt takes about 170."""

_VOCABULARY_FILES = ["tokenizer.json", "tekken.json", "vocab.json", "vocab.txt", "*.model"]


class TextFormat:
    """A model's tokenizer and configuration, and what follows from them."""

    def __init__(
        self,
        tokenizer: PreTrainedTokenizerBase,
        config: PreTrainedConfig,
        start_token: str | None = None,
    ) -> None:
        self.tokenizer = tokenizer
        self.config = config
        # BERT has a causal class too, which gives nonsense unless it was trained as a decoder.
        self.is_masked: bool = type(config) in MODEL_FOR_MASKED_LM_MAPPING and not (
            getattr(config, "is_decoder", False) or getattr(config, "causal", False)
        )
        context = getattr(config.get_text_config(), "max_position_embeddings", None)
        if context and self.is_masked:  # RoBERTa's kin reserve two positions
            stated = tokenizer.model_max_length
            context = stated if stated <= context else context - 2
        self.max_tokens: int = min(context or MAX_SEQUENCE_TOKENS, MAX_SEQUENCE_TOKENS)
        if start_token is not None and self.is_masked:
            raise ModelError("start_token is only for causal models, and it is a masked one")
        self._start = None if start_token is None else choose_start(tokenizer, start_token)

    @property
    def is_for_images(self) -> bool:
        """Whether transformers knows it only as a model of images and text."""
        kind = type(self.config)
        is_for_text = self.is_masked or kind in MODEL_FOR_CAUSAL_LM_MAPPING
        return not is_for_text and kind in MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING

    @property
    def is_quantised(self) -> bool:
        """Whether its weights were quantised before they were saved, as with GPTQ or MXFP4."""
        return bool(getattr(self.config, "quantization_config", None))

    def check_quantize(self, quantize: str | None) -> None:
        """Refuse to quantise a model whose weights are quantised already."""
        if quantize and self.is_quantised:
            raise ModelError("its checkpoint is quantised already. Remove `quantize`")

    @property
    def model_class(self) -> Any:
        """The Auto class of transformers that loads the model."""
        if self.is_for_images:
            return AutoModelForImageTextToText
        return AutoModelForMaskedLM if self.is_masked else AutoModelForCausalLM

    @property
    def layers(self) -> int:
        """The number of the model's blocks."""
        return int(self.config.get_text_config().num_hidden_layers)

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        """Tokenize texts, adding no start or end token."""
        if not texts:
            return []
        encoded = self.tokenizer(list(texts), add_special_tokens=False, verbose=False)
        ids: list[list[int]] = encoded["input_ids"]
        return ids

    @cached_property
    def ends(self) -> tuple[list[int], list[int]]:
        """The tokens that go before a plain text, and after it."""
        if self.is_masked:
            ids = self.tokenizer.encode(self.tokenizer.mask_token)
            middle = ids.index(self.tokenizer.mask_token_id)
            return ids[:middle], ids[middle + 1 :]
        return [choose_start(self.tokenizer, None) if self._start is None else self._start], []

    def control_token_in(self, text: str) -> str | None:
        """Return a reason if the text holds a control token, which would not be read as text."""
        token = next((token for token in self._control_tokens if token in text), None)
        return token and f"holds the model's control token {token}"

    @cached_property
    def _control_tokens(self) -> list[str]:
        template = str(self.tokenizer.chat_template or "")
        return [
            token.content
            for token in self.tokenizer.added_tokens_decoder.values()
            if token.special or (token.content.strip() and token.content in template)
        ]


def has_tokenizer(folder: Path) -> bool:
    """Say whether the folder holds a vocabulary file."""
    return any(file for pattern in _VOCABULARY_FILES for file in folder.glob(pattern))


def load_text_format(
    folder: Path, tokenizer_folder: Path | None = None, start_token: str | None = None
) -> TextFormat:
    """Load a configuration and a tokenizer. Refuse a model that is neither causal nor masked."""
    try:
        config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
    except Exception as error:  # a damaged file can raise nearly anything
        raise ModelError(f"transformers cannot read it: {summary(error)}") from None
    tokenizer = _load_tokenizer(tokenizer_folder or folder, config)
    text = TextFormat(tokenizer, config, start_token)
    known = text.is_masked or text.is_for_images or type(config) in MODEL_FOR_CAUSAL_LM_MAPPING
    if not known or getattr(config, "is_encoder_decoder", False):
        raise ModelError(f"its architecture, {config.model_type}, is neither causal nor masked")
    if text.is_masked and tokenizer.mask_token_id is None:
        raise ModelError("it is a masked language model, but its tokenizer has no mask token")
    return text


def _load_tokenizer(folder: Path, config: PreTrainedConfig) -> PreTrainedTokenizerBase:
    absent = f"{folder} holds no tokenizer. Save the model's own there, with `save_pretrained`"
    try:
        tokenizer = AutoTokenizer.from_pretrained(folder, config=config, trust_remote_code=False)
        # Some models with a vision tower keep their template with their processor alone.
        if not tokenizer.chat_template and (file := folder / "chat_template.json").is_file():
            tokenizer.chat_template = json.loads(file.read_bytes())["chat_template"]
        read = tokenizer.decode(tokenizer.encode("ducks lay eggs"), skip_special_tokens=True)
    except Exception as error:
        damaged = f"transformers cannot read its tokenizer: {summary(error)}"
        raise ModelError(damaged if has_tokenizer(folder) else absent) from None
    if not (has_tokenizer(folder) or read.strip()):  # transformers has made up an empty one
        raise ModelError(absent)
    return tokenizer
