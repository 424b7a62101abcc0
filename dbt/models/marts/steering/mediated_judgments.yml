models:
  - name: mediated_judgments
    description: >-
      One row per item, model, factor, dose and what is held in the later layers. It stacks rows by
      condition: filter or group by each.
    data_tests:
      - grain:
          name: mediated_judgments_grain
          arguments:
            columns: [dataset, sentence, rater, factor, dose, held, condition]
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
        description: The question whose direction is pushed.
      - name: dose
        description: '{{ doc("dose") }}'
      - name: held
        description: The mediator, or random. NULL where nothing is held.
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
        description: The row of core.pushes.
      - name: condition
        description: '{{ doc("condition") }}'
