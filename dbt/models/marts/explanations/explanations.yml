models:
  - name: explanations
    description: >-
      One row per item, model and reason-then-rate prompt. It stacks rows by condition: filter or
      group by each.
    data_tests:
      - grain:
          name: explanations_grain
          arguments:
            columns: [dataset, sentence, rater, prompt, condition]
    columns:
      - name: study
        description: '{{ doc("study") }}'
      - name: dataset
        description: '{{ doc("dataset") }}'
      - name: sentence
        description: '{{ doc("sentence") }}'
      - name: generic_type
        description: '{{ doc("generic_type") }}'
      - name: rater
        description: '{{ doc("model") }}'
      - name: prompt
        description: Which of the prompts.
      - name: explanation
        description: The model's whole reply.
      - name: finish_reason
        description: stop if the model ended it, length if the limit did.
      - name: rating
        description: The acceptability that it ends in.
      - name: prompt_id
        description: The row of core.prompts, which holds the exact text.
      - name: reason
        description: Why there is no rating.
      - name: condition
        description: '{{ doc("condition") }}'
