"""Replay, misses, and asking again."""

import pytest

CASSETTE = "cassettes/test_app.yaml"
SUITE = """
class Tone(BaseModel):
    '''Hear the tone.'''
    tone: Literal["warm", "curt"] = Field(description="Which tone?")

def test_tone(decision_judge):
    assert_verdict(decision_judge(Tone)("Thanks for waiting.\\nYour refund is on its way."), tone="warm")
"""


@pytest.fixture
def recorded(project):
    project.module(SUITE)
    project.record().assert_outcomes(passed=1)
    return project


def test_replay_sends_and_writes_nothing_even_with_a_key(recorded):
    before = recorded.files()
    result = recorded.online()
    assert (result.ret, result.asked, recorded.files()) == (0, 0, before)


@pytest.mark.parametrize(
    ("old", "new", "shown"),
    [
        ("on its way", "denied", ["*output changed*", "E*- Your refund is on its way.", "E*+ Your refund is denied."]),
        (
            "Which tone?",
            "What tone?",
            ["*questions changed*", "E*- tone, question: Which*", "E*+ tone, question: What*"],
        ),
        ("Hear the tone", "Feel it", ["*questions changed*", "E*+ tone, goal: Feel it."]),
        ('"warm", "curt"', '"curt", "warm"', ["*questions changed*", "E*+ tone, option *"]),
        ("decision_judge(Tone)", "decision_judge(Tone, instructions='Be strict.')", ["E*+ tone, background: Be*"]),
        (
            "decision_judge(Tone)",
            "decision_judge(Tone, model='typesafe:jev-2.0.0')",
            ["*model changed from*latest*", "E*To keep the old model*"],
        ),
    ],
)
def test_a_miss_says_what_changed(recorded, old, new, shown):
    recorded.edit("test_app.py", old, new)
    result = recorded.online()
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines([*shown, "E*Run `pytest --evalr-record`*"])
    assert result.asked == 0
    assert "pytest_evalr_decision/" not in result.text


def test_thresholds_and_names_are_not_in_the_key(recorded):
    recorded.edit("test_app.py", "decision_judge(Tone)", "decision_judge(Tone, name='other', min_confidence=0.9)")
    recorded.edit("test_app.py", "test_tone", "test_renamed")
    recorded.run().assert_outcomes(passed=1)


def test_many_misses_are_summed_up_once(project):
    project.module(
        "@pytest.mark.parametrize('n', range(30))\ndef test_n(decision_judge, n):\n    decision_judge(Quality)(str(n))"
    )
    summary = project.run("--tb=no", "-rN").text
    assert summary.count("--evalr-record") == 1
    assert "30 judgements missing" in summary


def test_nothing_makes_a_miss_green(project):
    project.module("""
        def test_swallowed(decision_judge):
            try:
                decision_judge(Quality)("a")
            except Exception:
                pass

        def test_skipped(decision_judge):
            try:
                decision_judge(Quality)("b")
            except Exception:
                pytest.skip("no judge")

        @pytest.mark.xfail
        def test_expected_to_fail(decision_judge):
            assert_verdict(decision_judge(Quality)("c"), polite=False)

        def test_measured(decision_judge):
            example = Example(id="1", input="d", verdict=Quality(polite=True, resolved=True))
            rows = Dataset("rows", [example], verdict_type=Quality)
            asyncio.run(measure(decision_judge(Quality), rows))
    """)
    project.run().assert_outcomes(failed=4)
    project.record().assert_outcomes(passed=3, xfailed=1)


def test_moving_a_test_to_a_sibling_module_asks_for_nothing(recorded):
    (recorded.path / "test_app.py").rename(recorded.path / "test_moved.py")
    recorded.run().stdout.fnmatch_lines(["*came from cassettes/test_app.yaml*"])
    result = recorded.record()
    assert (result.ret, result.asked, recorded.read("cassettes/test_moved.yaml")) == (0, 0, recorded.read(CASSETTE))


def test_a_session_fixtures_judgements_do_not_depend_on_the_selection(project):
    project.module(
        "@pytest.fixture(scope='session')\ndef verdict(decision_judge):\n    return decision_judge(Quality)('Hi')",
        "conftest",
    )
    for folder in "ab":
        project.module("def test_it(verdict):\n    assert_verdict(verdict, polite=True)", f"{folder}/test_{folder}")
    project.record()
    project.run("b").assert_outcomes(passed=1)
    project.run("b", "--evalr-prune")
    assert "cassettes/conftest.yaml" in project.files()


def test_conversations_replay_whatever_their_ids_and_times(project):
    project.module("""
        from pydantic_ai import Agent

        @pytest.mark.asyncio
        async def test_run(decision_judge):
            def lookup(order: int) -> str:
                return "shipped"

            result = await Agent("test", tools=[lookup]).run("Where is my order?")
            assert_verdict(decision_judge(Quality)(result.all_messages()), resolved=True)
    """)
    project.record().assert_outcomes(passed=1)
    assert project.jev.requests[0]["state"]["done"][1] == {"tool_return": {"name": "lookup", "content": "shipped"}}
    project.run().assert_outcomes(passed=1)


@pytest.mark.parametrize("option", ["--evalr-rerecord", "--evalr-live"])
def test_asking_again_reports_what_moved(project, option):
    project.module("""
        @pytest.mark.parametrize("text", ["flips", "shifts", "shifts"])
        def test_it(decision_judge, text):
            assert_verdict(decision_judge(Quality)(text), resolved=True)
    """)
    project.record()
    before = project.files()
    project.jev.version = "jev-1.14.0"
    moves = {("flips", "polite"): 0.1, ("shifts", "resolved"): 0.75}
    project.jev.answer = lambda state, name, question: {"type": "noul", "noul": moves.get((state, name), 0.95)}
    result = project.online(option, "-v")
    assert (result.ret, result.asked, project.files() == before) == (0, 2, option == "--evalr-live")
    for line in ("*jev-1.13.0*jev-1.14.0*", "*polite*True*False*", "*0.20*"):
        result.stdout.fnmatch_lines([line])
    assert "--evalr-prune" not in result.text


def test_live_decides_on_the_fresh_answer(recorded):
    recorded.jev.answer = lambda state, name, question: {
        "type": "choice",
        "choice": "curt",
        "confidence": 1,
        "probabilities": {"warm": 0, "curt": 1},
    }
    recorded.online("--evalr-live").assert_outcomes(failed=1)
    recorded.run().assert_outcomes(passed=1)
