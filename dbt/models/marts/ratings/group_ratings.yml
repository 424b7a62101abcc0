models:
  - name: group_ratings
    description: >-
      One row per item, group of models, question, wording and measure. It stacks rows by measure,
      wording, condition: filter or group by each.
    data_tests:
      - grain:
          name: group_ratings_grain
          arguments:
            columns: [dataset, sentence, rater_group, question, wording, measure, condition]
      - holds:
          name: group_ratings_are_missing_only_if_no_model_rated
          arguments:
            condition: >-
              (rating is null) = (models_rating = 0)
    columns:
      - name: study
        description: '{{ doc("study") }}'
      - name: dataset
        description: '{{ doc("dataset") }}'
      - name: sentence
        description: '{{ doc("sentence") }}'
      - name: rater_group
        description: The group that the study puts the models in.
      - name: question
        description: '{{ doc("question") }}'
      - name: wording
        description: '{{ doc("wording") }}'
      - name: measure
        description: '{{ doc("measure") }}'
      - name: rating
        description: The mean over the group's models that have a rating.
      - name: models_rating
        description: How many of the group's models have a rating.
      - name: models_in_group
        description: How many models the group has.
      - name: condition
        description: '{{ doc("condition") }}'
