site_name: pytest-evalr-decision
theme:
  name: readthedocs
  highlightjs: false
validation:
  omitted_files: warn
  anchors: warn
  unrecognized_links: warn
nav:
  - Start:
      - Tutorial: index.md
      - Terms: terms.md
  - Test the application:
      - Regression tests: regression-tests.md
      - Ready-made judges: ready-made.md
      - Questions and inputs: questions.md
      - Recording: recording.md
      - The application's calls: application-calls.md
      - Pull requests and CI: ci.md
  - Trust the judge:
      - Models: models.md
      - The local model: local-model.md
      - Labels: labels.md
      - Checking and calibrating: calibration.md
  - Look up:
      - Reports: reports.md
      - Traces: traces.md
      - Reference: reference.md
      - File formats: formats.md
      - Limits: limits.md
      - Performance: performance.md
      - Other tools: comparison.md
  - Inside:
      - Architecture: architecture.md
      - Contributing: contributing.md
