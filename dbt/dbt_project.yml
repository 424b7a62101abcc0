name: genlake
profile: genlake
require-dbt-version: ">=1.11.0"

flags:
  send_anonymous_usage_stats: false

# Each invocation builds one study, GENLAKE_DBT_STUDY, in a schema of its own. genlake copies the
# tables into `marts` once their tests have passed.
models:
  genlake:
    staging:
      +materialized: view
    +pre-hook: "set local work_mem = '256MB'; set local jit = off"
    intermediate:
      +materialized: table
      +post-hook: "analyze {{ this }}"
    marts:
      +materialized: table
      +post-hook: "analyze {{ this }}"
      +persist_docs:
        relation: true
        columns: true
