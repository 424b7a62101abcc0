models:
  - name: raters
    description: One row per model of the study.
    data_tests:
      - grain:
          name: raters_grain
          arguments:
            columns: [rater]
    columns:
      - name: study
        description: '{{ doc("study") }}'
      - name: rater
        description: '{{ doc("model") }}'
      - name: rater_group
        description: '{{ doc("rater_group") }}'
      - name: backend
        description: local or openai.
      - name: model
        description: Its name on the Hub or at its server, or its folder.
      - name: revision
        description: The Hub's commit, a hash of the folder, or a hosted model's address.
      - name: dtype
        description: The precision that a local model computes in.
      - name: quantize
        description: int8 or int4, if genlake quantises its weights.
      - name: served_models
        description: For a hosted model, the versions that the server says it ran.
      - name: requests
        description: How many requests the study's prompts have taken, in all runs.
      - name: prompt_tokens
        description: The tokens sent in those requests, as the server counts them.
      - name: reply_tokens
        description: The tokens received.
      - name: status
        description: ok, unfinished, served by another model, or not available if it could not be run.
      - name: error
        description: Why it is unfinished or not available.
      - name: other_models
        description: The served names that are neither the requested one nor a dated version of it.
      - name: providers
        description: Who ran a hosted model, if a router such as OpenRouter says.
      - name: n_providers
        description: How many they are. Several may run one model at different precisions.
      - name: n_reasoned
        description: For a hosted model, the replies that came with thinking, as text or as tokens.
      - name: n_not_reasoned
        description: The replies that are known to have come without any.
