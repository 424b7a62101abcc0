name: genlake
profile: genlake
require-dbt-version: ">=1.11.0"

flags:
  send_anonymous_usage_stats: false

macro-paths: [macros, materializations]

# Each invocation builds one study, GENLAKE_DBT_STUDY, in an empty schema. genlake copies the tables
# into `marts` once their tests have passed.
models:
  genlake:
    +materialized: new_table
    +persist_docs:
      relation: true
      columns: true
    staging:
      +materialized: new_view
      +persist_docs: { relation: false, columns: false }
    intermediate:  # these have no `study` column, so they are not published
      +persist_docs: { relation: false, columns: false }

# These test genlake's SQL and not a study's data, so only tests/dbt/test_unit_tests.py enables them.
unit_tests:
  genlake:
    intermediate: &opt_in
      +enabled: "{{ env_var('GENLAKE_DBT_UNIT_TESTS', 'False') | as_bool }}"
    marts: *opt_in
