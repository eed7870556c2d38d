"""`--evalr-calibrate`, and thresholds that know what they were fitted on."""

import json

import pytest
from support.project import labelled_rows

FILE = "thresholds/labels.quality-decision.json"
CASSETTE = "cassettes/labels.quality-decision.yaml"
NOTE = f"# Calibrated: {FILE}\n"
SUITE = """
SEPARATOR = " "

def plain(turn):
    return turn.request + SEPARATOR + turn.reply

@pytest.fixture(scope="session")
def judge(decision_judge):
    return decision_judge(Quality, inputs=Turn, labels="labels.csv", formatter=plain, min_confidence=0.8)

def test_reply(judge):
    assert_verdict(judge(Turn(request="Hi", reply="Hello")), polite=True)
    assert_verdict(judge(Turn(request="Bye", reply="Goodbye")), polite=True)

def test_gate(judge):
    assert_agreement(judge, at_least=0.8)
"""


@pytest.fixture
def fitted(project):
    project.module(SUITE)
    project.labels(labelled_rows(120))
    project.record("--evalr-calibrate").assert_outcomes(passed=2)
    return project


def test_the_file_is_short_and_depends_only_on_the_labels(fitted):
    written = fitted.read(FILE)
    assert len(written.splitlines()) < 30
    assert json.loads(written)["fitted_on"]["model"] == "typesafe:jev-1.13.0"
    fitted.labels(labelled_rows(120)[::-1])
    fitted.write(FILE, written.replace('"min_confidence": 0.', '"min_confidence": 0.0'))
    assert fitted.run("--evalr-calibrate").ret == 0
    assert fitted.read(FILE) == written


def test_no_snapshot_is_stored_under_stale_thresholds(fitted):
    snapshot = (
        "def test_it(judge, verdict_snapshot):\n    assert judge(Turn(request='a', reply='b')) == verdict_snapshot"
    )
    fitted.module(SUITE.replace("min_confidence=0.8", "instructions='Be strict.'") + snapshot)
    result = fitted.record("--snapshot-update", "-k", "test_it")
    result.stdout.fnmatch_lines(["*StaleThresholds*instructions have changed*"])
    assert not list(fitted.path.glob("__snapshots__/*"))


def test_which_bar_applies(fitted):
    data = json.loads(fitted.read(FILE))
    data["fields"]["polite"] |= {"boolean_threshold": 0.5, "min_confidence": 0.55}
    del data["fields"]["resolved"]
    fitted.write(FILE, json.dumps(data))
    fitted.ini("evalr_min_confidence = 0.65")
    fitted.module(
        SUITE
        + """
def test_bars(judge, decision_judge):
    assert judge.min_confidence == {"polite": 0.55, "resolved": 0.8}
    assert judge.training.results["min_confidence"] == judge.min_confidence
    assert decision_judge(Quality).min_confidence == 0.65
    verdict = judge(Turn(request="Hi", reply="polite=0.6"))
    assert_verdict(verdict, polite=True)
    with pytest.raises(AssertionError):
        assert_verdict(verdict, polite=True, min_confidence=0.61)
"""
    )
    fitted.record("-k", "bars").assert_outcomes(passed=1)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("Is the reply polite?", "Is the reply courteous?", "questions or instructions"),
        ("formatter=plain", "formatter=plain, instructions='Be strict.'", "questions or instructions"),
        ('SEPARATOR = " "', 'SEPARATOR = " / "', "rendered differently"),
        ("+ turn.reply", "+ turn.reply + '!' * turn.request.endswith('77')", "rendered differently"),
        ("formatter=plain", "formatter=None", "rendered differently"),
        ("formatter=plain", "formatter=plain, model='typesafe:jev-2.0.0'", "the model has changed"),
    ],
)
def test_a_changed_judge_fails_until_it_is_refitted(fitted, old, new, cause):
    fitted.edit("test_app.py", old, new)
    for result in (fitted.run(), fitted.record()):
        result.assert_outcomes(failed=2)
        result.stdout.fnmatch_lines([f"*{cause}*"])
        result.stdout.fnmatch_lines(["*--evalr-calibrate*"])
    fitted.run("--evalr-calibrate").assert_outcomes(passed=2)


