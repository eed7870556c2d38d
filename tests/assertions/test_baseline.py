"""A baseline cannot slide. `RUN` says what the application does in each run."""

import json

import pytest
from support.standin import from_marks

from pytest_evalr_decision.assertions.kept_losses import with_losses_kept
from pytest_evalr_decision.assertions.renamed import with_new_names
from pytest_evalr_decision.assertions.stored_baseline import Baseline
from pytest_evalr_decision.stats.paired import compare
from pytest_evalr_decision.stats.scores import Case

SNAPSHOT = "__snapshots__/test_app.ambr"
UPDATE, ACCEPT = "--snapshot-update", "--evalr-accept"
SUITE = """
import json

def gate(decision_judge, snapshot, cases=20, bad=(), p=0.02, samples=1, fields=["polite"], floor=None,
         renamed=(), tagged=True, **options):
    texts = [f"{n % 2} polite={p if n in bad else 0.98} resolved={p if n in bad else 0.98}" for n in range(cases)]
    outputs = {f"{'new' if n in renamed else 'case'}-{n}": Samples([text] * samples) for n, text in enumerate(texts)}
    tags = {case: "billing" if n < 10 else "other" for n, case in enumerate(outputs) if tagged}
    judge, expected = decision_judge(Quality, **options), dict.fromkeys(fields, True)
    assert_pass_rate(judge, outputs, expected, at_least=floor, baseline=snapshot, tags=tags)

def test_rate(decision_judge, snapshot):
    gate(decision_judge, snapshot, **json.loads(os.environ["RUN"]))
"""


@pytest.fixture
def run(project):
    project.module(SUITE)

    def run(*args, bad=(), **options):
        return project.record(*args, env={"RUN": json.dumps({"bad": list(bad), **options})})

    return run


def test_small_losses_add_up_and_only_accepting_stores_a_drop(project, run):
    run().stdout.fnmatch_lines(["E*There is no baseline to compare with*"])
    first = run(UPDATE)
    first.assert_outcomes(passed=1)
    assert "it would catch a drop of 25 points" in first.text
    stored = project.read(SNAPSHOT)
    assert '\n    "case-7": {"passed": "1/1", "scores": {"polite": [0.98]}, "outputs": "' in stored

    small = run(UPDATE, bad=range(4))
    small.assert_outcomes(passed=1)
    assert "baseline: 100% -> 80%, 4 broken and 0 fixed of 20 shared cases, within chance" in small.text
    worse = run(UPDATE, bad=range(8))
    worse.assert_outcomes(failed=1)
    worse.stdout.fnmatch_lines(["E*Worse than the baseline in*tag billing: 8 of 20 cases broke*", f"E*{ACCEPT}*"])
    run(UPDATE, ACCEPT, bad=range(8), floor=0.9).stdout.fnmatch_lines(["E*The baseline was left as it was*"])
    assert project.read(SNAPSHOT) == stored

    accepted = run(UPDATE, ACCEPT, "--evalr-report=report.json", bad=range(8))
    accepted.assert_outcomes(passed=1)
    assert "the drop was accepted" in accepted.text
    baseline = json.loads(project.read("report.json"))["judges"][0]["gates"][0]["baseline"]
    assert (baseline["change"], baseline["accepted"]) == ("worse", True)
    run(bad=range(8)).assert_outcomes(passed=1)


def test_an_improvement_fails_until_it_is_stored(run):
    run(UPDATE, bad=range(8))
    better = run()
    better.assert_outcomes(failed=1)
    better.stdout.fnmatch_lines(["E*Better than the baseline*", "E*overall: 60% -> 100% of 20 cases, better"])
    run(UPDATE).assert_outcomes(passed=1)
    run(bad=range(8)).assert_outcomes(failed=1)


