"""`assert_holds`. The stand-in reads a claim's probability from the output: `apologises=0.2`."""

import json

import pytest
from support.scripted import Scripted

from pytest_evalr_decision import InvalidInput, InvalidUse, SecretFound, assert_holds
from pytest_evalr_decision.common.active import install_session

SUITE = """
def test_refund():
    reply = os.environ.get("REPLY", "Sorry. blames_the_customer=0.05")
    never, context = ["blames the customer"], "Charged twice"
    verdict = assert_holds(reply, "apologises", "offers a refund", never=never, context=context)
    assert verdict.value.offers_a_refund

@pytest.mark.asyncio
async def test_async():
    assert_holds([{"role": "assistant", "content": "is_rude=0.1"}], never="is rude")
"""


def test_it_is_one_recorded_request_and_reaches_the_reports(project):
    project.module(SUITE)
    missing = project.run()
    missing.assert_outcomes(failed=2)
    missing.stdout.fnmatch_lines(["*MissingRecording*"])
    assert project.record().asked == 2
    request = project.jev.requests[0]
    assert request["state"] == "## context\nCharged twice\n\n## output\nSorry. blames_the_customer=0.05"
    assert request["questions"]["apologises"]["criteria"]["true"] == "The output apologises."

    project.edit("test_app.py", '"apologises", "offers a refund"', '"offers a refund", "apologises"')
    result = project.run("--evalr-report=report.json", "--evalr-report=report.html", "--evalr-label-queue=queue.csv")
    result.assert_outcomes(passed=2)
    result.stdout.fnmatch_lines(["assert_holds (*): 2 replayed; 2 passed, 0 wrong, 0 unsure*"])
    judgements = json.loads(project.read("report.json"))["judgements"]
    checked = [field["name"] for each in judgements for field in each["checks"][0]["fields"]]
    assert sorted(checked) == ["apologises", "blames_the_customer", "is_rude", "offers_a_refund"]
    assert not list(project.path.glob("queue*"))


def test_a_failure_quotes_each_claim(project):
    project.module(SUITE)
    result = project.record("-k", "refund", env={"REPLY": "offers_a_refund=0.6 blames_the_customer=0.9"})
    result.stdout.fnmatch_lines(
        [
            "E*AssertionError: 1 wrong and 1 unsure of 3 checked, judged by assert_holds on *",
            "E*| offers_a_refund=0.6 blames_the_customer=0.9",
            'E*ok     "apologises"',
            'E*unsure "offers a refund"',
            "E*expected True, but the judge is unsure; P(True) = 0.60, needs 0.70",
            'E*wrong  never "blames the customer"',
            "E*expected False, got True; P(False) = 0.10, needs 0.70",
            "E*Fix the application, then run `pytest --evalr-record`*",
        ]
    )


def test_the_runs_bar_model_and_hook_apply_and_a_caught_slip_still_fails(project):
    project.ini("evalr_min_confidence = 0.9", "evalr_model = typesafe:jev-1.12.0")
    project.write("conftest.py", "def pytest_evalr_redact(text):\n    return text.replace('Ann', '[name]')")
    project.module("""
        def test_the_runs_bar():
            with pytest.raises(AssertionError, match="needs 0.90"):
                assert_holds("apologises=0.8", "apologises")

        def test_its_own_bar():
            assert_holds("Hi Ann. apologises=0.8", "apologises", "greets Ann", min_confidence=0.75)

        def test_no_claim():
            with pytest.raises(Exception):
                assert_holds("Hello", never=[])
    """)
    result = project.record()
    result.assert_outcomes(passed=2, failed=1)
    result.stdout.fnmatch_lines(["InvalidUse: assert_holds has no claim*"])
    assert {request["model"] for request in project.jev.requests} == {"jev-1.12.0"}
    assert "Ann" not in json.dumps(project.jev.requests)


@pytest.fixture
def holds():
    """`assert_holds` as it is outside pytest, with the model that it asks."""
    model, uninstall = Scripted(), install_session(lambda: None)
    yield lambda *args, **options: assert_holds(*args, model=model, **options), model
    uninstall()


@pytest.mark.parametrize(
    ("claim", "statement"),
    [
        ("is polite", "The output is polite."),
        ("Offers a\n   refund", "The output offers a refund."),
        ("doesn't swear", "The output doesn't swear."),
        ("says it is sorry.", "The output says it is sorry."),
        ("the reply names a price", "The reply names a price."),
        ("Paris is named", "Paris is named."),
        ("Ann gets a refund", "Ann gets a refund."),
    ],
)
def test_each_claim_is_put_as_a_statement(holds, claim, statement):
    check, model = holds
    check("Hello", claim)
    (question,) = model.requests[0]["questions"].values()
    assert question["criteria"]["true"] == statement
    assert statement[1:-1] + "?" in question["instructions"]["question"]


def test_any_words_make_a_field_of_their_own(holds):
    claims = ["costs $5", "costs 5%", "copy", "model config", "_private", "2 items", "道歉", "is long " * 30, "a.b"]
    assert len(holds[0]("Hello", *claims).probabilities) == len(claims)


@pytest.mark.parametrize(
    ("output", "claims", "options", "error", "message"),
    [
        ("Hi", [["apologises"]], {}, InvalidUse, r"not list. Unpack it"),
        ("Hi", [" "], {}, InvalidUse, "has no words"),
        ("Hi", ["is rude"], {"never": ["is  rude"]}, InvalidUse, "both a claim and in never="),
        ("Hi", ["is kind"], {"min_confidence": 70}, InvalidUse, "min_confidence"),
        ("Hi", [], {"never": ["says sk-" + "A1" * 12]}, SecretFound, "A claim holds an OpenAI key"),
        (" ", [], {"never": ["is rude"], "context": "Hello?"}, InvalidInput, "empty"),
        (None, [], {"never": ["is rude"], "context": "Hello?"}, InvalidInput, "empty"),
        (b" ", [], {"never": ["is rude"], "context": "Hello?"}, InvalidInput, "empty"),
        ([{"role": "assistant", "content": None}], [], {"never": ["is rude"]}, InvalidInput, "empty"),
        (
            {"role": "assistant", "content": [], "stop_reason": "max_tokens"},
            [],
            {"never": ["is rude"], "context": "Hello?"},
            InvalidInput,
            "empty",
        ),
    ],
)
def test_what_could_not_be_a_real_check_is_refused(holds, output, claims, options, error, message):
    check, model = holds
    with pytest.raises(error, match=message):
        check(output, *claims, **options)
    assert model.requests == []
