models:
  - name: paper_results
    description: >-
      One row per published figure of "Why Do LLMs Accept Generics? Explaining Acceptability using
      Psycholinguistic and Model-Derived Factors". They are the same for every study. Table 4's
      prevalence_agreed and prevalence_disputed follow its headings, but the paper's text and its
      Tables 7 and 9 suggest that they are of all items and of the agreed half. It stacks rows by
      generic_type: filter or group by each.
    data_tests:
      - grain:
          name: paper_results_grain
          arguments:
            columns: [paper_dataset, paper_measure, generic_type, analysis, predictors_from, term,
              paper_rater]
    columns:
      - name: study
        description: '{{ doc("study") }}'
      - name: paper_table
        description: Its table in the paper, or text.
      - name: paper_dataset
        description: ryu for Ryu et al.'s items, or congen.
      - name: paper_measure
        description: The measure that it answers to, or rating for either written or expected.
      - name: generic_type
        description: '{{ doc("items_used") }}'
      - name: analysis
        description: The analysis, by genlake's name for it.
      - name: predictors_from
        description: own, human or group.
      - name: term
        description: The term, question or statistic.
      - name: paper_rater
        description: >-
          One of the paper's models or groups, (all models), or human for Ryu et al.'s participants.
      - name: estimate
        description: The published value.
      - name: significant
        description: Whether the paper stars it. NULL where it reports no test.
