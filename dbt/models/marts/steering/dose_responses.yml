models:
  - name: dose_responses
    description: >-
      One row per model, direction, layer and dose. It stacks rows by condition: filter or group by
      each.
    data_tests:
      - grain:
          name: dose_responses_grain
          arguments:
            columns: [dataset, rater, factor, layer, fitted_to, dose, condition]
    columns:
      - name: study
        description: '{{ doc("study") }}'
      - name: dataset
        description: '{{ doc("dataset") }}'
      - name: rater
        description: '{{ doc("model") }}'
      - name: factor
        description: '{{ doc("factor") }}'
      - name: layer
        description: '{{ doc("layer") }}'
      - name: fitted_to
        description: '{{ doc("fitted_to") }}'
      - name: dose
        description: '{{ doc("dose") }}'
      - name: n
        description: The items that have a rating with and without the push.
      - name: mean_change
        description: In expected acceptability.
      - name: std_error
        description: That mean's standard error.
      - name: mean_valid_mass
        description: '{{ doc("mean_valid_mass") }}'
      - name: condition
        description: '{{ doc("condition") }}'
