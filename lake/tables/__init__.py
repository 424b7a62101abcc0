"""Every table of `core` and `report`. The migrations are generated from these definitions."""

from lake.tables import materials, observations, report, runs, studies
from lake.tables.base import metadata

__all__ = ["materials", "metadata", "observations", "report", "runs", "studies"]
