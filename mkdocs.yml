site_name: Sutura
use_directory_urls: false # so that the pages also open from a folder
strict: true
validation: { omitted_files: warn, anchors: warn, unrecognized_links: warn }
exclude_docs: "*.py"
hooks: [docs/reference.py]
theme: { name: material, font: false, features: [content.code.copy, navigation.sections] }
markdown_extensions: [tables, pymdownx.superfences, toc: { permalink: true }]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            show_root_heading: true
            show_source: false
            heading_level: 3
            docstring_options: { warn_missing_types: false, warn_unknown_params: false }
nav:
  - Install: index.md
  - Tutorial: tutorial.md
  - Teaching: teaching.md
  - How to:
      - Plan in the browser: planner.md
      - Write a study: studies.md
      - Choose analyses: analyses.md
      - Judge a figure: intervals.md
      - Bring your files: files.md
      - Draw your own pattern: patterns.md
      - Use your own material: materials.md
      - Use your own model or table: own-models.md
      - Use another solver: programs.md
      - Run on a cluster: clusters.md
  - Models:
      - Skin flaps: flap.md
      - Living skin: living-skin.md
      - Flaps on a face: flap-on-a-face.md
      - Ablation: ablation.md
      - Ablation planning: ablation-planning.md
      - Thrombectomy: thrombectomy.md
      - Wound fillers: wound.md
      - Forceps: forceps.md
  - Validation: validation.md
  - Reference:
      - Parameters and Python: reference.md
      - Skin flaps: reference/flap.md
      - Living skin: reference/living-skin.md
      - Flaps on a scan: reference/scans.md
      - Pattern files: reference/patterns.md
      - Fitting skin: reference/skin-fit.md
      - Ablation: reference/ablation.md
      - Thrombectomy: reference/thrombectomy.md
      - Wound fillers: reference/wound.md
      - Forceps: reference/forceps.md
  - Performance: performance.md
  - Architecture: architecture.md
  - Adding an analysis: new-analysis.md
