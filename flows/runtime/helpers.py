"""The processes beside a run, which take seconds to start."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from subprocess import Popen

from flows.own_models import OwnModels
from flows.runtime.dbt_build import building, start_dbt
from flows.runtime.orchestrator import as_flow, prefect_server
from lake.database import Lake


class Helpers(ExitStack):
    def __init__(self, lake: Lake, study: str, own: OwnModels | None = None) -> None:
        super().__init__()
        self._lake, self._study, self._own = lake, study, own
        self._dbt: Popen[bytes] | None = None
        self._build: ExitStack | None = None
        self._ready: Callable[[], object] | None = None

    def start(self, *, dbt: bool) -> None:
        """Prefect's server, and dbt if it is wanted. Neither is waited for, or started twice."""
        # A study's own models are copied for dbt, which only the run that holds its lock may do.
        if dbt and not (self._dbt or self._own):
            self._dbt = self.enter_context(start_dbt(self._lake, self._study))
        self._ready = self._ready or self.enter_context(prefect_server(self._lake))

    def begin_marts(self, unused: Sequence[str]) -> ExitStack:
        """Closing the result waits for dbt."""
        if not self._build:
            self._build = self.enter_context(ExitStack())
            self._build.enter_context(
                building(self._lake, self._study, self._dbt, unused, self._own)
            )
        return self._build

    def run(self, name: str, run_id: int, flow: Callable[[], None]) -> None:
        assert self._ready
        self._ready()
        as_flow(name, self._study, run_id, flow)
