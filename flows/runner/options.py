"""How a run was started, and what its user has allowed it to lose."""

from dataclasses import dataclass, field

from flows.runtime.workers import Workers


@dataclass(frozen=True)
class RunOptions:
    """A run's options. By default, one that would lose answers or a whole study's results stops."""

    omits_models: bool = False
    """Whether --model has left out one of the study file's models."""
    lowers_limit: bool = False
    """Whether --limit is below the study file's, or that has none."""
    replace: bool = False
    """Whether a run under --limit or --model may replace the results of the whole study."""
    delete_missing_answers: bool = False
    """Whether people's answers that are gone from the files are to be deleted from the lake."""
    is_scheduled: bool = False
    """Whether no one is watching, so that items which are gone from the files stop it too."""
    timezone: str = "UTC"
    """The zone whose calendar says which wave it is."""
    workers: Workers = field(default_factory=Workers)
    """The workers, if any, on which local models are computed."""
