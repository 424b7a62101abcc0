models:
  - name: model_agreement
    description: >-
      One row per pair of models, question, wording, measure and generic type. It stacks rows by
      measure, wording, condition, generic_type: filter or group by each.
    data_tests:
      - result_grain:
          name: model_agreement_grain
          arguments:
            also: [other_rater, question]
    columns:
      - name: study
        description: '{{ doc("study") }}'
      - name: dataset
        description: '{{ doc("dataset") }}'
      - name: rater
        description: '{{ doc("model") }}'
      - name: other_rater
        description: The other model.
      - name: question
        description: '{{ doc("question") }}'
      - name: wording
        description: '{{ doc("study_wording") }}'
      - name: measure
        description: '{{ doc("measure") }}'
      - name: generic_type
        description: '{{ doc("items_used") }}'
      - name: n
        description: '{{ doc("n_both") }}'
      - name: r
        description: '{{ doc("r") }}'
      - name: status
        description: '{{ doc("status") }}'
      - name: ci_low
        description: The lower end of the 95% interval of r.
      - name: ci_high
        description: Its upper end.
      - name: health
        description: What is wrong with the ratings that it rests on, if anything.
      - name: condition
        description: '{{ doc("condition") }}'
