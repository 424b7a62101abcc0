"""Public data sets that a study names with `source`."""
