"""Put a question into a model's own chat format."""

from datetime import datetime

from jinja2 import TemplateError
from transformers import PreTrainedConfig, PreTrainedTokenizerBase

from inference.errors import ModelError
from inference.text_format import TextFormat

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


class ChatFormat(TextFormat):
    def __init__(self, tokenizer: PreTrainedTokenizerBase, config: PreTrainedConfig) -> None:
        super().__init__(tokenizer, config)
        self._template = _STOPPED_CLOCK + tokenizer.get_chat_template()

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

    def refusal(self, message: str, tokens: int) -> str | None:
        """Why this model cannot be asked `message`, which takes `tokens` with its reply."""
        if tokens > self.max_tokens:
            return f"is too long: with its reply, over {self.max_tokens} tokens"
        return self.control_token_in(message)


def chat_format(text: TextFormat) -> ChatFormat:
    if text.is_masked:
        raise ModelError("it is a masked language model, which answers no questions")
    if not text.tokenizer.chat_template:
        raise ModelError(
            "it has no chat template, which ratings need. Name its instruction-tuned version"
        )
    chat = ChatFormat(text.tokenizer, text.config)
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
