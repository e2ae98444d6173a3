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
  - Start here:
      - What Sutura is: index.md
      - Install: install.md
      - Tutorial: tutorial.md
      - Plan in the browser: planner.md
      - How far to trust it: validation.md
      - Teaching: teaching.md
      - Glossary: glossary.md
  - Procedures:
      - Skin flaps: flap.md
      - Living skin: living-skin.md
      - Flaps on a face: flap-on-a-face.md
      - Ablation: ablation.md
      - Ablation planning: ablation-planning.md
      - Thrombectomy: thrombectomy.md
      - Wound fillers: wound.md
      - Forceps: forceps.md
  - Studies:
      - Write a study: studies.md
      - Ask questions of it: analyses.md
      - How sure is a figure?: intervals.md
      - Run on a cluster: clusters.md
  - Bring your own:
      - Files: files.md
      - Flap pattern: patterns.md
      - Skin tests or material: materials.md
      - Model or runs: own-models.md
      - Solver: programs.md
  - Reference:
      - Commands: reference/commands.md
      - The study file: reference/study-file.md
      - The study folder: reference/study-folder.md
      - File formats: reference/formats.md
      - Statistical methods: reference/methods.md
      - Checks of the methods: reference/method-checks.md
      - Procedures in detail:
          - Skin flaps: reference/flap.md
          - Living skin: reference/living-skin.md
          - Flaps on a scan: reference/scans.md
          - Pattern files: reference/patterns.md
          - Fitting skin: reference/skin-fit.md
          - Ablation: reference/ablation.md
          - Thrombectomy: reference/thrombectomy.md
          - Wound fillers: reference/wound.md
          - Forceps: reference/forceps.md
      - Models and Python: reference.md
      - Performance: performance.md
  - For maintainers:
      - Architecture: architecture.md
      - Add an analysis: new-analysis.md
