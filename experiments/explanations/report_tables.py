"""The report table of the words that mark a model's explanations for rejecting or accepting."""

from sqlalchemy import Double, Integer, Text

from lake.tables.base import condition_key, key, optional, required
from lake.tables.report.columns import health, items_used, p_values, report_table, verdict

explanation_terms = report_table(
    "explanation_terms",
    "One row per word or two-word phrase of the models' explanations.",
    "z",
    key("rater", Text, "The model's name in the study, or (all models)."),
    items_used(),
    key("term", Text, "The word or phrase. Empty if the status is not ok."),
    health(),
    required("n_rejecting", Integer, "The explanations that end in 0 or less."),
    required("n_accepting", Integer, "Those that end in 2 or more."),
    optional("times_rejecting", Integer, "How often the term occurs in the former."),
    optional("times_accepting", Integer, "How often it occurs in the latter."),
    optional("log_odds", Double, "The smoothed log-odds ratio. Positive terms mark rejection."),
    optional("z", Double, "That ratio over its standard deviation."),
    *p_values("Its two-sided p-value from permuting items"),
    *verdict(),
    condition_key(),
)
