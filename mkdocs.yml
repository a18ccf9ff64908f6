site_name: Hannan
site_description: No-regret learning in Python
theme:
  name: material
  font: false
markdown_extensions: [tables, pymdownx.highlight, pymdownx.superfences]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            heading_level: 3
            members_order: source
validation:
  anchors: warn
  omitted_files: warn
nav:
  - index.md
  - tutorial.md
  - Learning:
      - learners.md
      - convergence.md
      - markets.md
      - experiments.md
      - pricing.md
      - studies.md
  - Solving and ranking:
      - solving.md
      - trees.md
      - ranking.md
  - forecasts.md
  - theory.md
  - Reference:
      - files.md
      - command-line.md
      - api.md
      - performance.md
      - comparison.md
      - extending.md
      - architecture.md
