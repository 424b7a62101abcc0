models:
  - name: human_agreement
    description: >-
      How closely a model follows people's mean ratings: one row per data set, model, question,
      wording, measure and generic type. It stacks rows by measure, wording, condition,
      generic_type: filter or group by each.
    data_tests:
      - result_grain:
          name: human_agreement_grain
          arguments:
            also: [question]
      - holds:
          name: human_agreement_has_r_or_a_reason
          arguments:
            condition: >-
              (status = 'ok') = (r is not null)
    columns:
      - name: study
        description: '{{ doc("study") }}'
      - name: dataset
        description: '{{ doc("dataset") }}'
      - name: rater
        description: '{{ doc("model") }}'
      - name: question
        description: '{{ doc("question") }}'
      - name: wording
        description: '{{ doc("study_wording") }}'
      - name: measure
        description: '{{ doc("any_measure") }}'
      - name: generic_type
        description: "The items used: feature, is_a or all."
      - name: n
        description: The items that both the model and people rated.
      - name: r
        description: Pearson's correlation over those items.
      - name: status
        description: ok, or why there is no correlation.
      - name: condition
        description: '{{ doc("condition") }}'
