"""This run beside another's JSON report: `--evalr-compare`."""
