"""The description of the questions is in every cassette key, so no version of Python or pydantic may change it."""

import json
from pathlib import Path

from pydantic import Field, create_model
from support.field_types import LEAVES

from pytest_evalr_decision.schema.questions import describe_questions

RELEASED = Path(__file__).parent.parent / "formats" / "questions-1.json"


def every_kind_of_field():
    bare = {f"bare{index}": leaf for index, leaf in enumerate(LEAVES)}
    worded = {
        f"worded{index}": (annotation, Field(default, description="Is it so?"))
        for index, (annotation, default) in enumerate(LEAVES)
    }
    inner = create_model("Inner", __doc__="A part.\n\n    Indented.\n    ", **worded)
    return create_model("Outer", __doc__="The whole.", **bare, inner=(inner, Field(description="Of the part.")))


def test_every_kind_of_field_is_described_as_released():
    described = describe_questions(every_kind_of_field(), "Be strict.")
    released = json.loads(RELEASED.read_text("utf-8"))
    assert json.dumps(described, indent=1) == json.dumps(released, indent=1)
