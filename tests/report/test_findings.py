"""The line that says how a field fared, and the part of a long input that a failure shows."""

import random
import re

import pytest
from pydantic import BaseModel

from pytest_evalr_decision import Verdict, assert_verdict
from pytest_evalr_decision.common.findings import finding
from pytest_evalr_decision.inputs.rendered import RenderedInput, Section


class Quality(BaseModel):
    polite: bool


def test_a_failed_yes_or_no_never_seems_to_reach_what_it_needs():
    chance, failures = random.Random(0), 0
    for _ in range(500):
        yes, yes_at, threshold = (chance.randrange(1, 20) / 20 for _ in range(3))
        given, distribution = yes >= yes_at, {True: yes, False: round(1 - yes, 2)}
        verdict = Verdict(
            value=Quality(polite=given),
            evaluator="judge",
            version="1",
            confidence={"polite": distribution[given]},
            probabilities={"polite": distribution},
            boolean_threshold={"polite": yes_at},
            min_confidence={"polite": threshold},
        )
        for expected in (True, False):
            try:
                assert_verdict(verdict, polite=expected)
            except AssertionError as error:
                shown, more, needs = re.search(r"= ([\d.]+), needs (more than )?([\d.]+)", str(error)).groups()
                failures += 1
                assert float(shown) == distribution[expected]
                assert float(shown) == float(needs) if more else float(shown) < float(needs)
    assert failures > 500


@pytest.mark.parametrize(
    ("values", "by_label", "line"),
    [
        (("4", "3", 0.47, 0.44, "wrong"), False, "expected 4, got 3; P(4) = 0.47, but it is not the answer"),
        (
            ("4", "3", 0.3, 0.7, "unsure"),
            False,
            "expected 4, but the judge is unsure (its best guess is 3); P(4) = 0.30, needs 0.70",
        ),
        (("True", "False", 0.97, 0.7, "wrong"), True, "labelled True, judged False with probability 0.97"),
        (
            ("True", "False", 0.6, 0.7, "unsure"),
            True,
            "labelled True, but the judge is unsure; P(False) = 0.60, needs 0.70",
        ),
    ],
)
def test_other_findings(values, by_label, line):
    check = dict(zip(("expected", "actual", "probability", "bar", "outcome"), values, strict=True))
    assert finding(check, by_label=by_label) == line


LONG = "Follow the policy. " * 2000


@pytest.mark.parametrize(
    "rendered",
    [
        RenderedInput(f"{LONG}\nGo away."),
        RenderedInput({"history": [{"system": LONG}, *[{"user": LONG}] * 30, {"assistant": "Go away."}]}),
        RenderedInput({"history": [{"assistant": "Go away."}, {"tool_return": {"name": "a", "content": LONG}}]}),
        RenderedInput.of_sections(
            Section(name, None, "Go away." if name == "reply" else LONG) for name in (*"abcde", "reply", "reference")
        ),
    ],
    ids=["text", "conversation", "tool", "fields"],
)
def test_a_failure_shows_the_reply_of_a_long_input(rendered):
    quotation = "\n".join(rendered.quotation())
    assert "Go away." in quotation
    assert "not shown" in quotation
    assert len(quotation) < 2800
    assert "Go away." in rendered.excerpt
    assert len(rendered.excerpt) < 200
