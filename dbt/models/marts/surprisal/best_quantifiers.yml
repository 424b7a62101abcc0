models:
  - name: best_quantifiers
    description: >-
      One row per model, generic type and quantifier: how often it fits best. It stacks rows by
      generic_type: filter or group by each.
    data_tests:
      - grain:
          name: best_quantifiers_grain
          arguments:
            columns: [dataset, rater, generic_type, quantifier]
    columns:
      - name: study
        description: '{{ doc("study") }}'
      - name: dataset
        description: '{{ doc("dataset") }}'
      - name: rater
        description: '{{ doc("model") }}'
      - name: generic_type
        description: '{{ doc("items_used") }}'
      - name: quantifier
        description: '{{ doc("surprisal_quantifier") }}'
      - name: n
        description: The items that have all four scores.
      - name: n_best
        description: Those that this quantifier fits best.
      - name: share_best
        description: n_best over n.
      - name: status
        description: '{{ doc("status") }}'
      - name: meaning
        description: '{{ doc("meaning") }}'
