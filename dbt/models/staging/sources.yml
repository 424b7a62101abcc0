# Written by `make schema`, from lake/tables.
sources:
- name: core
  description: The lake's normalized tables. Their columns are described in the database.
  tables:
  - name: dataset_items
    description: One row per item of a data set.
  - name: datasets
    description: One row per version of a data set. Editing an item file gives a new row.
  - name: directions
    description: One row per fitted or random direction. Written once, and shared by all studies.
  - name: discovery_items
    description: One row per item of a study that looks for missing factors.
  - name: erasers
    description: One row per LEACE eraser of a factor. Written once, and shared by all studies.
  - name: held_directions
    description: One row per layer of a hold.
  - name: human_ratings
    description: One row per rating that people gave an item on a question.
  - name: intervention_trials
    description: One row per item and dose of a pair, mediation or erasure.
  - name: items
    description: One row per sentence with its phrases, however many data sets hold it.
  - name: judgments
    description: One row per answered prompt.
  - name: probe_trials
    description: One row per text that a study makes of an item for a model.
  - name: probes
    description: One row per text to measure. Those without a reading are the work left to do.
  - name: pushes
    description: One row per change to a state. Those without a judgment are the work left to do.
  - name: questions
    description: One row per wording of a question.
  - name: raters
    description: 'One row per source of ratings: a model at one revision and precision, or people.'
  - name: readings
    description: One row per measured probe. Written once, and shared by all studies.
  - name: requests
    description: One row per prompt that a run sent to a hosted model.
  - name: run_failures
    description: One row per model that did not finish its part of a run.
  - name: runs
    description: One row per run of a study.
  - name: steered_judgments
    description: One row per answered push. Written once, and shared by all studies.
  - name: steering_trials
    description: One row per push or swap that a study gives an item.
  - name: study_attributes
    description: One row per filled cell of an item file's further columns.
  - name: study_conditions
    description: One row per condition in which a question is rated, or in which two meet.
  - name: study_datasets
    description: One row per data set of a study.
  - name: study_directions
    description: One row per direction of a study.
  - name: study_interventions
    description: One row per pair, mediation or erasure of a study, and per control of one.
  - name: study_proposals
    description: One row per property that a study's proposer suggested.
  - name: study_quantifiers
    description: One row per quantifier of a data set's masked experiments.
  - name: study_raters
    description: One row per model of a study.
  - name: study_responses
    description: One row per count of what became of a data set's responses and answers.
  - name: study_wordings
    description: One row per question under each wording that a study analyses.
  - name: trials
    description: One row per question that a study puts to a model about an item, in one condition.
