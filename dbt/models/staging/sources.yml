sources:
  - name: core
    description: The lake's normalized tables. Their columns are described in the database.
    tables:
      - name: dataset_items
      - name: datasets
      - name: human_ratings
      - name: items
      - name: judgments
      - name: probe_trials
      - name: probes
      - name: questions
      - name: readings
      - name: study_datasets
      - name: study_quantifiers
      - name: study_raters
      - name: study_wordings
      - name: trials
