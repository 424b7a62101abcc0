models:
  - name: ratings
    description: >-
      Judgments in long form: one row per item, rater, question, wording and measure. It stacks rows
      by measure, wording, condition: filter or group by each.
    data_tests:
      - grain:
          name: ratings_grain
          arguments:
            columns: [dataset, sentence, rater, question, wording, measure, condition]
    columns:
      - name: study
        description: '{{ doc("study") }}'
      - name: dataset
        description: '{{ doc("dataset") }}'
      - name: sentence
        description: '{{ doc("sentence") }}'
      - name: generic_type
        description: '{{ doc("generic_type") }}'
      - name: label
        description: '{{ doc("label") }}'
      - name: rater
        description: '{{ doc("rater") }}'
      - name: rater_group
        description: '{{ doc("rater_group") }}'
      - name: question
        description: '{{ doc("question") }}'
      - name: wording
        description: '{{ doc("wording") }}'
      - name: measure
        description: '{{ doc("measure") }}'
      - name: rating
        description: The rating, on the question's scale.
      - name: reason
        description: Why rating is NULL.
      - name: condition
        description: '{{ doc("condition") }}'
