"""Start and stop a lake's embedded Postgres, on one machine at a time.

The server listens on loopback only, with a password, on a port that stays the same. It outlives
the command that started it, unless that was part of a batch job (see `lake.server.batch_jobs`).
"""

import logging
import secrets
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any

from filelock import FileLock
from sqlalchemy import URL

from lake import settings
from lake.errors import UserError
from lake.server import batch_jobs, kept, postgres
from lake.server.binaries import install_postgres, update_postgres
from lake.server.claims import (
    ClaimLostError,
    ServerClaim,
    claim_after,
    clear_older_claims,
    latest_claim,
)

log = logging.getLogger("genlake")

TAKE_OVER_SECONDS = 135
"""The wait for another server to stop.

Postgres looks at its pid file at most two minutes apart, and stops if the file is not its own.
"""

_PORTS = range(20_000, 32_000)  # below those that systems hand to outgoing connections
_DYING_SECONDS = 3


def start(home: Path) -> URL:
    """Install, create and start the server, as far as each is needed, and return its address.

    Raises UserError if another machine may be running it.
    """
    home = settings.home(home)
    with FileLock(home / "server.lock"):
        postgres.check_home(home)
        if not postgres.runs_here(home):
            previous = _free_claim(home)
            with _claimed(home, previous) as (claim, held):
                if not _is_free(home, previous):  # a server may have come up meanwhile
                    raise _held_elsewhere(home, previous)
                _launch(home, claim, held)
        batch_jobs.use_server(home)
        login = _login(home)
    name = postgres.NAME
    return URL.create("postgresql", name, login["password"], postgres.HOST, login["port"], name)


def stop(home: Path) -> bool:
    """Stop the server, which frees the lake for other machines. False if it was not running.

    The processes that runs have kept stop too.
    """
    kept.stop(home)
    if not (home / "server.json").exists():
        return False
    with FileLock(home / "server.lock"):
        if not postgres.runs_here(home):
            _free_claim(home)
            return False
        postgres.shut_down(home)
    return True


def take_over(home: Path, *, force: bool = False) -> None:
    """Start the server here, although another machine has not given the lake up.

    A server that is still alive is made to stop itself first, so that two never run at once.
    One that is known to be alive is left alone, unless `force` is given.
    """
    home = settings.home(home)
    with FileLock(home / "server.lock"):
        postgres.check_home(home)
        if postgres.runs_here(home):
            return
        if (previous := latest_claim(home)) and previous.is_locked() and not force:
            raise UserError(
                f"the database still runs on {previous.host}. Run `genlake db stop` there. If you "
                "cannot, --force makes it stop, which ends any run there"
            )
        with _claimed(home, previous) as (claim, held):
            if not _is_free(home, previous):
                _make_other_server_stop(home)
            _launch(home, claim, held)


def _make_other_server_stop(home: Path) -> None:
    notice = "Waiting up to %d seconds, in which a server that is still alive stops itself"
    log.info(notice, TAKE_OVER_SECONDS)
    # A holder that was still starting has no pid file yet, and gets the same time to make one.
    for _ in range(0 if postgres.pid_file(home) else TAKE_OVER_SECONDS):
        time.sleep(1)
        if postgres.pid_file(home):
            break
    if not (pid_file := postgres.pid_file(home)):
        return
    # Left in place, the file goes on refusing every start if this wait is interrupted.
    with pid_file.open("r+") as file:
        _, *rest = file.readlines() or [""]
        file.seek(0)
        file.writelines(["0\n", *rest])
        file.truncate()
    for _ in range(TAKE_OVER_SECONDS):
        time.sleep(1)
        if not postgres.pid_file(home):  # the server deletes it as it exits
            return
    pid_file.unlink(missing_ok=True)


def _free_claim(home: Path) -> ServerClaim | None:
    """Return the latest claim if it no longer holds the lake, and refuse if it does."""
    deadline = time.monotonic() + _DYING_SECONDS
    while not _is_free(home, claim := latest_claim(home)):
        # The processes of a server that was just killed here take a moment to notice.
        if not (claim and claim.is_of_this_machine()) or time.monotonic() > deadline:
            raise _held_elsewhere(home, claim)
        time.sleep(0.1)
    return claim


def _is_free(home: Path, claim: ServerClaim | None) -> bool:
    """Say whether no server runs, or is about to, given the latest claim."""
    # In this order: a server writes its pid file before its label.
    launched = claim is not None and postgres.last_label(home) == _label(claim)
    may_be_running = postgres.pid_file(home) is not None
    if claim and launched:
        return not may_be_running or claim.holder_is_gone()
    return not may_be_running and (not claim or claim.holder_is_gone())


def _held_elsewhere(home: Path, claim: ServerClaim | None) -> UserError:
    pid_file = postgres.pid_file(home)
    if claim and (claim.is_locked() or not pid_file or postgres.last_label(home) == _label(claim)):
        holder = f"{claim.host} since {claim.since}"
    else:
        since = datetime.fromtimestamp(pid_file.stat().st_mtime if pid_file else time.time(), UTC)
        holder = f"a server that left no machine's name, last seen at {since:%Y-%m-%d %H:%M} UTC"
    return UserError(
        f"the lake in {home} is held by {holder}, and a second server would destroy it. You can:\n"
        "- work on that machine, or run `genlake db stop` there;\n"
        "- run `genlake db take-over` here, if that machine or its job has ended;\n"
        "- set GENLAKE_DATABASE_URL to a Postgres that all your machines reach, or GENLAKE_HOME "
        "to a lake for this machine alone"
    )


@contextmanager
def _claimed(home: Path, previous: ServerClaim | None) -> Iterator[tuple[ServerClaim, IO[str]]]:
    """Claim the lake, and withdraw the claim again if no server is launched under it."""
    try:
        with claim_after(home, previous) as (claim, held):
            try:
                yield claim, held
            finally:
                if postgres.last_label(home) == _label(claim):
                    clear_older_claims(home, claim)
                else:
                    claim.file.unlink()
    except ClaimLostError:
        raise _held_elsewhere(home, latest_claim(home)) from None


def _launch(home: Path, claim: ServerClaim, held: IO[str]) -> None:
    install_postgres(home / "postgres")
    update_postgres(home / "postgres")
    login = _login(home)
    if not postgres.data_folder(home).exists():
        postgres.create(home, login["password"])
    if latest_claim(home) != claim:  # it was taken over while the programs were installed
        raise ClaimLostError
    if stale := postgres.pid_file(home):  # its process id may by now be another program's
        stale.unlink()
    batch_jobs.set_lifetime(home, is_temporary=(is_temporary := batch_jobs.in_batch_job()))
    postgres.launch(home, login["port"], _label(claim), held)
    stays = "It stays up for SQL and BI tools until `genlake db stop`"
    ending = "This is a batch job, so it stops when genlake ends" if is_temporary else stays
    log.info("Started Postgres on %s:%d. %s", postgres.HOST, login["port"], ending)


def _label(claim: ServerClaim) -> str:
    return f"genlake-{claim.number}"


def _login(home: Path) -> dict[str, Any]:
    password = secrets.token_urlsafe(24)
    return settings.remember(home / "server.json", port=_free_port(home), password=password)


def _free_port(home: Path) -> int:
    """Start from a hash of the folder, so that a new lake avoids the port of a stopped one."""
    first = zlib.crc32(bytes(home)) % len(_PORTS)
    ports: list[int] = [*_PORTS[first:], *_PORTS[:first]]
    return next(port for port in ports if postgres.port_is_free(port))
