models:
  - name: correlations
    description: >-
      One row per correlation between two ratings of the same items. report.correlations adds
      intervals, tests and health. It stacks rows by measure, wording, condition, generic_type:
      filter or group by each.
    data_tests:
      - result_grain:
          name: correlations_grain
          arguments:
            also: [analysis, predictors_from, y_question, x_question, x_wording]
      - holds:
          name: correlations_are_estimated_or_say_why
          arguments:
            condition: (status = 'ok') = (r is not null)
    columns:
      - name: study
        description: '{{ doc("study") }}'
      - name: dataset
        description: '{{ doc("dataset") }}'
      - name: rater
        description: "Whose rating y is: a model, human or, for group_agreement, a group."
      - name: measure
        description: '{{ doc("any_measure") }}'
      - name: wording
        description: '{{ doc("study_wording") }}'
      - name: generic_type
        description: '{{ doc("items_used") }}'
      - name: analysis
        description: What is correlated, and on which items. The manual lists them.
      - name: predictors_from
        description: "Whose rating x is: own, human or group."
      - name: y_question
        description: The question of y.
      - name: x_question
        description: The question of x.
      - name: x_wording
        description: The wording of x. It differs from y's only in the analysis wordings.
      - name: n
        description: '{{ doc("n_both") }}'
      - name: r
        description: '{{ doc("r") }}'
      - name: slope
        description: Of the least-squares line of y on x, in the units of their scales.
      - name: intercept
        description: Of that line.
      - name: status
        description: '{{ doc("status") }}'
      - name: condition
        description: '{{ doc("condition") }}'
