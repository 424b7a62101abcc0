"""The verdicts on a study's formulas and hypotheses, and the words for them."""