def test_a_gain_in_one_tag_does_not_write_off_the_losses_in_another(run):
    run(UPDATE, cases=70, bad=range(30, 70))
    first = run(UPDATE, cases=70, bad=[*range(4), *range(50, 70)])
    first.assert_outcomes(passed=1)
    assert "These keep their results, so that small losses add up: case-0, case-1, case-2, case-3." in first.text
    run(UPDATE, cases=70, bad=range(8)).stdout.fnmatch_lines(["E*Worse than the baseline in tag billing*"])


@pytest.mark.parametrize(("broken", "fixed", "kept"), [(2, 0, 0), (4, 0, 4), (4, 3, 0), (6, 0, 4)])
def test_a_better_run_passes_what_it_stores_and_noise_is_not_kept(broken, fixed, kept):
    def results(polite, resolved):
        return Baseline({f"{n:02}": Case({"polite": [polite(n)], "resolved": [resolved(n)]}) for n in range(60)})

    before = results(lambda n: not 10 <= n < 10 + fixed, lambda n: n < 30)
    run = results(lambda n: n >= broken, lambda n: True)
    stored = with_losses_kept(before, run, compare(before.cases, run.cases))
    after = compare(stored.cases, run.cases)
    assert (after.change, len(after.broken), after.fixed) == ("no change", kept, [])


def test_an_update_follows_the_cases_fields_and_samples_and_keeps_the_results(project, run):
    run(UPDATE, cases=40, fields=["polite", "resolved"])
    run(cases=30).stdout.fnmatch_lines(["E*Gone since the baseline: 10 cases, the field resolved*"])
    run(UPDATE, cases=30, bad=range(8)).assert_outcomes(failed=1)
    run(UPDATE, cases=30, bad=[0]).assert_outcomes(passed=1)
    more = run(cases=31, bad=[0, 30], samples=2)
    more.assert_outcomes(passed=1)
    assert "The baseline lacks some of this run's cases, fields or samples" in more.text
    run(UPDATE, cases=31, bad=[0, 30], samples=2).assert_outcomes(passed=1)
    stored = project.read(SNAPSHOT)
    assert '"case-0": {"passed": "1/2", "scores": {"polite": [0.98, 0.02]}' in stored
    assert '"case-30": {"passed": "0/2"' in stored
    assert "case-31" not in stored


def test_a_tag_fails_by_itself(run):
    run(UPDATE, cases=120, bad=range(20, 25))
    result = run(cases=120, bad=range(10))
    result.stdout.fnmatch_lines(
        [
            "E*Worse than the baseline in tag billing: 10 of 120 cases broke and 5 got better (p = *",
            "E*overall: 95.8% -> 91.7% of 120 cases",
            "E*tag billing: 100% -> 0% of 10 cases, 10 broke, worse",
            "E*broken (10): case-0, case-1, *",
        ]
    )


def test_a_tag_counts_until_an_update_has_passed_it(project, run):
    run(UPDATE, cases=120, bad=range(20, 25))
    run(UPDATE, cases=120, bad=range(8), tagged=False).stdout.fnmatch_lines(["E*Worse than the baseline in tag bill*"])
    run(UPDATE, cases=120, bad=range(20, 25), tagged=False).assert_outcomes(passed=1)
    assert "billing" not in project.read(SNAPSHOT)


def test_a_case_that_takes_the_place_of_another_is_stored_with_its_own_result(project, run):
    run(UPDATE)
    run(UPDATE, bad=[0, 1], renamed=[0, 1]).assert_outcomes(passed=1)
    assert '"new-0": {"passed": "0/1"' in project.read(SNAPSHOT)
    run(bad=[0, 1], renamed=[0, 1]).stdout.fnmatch_lines(["*no change in 20 shared cases*"])


def test_renaming_hides_no_drop(project, run):
    run(UPDATE)
    stored = project.read(SNAPSHOT)
    some = run(UPDATE, bad=range(8), renamed=list(range(8)))
    some.stdout.fnmatch_lines(["E*Worse than the baseline*8 of 20 cases broke*", "E*a removed one renamed*"])
    run(UPDATE, bad=range(8), renamed=list(range(20))).assert_outcomes(failed=1)
    run(UPDATE, bad=range(8), fields=["resolved"]).assert_outcomes(failed=1)
    assert project.read(SNAPSHOT) == stored

    run(UPDATE, ACCEPT, bad=range(8), renamed=list(range(8))).assert_outcomes(passed=1)
    run(bad=range(8)).stdout.fnmatch_lines(["E*Gone since the baseline: 8 cases*"])
    run(UPDATE, bad=range(8)).assert_outcomes(passed=1)


