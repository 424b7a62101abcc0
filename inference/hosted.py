"""Ask an OpenAI-compatible server, with a few requests in flight at a time."""

import asyncio
import math
import random
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count, islice
from typing import Any, NamedTuple

import openai

from inference import provider_errors
from inference.answer_sets import AnswerSet
from inference.completions import (
    NO_DISTRIBUTION,
    Completion,
    read_completion,
    read_next_token,
    refusal,
)
from inference.errors import ModelError
from inference.prices import Budget, Prices
from inference.server_walk import ServerWalk

MOST_FAILURES_IN_A_ROW = 10
LONGEST_WAIT_SECONDS = 600
FIRST_WAIT_SECONDS = 1.0
SECONDS_FOR_LAST_REPLIES = 15

_LISTED_IN_A_BRANCH = 100
_NO_WALK = (
    "the server does not go on from a given start of a reply, or does not count its tokens, "
    "as vLLM and llama.cpp do. Remove `walk`"
)


@dataclass(frozen=True)
class HostedModel:
    id: str
    base_url: str
    key: str | None = field(repr=False)
    reasoning: bool | str | None
    top_logprobs: int
    extra: Mapping[str, Any]
    concurrency: int
    timeout: float
    retries: int
    max_requests: int | None
    prices: Prices | None = None
    max_cost: float | None = None
    walk: bool = False


class Asked(NamedTuple):
    text: str
    scale: AnswerSet
    max_reply_tokens: int
    explains: bool
    system: str | None = None
    begun: str = ""
    """The start of a reply, from which the server is to go on."""


Keep = Callable[[int, Completion, int], None]
"""Takes a prompt's index, what came of it, and how many requests that took."""


