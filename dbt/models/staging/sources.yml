sources:
  - name: core
    description: The lake's normalized tables. Their columns are described in the database.
    tables:
      - name: dataset_items
      - name: datasets
      - name: human_ratings
      - name: items
      - name: judgments
      - name: questions
      - name: study_datasets
      - name: study_raters
      - name: study_wordings
      - name: trials
