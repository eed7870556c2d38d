"""Beside other pytest plugins, and without pytest's own."""

import importlib

import pytest

JUDGE = """
@pytest.fixture(scope="session")
def judge(decision_judge):
    return decision_judge(Quality)
"""

PLAIN = f"""{JUDGE}
@pytest.mark.parametrize("n", range(6))
def test_it(judge, n):
    assert_verdict(judge(f"Reply {{n}}"), polite=True)
"""

CALL = """
import httpx2

def call(text):
    body = {"model": "jev-latest", "state": text, "questions": {"q": {"type": "noul"}}}
    headers = {"authorization": f"Bearer {os.environ.get('TYPESAFE_API_KEY')}"}
    return httpx2.post(os.environ["TYPESAFE_BASE_URL"], json=body, headers=headers).json()["model"]
"""

MARKED = f"""{JUDGE}{CALL}
@pytest.mark.evalr_cassette
def test_marked(judge):
    assert_verdict(judge(call("the application's own")), polite=True)
"""


@pytest.fixture(scope="module", autouse=True)
def _plugins():
    """Imported once, since pytester forgets what a run imports."""
    for name in ("pytest_recording._vcr", "anyio._backends._asyncio"):
        importlib.import_module(name)


def test_a_vcr_test_and_its_judge_keep_their_own_cassettes(project):
    project.module(f"""{MARKED}
@pytest.mark.vcr
def test_vcr(judge):
    assert_verdict(judge("Judged first"), polite=True)
    assert_verdict(judge(f"Judged after {{call('for pytest-recording')}}"), polite=True)
""")
    project.record("--record-mode=once").assert_outcomes(passed=2)
    theirs, ours = project.read("cassettes/test_app/test_vcr.yaml"), project.read("cassettes/test_app.yaml")
    assert "for pytest-recording" in theirs
    assert "for pytest-recording" not in ours
    assert "Judged" not in theirs

    files = project.files()
    for options in ([], ["--block-network"], ["--evalr-prune"]):
        result = project.run(*options)
        result.assert_outcomes(passed=2)
        assert (result.asked, project.files()) == (0, files)

    project.edit("test_app.py", "Judged first", "Judged anew")
    again = project.record()  # pytest-recording now refuses any new request that it sees.
    again.assert_outcomes(passed=2)
    assert again.asked == 1


def test_recording_says_that_the_network_is_blocked(project):
    project.module(f"{MARKED}\ndef test_judged(judge): judge('Hello')")
    # A blocked connection leaves its socket for the garbage collector, which warns.
    result = project.record("--block-network", "-W", "ignore::ResourceWarning", process=True)
    result.assert_outcomes(failed=2)
    advice = "*Record without --block-network*"
    result.stdout.fnmatch_lines(["*_ test_marked _*", advice, "*_ test_judged _*", advice])
    assert result.asked == 0


def test_random_order_records_the_same_bytes(project):
    project.module(MARKED + PLAIN.removeprefix(JUDGE))
    project.write(
        "conftest.py",
        """
        import os, random

        def pytest_collection_modifyitems(items):
            random.Random(os.environ["SEED"]).shuffle(items)
        """,
    )
    cassettes, orders = set(), set()
    for seed in "123":
        (project.path / "cassettes/test_app.yaml").unlink(missing_ok=True)
        result = project.record("-v", env={"SEED": seed})
        orders.add(tuple(line for line in result.outlines if "PASSED" in line))
        cassettes.add(project.read("cassettes/test_app.yaml"))
        project.run(env={"SEED": f"other {seed}"}).assert_outcomes(passed=7)
    assert (len(orders), len(cassettes)) == (3, 1)


@pytest.mark.parametrize("plugin", ["cacheprovider", "terminal", "xdist", "asyncio", "recording", "logging"])
def test_without_another_plugin(project, plugin):
    project.write("pytest.ini", "[pytest]" if plugin == "asyncio" else project.read("pytest.ini"))
    project.module(MARKED)
    off = ("-p", f"no:{plugin}", "-W", "error")
    assert project.run(*off).ret == pytest.ExitCode.TESTS_FAILED
    recorded = project.record(*off)
    assert (recorded.ret, recorded.asked) == (0, 2)
    replayed = project.run(*off, "--evalr-prune", "--evalr-report=report.json")
    assert (replayed.ret, replayed.asked) == (0, 0)
    assert project.run(*off).ret == 0


def test_with_this_plugin_off_a_judge_still_works_unrecorded(project):
    project.module(f"{PLAIN}\ndef test_direct(): assert_verdict(DecisionEvaluator(Quality)('Hi'), polite=True)")
    result = project.online("-p", "no:evalr_decision")
    result.assert_outcomes(passed=1, errors=6)
    result.stdout.fnmatch_lines(["*fixture 'decision_judge' not found*"])
    assert not (project.path / "cassettes").exists()


def test_another_snapshot_fixture_is_named_as_the_cause(project):
    project.module("""
        @pytest.fixture
        def snapshot(): return object()

        def test_it(verdict_snapshot): pass
    """)
    project.run().stdout.fnmatch_lines(["*verdict_snapshot needs syrupy's `snapshot` fixture*-p no:snapshot*"])