class HostedRater:
    def __init__(
        self, model: HostedModel, notify: Callable[[str], None], sent: int = 0, spent: float = 0
    ) -> None:
        """What was `sent` and `spent` before counts towards `max_requests` and `max_cost`."""
        self._model, self._notify = model, notify
        self._budget = Budget(model.max_cost or math.inf, spent)
        self._refused: set[str] = set()
        self._sent, self._failures_in_a_row = sent, 0
        self._quiet_until, self._reached = 0.0, False
        self._stop: str | None = None
        self._top_logprobs, self._timed_out = model.top_logprobs, False
        self._abandoned = self._goes_on = False

    def rate(self, prompts: Sequence[Asked], keep: Keep) -> None:
        """Calls `keep` as each prompt ends. Raises if it stops early, once none is in flight."""
        # In a thread, so that Ctrl-C falls here and not among replies that are already paid for.
        with ThreadPoolExecutor(1) as thread:
            work = thread.submit(asyncio.run, self._until_abandoned(enumerate(prompts), keep))
            try:
                work.exception()
            except BaseException:
                self._stop = "it was interrupted"
                self._notify("waits briefly for the replies in flight. Ctrl-C again drops them")
                with suppress(TimeoutError):
                    work.exception(SECONDS_FOR_LAST_REPLIES)
                raise
            finally:
                self._abandoned = True
        work.result()
        if self._stop:
            raise ModelError(self._stop)

    async def _until_abandoned(self, waiting: Iterator[tuple[int, Asked]], keep: Keep) -> None:
        task = asyncio.create_task(self._rate(waiting, keep))
        while not (task.done() or self._abandoned):
            await asyncio.wait([task], timeout=0.1)
        if task.done():
            task.result()

    async def _rate(self, waiting: Iterator[tuple[int, Asked]], keep: Keep) -> None:
        async def work(prompts: Iterator[tuple[int, Asked]]) -> None:
            for index, asked in prompts:
                completion, attempts = await self._ask(client, asked)
                if not attempts:
                    return
                if self._model.walk and completion.steps and completion.steps[0].likeliest:
                    completion, more = await self._walk(client, asked, completion)
                    attempts += more
                keep(index, completion, attempts)
                self._failures_in_a_row = self._failures_in_a_row + 1 if completion.error else 0
                if self._failures_in_a_row == MOST_FAILURES_IN_A_ROW and not self._stop:
                    self._stop = f"{self._failures_in_a_row} in a row failed: {completion.error}"

        model = self._model
        # Its own retries would not count towards the cap, nor hold the other requests back.
        async with openai.AsyncOpenAI(
            api_key=model.key or "none", base_url=model.base_url, max_retries=0, timeout=None
        ) as client:
            await work(islice(waiting, 1))  # alone, to learn which fields the server takes
            await asyncio.gather(*(work(waiting) for _ in range(model.concurrency)))

    async def _walk(
        self, client: openai.AsyncOpenAI, asked: Asked, first: Completion
    ) -> tuple[Completion, int]:
        """With the tokens and the cost of all its requests, and how many more those were."""
        walk, whole, attempts = ServerWalk(asked.scale, first.steps), first, 0
        while texts := walk.unseen():
            for text in texts if self._goes_on else [b"1", *texts]:
                further = asked._replace(begun=text.decode(), max_reply_tokens=1)
                more, tries = await self._ask(client, further)
                whole, attempts = _together(whole, more), attempts + tries
                # A server that opens a new turn instead adds the tokens of its chat template.
                added = (more.prompt_tokens or 0) - (first.prompt_tokens or 0)
                if tries and not (more.error or self._goes_on):
                    self._goes_on = added in (1, 2) and bool(first.prompt_tokens)
                    self._stop = self._stop if self._goes_on else _NO_WALK
                if more.error or not (tries and self._goes_on):
                    return replace(whole, judgment=None, error=more.error or self._stop), attempts
                walk.seen[text] = more.steps[0].likeliest if more.steps and added > 0 else {}
        assert first.judgment
        judgment, coverage = walk.judgment(replace(first.judgment, **NO_DISTRIBUTION))
        if judgment.expected_rating is None and first.judgment.expected_rating is not None:
            return whole, attempts  # its answer came after markup
        return replace(whole, judgment=judgment, coverage=coverage), attempts

    async def _ask(self, client: openai.AsyncOpenAI, asked: Asked) -> tuple[Completion, int]:
        completion, retries, again_at = Completion(), 0, 0.0
        most, spent = self.most_cost(asked), 0.0
        for attempts in count():
            if not await self._may_send(again_at, most):
                return completion, attempts
            fields = self._fields(asked)
            completion, passing = await self._send(client, asked, fields)
            self.settle(most, completion)
            spent += completion.cost or 0
            completion = replace(completion, cost=spent if self._model.prices else None)
            if completion.error and self._fields(asked) != fields:
                continue
            if not passing or retries == self._model.retries:
                break
            wait = min(FIRST_WAIT_SECONDS * 2**retries, 60) * random.uniform(1, 1.25)
            retries, again_at = retries + 1, time.monotonic() + wait
        # OpenAI's lack of quota is for good, and DashScope's for a minute. Only waiting tells.
        if not self._stop and (not self._reached or "insufficient_quota" in str(completion.error)):
            self._stop = completion.error
        return completion, attempts + 1

    async def _may_send(self, not_before: float, cost: float) -> bool:
        while not self._stop:
            if (left := max(not_before, self._quiet_until) - time.monotonic()) > 0:
                await asyncio.sleep(min(left, 1))
            elif self._budget.in_flight and not self._budget.allows(cost):
                await asyncio.sleep(0.02)  # those may cost less than they hold
            else:
                break
        self._stop = self._stop or self.take_on(cost)
        return not self._stop

    def take_on(self, cost: float) -> str | None:
        """Counts a request that may cost this much, or gives the cap that it would pass."""
        if self._sent >= (self._model.max_requests or math.inf):
            return f"it reached `max_requests` ({self._sent:,}). The next run goes on"
        if not self._budget.allows(cost):
            return self._budget.refusal
        self._sent += 1
        self._budget.hold(cost)
        return None

    def settle(self, held: float, completion: Completion) -> None:
        self._budget.settle(held, completion.cost or 0)

    def most_cost(self, asked: Asked) -> float:
        prices, text = self._model.prices, asked.text + (asked.system or "")
        return prices.at_most(text, asked.max_reply_tokens) if prices else 0

    def request(self, asked: Asked) -> dict[str, Any]:
        """A whole body, with the fields that the server has been seen to take."""
        return {"model": self._model.id, "messages": _messages(asked), **self._fields(asked)}

    def read(self, status: int, body: str, asked: Asked, *, reasons: bool) -> Completion:
        """A server's answer, with its cost at the full price."""
        body, prices = self._without_key(body), self._model.prices
        if status != 200:
            if provider_errors.is_refusal(status, body):
                return Completion(refusal(_short(body), "content_filter"))
            # A server that refuses a key may quote its ends.
            said = "the key was refused" if status == 401 else _short(body)
            return Completion(error=f"HTTP {status}: {said}")
        if asked.begun:
            found = read_next_token(body)
        else:
            found = read_completion(body, asked.scale, reasons=reasons, explains=asked.explains)
        cost = prices.charged(found, self.most_cost(asked)) if prices else None
        return replace(found, error=found.error and _short(found.error), cost=cost)

    def _fields(self, asked: Asked) -> dict[str, Any]:
        model = self._model
        # Ollama and others ignore the newer name without a word, and OpenAI refuses the older.
        newer = model.reasoning and model.base_url.startswith("https://api.openai.com/")
        limits = ["max_tokens", "max_completion_tokens"][:: -1 if newer else 1]
        fields: dict[str, Any] = {limits[limits[0] in self._refused]: asked.max_reply_tokens}
        if isinstance(model.reasoning, str):
            fields["reasoning_effort"] = model.reasoning
        elif model.reasoning is False and "reasoning_effort" not in self._refused:
            fields["reasoning_effort"] = "none"
        if not model.reasoning:
            fields["temperature"] = 0
            if self._top_logprobs and not asked.explains:
                fields |= {"logprobs": True, "top_logprobs": self._top_logprobs}
        if asked.begun:
            fields |= {"continue_final_message": True, "add_generation_prompt": False}
            fields["top_logprobs"] = min(self._top_logprobs, _LISTED_IN_A_BRANCH)
        return fields | dict(model.extra)

    async def _send(
        self, client: openai.AsyncOpenAI, asked: Asked, fields: dict[str, Any]
    ) -> tuple[Completion, bool]:
        """What came back, and whether it is a failure that may pass."""
        model, reached, self._reached = self._model, self._reached, True
        try:
            async with asyncio.timeout(model.timeout):  # for the whole reply, however it trickles
                response = await client.chat.completions.with_raw_response.create(
                    model=model.id,
                    messages=_messages(asked),
                    extra_body=fields,
                )
        except TimeoutError:
            if not self._timed_out:
                self._timed_out = True
                self._notify(
                    f"has had no reply from {model.base_url} for {model.timeout:g} seconds, and "
                    f"tries a prompt up to {model.retries} more times. See `timeout` and `retries`"
                )
            error = f"no reply within {model.timeout:g} seconds"
            return Completion(error=error, cost=self.most_cost(asked)), True  # it may be charged
        except openai.APIConnectionError:
            self._reached = reached
            return Completion(error=f"cannot reach {model.base_url}"), True
        except openai.APIStatusError as refused:
            return self._meet(refused.status_code, refused.response, asked, fields)
        if status := provider_errors.status_within(response.text):
            return self._meet(status, response, asked, fields)
        return self.read(200, response.text, asked, reasons=bool(model.reasoning)), False

    def _meet(
        self, status: int, response: Any, asked: Asked, fields: dict[str, Any]
    ) -> tuple[Completion, bool]:
        body, wait = self._without_key(response.text), provider_errors.retry_after(response.headers)
        if not (said := (completion := self.read(status, body, asked, reasons=False)).error):
            return completion, False
        passing = provider_errors.may_pass(status, wait)
        if not passing and (status in (401, 402, 403, 404) or "API_KEY_INVALID" in body):
            self._stop = said
        elif status in (400, 422):
            self._do_without(fields, body, said)
        if wait > LONGEST_WAIT_SECONDS:
            self._stop = f"the server asks for a wait of {wait / 60:,.0f} minutes: {said}"
        self._quiet_until = max(self._quiet_until, time.monotonic() + wait)
        return completion, passing

    def _do_without(self, fields: dict[str, Any], complaint: str, said: str) -> None:
        """Temperature is never dropped: a sampled reply is another measure."""
        if re.search("context (length|window|size)", complaint):
            return  # it names the token limit, but one prompt is at fault
        names = ("reasoning_effort", "max_tokens", "max_completion_tokens")
        self._refused |= (named := {n for n in names if n in fields and n in complaint})
        if "logprobs" in fields and "logprobs" in complaint:
            if (asked := fields.get("top_logprobs", 0)) == self._top_logprobs:
                self._top_logprobs = fewer = provider_errors.fewer_logprobs(asked, complaint)
                done = f"asks for {fewer} top_logprobs" if fewer else "has no expected ratings"
                self._notify(f"{done}, as the server refuses {asked}: {said}")
        elif not named and "temperature" in fields and "temperature" in complaint.lower():
            self._stop = (
                "the server refuses its temperature. For a model that reasons, set `reasoning = "
                f"true`; for another, a value that it takes: `extra = {{temperature = 1}}`. {said}"
            )

    def _without_key(self, text: str) -> str:
        key = self._model.key or ""
        return text.replace(key, "[key]") if len(key) >= 8 else text  # shorter ones are fillers


def _messages(asked: Asked) -> list[Any]:
    first = [{"role": "system", "content": asked.system}] if asked.system else []
    last = [{"role": "assistant", "content": asked.begun}] if asked.begun else []
    return [*first, {"role": "user", "content": asked.text}, *last]


def _together(whole: Completion, more: Completion) -> Completion:
    def total(name: str) -> Any:
        own = getattr(whole, name)
        return own if own is None else own + (getattr(more, name) or 0)

    return replace(whole, **{key: total(key) for key in ("prompt_tokens", "reply_tokens", "cost")})


def _short(text: str) -> str:
    return "".join(filter(str.isprintable, " ".join(text[:10_000].split())[:300]))
