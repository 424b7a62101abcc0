"""Show progress and the time left: as a bar in a terminal, and as lines in a log."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

log = logging.getLogger("genlake")

_SECONDS_BETWEEN_LINES = 10


@contextmanager
def progress(
    name: str, prompts: int, tokens: int, unit: str
) -> Iterator[Callable[[int, int], None]]:
    """Show progress, and yield a function to call with each finished batch's prompts and tokens.

    `prompts` and `tokens` are the totals. The time left is estimated from the tokens.
    """
    console = Console(stderr=True)
    columns = (BarColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False))
    started = last_line = time.monotonic()
    prompts_done = tokens_done = 0

    def advance(more_prompts: int, more_tokens: int) -> None:
        nonlocal prompts_done, tokens_done, last_line
        prompts_done, tokens_done = prompts_done + more_prompts, tokens_done + more_tokens
        now = time.monotonic()
        left = timedelta(seconds=round((now - started) * (tokens / max(tokens_done, 1) - 1)))
        text = f"{name}: {prompts_done:,} of {prompts:,} {unit}, {left} left"
        bar.update(row, completed=tokens_done, description=text)
        due = prompts_done == prompts or now - last_line >= _SECONDS_BETWEEN_LINES
        if due and not console.is_terminal:
            log.info("%s", text)
            last_line = now

    with Progress(*columns, console=console, disable=not console.is_terminal) as bar:
        row = bar.add_task(f"{name}: 0 of {prompts:,} {unit}", total=tokens)
        yield advance


@contextmanager
def heartbeat() -> Iterator[Callable[[str], None]]:
    """Yield a function that names the step in hand. While the work is slow, that is logged."""
    steps, is_done, started = deque[str](maxlen=1), threading.Event(), time.monotonic()

    def report() -> None:
        while not is_done.wait(_SECONDS_BETWEEN_LINES):
            elapsed = timedelta(seconds=round(time.monotonic() - started))
            for step in list(steps):
                log.info("%s, %s so far", step, elapsed)

    (thread := threading.Thread(target=report, daemon=True)).start()
    try:
        yield steps.append
    finally:
        is_done.set()
        thread.join()
