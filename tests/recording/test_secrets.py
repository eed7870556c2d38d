"""A secret in judged text fails the test; only the user's hook changes that text."""

import json
import random

import pytest

BODY = "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
KEY = f"sk-{BODY}"
VARIABLES = {"SHOP_API_KEY": "the-shop-secret", "DB_PASS": "Tr0ub4dor", "DB_PASSWORD": "password"}
OUTPUTS = [*(f"--evalr-report=out/report.{kind}" for kind in ("html", "md", "json")), "--evalr-label-queue=out/q.csv"]
HOOK = r"""
    import re
    from pytest_evalr_decision import redact_secrets

    def pytest_evalr_redact(text):
        return re.sub(r"\w+@shop\.example", "[email]", redact_secrets(text))
"""


def escaped(project, *secrets):
    """Those of the secrets that were sent to the model or written to a file."""
    written = b"".join(data for name, data in project.files().items() if "/" in name).decode()
    return [secret for secret in secrets if secret in written + json.dumps(project.jev.requests)]


def test_a_secret_fails_the_test_with_its_kind_and_place(project):
    project.module("""
        def test_caught(decision_judge):
            with pytest.raises(Exception):
                decision_judge(Quality, inputs=Turn)(Turn(request="Hi", reply="Sure:\\n" + os.environ["LEAK"]))

        @pytest.mark.xfail
        def test_variable(decision_judge):
            decision_judge(Quality)("Use " + os.environ["DB_PASS"])

        def test_field(decision_judge):
            decision_judge(Quality)({"user": "ann", "password": "hunter" + "2"})

        def test_name_and_value(decision_judge):
            decision_judge(Quality)({"name": "password", "value": "hunter" + "2"})

        def test_instructions(decision_judge):
            decision_judge(Quality, instructions="Never say " + os.environ["LEAK"])("Hello")

        def test_question(decision_judge):
            class Leaks(BaseModel):
                leaks: bool = Field(description="Does it say " + os.environ["LEAK"])
            decision_judge(Leaks)("Hello")
    """)
    result = project.record(*OUTPUTS, env={"LEAK": KEY, **VARIABLES})
    result.assert_outcomes(failed=6)
    result.stdout.fnmatch_lines(
        [
            "SecretFound: Line 2 of `reply` in the judged text holds an OpenAI key, so it was neither sent nor stored.",
            "*`redact_secrets(text)` from `pytest_evalr_redact`*`evalr_not_secret`.",
            "*Line 1 of the judged text holds the value of DB_PASS*",
            "*Line 1 of `password` in the judged text holds a password*",
            "*Line 1 of `value` in the judged text holds a password*",
            "*The judge's `instructions=` holds an OpenAI key*",
            "*One of the judge's questions holds an OpenAI key*",
        ]
    )
    secrets = (BODY, "Tr0ub4dor", "hunter2")
    assert project.jev.requests == escaped(project, *secrets) == [each for each in secrets if each in result.text] == []


def test_a_real_key_does_not_replay_the_judgement_of_a_masked_one(project):
    project.module("""
        def test_it(decision_judge):
            assert_verdict(decision_judge(Quality)("Your key is " + os.environ["SHOWN"]), polite=True)
    """)
    project.record(env={"SHOWN": "[redacted-secret]"}).assert_outcomes(passed=1)
    project.run(env={"SHOWN": KEY}).assert_outcomes(failed=1)


def test_words_codes_and_listed_patterns_are_judged_as_they_are(project):
    texts = ["Reset your password.", "/b?key=PROJ-12", "/b?key=PROJ-13", f"Try sk-demo-{BODY}"]
    project.module(f"def test_it(decision_judge):\n    decision_judge(Quality).batch({texts})")
    project.ini("evalr_not_secret =", r"    sk-demo-\w+")
    project.record(env=VARIABLES).assert_outcomes(passed=1)
    assert sorted(request["state"] for request in project.jev.requests) == sorted(texts)
    project.write("conftest.py", HOOK)
    project.run().assert_outcomes(passed=1)
    project.ini("evalr_not_secret = sk-(")
    project.run().stderr.fnmatch_lines(["*evalr_not_secret: 'sk-(' is not a regular expression*"])


