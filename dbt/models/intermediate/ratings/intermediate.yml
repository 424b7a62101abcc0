models:
  - name: int_question_factors
    description: The design factors under which models, and people, rated each question.
  - name: int_group_ratings
    description: Each group's mean of int_ratings. It is NULL unless two of its models have a rating.
  - name: int_rule_ratings
    description: A rater's acceptability of an item, beside each source's prevalence and cue validity.
  - name: int_prevalence_halves
    description: Items split at the median of the models' standard deviation on prevalence.
  - name: int_within_rater_correlations
    description: A rater's questions, measures and wordings against each other.
  - name: int_split_correlations
    description: Correlations with prevalence, where models agree on it and where they do not.
  - name: int_cue_correlations
    description: Correlations and slopes among items of high and of low cue validity.
  - name: int_item_clusters
    description: Each item's kind and property, where those repeat among the items of a type.
  - name: int_model_scores
    description: The models' ratings, with their z-scores on each question.
  - name: int_model_pair_clusters
    description: The moments of int_model_pairs, with kinds or properties as the sample.
  - name: int_model_pairs
    description: Each pair of models' correlation on a question, with the moments of its interval.
  - name: int_noise_raters
    description: >
      The raters whose ratings go with none of their other questions or wordings, nor with people's
      or another model's.
  - name: int_correlations
    description: Every correlation, with the pairs that it was computed from.
  - name: int_faults
    description: The faults of each question's ratings, under every condition that has its levels.
  - name: int_group_arrays
    description: Each group's mean ratings of a question, as arrays for the analyses in Python.
    config: { materialized: new_view }
  - name: int_finding_ratings
    description: >
      One row per rating that a classic finding may use: people's means, and models' answers in the
      main wording.
    config: { materialized: new_view }
  - name: int_finding_faults
    description: >
      The faults of each question that its ratings alone do not show. A finding checks the rest on
      the ratings that it uses.
    config: { materialized: new_view }
  - name: int_wave_pairs
    description: >-
      One row per answer of the wave that another is compared with, beside that one's answer and its
      repeat, if it has those.
  - name: int_samples
    description: >
      One row per persona and sample of each item, question and condition that has several replies.
      The rotations of a choice are averaged.
  - name: int_sample_means
    description: One row per item, model, question and condition of int_samples, with their mean.
