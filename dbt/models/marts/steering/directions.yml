models:
  - name: directions
    description: >-
      One row per model, factor, layer and kind of rating: a direction in the hidden states, fitted
      on all feature-describing items. It stacks rows by condition: filter or group by each.
    data_tests:
      - grain:
          name: directions_grain
          arguments:
            columns: [dataset, rater, factor, layer, fitted_to, condition]
      - holds:
          name: directions_are_fitted_or_say_why
          arguments:
            condition: (status = 'ok') = (vector is not null)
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
      - name: vector
        description: Of length one. Ratings of the factor rise along it.
      - name: typical_distance
        description: "The mean distance of the acceptability prompts' states from their mean: a dose of one."
      - name: is_random
        description: Whether it is a control.
      - name: n
        description: The items that it is fitted on.
      - name: held_constant
        description: The other factors in its regression.
      - name: doubt
        description: What its regression lacked, such as many of the items.
      - name: cv_r
        description: The correlation of held-out items' position along it with their rating, net of the other factors.
      - name: status
        description: '{{ doc("status") }}'
      - name: condition
        description: '{{ doc("condition") }}'
