"""Every table of `core` and `report`. The migrations are generated from these definitions."""

from lake.tables import (
    curation,
    hosted,
    materials,
    observations,
    probes,
    report,
    runs,
    steering,
    studies,
)
from lake.tables.base import metadata

__all__ = [
    "curation",
    "hosted",
    "materials",
    "metadata",
    "observations",
    "probes",
    "report",
    "runs",
    "steering",
    "studies",
]
