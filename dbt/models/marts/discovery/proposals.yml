models:
  - name: proposals
    description: >-
      One row per property that the proposer suggested, or per request that gave none. All of this
      text is model-written.
    data_tests:
      - grain:
          name: proposals_grain
          arguments:
            columns: [residuals_of, position]
    columns:
      - name: study
        description: '{{ doc("study") }}'
      - name: residuals_of
        description: Whose residuals the proposer was shown, models or people.
      - name: position
        description: Its place in the reply, from 1; or 0 if there is no proposal.
      - name: proposer
        description: '{{ doc("model") }}'
      - name: question
        description: The rating question that it became.
      - name: wording
        description: model-written, as in marts.judgments.
      - name: proposal
        description: The proposer's words.
      - name: stem
        description: The question that raters are asked.
      - name: instruction
        description: How to answer. It follows the stem after a space.
      - name: restates
        description: The question of the study that its words restate, if any.
      - name: status
        description: ok, or why there is no proposal.
      - name: prompt_id
        description: The row of core.prompts, which holds the request. NULL until it is answered.
      - name: reply
        description: The proposer's whole reply.
