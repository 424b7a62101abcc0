site_name: genlake
site_description: A data lake for studying how language models judge generic sentences
theme:
  name: readthedocs
  highlightjs: false  # it would be fetched from another host
use_directory_urls: false  # so that the site opens from a folder
markdown_extensions:
  - pymdownx.superfences
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
nav:
  - Home: index.md
  - Tutorials:
      - tutorial.md
      - planning.md
      - clusters.md
      - python.md
  - How-to guides:
      - designs.md
      - scores.md
      - participants.md
      - formulas.md
      - claims.md
      - power.md
      - preregistration.md
      - findings.md
      - item-files.md
      - review.md
      - human-ratings.md
      - collecting.md
      - exports.md
      - languages.md
      - gpus.md
      - hosted-models.md
      - results.md
      - queries.md
      - dbt.md
      - bi-tools.md
      - studies.md
      - unattended.md
  - Methods:
      - methods.md
      - item-builder.md
      - analyses.md
      - explanations.md
      - probabilities.md
      - steering.md
      - interventions.md
      - discovery.md
      - trust.md
  - Reference:
      - study-files.md
      - operations.md
      - tables.md
      - schema.md
      - glossary.md
      - performance.md
  - Design:
      - architecture.md
      - design/changing.md
      - design/runs.md
      - design/identity.md
      - design/inference.md
      - design/results.md
