"""Checks a JSON report against the schema that the package ships."""

import json
from importlib.resources import files

from jsonschema import Draft202012Validator


def _closed(node):
    """The schema lets later versions add members. This version may have none that it does not describe."""
    return node | {"additionalProperties": False} if "properties" in node else node


def read_valid(path):
    text = (files("pytest_evalr_decision.report") / "report.schema.json").read_text()
    Draft202012Validator.check_schema(json.loads(text))
    document = json.loads(path.read_bytes())
    Draft202012Validator(json.loads(text, object_hook=_closed)).validate(document)
    return document
