models:
  - name: conditions
    description: >-
      One row per condition in which a question is rated, or in which questions of different factors
      meet. The empty one is always there.
    data_tests:
      - grain:
          name: conditions_grain
          arguments:
            columns: [dataset, condition]
    columns:
      - name: study
        description: '{{ doc("study") }}'
      - name: dataset
        description: '{{ doc("dataset") }}'
      - name: condition
        description: '{{ doc("condition") }}'
      - name: conditions
        description: '{{ doc("conditions") }}'
      - name: position
        description: Its place in the design, from 1.
      - name: factor_bits
        description: A bit for each of its factors, in the study file's order.
