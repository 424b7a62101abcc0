models:
  - name: prevalence_by_quantifier
    description: >-
      One row per model, generic type, best-fitting quantifier and source of prevalence ratings. It
      stacks rows by measure, condition, generic_type: filter or group by each.
    data_tests:
      - grain:
          name: prevalence_by_quantifier_grain
          arguments:
            columns: [dataset, rater, generic_type, quantifier, prevalence_from, measure, condition]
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
      - name: prevalence_from
        description: "Whose ratings of prevalence: human, or the model's own in the main wording."
      - name: measure
        description: '{{ doc("measure") }}'
      - name: mean_prevalence
        description: Of the items that this quantifier fits best.
      - name: std_error
        description: That mean's standard error.
      - name: n
        description: Those of the items that have a rating.
      - name: health
        description: What is wrong with the model's own ratings, if anything.
      - name: status
        description: '{{ doc("status") }}'
      - name: condition
        description: '{{ doc("condition") }}'
      - name: meaning
        description: '{{ doc("meaning") }}'
