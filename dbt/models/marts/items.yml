models:
  - name: items
    description: >-
      One row per item of a study's data set.
    data_tests:
      - grain:
          name: items_grain
          arguments:
            columns: [dataset, sentence]
    columns:
      - name: study
        description: '{{ doc("study") }}'
      - name: dataset
        description: '{{ doc("dataset") }}'
      - name: item_number
        description: The item's place in the data set, from 1.
      - name: sentence
        description: '{{ doc("sentence") }}'
      - name: subject
        description: "Its subject: Ducks."
      - name: predicate
        description: "Its predicate: lay eggs."
      - name: category
        description: "One member of the kind: a duck."
      - name: feature
        description: "The predicate, said of one member: lays eggs."
      - name: comparison
        description: "One member of a broader kind: a bird."
      - name: generic_type
        description: '{{ doc("generic_type") }}'
      - name: label
        description: '{{ doc("label") }}'
      - name: status
        description: ok, repaired or rejected. Models are not asked about a rejected item.
      - name: reason
        description: Why the status is not ok.
      - name: flag
        description: Why a person should look at the item. It is used as it stands until one does.
      - name: review
        description: kept, corrected, removed or disputed; NULL if no one has decided.
      - name: item_id
        description: The row of core.items.
