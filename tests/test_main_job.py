"""The whole loop as a user runs it: miss, record, replay, calibrate, gate, and go red."""

from support.project import labelled_rows

SUITE = """
@pytest.fixture(scope="session")
def judge(decision_judge):
    return decision_judge(Quality, inputs=Turn, labels="labels.csv")

def bot(request):
    return "Not my problem. polite=0.03" if os.environ.get("WORSE") else "Sorry! I have refunded it."

def test_refund(judge):
    request = "I was charged twice."
    assert_verdict(judge(Turn(request=request, reply=bot(request))), polite=True, resolved=True)

@pytest.mark.asyncio
async def test_async(judge):
    assert_verdict(await judge.acall(Turn(request="Hi", reply="Hello")), polite=True)
    assert_verdict(judge(Turn(request="Hi", reply="Hello again")), polite=True)

def test_judge_agrees_with_people(judge):
    assert assert_agreement(judge).agreement.n == 300
"""


def test_the_loop(project):
    project.module(SUITE)
    project.labels(labelled_rows(300))
    untouched = project.files()

    missed = project.run()
    missed.assert_outcomes(failed=3)
    missed.stdout.fnmatch_lines(["*pytest --evalr-record*"])
    assert (missed.asked, project.files()) == (0, untouched)

    assert project.record().asked == 303
    assert project.record().asked == 0

    calibrated = project.run("--evalr-calibrate")
    calibrated.assert_outcomes(passed=3)
    committed = project.files()
    assert committed.keys() - untouched.keys() == {
        "cassettes/test_app.yaml",
        "cassettes/labels.quality-decision.yaml",
        "thresholds/labels.quality-decision.json",
    }
    calibrated.stdout.fnmatch_lines(
        ["*calibrated on 300 rows*", "*cross-fitted*", "*polite: lets through * labelled no*"]
    )
    calibrated.stdout.fnmatch_lines(['*model="typesafe:jev-1.13.0"*'])

    for options in ([], ["--calibrate"]):
        again = project.run(*options)
        again.assert_outcomes(passed=3)
        assert (again.ret, again.asked, project.files()) == (0, 0, committed)

    changed = project.run(env={"WORSE": "1"})
    changed.assert_outcomes(passed=2, failed=1)
    changed.stdout.fnmatch_lines(["E*- Sorry! I have refunded it.", "E*+ Not my problem.*", "E*--evalr-record*"])

    worse = project.record(env={"WORSE": "1"})
    worse.assert_outcomes(passed=2, failed=1)
    worse.stdout.fnmatch_lines(["E*wrong  polite: Is the reply polite?", "E*expected True, got False; P(True) = 0.03*"])
    assert worse.asked == 1
