models:
  - name: measure_agreement
    description: >-
      One row per model, question, wording and generic type: written against expected ratings, as in
      Table 14 of the generics paper. It stacks rows by wording, condition, generic_type: filter or
      group by each.
    data_tests:
      - grain:
          name: measure_agreement_grain
          arguments:
            columns: [dataset, rater, question, wording, generic_type, condition]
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
      - name: generic_type
        description: '{{ doc("items_used") }}'
      - name: n
        description: '{{ doc("n_both") }}'
      - name: r
        description: '{{ doc("r") }}'
      - name: status
        description: '{{ doc("status") }}'
      - name: share_mode
        description: The share of written ratings that are the likeliest answer.
      - name: mean_valid_mass
        description: '{{ doc("mean_valid_mass") }}'
      - name: health
        description: What is wrong with the ratings that it rests on, if anything.
      - name: condition
        description: '{{ doc("condition") }}'
