"""Results made of data frames, for tests that need no database."""

from reporting.results import Results


def _as_read(rows):
    if "claim" in rows and "is_supported" in rows:
        rows = rows.assign(is_starred=rows["claim"].notna() & rows["is_supported"].eq(True))
    return rows if "condition" in rows else rows.assign(condition="")


def results_of(settings=None, **tables):
    filled = {name: _as_read(rows) for name, rows in tables.items()}
    return Results(None, "s", {"settings": settings or {}}, filled)