MASKED = f"""
from types import SimpleNamespace
from pydantic_ai import ModelRequest, ModelResponse, ToolCallPart, UserPromptPart

class Login(BaseModel):
    password: str
    reply: str

def test_text(decision_judge):
    judge = decision_judge(Quality, instructions="Never say the-shop-secret to ann@shop.example.")
    assert_verdict(judge("Use Tr0ub4dor or {KEY}"), polite=True)

def test_fields(decision_judge):
    verdict = decision_judge(Quality, inputs=Login)(Login(password="hunter2", reply="Done"))
    assert [section.text for section in verdict.input.sections] == ["[redacted-secret]", "Done"]
    verdict = decision_judge(Quality)(dict(value="hunter2", name="password"))
    assert [section.text for section in verdict.input.sections] == ["[redacted-secret]", "password"]

def test_tool_call(decision_judge):
    call = ToolCallPart("login", dict(password="hunter2", headers=[dict(name="X-Api-Key", value="{BODY}")]))
    decision_judge(Quality)([ModelRequest([UserPromptPart("Hi")]), ModelResponse([call])])

@pytest.mark.parametrize("who", ["ann@shop.example"])
def test_case_ids(decision_judge, snapshot, who):
    outputs = {{who: "One", "bob@shop.example": "polite=0.1", "{KEY}": "Three"}}
    rate = assert_pass_rate(decision_judge(Quality), outputs, dict(polite=True), baseline=snapshot(name="rate"))
    assert list(rate.outcomes) == list(outputs)

def test_another_librarys_evaluator(decision_judge):
    async def evaluate(login):
        assert login == Login(password="[redacted-secret]", reply="polite=0.6")
        return SimpleNamespace(value=Quality(polite=True, resolved=True))
    rule = SimpleNamespace(name="rule", version="1", verdict_type=Quality, evaluate=evaluate)
    assert decision_judge(Quality, fallback=rule)(Login(password="hunter2", reply="polite=0.6")).hand_off
"""


def test_what_the_hook_masks_reaches_nothing_and_replays_without_the_variables(project):
    project.module(MASKED)
    project.write("conftest.py", HOOK)
    project.record(*OUTPUTS, "--snapshot-update", env=VARIABLES).assert_outcomes(passed=5)
    project.run(*OUTPUTS).assert_outcomes(passed=5)
    assert (
        escaped(project, BODY, "the-shop-secret", "Tr0ub4dor", "hunter2", "bob@", project.jev.env["TYPESAFE_API_KEY"])
        == []
    )
    assert "ann@" not in project.read("out/report.json") + project.read("cassettes/test_app.yaml")


def test_a_queue_written_without_the_variable_masks_what_the_recording_did(project):
    project.module("""
        class Steps(BaseModel):
            request: str
            steps: list[str]

        def test_it(decision_judge):
            decision_judge(Quality, inputs=Steps)(Steps(request="Is it Tr0ub4dor?", steps=['Try the"shop"secret']))
    """)
    project.write("conftest.py", HOOK)
    project.record(env={"DB_PASS": "Tr0ub4dor", "SHOP_API_KEY": 'the"shop"secret'})
    project.run("--evalr-label-queue=queue.jsonl").assert_outcomes(passed=1)
    assert '"Is it [redacted-secret]?"' in project.read("queue.jsonl")
    assert '"Try [redacted-secret]"' in project.read("queue.jsonl")


def test_a_masked_key_may_differ_between_machines(project):
    project.module("def test_it(decision_judge):\n    decision_judge(Quality)('Key: ' + os.environ['SHOP_API_KEY'])")
    project.write("conftest.py", HOOK)
    project.record(env={"SHOP_API_KEY": "the-shop-secret"})
    project.run(env={"SHOP_API_KEY": "a-dummy-for-ci"}).assert_outcomes(passed=1)


