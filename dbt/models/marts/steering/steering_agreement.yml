models:
  - name: steering_agreement
    description: >-
      One row per model and condition: whether directions fitted to written ratings have the effects
      of those fitted to expected ones. It stacks rows by condition: filter or group by each.
    data_tests:
      - grain:
          name: steering_agreement_grain
          arguments:
            columns: [dataset, rater, condition]
    columns:
      - name: study
        description: '{{ doc("study") }}'
      - name: dataset
        description: '{{ doc("dataset") }}'
      - name: rater
        description: '{{ doc("model") }}'
      - name: n
        description: The factors and layers that have both effects. Controls are left out, as both fits share them.
      - name: r
        description: '{{ doc("r") }}'
      - name: status
        description: '{{ doc("status") }}'
      - name: condition
        description: '{{ doc("condition") }}'
