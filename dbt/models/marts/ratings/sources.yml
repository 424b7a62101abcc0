# Written by `make schema`, from the tables' comments.
sources:
- name: core
  description: The lake's normalized tables. Their columns are described in the database.
  tables:
  - name: study_texts
    description: 'One row per item, question and condition: the question in the main wording.'
  - name: wave_comparisons
    description: One row per wave of a study, but for each model's first.
