models:
  - name: question_summaries
    description: >-
      How a model took to a question: one row per data set, model, question and wording. It stacks
      rows by wording, condition: filter or group by each.
    data_tests:
      - grain:
          name: question_summaries_grain
          arguments:
            columns: [dataset, rater, question, wording, condition]
      - holds:
          name: question_summaries_count_no_more_ratings_than_prompts
          arguments:
            condition: >-
              n_written <= n_asked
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
        description: '{{ doc("wording") }}'
      - name: n_asked
        description: The items that the model was asked about.
      - name: n_skipped
        description: The items that it could not be asked about; marts.judgments says why.
      - name: n_written
        description: The replies that hold a rating.
      - name: mean_written
        description: The mean written rating.
      - name: mean_expected
        description: The mean expected rating.
      - name: mean_valid_mass
        description: The mean valid mass. If it is low, the model mostly does not answer with a number.
      - name: condition
        description: '{{ doc("condition") }}'