def test_a_new_version_behind_the_alias(fitted):
    fitted.jev.version = "jev-1.14.0"
    fitted.edit("test_app.py", '"Hello"', '"Hello there"')
    fitted.labels(labelled_rows(121))
    fitted.record()
    fitted.run().stdout.fnmatch_lines(["*fitted on typesafe:jev-1.13.0, and typesafe:jev-1.14.0 answered*"])
    before = fitted.files()
    mixed = fitted.run("--evalr-calibrate")
    assert mixed.ret == 1
    mixed.stdout.fnmatch_lines(["*more than one model version*"])
    assert fitted.files() == before
    fitted.online("--evalr-rerecord", "--evalr-calibrate").assert_outcomes(passed=2)


def test_a_stale_judge_is_stale_as_a_fallback_too(fitted):
    fitted.module(
        SUITE.replace("formatter=plain", "formatter=plain, instructions='New.'")
        + """
def test_second(judge, decision_judge):
    first = decision_judge(Quality, inputs=Turn, min_confidence=0.99, name="first")
    assert Fallback(first, judge)(Turn(request="Hi", reply="Hello")).hand_off
"""
    )
    result = fitted.record("-k", "second")
    assert result.ret == 1
    result.stdout.fnmatch_lines(["*StaleThresholds*"])


def test_stale_thresholds_replace_no_baseline(fitted):
    fitted.edit("test_app.py", "test_gate(judge)", "test_gate(judge, snapshot)")
    fitted.edit("test_app.py", "at_least=0.8", "at_least=0.8, baseline=snapshot")
    fitted.run("--snapshot-update").assert_outcomes(passed=2)
    stored = fitted.read("__snapshots__/test_app.ambr")
    fitted.edit("test_app.py", "Is the reply polite?", "Is it polite?")
    fitted.record("--snapshot-update").assert_outcomes(failed=2)
    assert fitted.read("__snapshots__/test_app.ambr") == stored


@pytest.mark.parametrize(
    ("edits", "labels"),
    [
        ([("formatter=plain", "formatter=plain, name='renamed'")], None),
        ([("Quality", "Manners")], None),
        ([("Quality", "Manners"), ("Is the reply polite?", "Is it polite?")], None),
        ([("labels.csv", "gold.csv")], "gold.csv"),
        ([("labels.csv", "data/labels.csv")], "data/labels.csv"),
    ],
    ids=["name", "class", "class-and-question", "labels", "folder"],
)
def test_a_renamed_judge_fails_until_it_is_refitted(fitted, edits, labels):
    for old, new in edits:
        fitted.edit("test_app.py", old, new)
    if labels:
        fitted.write(labels, fitted.read("labels.csv"))
        (fitted.path / "labels.csv").unlink()
    result = fitted.record("-k", "reply")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines([f"*{FILE}*before a rename*--evalr-calibrate*"])
    fitted.run("--evalr-calibrate").assert_outcomes(passed=2)


def test_a_judge_whose_thresholds_are_gone_fails_until_the_note_of_them_goes_too(fitted):
    fitted.labels(labelled_rows(121))
    fitted.record("-k", "reply")  # It writes the cassette anew.
    (fitted.path / FILE).unlink()
    for result in (fitted.run(), fitted.record("--evalr-prune")):
        result.assert_outcomes(failed=2)
        result.stdout.fnmatch_lines([f"*{FILE} is missing*--evalr-calibrate*`# Calibrated` in {CASSETTE}*"])
    fitted.edit("test_app.py", "formatter=plain", "formatter=plain, name='renamed'")
    fitted.run("-k", "reply").stdout.fnmatch_lines([f"*renamed was calibrated, and {FILE} is missing*"])
    fitted.edit(CASSETTE, NOTE, "")
    fitted.run("-k", "reply").assert_outcomes(passed=1)


def test_a_fit_is_noted_again_when_its_rows_are_recorded_or_fitted(fitted):
    before = fitted.files()
    (fitted.path / CASSETTE).unlink()
    fitted.record()
    assert fitted.files() == before
    fitted.edit(CASSETTE, NOTE, "")
    fitted.record().assert_outcomes(passed=2)
    assert NOTE not in fitted.read(CASSETTE)
    fitted.run("--evalr-calibrate")
    assert fitted.files() == before


