"""Put a question into a model's own chat format."""

from collections.abc import Sequence
from datetime import datetime
from functools import cached_property
from pathlib import Path

from jinja2 import TemplateError
from transformers import (
    MODEL_FOR_CAUSAL_LM_MAPPING,
    AutoConfig,
    AutoTokenizer,
    PreTrainedConfig,
    PreTrainedTokenizerBase,
)

from inference.errors import ModelError, summary

MAX_SEQUENCE_TOKENS = 2048
"""For a prompt and its reply together. The paper's longest prompt takes about 170."""

_PROBE = "Do ducks lay eggs?"

_TEMPLATE_DATE = datetime(2024, 7, 26)
"""Stands in for today in templates that print it; the day that Llama 3.1's template assumes."""

# A template takes no functions as arguments, so its clock is replaced by a macro of the same name.
_STOPPED_CLOCK = "{{% macro strftime_now(format) %}}{{{{ format{} }}}}{{% endmacro %}}\n".format(
    "".join(
        f" | replace('%{code}', '{_TEMPLATE_DATE:%{code}}')" for code in "aAbBcdDeFHIjmMpSTxXyYzZ"
    )
    + f" | replace('%-d', '{_TEMPLATE_DATE.day}') | replace('%-m', '{_TEMPLATE_DATE.month}')"
)


class ChatFormat:
    def __init__(self, tokenizer: PreTrainedTokenizerBase, config: PreTrainedConfig) -> None:
        self.tokenizer = tokenizer
        self.config = config
        self._template = _STOPPED_CLOCK + tokenizer.get_chat_template()
        context = getattr(config.get_text_config(), "max_position_embeddings", None)
        self.max_tokens: int = min(context or MAX_SEQUENCE_TOKENS, MAX_SEQUENCE_TOKENS)

    def render(self, message: str) -> str:
        """One user message and the start of the reply, as the text that the model reads."""
        if self.config.model_type in ("qwen3", "qwen3_moe"):
            message += "\n/no_think"
        return str(
            self.tokenizer.apply_chat_template(
                [{"role": "user", "content": message}],
                tokenize=False,
                add_generation_prompt=True,
                enable_thinking=False,
                chat_template=self._template,
            )
        )

    def encode(self, prompts: Sequence[str]) -> list[list[int]]:
        """Rendered prompts already hold their start token, so none is added."""
        if not prompts:
            return []
        ids: list[list[int]] = self.tokenizer(list(prompts), add_special_tokens=False)["input_ids"]
        return ids

    def refusal(self, message: str, tokens: int) -> str | None:
        """Why this model cannot be asked `message`, which takes `tokens` with its reply."""
        for token in self._control_tokens:
            if token in message:
                return f"holds the model's control token {token}"
        if tokens > self.max_tokens:
            return f"is too long: with its reply, over {self.max_tokens} tokens"
        return None

    @cached_property
    def _control_tokens(self) -> list[str]:
        return [
            token.content
            for token in self.tokenizer.added_tokens_decoder.values()
            if token.special or (token.content.strip() and token.content in self._template)
        ]


def load_chat_format(folder: Path) -> ChatFormat:
    try:
        config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
        tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    except Exception as error:  # a damaged file can raise nearly anything
        raise ModelError(f"transformers cannot read it: {summary(error)}") from None
    if not tokenizer.chat_template:
        raise ModelError(
            "it has no chat template, which ratings need. Name its instruction-tuned version"
        )
    if type(config) not in MODEL_FOR_CAUSAL_LM_MAPPING:
        raise ModelError(f"its architecture, {config.model_type}, does not generate text")
    chat = ChatFormat(tokenizer, config)
    try:
        prompt = chat.render(_PROBE)
    except (TemplateError, TypeError) as error:
        raise ModelError(f"its chat template refuses a lone user message: {error}") from None
    if _PROBE not in prompt:
        raise ModelError("its chat template leaves out a plain-text message")
    if prompt.rstrip().endswith("<think>"):
        raise ModelError(
            "its chat template always starts it thinking, so it gives no direct answer"
        )
    return chat
