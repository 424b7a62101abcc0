models:
  - name: shuffled_effects
    description: >-
      One row per control that is fitted to a factor's shuffled ratings: what pushing along it does
      to acceptability. It stacks rows by condition: filter or group by each.
    data_tests:
      - grain:
          name: shuffled_effects_grain
          arguments:
            columns: [dataset, rater, fitted_on, fitted_to, control, condition]
    columns:
      - name: study
        description: '{{ doc("study") }}'
      - name: dataset
        description: '{{ doc("dataset") }}'
      - name: rater
        description: '{{ doc("model") }}'
      - name: fitted_on
        description: all for a control of the headline effect, and training for one of the held-out effect.
      - name: fitted_to
        description: '{{ doc("fitted_to") }}'
      - name: factor
        description: The question whose ratings are shuffled.
      - name: control
        description: Its name, which holds its number.
      - name: layer
        description: '{{ doc("layer") }}'
      - name: n
        description: The items of its share that have a rating at every dose.
      - name: effect
        description: The mean change for a dose of one, in points of expected acceptability.
      - name: relative_length
        description: The length of its fit over that of the factor's, before both are scaled to one.
      - name: status
        description: '{{ doc("status") }}'
      - name: condition
        description: '{{ doc("condition") }}'
