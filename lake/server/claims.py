"""Record which machine runs a lake's embedded Postgres, for a folder that several machines share.

Postgres guards its data against a second server by a process id, which means nothing on another
machine. Two servers on one folder destroy it. So a machine first claims the lake.

A claim is a numbered file in `claims/`, and the highest number counts. A machine takes the lake by
linking the next number into place, which only one can do, even on a network disk without locks.
The server's processes also keep the file locked, which proves them alive wherever locks work.
"""

import fcntl
import json
import os
import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import IO


class ClaimLostError(Exception):
    """Another machine claimed the lake first."""


@dataclass(frozen=True)
class ServerClaim:
    """One machine's right to run the server."""

    file: Path
    host: str
    machine_id: str
    boot_id: str
    since: str

    @property
    def number(self) -> int:
        """The claim's number, which is the name of its file."""
        return int(self.file.stem)

    def is_locked(self) -> bool:
        """Say whether a process is known to hold the claim. Some disks cannot tell."""
        with suppress(OSError), self.file.open() as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
        return False

    def is_of_this_machine(self) -> bool:
        """Say whether it was made on this machine, in any container and before any restart."""
        here = _this_machine()
        if self.boot_id and self.boot_id == here["boot_id"]:
            return True
        return (self.host, self.machine_id) == (here["host"], here["machine_id"])

    def holder_is_gone(self) -> bool:
        """Say whether its holder has ended for certain, which only its own machine can know."""
        return self.is_of_this_machine() and not self.is_locked()


def latest_claim(home: Path) -> ServerClaim | None:
    """Return the claim that counts, or None if the lake has never been claimed."""
    while files := _files(home):
        with suppress(FileNotFoundError):  # a later claim has replaced it since
            return ServerClaim(files[-1], **json.loads(files[-1].read_text()))
    return None


@contextmanager
def claim_after(home: Path, previous: ServerClaim | None) -> Iterator[tuple[ServerClaim, IO[str]]]:
    """Claim the lake, or raise ClaimLostError if anyone has done so since `previous`.

    Yields the claim and its open, locked file. A server that inherits the file keeps the lock.
    """
    (folder := home / "claims").mkdir(exist_ok=True)
    file = folder / f"{previous.number + 1 if previous else 1}.json"
    since = f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC"
    descriptor, draft = tempfile.mkstemp(dir=folder)
    with os.fdopen(descriptor, "w") as held:
        try:
            json.dump(_this_machine() | {"since": since}, held, indent=2)
            held.flush()
            os.fsync(held)
            with suppress(OSError):
                fcntl.flock(held, fcntl.LOCK_EX)
            os.link(draft, file)
        except FileExistsError:
            raise ClaimLostError from None
        finally:
            Path(draft).unlink()
        if not (claim := latest_claim(home)) or claim.file != file:
            file.unlink(missing_ok=True)  # its number had been used, and cleared away
            raise ClaimLostError
        yield claim, held


def clear_older_claims(home: Path, claim: ServerClaim) -> None:
    """Delete the claims that came before this one."""
    for file in _files(home):
        if int(file.stem) < claim.number:
            file.unlink(missing_ok=True)


def _files(home: Path) -> list[Path]:
    return sorted((home / "claims").glob("[0-9]*.json"), key=lambda file: int(file.stem))


def _this_machine() -> dict[str, str]:
    """Return this machine's name and its two ids, which only Linux has.

    `machine_id` lasts through restarts, and `boot_id` does not.
    """
    files = {"machine_id": "/etc/machine-id", "boot_id": "/proc/sys/kernel/random/boot_id"}
    ids = {
        name: Path(file).read_text().strip() if os.access(file, os.R_OK) else ""
        for name, file in files.items()
    }
    return {"host": socket.gethostname(), **ids}
