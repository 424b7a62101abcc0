models:
  - name: inter_model_agreement
    description: >-
      One row per question, wording, measure and generic type: how well the models agree. It stacks
      rows by measure, wording, condition, generic_type: filter or group by each.
    data_tests:
      - result_grain:
          name: inter_model_agreement_grain
          arguments:
            also: [question]
            without: [rater]
    columns:
      - name: study
        description: '{{ doc("study") }}'
      - name: dataset
        description: '{{ doc("dataset") }}'
      - name: question
        description: '{{ doc("question") }}'
      - name: wording
        description: '{{ doc("study_wording") }}'
      - name: measure
        description: '{{ doc("measure") }}'
      - name: generic_type
        description: '{{ doc("items_used") }}'
      - name: n_pairs
        description: The pairs of models that have a correlation.
      - name: mean_r
        description: The mean of those correlations.
      - name: status
        description: '{{ doc("status") }}'
      - name: condition
        description: '{{ doc("condition") }}'
