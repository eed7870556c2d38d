site_name: pytest-evalr-decision
theme:
  name: readthedocs
  highlightjs: false
validation:
  omitted_files: warn
  anchors: warn
  unrecognized_links: warn
nav:
  - Tutorial: index.md
  - Terms: terms.md
  - Ready-made judges: ready-made.md
  - Writing good questions: questions.md
  - Recording: recording.md
  - The application's calls: application-calls.md
  - Labels: labels.md
  - Calibration: calibration.md
  - Gates: gates.md
  - Regression tests: regression-tests.md
  - Models: models.md
  - The local model: local-model.md
  - Reports: reports.md
  - Traces: traces.md
  - Comparing two runs: comparing-runs.md
  - Pull requests and CI: ci.md
  - Reference: reference.md
  - File formats: formats.md
  - Limits: limits.md
  - Performance: performance.md
  - Comparison: comparison.md
  - Moving from evalr: from-evalr.md
  - Architecture: architecture.md
  - Contributing: contributing.md
