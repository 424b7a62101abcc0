models:
  - name: scale_ends
    description: >-
      One row per rater, question, wording, measure and generic type: how many of its ratings are at
      the ends of the scale. People's are their means. It stacks rows by measure, wording,
      condition, generic_type: filter or group by each.
    data_tests:
      - result_grain:
          name: scale_ends_grain
          arguments:
            also: [question]
    columns:
      - name: study
        description: '{{ doc("study") }}'
      - name: dataset
        description: '{{ doc("dataset") }}'
      - name: rater
        description: '{{ doc("rater") }}'
      - name: question
        description: '{{ doc("question") }}'
      - name: measure
        description: '{{ doc("measure") }}'
      - name: wording
        description: '{{ doc("study_wording") }}'
      - name: generic_type
        description: '{{ doc("items_used") }}'
      - name: n
        description: The items that have a rating.
      - name: share_top
        description: The share of them within a twelfth of the scale's range of its top.
      - name: share_bottom
        description: The same of its bottom.
      - name: has_ceiling
        description: Whether over a third are at the top, and at least 8, on a scale of 5 points or more.
      - name: has_floor
        description: The same of the bottom.
      - name: condition
        description: '{{ doc("condition") }}'
