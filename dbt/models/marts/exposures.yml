exposures:
  - name: report_page
    label: The report
    type: application
    description: >-
      The page that a run writes, with the statistics that Python fits from these marts and
      publishes in the schema report.
    owner:
      name: genlake
    depends_on:
      - ref('asked_questions')
      - ref('conditions')
      - ref('correlations')
      - ref('datasets')
      - ref('item_attributes')
      - ref('items')
      - ref('judgments')
      - ref('participant_ratings')
      - ref('question_summaries')
      - ref('rater_health')
      - ref('rater_measures')
      - ref('raters')
      - ref('ratings')
      - ref('response_counts')
      - ref('wordings')
  - name: superset_dashboard
    label: The Superset dashboard
    type: dashboard
    description: What `genlake db dashboard` writes.
    owner:
      name: genlake
    depends_on:
      - ref('datasets')
      - ref('human_agreement')
      - ref('rater_health')
      - ref('rater_measures')
      - ref('trials')
      - ref('wordings')
