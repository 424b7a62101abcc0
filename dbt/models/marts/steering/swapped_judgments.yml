models:
  - name: swapped_judgments
    description: >-
      One row per item that is given another's position along a direction. It stacks rows by
      condition: filter or group by each.
    data_tests:
      - grain:
          name: swapped_judgments_grain
          arguments:
            columns: [dataset, sentence, rater, factor, fitted_to, condition]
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
      - name: moved
        description: up for an item of the bottom quarter, and down for one of the top.
      - name: donor
        description: The generic whose position it is given.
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
