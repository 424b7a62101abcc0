# genlake sets these variables from the lake's URL. libpq reads the rest, such as PGSSLMODE, itself.
genlake:
  target: lake
  outputs:
    lake:
      type: postgres
      host: "{{ env_var('PGHOST', '') }}"
      user: "{{ env_var('PGUSER') }}"
      password: "{{ env_var('DBT_ENV_SECRET_PASSWORD') }}"
      port: "{{ env_var('PGPORT') | as_number }}"
      dbname: "{{ env_var('PGDATABASE') }}"
      schema: "{{ env_var('GENLAKE_DBT_SCHEMA') }}"
      threads: 2
