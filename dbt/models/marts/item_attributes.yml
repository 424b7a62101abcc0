models:
  - name: item_attributes
    description: One row per filled cell of an item file's further columns.
    data_tests:
      - grain:
          name: item_attributes_grain
          arguments:
            columns: [dataset, sentence, attribute]
    columns:
      - name: study
        description: '{{ doc("study") }}'
      - name: dataset
        description: '{{ doc("dataset") }}'
      - name: sentence
        description: '{{ doc("sentence") }}'
      - name: attribute
        description: The column's name, in lower case and with underscores.
      - name: text_value
        description: The cell.
      - name: number_value
        description: The same, if it is a number.
