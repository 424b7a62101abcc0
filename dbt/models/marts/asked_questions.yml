models:
  - name: asked_questions
    description: One row per text of a question that a model of the study was asked.
    data_tests:
      - grain:
          name: asked_questions_grain
          arguments:
            columns: [purpose, question, wording, stem, instruction, answers]
    columns:
      - name: study
        description: '{{ doc("study") }}'
      - name: purpose
        description: rating, explanation, proposal, or check for the judge's questions.
      - name: question
        description: '{{ doc("question") }}'
      - name: wording
        description: '{{ doc("wording") }}'
      - name: stem
        description: The question, with placeholders for an item's phrases.
      - name: instruction
        description: How to answer. It follows the stem after a space.
      - name: answers
        description: The words that answer it, with their values. NULL for a scale of numbers.
      - name: languages
        description: Those of the data sets that it was asked of in these words.
