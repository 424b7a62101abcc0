"""Wald tests over items, adjusted p-values, other wordings, and the rule that gives verdicts."""
