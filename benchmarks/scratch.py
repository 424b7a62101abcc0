"""A lake that is thrown away."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Engine

from flows import orchestrator
from lake import server
from lake.database import open_lake


@contextmanager
def scratch_lake() -> Iterator[Engine]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)  # under root, the server runs as another user
        os.environ["GENLAKE_HOME"] = f"{folder}/lake"
        os.environ.pop("GENLAKE_DATABASE_URL", None)
        orchestrator.set_defaults()
        try:
            yield open_lake()
        finally:
            server.stop()
