"""OpenAI's Batch API: a file of requests, answered within a day at half the price."""

import json
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

import openai
from openai.types import Batch

from inference.errors import ModelError, summary
from inference.hosted.client import HostedModel
from inference.hosted.provider_errors import UNREADABLE

MOST_BYTES = 190_000_000
"""The size limit of one batch's file. OpenAI's is 200 MB."""
FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS = 2.0, 60
_ENDED = ("completed", "failed", "expired", "cancelled")
_GONE = (404, 410)
_ENDPOINT: Any = "/v1/chat/completions"

T = TypeVar("T")


def line(name: str, body: Mapping[str, Any]) -> bytes:
    """Encode one named request as a line of a batch's file."""
    request = {"custom_id": name, "method": "POST", "url": _ENDPOINT, "body": body}
    return json.dumps(request).encode() + b"\n"


@dataclass
class Output:
    """The results that could be read of a batch that has ended."""

    ending: str
    """The reason to give for a request that the batch left unanswered."""
    answers: dict[str, tuple[int, str]] = field(default_factory=dict)
    """The status and body of each request that was run, by its name."""
    failures: dict[str, str] = field(default_factory=dict)
    """The error of each request that was not run, and so was not charged for, by its name."""
    has_losses: bool = False
    """Whether a request in neither `answers` nor `failures` may have been answered, and charged."""

    def add_line(self, text: bytes) -> None:
        """Read one line of an output or error file. A damaged line loses its own request alone."""
        try:
            row = json.loads(text)
            name, response = str(row["custom_id"]), row.get("response")
            if not response and row["error"]:
                self.failures[name] = json.dumps(row["error"])
            elif self.answers.get(name, (0, ""))[0] != 200:
                body = response.get("body") or row.get("error") or "its line has no body"
                said = body if isinstance(body, str) else json.dumps(body)
                self.answers[name] = int(response["status_code"]), said
        except UNREADABLE:
            self.has_losses = True


class Batches:
    """A client of the Batch API."""

    def __init__(self, client: openai.OpenAI) -> None:
        self._client = client

    def upload(self, lines: bytes) -> str:
        """Upload a file of requests, and return its id."""
        return self._client.files.create(file=("genlake.jsonl", lines), purpose="batch").id

    def submit(self, file_id: str, mark: str) -> str:
        """Start a batch on an uploaded file, labelled with `mark`, and return the batch's id.

        The call is never retried, since its answer may be lost though the batch was made.
        """
        batch = self._client.with_options(max_retries=0).batches.create(
            input_file_id=file_id,
            endpoint=_ENDPOINT,
            completion_window="24h",
            metadata={"genlake": mark},
        )
        return batch.id

    def find(self, mark: str) -> str | None:
        """Return the id of the batch that was submitted with this mark, if the provider has one."""
        batches = _unless_gone(partial(self._client.batches.list, limit=100)) or ()
        return next((b.id for b in batches if (b.metadata or {}).get("genlake") == mark), None)

    def _wait(self, batch_id: str, tell: Callable[[int], None]) -> Batch:
        pause = FIRST_WAIT_SECONDS
        while (batch := self._client.batches.retrieve(batch_id)).status not in _ENDED:
            counts = batch.request_counts
            tell(counts.completed if counts else 0)
            time.sleep(pause := min(1.5 * pause, LONGEST_WAIT_SECONDS))
        return batch

    def output(self, batch_id: str, tell: Callable[[int], None]) -> Output:
        """Wait for a batch to end, and read its files. `tell` takes the count of replies so far."""
        if (batch := _unless_gone(partial(self._wait, batch_id, tell))) is None:
            return Output(f"the provider no longer has its batch {batch_id}", has_losses=True)
        output = Output(_ending(batch), has_losses=batch.status == "completed")
        for file_id in filter(None, [batch.output_file_id, batch.error_file_id]):
            if (file := _unless_gone(partial(self._client.files.content, file_id))) is None:
                output.ending = f"the provider no longer has the replies of its batch {batch_id}"
                output.has_losses = True
            else:
                for text in filter(bytes.strip, file.content.splitlines()):
                    output.add_line(text)
        return output


def _unless_gone(fetch: Callable[[], T]) -> T | None:
    try:
        return fetch()
    except openai.APIStatusError as error:
        if error.status_code in _GONE:
            return None
        raise


def _ending(batch: Batch) -> str:
    if batch.status == "completed":
        return f"the output of its batch {batch.id} has no readable line for it"
    errors = (batch.errors and batch.errors.data) or []
    return f"its batch {batch.id} ended as {batch.status}" + "".join(
        f": {error.message}" for error in errors[:1]
    )


@contextmanager
def batches_of(model: HostedModel) -> Iterator[Batches]:
    """Open a model's Batch API. Its errors become `ModelError`s that do not quote the key."""
    options: dict[str, Any] = {"max_retries": model.retries, "timeout": model.timeout}
    try:
        with openai.OpenAI(api_key=model.key or "none", base_url=model.base_url, **options) as api:
            yield Batches(api)
    except openai.AuthenticationError:  # whose message may quote the key's ends
        raise ModelError("HTTP 401: the key was refused") from None
    except openai.APIError as error:
        said = summary(error).replace(model.key or "\0", "[key]")
        raise ModelError(
            f"the Batch API at {model.base_url} failed: {said}. Any batch that it has taken is "
            "collected by the next run, with the key that submitted it"
        ) from None
