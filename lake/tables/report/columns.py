"""The columns that the tables of `report` have in common."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import Boolean, Column, Double, ForeignKey, Integer, Table, Text

from lake.tables.base import check, condition_key, finite, key, metadata, optional, required

Columns = list[Column[Any]]


def report_table(name: str, comment: str, estimate: str, *columns: Column[Any]) -> Table:
    """Define a table of `report`, keyed by study, data set and any key among `columns`.

    It ends with `status`, which is ok exactly where the column named by `estimate` is filled.
    """
    numbers = [column.name for column in columns if isinstance(column.type, Double)]
    return Table(
        name,
        metadata,
        key("study", ForeignKey("core.studies.name"), "The study."),
        key("dataset", Text, "The data set."),
        *columns,
        required("status", Text, "ok, or why nothing could be estimated."),
        check("status", f"(status = 'ok') = ({estimate} is not null)"),
        *([finite(*numbers)] if numbers else []),
        schema="report",
        comment=comment + stacking_note([column.name for column in columns if column.primary_key]),
    )


def stacking_note(keys: Collection[str]) -> str:
    """Return the end of the comment on a table whose `keys` hold the same items over again."""
    stacked = [name for name in ("measure", "wording", "condition", "generic_type") if name in keys]
    return f" It stacks rows by {', '.join(stacked)}: filter or group by each." * bool(stacked)


def items_used() -> Column[Any]:
    """Return the key column that says which type of generic a result is about."""
    return key("generic_type", Text, "The items used: feature, is_a or all.")


def health() -> Column[Any]:
    """Return the column that says what is wrong with the ratings behind a result."""
    return optional("health", Text, "What is wrong with the ratings that it rests on, if anything.")


def grain(rater: str = "The model's name in the study, or human.") -> Columns:
    """Return the columns that identify a result in one condition.

    `rater` is that column's comment.
    """
    return [*pooled_grain(rater), condition_key()]


def pooled_grain(rater: str) -> Columns:
    """Return the columns that identify a result over all conditions, with its `health`."""
    return [
        key("rater", Text, rater),
        key("measure", Text, "written, expected, p_acceptability or slor."),
        key("wording", Text, "One of the study's wordings."),
        items_used(),
        health(),
    ]


def bounds(lower_end: str, prefix: str = "ci") -> Columns:
    """Return the columns of an interval's two ends, given the comment on the lower one."""
    low = optional(f"{prefix}_low", Double, lower_end)
    return [low, optional(f"{prefix}_high", Double, "Its upper end.")]


def interval(of: str) -> Columns:
    """Return the columns of a 95% bootstrap interval."""
    return bounds(f"The lower end of the 95% bootstrap interval of {of}.")


def left_out() -> Columns:
    """Return the columns that account for the rows that a fit could not use."""
    return [
        optional("n_left_out", Integer, "The items or rows that are not in n."),
        optional("left_out", Text, "Why they are left out, with counts and examples."),
    ]


def p_values(what: str = "Its two-sided p-value") -> Columns:
    """Return the columns of a p-value, its adjusted value, and its family of tests."""
    return [
        optional("p_value", Double, f"{what}, not adjusted for multiple tests."),
        optional("p_adjusted", Double, "The Benjamini-Hochberg adjusted p-value."),
        optional("family", Text, "The tests among which it is adjusted."),
    ]


def verdict() -> Columns:
    """Return the columns that hold the verdict on a row's test, and name its claim."""
    return [
        optional("is_supported", Boolean, "Whether the test is supported, by the rule of claims."),
        optional("reason", Text, "Why it is inconclusive, if it is."),
        optional("claim", Text, "Its row in report.claims. NULL if the report says nothing of it."),
    ]


def clustered_by() -> Column[Any]:
    """Return the column that says which of the items' repeats a result's tests allow for."""
    comment = "kind, property, or both, if they repeat among its items and so are its sample."
    return optional("clustered_by", Text, comment)


def paper_p_value() -> Column[Any]:
    """Return the column of the classical p-value, which the papers report."""
    comment = "The papers' classical p-value, which takes items as independent. Do not rely on it."
    return optional("paper_p_value", Double, comment)


def paper_std_error() -> Column[Any]:
    """Return the column of the classical standard error, which the papers report."""
    return optional("paper_std_error", Double, "The classical standard error behind paper_p_value.")


def predictors_from() -> Column[Any]:
    """Return the key column that says whose ratings are a regression's predictors."""
    return key(
        "predictors_from", Text, "Whose ratings are the predictors: own, human, group or others."
    )


def items_counted() -> Column[Any]:
    """Return the column `n`, which counts the items or rows behind a result."""
    return required(
        "n", Integer, "The items that have every rating that it needs; a formula's rows."
    )


def sign_holds(of: str) -> Column[Any]:
    """Return the column that says whether an estimate has one sign under every wording."""
    return optional(
        "sign_holds",
        Boolean,
        f"Whether {of} has one sign, beyond chance, under every wording. NULL if unclear.",
    )
