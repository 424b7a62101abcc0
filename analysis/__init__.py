"""Data frames in, data frames out: regressions and tests."""
