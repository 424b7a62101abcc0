"""The entry points of the processes that genlake starts itself."""

import sys
from contextlib import suppress
from pathlib import Path

from genlake._code import put_on_path


def command_line() -> None:
    """Run the `genlake` command."""
    put_on_path()
    from flows.cli import main

    main()


def python_call() -> None:
    """Carry out calls of the Python interface, as the child process of `_process.call`."""
    put_on_path()
    from flows.python_calls import main

    with suppress(KeyboardInterrupt):
        main(*map(Path, sys.argv[1:]))
