models:
  - name: joint_judgments
    description: >-
      One row per item, model, pair of directions and pair of doses, zero included. It stacks rows
      by condition: filter or group by each.
    data_tests:
      - grain:
          name: joint_judgments_grain
          arguments:
            columns: [dataset, sentence, rater, factor, dose, second_factor, second_dose, condition]
    columns:
      - name: study
        description: '{{ doc("study") }}'
      - name: dataset
        description: '{{ doc("dataset") }}'
      - name: sentence
        description: '{{ doc("sentence") }}'
      - name: rater
        description: '{{ doc("model") }}'
      - name: layer
        description: The headline layer.
      - name: fitted_to
        description: '{{ doc("fitted_to") }}'
      - name: factor
        description: '{{ doc("factor") }}'
      - name: dose
        description: '{{ doc("dose") }}'
      - name: second_factor
        description: The one that is pushed with it.
      - name: second_dose
        description: The size of that push.
      - name: baseline_rating
        description: The expected acceptability with no change to the state.
      - name: expected_rating
        description: The same after it.
      - name: baseline_valid_mass
        description: The probability of a valid answer with no change.
      - name: valid_mass
        description: The same after it.
      - name: reason
        description: Why expected_rating or baseline_rating is missing.
      - name: push_id
        description: The row of core.pushes. NULL where both doses are zero.
      - name: condition
        description: '{{ doc("condition") }}'