@pytest.mark.parametrize(
    ("gone", "came", "broken"),
    [
        ("ppppff", "pfpfpp", 0),
        ("pppfff", "fff", 2),
        ("pp", "ffppp", 1),
        ("p", "fppppp", 0),
    ],
)
def test_cases_that_came_are_held_to_those_that_went_as_a_fair_share_of_them(gone, came, broken):
    def cases(prefix, results):
        return {f"{prefix}{n}": Case({"polite": [result == "p"]}) for n, result in enumerate(results)}

    kept = cases("kept", "ppppf" * 10)
    run = kept | cases("new", came)
    found = compare(with_new_names(kept | cases("old", gone), run), run)
    assert (len(found.broken), found.fixed, len(found.removed)) == (broken, [], len(gone))


def test_a_changed_judge_is_not_blamed_on_the_application(project, run):
    run(UPDATE)
    project.jev.answer = lambda state, name, question: from_marks("polite=0.1", name, question)
    result = run(instructions="Be strict.")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["E*The judge changed (from * to *), and not the application*"])


def test_cases_that_were_unsure_can_still_get_worse(run):
    run(UPDATE, bad=range(6), p=0.6)
    run(bad=range(6)).stdout.fnmatch_lines(["E*0 of 20 cases broke*, with 6 more further from a pass*", "E*case-0:"])


def test_format_1_is_held_to_the_same_rules_and_gains_probabilities(project, run):
    rows = ",\n".join(f'    "case-{n}": {{"polite": true}}' for n in range(20))
    text = f'# serializer version: 1\n# name: test_rate\n  {{"format": 1, "rows": {{\n{rows}\n  }}}}\n# ---\n'
    project.write(SNAPSHOT, text)
    run(bad=[0]).assert_outcomes(passed=1)
    run(UPDATE, bad=range(6)).assert_outcomes(failed=1)
    assert project.read(SNAPSHOT) == text
    run(UPDATE, bad=[0]).assert_outcomes(passed=1)
    assert '"case-0": {"passed": "1/1", "scores": {"polite": [true]}, "tags": ["billing"]}' in project.read(SNAPSHOT)
    assert '"case-1": {"passed": "1/1", "scores": {"polite": [0.98]}' in project.read(SNAPSHOT)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [('"format": 2', '"format": 3', "newer than 2"), ("[0.98]", '["0.98"]', "is damaged"), ("}}", "", "is damaged")],
)
def test_a_baseline_that_cannot_be_read_is_not_replaced(project, run, old, new, cause):
    run(UPDATE)
    project.edit(SNAPSHOT, old, new)
    stored = project.read(SNAPSHOT)
    run(UPDATE).stdout.fnmatch_lines([f"E*{cause}*"])
    assert project.read(SNAPSHOT) == stored


def test_accepting_takes_an_update(run):
    run(ACCEPT).stderr.fnmatch_lines(["*--evalr-accept*--snapshot-update*"])


def test_other_tests_baselines_survive_a_selection_and_workers(project, run):
    project.module(SUITE + "\ndef test_other(decision_judge, snapshot):\n    gate(decision_judge, snapshot)")
    run(UPDATE)
    stored = project.read(SNAPSHOT)
    run(UPDATE, "-k", "test_rate", bad=range(3)).assert_outcomes(passed=1)
    assert project.read(SNAPSHOT) == stored
    run(UPDATE, ACCEPT, "-n", "2", bad=range(8)).assert_outcomes(passed=2)
    assert [project.read(SNAPSHOT).count(f'"{passed}/1"') for passed in (0, 1)] == [8, 32]
