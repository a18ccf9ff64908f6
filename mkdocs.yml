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
  - Guides:
      - learners.md
      - convergence.md
      - markets.md
      - solving.md
      - ranking.md
      - forecasts.md
      - files.md
      - studies.md
      - extending.md
  - Reference:
      - api.md
      - command-line.md
      - theory.md
      - performance.md
      - comparison.md
      - architecture.md
