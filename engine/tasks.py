"""Show a piece of work in Prefect as a task."""

from collections.abc import Callable
from typing import TypeVar, cast

from lake.errors import storable_message

T = TypeVar("T")


def as_task(name: str, work: Callable[..., T], *arguments: object) -> T:
    """Call `work` with the arguments, as a Prefect task run of this name.

    Prefect is not shown the arguments: it would walk through them, and a lake has a password.
    """
    from prefect import task
    from prefect.cache_policies import NO_CACHE
    from prefect.states import Failed

    errors: list[Exception] = []

    def call() -> object:
        try:
            return work(*arguments)
        except Exception as error:  # Prefect would log a traceback, whatever the error
            errors.append(error)
            return Failed(message=storable_message(error))

    named = task(name=work.__name__.lstrip("_"), task_run_name=name, cache_policy=NO_CACHE)
    state = named(call)(return_state=True)
    if errors:
        raise errors[0]
    return cast(T, state.result())
