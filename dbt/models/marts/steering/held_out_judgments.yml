models:
  - name: held_out_judgments
    description: >-
      One row per push along a direction that was fitted on half of the items. It stacks rows by
      condition: filter or group by each.
    data_tests:
      - grain:
          name: held_out_judgments_grain
          arguments:
            columns: [dataset, sentence, rater, factor, layer, fitted_to, dose, condition]
    columns:
      - name: study
        description: '{{ doc("study") }}'
      - name: dataset
        description: '{{ doc("dataset") }}'
      - name: sentence
        description: '{{ doc("sentence") }}'
      - name: rater
        description: '{{ doc("model") }}'
      - name: factor
        description: '{{ doc("factor") }}'
      - name: layer
        description: '{{ doc("layer") }}'
      - name: fitted_to
        description: '{{ doc("fitted_to") }}'
      - name: stage
        description: selection for the items that chose the direction and the layer, and held_out for the rest.
      - name: dose
        description: '{{ doc("dose") }}'
      - name: baseline_rating
        description: The expected acceptability with no push.
      - name: expected_rating
        description: The same after it.
      - name: baseline_valid_mass
        description: The probability of a valid answer with no push.
      - name: valid_mass
        description: The same after it.
      - name: reason
        description: Why expected_rating or baseline_rating is missing.
      - name: push_id
        description: The row of core.pushes.
      - name: condition
        description: '{{ doc("condition") }}'
