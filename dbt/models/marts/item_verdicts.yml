models:
  - name: item_verdicts
    description: >-
      One row per item and check that a study's judge is asked. These are a model's verdicts, not
      people's.
    data_tests:
      - grain:
          name: item_verdicts_grain
          arguments:
            columns: [dataset, sentence, question]
    columns:
      - name: study
        description: '{{ doc("study") }}'
      - name: dataset
        description: '{{ doc("dataset") }}'
      - name: sentence
        description: '{{ doc("sentence") }}'
      - name: rater
        description: The name of the model that is the judge.
      - name: question
        description: keeps_meaning or comparison_fits.
      - name: approved
        description: Whether its reply approves. NULL if it gave no verdict.
      - name: objection
        description: What it finds wrong.
      - name: reason
        description: Why there is no verdict.
      - name: approval_probability
        description: The share of its valid mass that is on approval.
      - name: reply
        description: Its greedy reply.
      - name: prompt_id
        description: The row of core.prompts, which holds the exact text.
