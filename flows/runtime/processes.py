"""The processes beside a run: Prefect's server and dbt. Each takes seconds to start."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import TypeVar

from flows.runtime.custom_dbt_models import CustomDbtModels
from flows.runtime.dbt_build import DbtSession, building
from flows.runtime.orchestrator import as_flow, prefect_server
from lake.database import Lake

T = TypeVar("T")


class RunProcesses(ExitStack):
    """A run's processes, found or started when they are wanted, until the end of a `with` block."""

    def __init__(self, lake: Lake, study: str, dbt_models: CustomDbtModels | None = None) -> None:
        super().__init__()
        self._lake, self._study, self._dbt_models = lake, study, dbt_models
        self._dbt: DbtSession | None = None
        self._build: ExitStack | None = None
        self._wait_for_prefect: Callable[[], object] | None = None

    def start(self, *, dbt: bool) -> None:
        """Start Prefect's server, and dbt if asked. Neither is waited for, or started twice."""
        # Custom models are copied for dbt, which only the run that holds its lock may do.
        if dbt and not (self._dbt or self._dbt_models):
            self._dbt = self.enter_context(DbtSession(self._lake, self._study))
        if not self._wait_for_prefect:
            self._wait_for_prefect = self.enter_context(prefect_server(self._lake))

    def start_build(self, unused: Sequence[str]) -> ExitStack:
        """Have dbt begin on the marts, without the `unused` experiments', unless it has begun.

        Leaving a `with` block on the result waits for them to be built and tested.
        """
        if not self._build:
            self._build = self.enter_context(ExitStack())
            self._build.enter_context(
                building(self._lake, self._study, self._dbt, unused, self._dbt_models)
            )
        return self._build

    def run_flow(self, name: str, run_id: int, missing: int | None, flow: Callable[[], T]) -> T:
        """Run `flow` as a Prefect flow, once the server answers, and return its result.

        Under a schedule it is part of that one's flow. `missing` counts what it is to compute. With
        None, its page in Prefect's UI gets no log, progress or closing note.
        """
        from flows.runtime.flow_page import is_in_flow, sending_logs, showing_run

        def shown() -> T:
            if missing is None:
                return flow()
            with sending_logs(), showing_run(self._lake.engine, self._study, run_id, missing):
                return flow()

        if is_in_flow():
            return flow()
        assert self._wait_for_prefect, "call start first"
        self._wait_for_prefect()
        return as_flow(name, self._study, run_id, shown)
