"""The command line. Each command imports what it needs, so that --help stays instant."""

import atexit
import gc
import io
import signal
import sys

import typer

from flows.cli import admin, db, dbt, items, models, planning, results, runs, surveys
from flows.runtime.logs import start_logging
from flows.runtime.messages import plain_message
from lake.errors import keeping_interrupts

app = typer.Typer(
    help="A data lake for studying how language models judge generic sentences.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for group in (runs, models, results, admin, planning, surveys, dbt):
    app.add_typer(group.app)
for name, group in {"items": items, "db": db}.items():
    app.add_typer(group.app, name=name)


def prepare_process() -> None:
    """Set up output, logging, garbage collection and signals for a process of genlake's."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a locale may lack an item's letters
    start_logging()
    gc.set_threshold(50_000)  # at Python's 700, collecting takes a quarter of the imports' time
    atexit.register(gc.freeze)  # or Python's last collection takes a quarter of a short command
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) is signal.SIG_DFL:  # nohup ignores SIGHUP
            signal.signal(ending, signal.default_int_handler)  # clean up as after Ctrl-C


def main() -> None:
    """Run the command line. An error that the user can put right exits with status 2."""
    prepare_process()
    try:
        with keeping_interrupts():
            app()
    except KeyboardInterrupt:
        sys.exit(130)  # as Typer does
    except Exception as error:
        if (message := plain_message(error)) is None:
            raise
        print(f"Error: {message}", file=sys.stderr)
        sys.exit(2)
