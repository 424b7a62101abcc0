models:
  - name: participant_ratings
    description: >-
      One row per answer of a participant, for data sets that have those. Items that were removed in
      review are left out. It stacks rows by condition: filter or group by each.
    data_tests:
      - grain:
          name: participant_ratings_grain
          arguments:
            columns: [dataset, sentence, answer_number, condition]
    columns:
      - name: study
        description: '{{ doc("study") }}'
      - name: dataset
        description: '{{ doc("dataset") }}'
      - name: sentence
        description: '{{ doc("sentence") }}'
      - name: question
        description: '{{ doc("question") }}'
      - name: participant
        description: Their number in the data set, from 1.
      - name: answer_number
        description: The answer's place among the item's, which tells repeated answers apart.
      - name: rating
        description: The answer, on the question's scale.
      - name: given_rating
        description: The answer as it was given.
      - name: given_scale_low
        description: The lowest answer that they could give.
      - name: given_scale_high
        description: The highest answer that they could give.
      - name: condition
        description: '{{ doc("condition") }}'
      - name: conditions
        description: '{{ doc("conditions") }}'
