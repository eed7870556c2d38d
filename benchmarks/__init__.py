"""Speed, memory and statistics, measured as ratios in one run. See docs/performance.md."""