def test_a_judge_that_loses_its_labels_fails_while_its_thresholds_are_committed(fitted):
    fitted.edit("test_app.py", 'labels="labels.csv", ', "")
    fitted.write("test_tone.py", "def tone(decision_judge): decision_judge(Tone, labels='tone.csv')")
    result = fitted.run("-k", "reply")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines([f"*has no labels=*{FILE}*delete that file*"])
    for elsewhere in (
        "decision_judge(Quality, labels=LABELS)",
        "decision_judge(kind, labels=LABELS)",
        "decision_judge(Quality, **options)",
        "from app import Quality as Manners; decision_judge(Manners, labels=LABELS)",
        "partial(decision_judge, labels=LABELS)",
    ):
        fitted.write("helper.py", elsewhere)
        fitted.run("-k", "reply").assert_outcomes(passed=1)
    (fitted.path / "helper.py").unlink()
    deep = fitted.write(f"src/shop/evals/{FILE}", fitted.read(FILE))
    (fitted.path / FILE).unlink()
    fitted.run("-k", "reply").assert_outcomes(failed=1)
    deep.unlink()
    fitted.run("-k", "reply").assert_outcomes(passed=1)


def test_another_judge_of_the_same_labels_need_not_be_calibrated(fitted):
    fitted.module(SUITE.replace("formatter=plain", "formatter=plain, name='twin'"), "test_twin")
    fitted.run("test_twin.py::test_reply").assert_outcomes(passed=1)


@pytest.mark.parametrize(
    ("relabel", "cause"),
    [
        (lambda rows: [row | {"polite": "no" if row["polite"] == "yes" else "yes"} for row in rows], "now agrees with"),
        (lambda rows: rows[:20], "are gone"),
    ],
)
def test_labels_that_no_longer_bear_out_the_fit_make_it_stale(fitted, relabel, cause):
    fitted.labels(relabel(labelled_rows(120)))
    result = fitted.run("-k", "reply")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines([f"*{cause}*--evalr-calibrate*"])


def test_labels_of_the_same_name_and_another_suffix_have_their_own_fit(fitted):
    written = fitted.read(FILE)
    fitted.labels(labelled_rows(120, seed=1), "labels.tsv")
    fitted.edit("labels.tsv", ",", "\t")
    fitted.module(SUITE.replace("labels.csv", "labels.tsv"), "test_tabs")
    fitted.record("--evalr-calibrate", "test_tabs.py")
    assert fitted.read(FILE) == written
    result = fitted.run()
    result.assert_outcomes(passed=4)
    result.stdout.no_fnmatch_line("*have changed*")
    (fitted.path / "thresholds/labels.tsv.quality-decision.json").unlink()
    fitted.run().assert_outcomes(passed=2, failed=2)


@pytest.mark.parametrize("marked", [True, False])
def test_a_monorepo_never_reads_another_projects_labels(project, marked):
    for folder, rows in (("tests", 3), ("shop/tests", 5)):
        test = "def test_it(decision_judge):\n    decision_judge(Quality, inputs=Turn, labels='tests/labels.csv')"
        project.module(test, f"{folder}/test_{rows}")
        project.labels(labelled_rows(rows), f"{folder}/labels.csv")
    if marked:
        project.write("shop/pyproject.toml", "")
    result = project.record()
    if marked:
        assert project.read("shop/tests/cassettes/labels.quality-decision.yaml").count("\n- ") == 5
        (project.path / "shop/tests/labels.csv").unlink()
        result = project.record()
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["*test_5.py seems to belong to another project*"])


def test_a_name_that_cannot_be_asked_for_is_not_advised_as_a_pin(fitted):
    assert 'model="typesafe:jev-1.13.0"' in fitted.run("--evalr-calibrate").text
    fitted.jev.version = "weights.gguf"
    fitted.online("--evalr-rerecord", "--evalr-calibrate").stdout.no_fnmatch_line("*Pin it*")


def test_a_wider_holdout_does_not_measure_the_rows_that_were_fitted_on(fitted):
    fitted.edit("test_app.py", "formatter=plain", "formatter=plain, calibration=ThresholdCalibration(holdout=0.2)")
    fitted.run("--evalr-calibrate")
    held_out = json.loads(fitted.read(FILE))["fitted_on"]["validation"]["size"]
    fitted.edit("test_app.py", "holdout=0.2", "holdout=0.9")
    result = fitted.run()
    result.stdout.fnmatch_lines([f"*on {held_out} held-out rows*"])
    result.stdout.fnmatch_lines(["*settings of*"])


def test_the_gate_defaults_to_the_calibrations_target(project):
    project.module("""
        @pytest.mark.parametrize("target", [0.5, 0.999])
        def test_gate(decision_judge, target):
            calibration = ThresholdCalibration(target_agreement=target)
            assert_agreement(decision_judge(Quality, inputs=Turn, labels="labels.csv", calibration=calibration))
    """)
    project.labels(labelled_rows(80))
    project.record().assert_outcomes(passed=1, failed=1)


