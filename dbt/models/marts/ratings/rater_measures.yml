models:
  - name: rater_measures
    description: >-
      One row per rater: the one measure that the report's claims, tables and figures use for it in
      the whole study.
    data_tests:
      - grain:
          name: rater_measures_grain
          arguments:
            columns: [rater]
    columns:
      - name: study
        description: '{{ doc("study") }}'
      - name: rater
        description: A model, human, a group of models, (all models), or (people and models).
      - name: measure
        description: written or expected.
      - name: reason
        description: Why it is that one.
