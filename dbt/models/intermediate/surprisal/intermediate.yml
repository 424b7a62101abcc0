models:
  - name: int_surprisal_correlations
    description: P-Acceptability and SLOR against people's acceptability.
  - name: int_surprisal_arrays
    description: Each model's P-Acceptability of the generics, as arrays for the analyses in Python.
    config: { materialized: new_view }
