"""Every table of `core` and `report`. The migrations are generated from these definitions."""

from lake.tables import curation, materials, observations, probes, report, runs, steering, studies
from lake.tables.base import metadata

__all__ = [
    "curation",
    "materials",
    "metadata",
    "observations",
    "probes",
    "report",
    "runs",
    "steering",
    "studies",
]
