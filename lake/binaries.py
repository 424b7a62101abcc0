"""Install conda-forge's Postgres into the lake's folder on first use."""

import asyncio
import logging
import os
import shutil
from pathlib import Path

from lake import settings
from lake.errors import UserError

log = logging.getLogger("genlake")

VERSION = 17


def install_postgres(prefix: Path, version: int = VERSION) -> None:
    done = prefix / ".complete"
    if done.exists():
        return
    log.info("Installing Postgres %d from conda-forge into %s (about 40 MB, once)", version, prefix)
    shutil.rmtree(prefix, ignore_errors=True)
    umask = os.umask(0o022)  # the server may run as another user
    try:
        asyncio.run(install_package(prefix, f"postgresql {version}.*"))
    except Exception as error:  # rattler's errors share no base class
        raise UserError(
            f"cannot install Postgres from conda-forge: {error}. Check the network, "
            "or set GENLAKE_DATABASE_URL to a Postgres of your own"
        ) from None
    finally:
        os.umask(umask)
    done.touch()


async def install_package(prefix: Path, package: str) -> None:
    from rattler import Gateway, VirtualPackage, install, solve

    cache = settings.downloads() / "conda"
    records = await solve(
        ["conda-forge"],
        [package],
        gateway=Gateway(cache_dir=cache / "index"),
        virtual_packages=VirtualPackage.detect(),
    )
    await install(records, prefix, cache_dir=cache / "packages", show_progress=False)
