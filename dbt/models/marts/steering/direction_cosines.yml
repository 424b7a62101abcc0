models:
  - name: direction_cosines
    description: >-
      One row per pair of a layer's fitted directions. It stacks rows by condition: filter or group
      by each.
    data_tests:
      - grain:
          name: direction_cosines_grain
          arguments:
            columns: [dataset, rater, layer, factor, fitted_to, other_factor, other_fitted_to, condition]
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
      - name: other_factor
        description: The other direction's factor.
      - name: other_fitted_to
        description: The ratings that it is fitted to.
      - name: cosine
        description: 1 if they point the same way, and 0 if they are at right angles.
      - name: condition
        description: '{{ doc("condition") }}'
