"""The report tables of the masked experiment: tests between quantifiers, and between labels."""

from sqlalchemy import Boolean, Double, Integer, Text

from lake.tables.base import key, optional, required
from lake.tables.report.columns import Columns, p_values, report_table, verdict


def _signed_ranks(of: str) -> Columns:
    return [
        required("n", Integer, "The items that have both values."),
        optional("median_difference", Double, f"Of {of}, the first minus the other."),
        optional(
            "statistic", Double, "Wilcoxon's by sentence, as in the paper: see paper_p_value."
        ),
        optional("paper_p_value", Double, "Its p-value. Shared subjects make it too small."),
        optional("paper_p_adjusted", Double, "That, by Benjamini and Hochberg's method."),
        *p_values("The two-sided p-value of subject_statistic"),
        optional("n_subjects", Integer, "The distinct subjects of those items."),
        optional("subject_median_difference", Double, "The median of their mean differences."),
        optional("subject_statistic", Double, "Wilcoxon's, on those means."),
        optional("subject_p_value", Double, "The same as p_value."),
        optional("subject_p_adjusted", Double, "The same as p_adjusted."),
        optional("subject_family", Text, "The same as family."),
        optional("subject_status", Text, "ok, or why there is no test by subject."),
    ]


def _between_labels(of: str) -> Columns:
    return [
        key("rater", Text, "The model's name in the study."),
        key("quantifier", Text, "The quantifier."),
        key("label", Text, "The first label."),
        key("other_label", Text, "The one that it is compared with, or (others)."),
        required("n_subjects", Integer, "The subjects that have a value under the first."),
        required("n_other_subjects", Integer, "Those that have one under the other."),
        required("n_shared_subjects", Integer, "Those that are counted in both."),
        optional("difference", Double, f"Of subjects' mean {of}, the first minus the other."),
        *_t_interval(),
        *p_values(),
    ]


def _t_interval() -> Columns:
    return [
        optional("ci_low", Double, "The lower end of its 95% t interval, over subjects."),
        optional("ci_high", Double, "Its upper end."),
    ]


def _pair() -> Columns:
    return [
        key("rater", Text, "The model's name in the study."),
        key("label", Text, "The items used: those with this label, or (all)."),
        key("quantifier", Text, "The first quantifier."),
        key("other_quantifier", Text, "The one that it is compared with."),
    ]


quantifier_tests = report_table(
    "quantifier_tests",
    "One row per signed-rank test between two quantifiers, or between one's two frames.",
    "statistic",
    *_pair(),
    key("style", Text, "clean or published."),
    key("frame", Text, "The first quantifier's frame: bare or implied."),
    key("other_frame", Text, "The other's."),
    *_signed_ranks("log_prob within a frame and of share between frames"),
    optional(
        "has_pseudo_likelihood",
        Boolean,
        "Whether any of the model's quantifiers is several tokens, and scored so.",
    ),
)

similarity_tests = report_table(
    "similarity_tests",
    "One row per signed-rank test between two quantifiers' similarities to the generic.",
    "statistic",
    *_pair(),
    key("layer", Integer, "The block whose output is compared, counted from 1."),
    *_signed_ranks("the similarities"),
)

quantifier_label_tests = report_table(
    "quantifier_label_tests",
    "One row per test of a quantifier's log-probability between two labels, by subject.",
    "difference",
    *_between_labels("log_prob"),
    key("style", Text, "clean or published."),
    key("frame", Text, "bare or implied."),
)

similarity_label_tests = report_table(
    "similarity_label_tests",
    "One row per test of a quantifier's similarity between two labels, by subject.",
    "difference",
    *_between_labels("similarity"),
    *verdict(),
    key("layer", Integer, "The block whose output is compared, counted from 1."),
)

similarity_intervals = report_table(
    "similarity_intervals",
    "One row per mean of marts.similarity_by_layer, with an interval by subject.",
    "ci_low",
    key("rater", Text, "The model's name in the study."),
    key("label", Text, "The items used: those with this label, or (all)."),
    key("quantifier", Text, "The quantifier."),
    key("layer", Integer, "The block whose output is compared, counted from 1."),
    required("n_subjects", Integer, "The distinct subjects."),
    required("mean_similarity", Double, "Of the subject's states with and without the quantifier."),
    *_t_interval(),
)
