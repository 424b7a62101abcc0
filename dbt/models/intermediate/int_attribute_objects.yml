models:
  - name: int_attribute_objects
    description: One row per item that has further columns, with those as one JSON object.