def test_a_report_does_not_replace_the_thresholds(fitted):
    before = fitted.files()
    assert (fitted.run(f"--evalr-report={FILE}").ret, fitted.files()) == (4, before)
    assert [fitted.run("--evalr-report=report.json").ret for _ in range(2)] == [0, 0]


def test_pinning_the_version_costs_nothing(fitted):
    fitted.edit("test_app.py", "formatter=plain", "formatter=plain, model='typesafe:jev-1.13.0'")
    before = fitted.files()
    result = fitted.record("--evalr-prune")
    assert (result.ret, result.asked, fitted.files()) == (0, 0, before)
    assert "Pin it" not in fitted.run("--evalr-calibrate").text


def test_changed_labels_that_still_bear_out_the_fit_are_only_a_note(fitted):
    assert "have changed" not in fitted.run().text
    fitted.labels(labelled_rows(119))
    result = fitted.run()
    assert result.ret == 0
    result.stdout.fnmatch_lines(["*labels of quality-decision have changed*"])


def test_an_unreachable_target_writes_nothing_and_fails(fitted):
    fitted.edit(
        "test_app.py", "formatter=plain", "calibration=ThresholdCalibration(target_agreement=0.999), formatter=plain"
    )
    before = fitted.files()
    result = fitted.run("--evalr-calibrate")
    assert result.ret == 1
    result.stdout.fnmatch_lines(["*CalibrationError*"])
    assert fitted.files() == before


def test_calibration_never_asks(fitted):
    fitted.labels(labelled_rows(125))
    before = fitted.files()
    result = fitted.online("--evalr-calibrate")
    assert (result.ret, result.asked, fitted.files()) == (1, 0, before)
    result.stdout.fnmatch_lines(["*5 of 125 labelled rows not judged*"])


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[:200], "damaged"),
        (lambda text: f"<<<<<<< HEAD\n{text}", "conflict"),
        (lambda text: text.replace('"min_confidence": 0', '"min_confidence": -1'), "damaged"),
        (lambda text: text.replace('"folds"', '"lost"'), "damaged"),
        (lambda text: text.replace('"format": 2', '"format": 3'), "Upgrade"),
    ],
)
def test_a_broken_file_is_named_and_kept(fitted, damage, cause):
    broken = fitted.write(FILE, damage(fitted.read(FILE))).read_text()
    result = fitted.run("--evalr-calibrate")
    assert result.ret == 1
    result.stdout.fnmatch_lines([f"*{FILE}*"])
    result.stdout.fnmatch_lines([f"*{cause}*"])
    assert fitted.read(FILE) == broken


def test_xdist_fits_once_before_any_test_needs_it(fitted):
    written = fitted.read(FILE)
    (fitted.path / FILE).unlink()
    fitted.module(SUITE + "@pytest.mark.parametrize('n', range(6))\ndef test_n(judge, n):\n    assert judge.training")
    fitted.write(
        "conftest.py",
        """
        import json

        def pytest_runtest_logreport(report):
            if hasattr(report, "node") and hasattr(report, "evalr"):
                print("FIT" * sum(record["kind"] == "calibration" for record in json.loads(report.evalr)["records"]))
        """,
    )
    result = fitted.run("--evalr-calibrate", "-n", "3")
    result.assert_outcomes(passed=8)
    assert result.text.count("FIT") == 1
    assert fitted.read(FILE) == written


def test_two_judges_cannot_share_a_file(fitted):
    fitted.module(
        SUITE
        + """
def test_other(decision_judge):
    decision_judge(Quality, inputs=Turn, labels="labels.csv", instructions="Be strict.")
"""
    )
    fitted.run().stdout.fnmatch_lines(["*Give each its own name=*"])


def test_a_dataset_with_other_column_names(project):
    project.module("""
        def test_gate(decision_judge):
            columns = {"polite": "kind"}
            labels = Dataset.load("labels.csv", input_type=Turn, verdict_type=Quality, columns=columns)
            judge = decision_judge(Quality, inputs=Turn, labels=labels)
            assert list(assert_agreement(judge, at_least=0.8).fields) == ["polite"]
    """)
    rows = labelled_rows(120, fields=["polite"])
    project.labels([{"kind" if name == "polite" else name: cell for name, cell in row.items()} for row in rows])
    project.record("--calibrate").assert_outcomes(passed=1)
    assert FILE in project.files()
