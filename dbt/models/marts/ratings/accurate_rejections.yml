models:
  - name: accurate_rejections
    description: >-
      One row per rater, measure, wording and generic type: how often it rejects a generic that it
      rates as accurate. It stacks rows by measure, wording, condition, generic_type: filter or
      group by each.
    data_tests:
      - result_grain:
          name: accurate_rejections_grain
    columns:
      - name: study
        description: '{{ doc("study") }}'
      - name: dataset
        description: '{{ doc("dataset") }}'
      - name: rater
        description: '{{ doc("rater") }}'
      - name: measure
        description: '{{ doc("measure") }}'
      - name: wording
        description: '{{ doc("study_wording") }}'
      - name: generic_type
        description: '{{ doc("items_used") }}'
      - name: n
        description: '{{ doc("n_both") }}'
      - name: n_accurate
        description: Those with a factuality of 2 or more.
      - name: n_rejected
        description: Those of them with an acceptability of 0 or less.
      - name: share_rejected
        description: n_rejected over n_accurate.
      - name: status
        description: '{{ doc("status") }}'
      - name: health
        description: What is wrong with the ratings that it rests on, if anything.
      - name: condition
        description: '{{ doc("condition") }}'
