"""The table of a study file that describes one model."""

import json
import os
import re
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    Field,
    FiniteFloat,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from engine import registry
from engine.study.sections import FileSection, ModelName, Name, Text, check_distinct
from inference.hosted.prices import MOST_IN_A_BATCH, Prices


def _known_experiment(name: str) -> str:
    if name not in registry.EXPERIMENTS:
        *others, last = map(repr, registry.EXPERIMENTS)
        raise ValueError(f"must be {', '.join(others)} or {last}")
    return name


ExperimentName = Annotated[str, AfterValidator(_known_experiment)]

STORED = {"stored": True}
"""The context in which a run's settings are read back."""

CALENDAR_WAVES = {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m"}
"""The values of `wave` that follow the calendar, each with the pattern of its labels."""

MOST_SAMPLES = 1000

OPENAI = "https://api.openai.com/v1"
_LOCAL_KEYS = [
    *("dtype", "quantize", "inference_version", "device", "batch_tokens"),
    *("template", "revisions"),
]
_HOSTED_KEYS = [
    *("base_url", "api_key_env", "reasoning", "top_logprobs", "walk", "extra"),
    *("concurrency", "timeout", "retries", "max_requests", "batch"),
    *("prices", "max_cost", "max_total_cost", "wave"),
]
_RESERVED_FIELDS = ["model", "messages", "stream", "n", "max_tokens", "max_completion_tokens"]


class PricesSection(FileSection):
    """The prices of a hosted model's tokens, in any currency."""

    input: FiniteFloat = Field(ge=0, description="For a million tokens of prompts.")
    output: FiniteFloat = Field(ge=0, description="For a million of replies, thinking included.")


class ModelSection(FileSection):
    """A language model, either run locally or reached through an OpenAI-compatible server."""

    name: ModelName = Field(description="The `rater` column. `human` is taken.")
    id: Text = Field(
        description="A name on the Hugging Face Hub, a folder relative to the study file, or "
        "the server's name for a hosted model."
    )
    backend: Literal["local", "openai"] = Field(
        "local", description="`local`, or `openai` for a [hosted model](hosted-models.md)."
    )
    group: Name | None = Field(
        None, description="Models of one group get mean ratings, which serve as predictors."
    )
    rates: bool = Field(
        True,
        description="`false` for a model that is only the `judge`, the `proposer` or a `coder`.",
    )
    questions: list[str] | None = Field(
        None,
        description="Those of the study's that it is asked, with the turns before them. The "
        "default is all.",
    )
    temperature: FiniteFloat | None = Field(
        None,
        ge=0,
        le=2,
        description="Above 0, its answers are [sampled](participants.md#samples). The default "
        "is 0, the likeliest reply.",
    )
    samples: int | None = Field(
        None,
        ge=1,
        le=MOST_SAMPLES,
        description=f"How often it answers each prompt, up to {MOST_SAMPLES:,}. Raising it keeps "
        "the samples that are stored. The default is 1.",
    )
    seed: int | None = Field(
        None, ge=0, description="Another number gives other samples. The default is 0."
    )
    experiments: list[ExperimentName] | None = Field(
        None,
        min_length=1,
        description="Those of the study's that it takes part in. The default is all.",
    )
    revision: Text | None = Field(
        None,
        description="A branch, tag or commit on the Hub. For a hosted model, any label. The "
        "default is latest.",
    )
    revisions: list[Text] | None = Field(
        None,
        min_length=1,
        max_length=200,
        description="Local: up to 200 [checkpoints](#checkpoints), in place of `revision`.",
    )
    template: Text | None = Field(
        None,
        description="Local: the text around `{prompt}`, for a [base model](#base-models). The "
        "default is its chat template.",
    )
    max_reply_tokens: int | None = Field(
        None,
        ge=1,
        le=200_000,
        description="Where a reply is cut off; at most 512 for a local model. The default is "
        "16, or 8,192 with `reasoning`.",
    )
    dtype: Literal["auto", "float32", "bfloat16", "float16"] = Field(
        "auto",
        description="Local: `float32`, `bfloat16` or `float16`. `auto` is float32 on a CPU or for "
        "a masked model, and [float16](gpus.md#sixteen-bits) otherwise.",
    )
    quantize: Literal["int8", "int4"] | None = Field(
        None,
        description="Local: `int8` or `int4` [rounds the weights](gpus.md#quantising) to a half or "
        "a quarter of their size, which makes it a rater of its own.",
    )
    inference_version: Literal[1, 2] | None = Field(
        None,
        description="Local: `1` reads the results that [version 1](methods.md#versions) stored, "
        "and computes none. The default is 2.",
    )
    device: Text = Field(
        "auto",
        description="Local: `cpu`, `mps`, `cuda:N` for one GPU, or `cuda` for as many as "
        "it needs. `auto` prefers `cuda`, then `mps`.",
    )
    batch_tokens: int | None = Field(
        None,
        ge=1,
        description="Local: tokens per batch. The default is 4,096, or 16,384 on CUDA, and "
        "fewer where they would take too much memory.",
    )
    start_token: str | None = Field(
        None,
        description="The [token before a causal model's plain "
        'text](probabilities.md#the-start-token), or `""` for none before a `template`. The '
        "default is the one that starts a document, or for a hosted model any that its server "
        "adds.",
    )
    base_url: Text = Field(OPENAI, description="Hosted: the server, up to `/chat/completions`.")
    api_key_env: Text | None = Field(
        None,
        description="Hosted: the environment variable that holds the key. The default is "
        "`OPENAI_API_KEY` for OpenAI, else none.",
    )
    reasoning: Any = Field(
        None,
        description='Hosted: `false` switches it off. `true`, or an effort such as `"low"`, is '
        "for a model that reasons. The default is the server's.",
    )
    top_logprobs: int = Field(
        20,
        ge=0,
        le=1000,
        description="Hosted: how many of the likeliest tokens to ask for. With `walk`, 20 "
        "stands for 1,000, or as many as the server gives.",
    )
    walk: bool = Field(
        False,
        description="Hosted: `true` to [follow answers of several tokens](hosted-models.md#"
        "walking-the-answers) through vLLM or llama.cpp.",
    )
    extra: dict[str, Any] = Field({}, description="Hosted: further fields for each request.")
    concurrency: int = Field(8, ge=1, le=256, description="Hosted: the most requests in flight.")
    timeout: float = Field(180, gt=0, le=3600, description="Hosted: seconds to wait for a reply.")
    retries: int = Field(
        6, ge=0, le=20, description="Hosted: further tries after a failure that may pass."
    )
    max_requests: int | None = Field(
        None, ge=1, description="Hosted: the most requests in one run, retries included."
    )
    prices: PricesSection | None = Field(
        None,
        description="Hosted: what a million tokens [cost](hosted-models.md#cost), as `{ input ="
        " 2, output = 8 }`.",
    )
    max_cost: FiniteFloat | None = Field(
        None, gt=0, description="Hosted: the most that one run may cost, by its `prices`."
    )
    max_total_cost: FiniteFloat | None = Field(
        None,
        gt=0,
        description="Hosted: the most that it may cost in all of the study's runs together, "
        "past ones included.",
    )
    batch: bool | Annotated[int, Field(ge=1, le=MOST_IN_A_BATCH)] | None = Field(
        None,
        description="Hosted: `true` sends through the [Batch API](hosted-models.md#batches). A "
        "number is also the most requests in a batch, up to 50,000.",
    )
    wave: Name | None = Field(
        None,
        description="Hosted: `month`, `week` or `day` asks everything anew in each of those "
        "[waves](unattended.md#waves). Any other text is the label of one wave.",
    )

    @property
    def is_hosted(self) -> bool:
        """Whether the model is reached through a server."""
        return self.backend == "openai"

    @property
    def reply_tokens(self) -> int:
        """The most tokens of a reply, with the default filled in."""
        return self.max_reply_tokens or (8192 if self.reasoning else 16)

    @property
    def is_sampled(self) -> bool:
        """Whether its replies are drawn at random, as a model that reasons does by default."""
        stated = self.extra.get("temperature") if self.temperature is None else self.temperature
        return bool(self.reasoning if stated is None else stated)

    def draws_like(self, other: Self) -> bool:
        """Say whether both would be sent the very same prompts to sample, but for their `seed`."""
        keys = {"id", "base_url", "revision", "wave", "template", "dtype", "temperature"}
        keys |= {"quantize", "reasoning", "extra"}
        keys |= set() if self.reasoning else {"max_reply_tokens"}
        own, others = self.experiments, other.experiments
        overlap = own is None or others is None or bool({*own} & {*others})
        is_same = self.model_dump(include=keys) == other.model_dump(include=keys)
        return self.is_sampled and self.rates and other.rates and overlap and is_same

    @property
    def listed_tokens(self) -> int:
        """The number of likeliest tokens to ask a server for."""
        is_default = self.top_logprobs == ModelSection.model_fields["top_logprobs"].default
        return 1000 if self.walk and is_default else self.top_logprobs

    @property
    def token_prices(self) -> Prices | None:
        """The model's `prices`, if it has any, in the form that computes costs."""
        return Prices(**dict(self.prices)) if self.prices else None

    @property
    def key_variable(self) -> str | None:
        """The name of the environment variable that holds the API key, if one is needed."""
        usual = self.is_hosted and self.base_url == OPENAI
        return self.api_key_env or ("OPENAI_API_KEY" if usual else None)

    @property
    def series(self) -> str:
        """The model's name without the label of its wave: gpt for gpt@2027-01."""
        return self.name.partition("@")[0] if self.wave else self.name

    def is_wave_of(self, other: Self) -> bool:
        """Say whether this and the other are waves of one model."""
        return bool(self.wave and other.wave) and self.series == other.series

    def in_wave(self, label: str) -> Self:
        """Return the model as the rater of the wave that has this label."""
        return self.model_copy(update={"name": f"{self.series}@{label}", "wave": label})

    def raters(self) -> list[Self]:
        """Return a model for each of `revisions`, or else this model alone."""
        return [
            self.model_copy(update={"name": self._name_at(one), "revision": one, "revisions": None})
            for one in self.revisions or []
        ] or [self]

    def _name_at(self, revision: str) -> str:
        try:
            return TypeAdapter[str](ModelName).validate_python(f"{self.name}@{revision}")
        except ValidationError:
            raise ValueError(
                f"revisions: {self.name}@{revision} cannot name a rater, which takes up to 100 "
                "letters, digits, spaces and _-./+(), and one @"
            ) from None

    def key(self) -> str:
        """Return the API key from the environment, or "" if there is none."""
        return os.environ.get(self.key_variable or "", "").strip()

    def key_problem(self) -> str | None:
        """Return why the API key cannot be used, or None if it can."""
        if self.key_variable and not self.key():
            return f"the variable {self.key_variable}, which should hold its key, is not set"
        if not re.fullmatch("[!-~]*", self.key()):
            return f"the key in {self.key_variable} holds a space or a character that no key has"
        return None

    @field_validator("name")
    @classmethod
    def _not_human(cls, name: str) -> str:
        if name.lower() == "human":
            raise ValueError("human is the name of people's ratings; choose another")
        return name

    @field_validator("wave")
    @classmethod
    def _calendar_or_label(cls, wave: str | None) -> str | None:
        word = (wave or "").strip().lower()
        meant = {"daily": "day"}.get(word, word.removesuffix("ly").removesuffix("s"))
        if word not in CALENDAR_WAVES and meant in CALENDAR_WAVES:
            raise ValueError(f'{wave} would be the label of a single wave. Write "{meant}"')
        return word if word in CALENDAR_WAVES else wave

    @field_validator("template")
    @classmethod
    def _holds_the_prompt(cls, template: str | None) -> str | None:
        if template is None:
            return None
        if others := [n for n in re.findall(r"\{\s*\w+\s*\}", template) if n != "{prompt}"]:
            raise ValueError(
                f"{others[0]} is not filled in here. The one placeholder is {{prompt}}"
            )
        if template.count("{prompt}") != 1 or "{{prompt}}" in template:
            raise ValueError(r'must hold {prompt} once, as in "Question: {prompt}\nAnswer:"')
        if "\\n" in template and "\n" not in template:
            raise ValueError(r"\n is a line break only between double quotation marks")
        return template

    # The study's settings are stored, so no key may get into them, nor into these messages.
    @field_validator("api_key_env")
    @classmethod
    def _names_a_variable(cls, name: str, info: ValidationInfo) -> str:
        """Refuse what looks like a key. Stored settings pass, as a worker may lack the variable."""
        usual = re.fullmatch("[A-Z_][A-Z0-9_]{0,63}|[a-z]{1,12}(_[a-z]{1,12}){0,4}", name)
        if not (usual or info.context == STORED or name in os.environ):
            raise ValueError("must be the name of a variable, such as OPENAI_API_KEY, not the key")
        return name

    @field_validator("base_url")
    @classmethod
    def _plain_url(cls, url: str) -> str:
        if not re.fullmatch(r"https?://[\w.:\[\]-]+(/[\w./~%-]*)?", url, re.ASCII):
            raise ValueError(f"must look like {OPENAI}, with no password or query in it")
        if urlsplit(url).port == 0:
            raise ValueError("has no valid port")
        return url.rstrip("/").removesuffix("/chat/completions")

    @field_validator("reasoning")
    @classmethod
    def _switch_or_effort(cls, reasoning: Any) -> Any:
        efforts = ("minimal", "low", "medium", "high", "xhigh", "max")
        if reasoning in ("on", "off", "none"):
            return reasoning == "on"
        if not isinstance(reasoning, bool) and reasoning not in efforts:
            raise ValueError(f"must be true, false or one of {', '.join(efforts)}")
        return reasoning

    @field_validator("batch", mode="wrap")
    @classmethod
    def _switch_or_size(cls, batch: Any, check: ValidatorFunctionWrapHandler) -> Any:
        try:
            return check(batch)
        except ValidationError:
            raise ValueError(
                "must be true, false or the most requests in a batch, from 1 to the limit of "
                f"{MOST_IN_A_BATCH:,}. A larger study is sent in several batches"
            ) from None

    @field_validator("extra")
    @classmethod
    def _free_fields(cls, extra: dict[str, Any]) -> dict[str, Any]:
        try:
            text = json.dumps(extra, allow_nan=False)
        except (TypeError, ValueError):
            raise ValueError("must hold only what JSON can: no dates, nan or inf") from None
        if re.search(r'(?i)(api[_-]?key|authorization)":', text):
            raise ValueError("is stored with the results, so name the key with `api_key_env`")
        if taken := [name for name in _RESERVED_FIELDS if name in extra]:
            raise ValueError(f"{taken[0]} is a field that genlake sets itself")
        return extra

    @model_validator(mode="after")
    def _can_be_sampled(self) -> Self:
        if (self.samples or 1) > 1 and not self.is_sampled:
            raise ValueError(
                f"samples: at temperature 0, all {self.samples} would be the same reply. "
                "Add temperature = 1"
            )
        if self.seed and not self.is_sampled:
            raise ValueError("seed: at temperature 0 nothing is drawn. Add temperature = 1")
        for key in self.extra.keys() & {"temperature", "seed"} if self.temperature else ():
            raise ValueError(f"extra: has {key}, which is a key of the model itself. Move it there")
        return self

    @model_validator(mode="after")
    def _keys_suit_the_backend(self) -> Self:
        for key in _LOCAL_KEYS if self.is_hosted else _HOSTED_KEYS:
            if getattr(self, key) != ModelSection.model_fields[key].default:
                other = "local" if self.is_hosted else "openai"
                raise ValueError(f'{key} is only for models with backend = "{other}"')
        if not self.is_hosted and self.reply_tokens > 512:
            raise ValueError("max_reply_tokens: must be at most 512 for a local model")
        for cap in ("max_cost", "max_total_cost"):
            if getattr(self, cap) and not self.prices:
                example = "prices = { input = 2, output = 8 }"
                raise ValueError(f"{cap}: needs {example}, a million tokens")
        if self.walk and (self.batch or self.reasoning or not self.top_logprobs):
            raise ValueError("walk: needs top_logprobs, and goes with no `batch` or `reasoning`")
        if self.wave and self.name not in (self.series, f"{self.series}@{self.wave}"):
            raise ValueError("name: an @ in it must be followed by the label in `wave`")
        if self.wave and len(self.series) + max(len(self.wave), len("2027-01-31")) >= 100:
            raise ValueError("wave: its label and the model's name may have 99 characters together")
        if self.start_token == "" and not self.template:
            raise ValueError('start_token: "" is only for a model with a `template`')
        if self.revision and self.revisions:
            raise ValueError("give `revision` or `revisions`, not both")
        check_distinct("revisions", map(self._name_at, self.revisions or []))
        return self