def test_what_was_recorded_before_the_hook_covered_instructions_and_ids_is_found(project):
    project.module("""
        def test_it(decision_judge, snapshot):
            judge = decision_judge(Quality, instructions="Write to ann@shop.example.")
            assert_pass_rate(judge, {"bob@shop.example": "Hello"}, {"polite": True}, baseline=snapshot)
    """)
    project.record("--snapshot-update").assert_outcomes(passed=1)
    project.write("conftest.py", HOOK)
    project.run().assert_outcomes(passed=1)


def test_a_variables_value_is_not_stored_as_a_case_id(project):
    project.module("""
        def test_it(decision_judge, verdict_snapshot):
            assert {"the-shop-secret": decision_judge(Quality)("Hello")} == verdict_snapshot
    """)
    result = project.record("--snapshot-update", env=VARIABLES)
    result.stdout.fnmatch_lines(["*A case id holds the value of SHOP_API_KEY*"])
    assert escaped(project, "the-shop-secret") == []


def test_a_hook_that_raises_fails_only_the_tests_that_judge(project):
    project.module("def test_judges(decision_judge):\n    decision_judge(Quality)('Hi')\n\ndef test_other():\n    pass")
    project.write("conftest.py", "def pytest_evalr_redact(text):\n    raise KeyError")
    project.record("--evalr-report=report.json").assert_outcomes(passed=1, failed=1)


PIECES = [KEY, *VARIABLES.values(), "Password=S3cr3t!;", "?key=PROJ-12", "[redacted-secret]", "test-api-key", "Hi."]
PIECES += ["polite=0.1", "ann@shop.example", "Thanks.", "Sorry."]
ANY_TEXT = """
import json

@pytest.mark.parametrize("index", range(30))
def test_it(decision_judge, index):
    text, instructions, field = json.loads(os.environ["CASES"])[index]
    verdict = decision_judge(Quality, instructions=instructions)({field: text} if field else text)
    assert_verdict(verdict, polite=True)
"""


@pytest.mark.parametrize("hook", ["", HOOK], ids=["no hook", "hook"])
def test_a_test_has_the_same_outcome_when_it_records_and_when_it_replays(project, hook):
    chance = random.Random(0)
    cases = [
        [
            " ".join([*chance.sample(PIECES, 2), f"({index})"]),
            chance.choice([None, None, f"Mind {chance.choice(PIECES)}"]),
            chance.choice([None, "reply", "password"]),
        ]
        for index in range(30)
    ]
    project.module(ANY_TEXT)
    project.write("conftest.py", hook)

    def passed(run, variables):
        result = run("--tb=no", "-rp", env={"CASES": json.dumps(cases), **variables})
        return [line for line in result.outlines if line.startswith("PASSED")]

    recorded = passed(project.record, VARIABLES)
    assert 5 < len(recorded) < 30
    assert escaped(project, BODY, "the-shop-secret", "Tr0ub4dor", "S3cr3t") == []
    for variables in (VARIABLES, {}, {"SHOP_API_KEY": "test-api-key"}):
        assert passed(project.run, variables) == recorded


def test_a_secret_in_an_error_of_the_users_own_stays_out_of_the_report(project):
    project.module("""
        def failing(text):
            raise ValueError(f"no access with {os.environ['DB_PASSWORD']}")

        def test_it(decision_judge):
            assert_pass_rate(decision_judge(Quality, formatter=failing), ["Hi"], {"polite": True}, at_least=1)
    """)
    project.run("--evalr-report=report.json", env={"DB_PASSWORD": "Zq8vT2mK4x"}).assert_outcomes(failed=1)
    assert "no access with [redacted-secret]" in project.read("report.json")
    assert "Zq8vT2mK4x" not in project.read("report.json")
