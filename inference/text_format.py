"""How a model reads plain text: its kind, its tokens and its limits. No weights are needed."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from transformers import (
    MODEL_FOR_CAUSAL_LM_MAPPING,
    MODEL_FOR_MASKED_LM_MAPPING,
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForMaskedLM,
    AutoTokenizer,
    PreTrainedConfig,
    PreTrainedTokenizerBase,
)

from inference.errors import ModelError, summary

MAX_SEQUENCE_TOKENS = 2048
"""For a text, or a prompt and its reply together. The paper's longest prompt takes about 170."""


class TextFormat:
    def __init__(self, tokenizer: PreTrainedTokenizerBase, config: PreTrainedConfig) -> None:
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

    @property
    def model_class(self) -> Any:
        return AutoModelForMaskedLM if self.is_masked else AutoModelForCausalLM

    @property
    def layers(self) -> int:
        return int(self.config.get_text_config().num_hidden_layers)

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        """With no start or end token added."""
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
        starts = (self.tokenizer.bos_token_id, self.tokenizer.eos_token_id)
        if (start := next((token for token in starts if token is not None), None)) is None:
            raise ModelError("its tokenizer has neither a BOS nor an EOS token to start a text")
        return [start], []

    def control_token_in(self, text: str) -> str | None:
        """Why `text` would not stay text, if it would not."""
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


def load_text_format(folder: Path) -> TextFormat:
    try:
        config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
        tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    except Exception as error:  # a damaged file can raise nearly anything
        raise ModelError(f"transformers cannot read it: {summary(error)}") from None
    text = TextFormat(tokenizer, config)
    known = text.is_masked or type(config) in MODEL_FOR_CAUSAL_LM_MAPPING
    if not known or getattr(config, "is_encoder_decoder", False):
        raise ModelError(f"its architecture, {config.model_type}, is neither causal nor masked")
    if text.is_masked and tokenizer.mask_token_id is None:
        raise ModelError("it is a masked language model, but its tokenizer has no mask token")
    return text
