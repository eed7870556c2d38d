"""Which labels a fit uses, which the gate measures, and which it may show."""

import json
import re

from support.project import labelled_rows

from pytest_evalr_decision.labels.dataset import split_bucket

FILE = "thresholds/labels.quality-decision.json"
SUITE = """
def test_gate(decision_judge):
    judge = decision_judge(Quality, inputs=Turn, labels="labels.csv", calibration=ThresholdCalibration({}))
    assert_agreement(judge, at_least=float(os.environ.get("AT_LEAST", 0.9)))
"""


def rows(*groups, prefix="row"):
    """Each group is a count, the judge's probability that a reply is polite, and the label."""
    given = [(p, label) for count, p, label in groups for _ in range(count)]
    return [
        {"id": f"{prefix}-{n}", "request": f"{prefix} {n}!", "reply": f"polite={p}", "polite": label}
        for n, (p, label) in enumerate(given)
    ]


def test_every_label_is_fitted_on_and_more_than_the_target_takes_a_bound(project):
    project.module(SUITE.format(""))
    project.labels(rows((48, 0.99, "yes"), (48, 0.01, "no"), (2, 0.99, "no"), (2, 0.01, "yes")))
    passed = project.record("--evalr-calibrate")
    passed.assert_outcomes(passed=1)
    passed.stdout.fnmatch_lines(
        [
            "  calibrated on 100 rows: wrote *",
            "  test_* passed on 100 labelled rows (cross-fitted)",
            "    polite: lets through 2 of 50 outputs labelled no; agreement 96% (95% interval *",
        ]
    )
    quiet = project.run("-q", env={"AT_LEAST": "0.92"})
    quiet.assert_outcomes(passed=1)
    assert "95% interval 90.1% to 98.9%" in " ".join(quiet.text.split())
    higher = project.run(env={"AT_LEAST": "0.95"})
    higher.stdout.fnmatch_lines(["E*polite: its fit shows agreement 0.92 on new data, which is below the required*"])


def test_the_figures_are_of_thresholds_that_were_fitted_without_the_row(project):
    project.module(SUITE.format("assurance=None, target_agreement=1"))
    project.labels(rows((30, 0.99, "yes"), (30, 0.01, "no"), (1, 0.97, "no")))
    result = project.record("--evalr-calibrate")
    assert json.loads(project.read(FILE))["fields"]["polite"]["boolean_threshold"] > 0.97
    result.stdout.fnmatch_lines(["*calibrated on 61*", "*lets through 1 of 31*", "*gate *", "*lets through 1 of 31*"])


def test_calibration_does_not_let_rare_bad_outputs_through(project):
    project.module(SUITE.format(""))
    project.labels(rows((100, 0.95, "yes"), (35, 0.8, "yes"), (8, 0.8, "no"), (8, 0.1, "no")))
    project.record().stdout.fnmatch_lines(["E*polite: lets through 8 of 16 outputs labelled no*max_missed=0.3."])
    calibrated = project.run("--evalr-calibrate")
    calibrated.assert_outcomes(passed=1)
    calibrated.stdout.fnmatch_lines(["*polite: lets through 0 of 16 outputs labelled no*"])


def test_the_fit_does_not_vouch_for_what_a_fallback_lets_through(project):
    project.module("""
        class Lenient:
            name, version, verdict_type = "lenient", "1", Quality

            async def evaluate(self, turn):
                return Verdict(value=Quality(polite=True, resolved=True), evaluator="lenient", version="1")

        def test_gate(decision_judge):
            assert_agreement(decision_judge(Quality, inputs=Turn, labels="labels.csv", fallback=Lenient()))
    """)
    project.labels(rows((60, 0.95, "yes"), (20, 0.6, "yes"), (4, 0.6, "no"), (12, 0.1, "no")))
    project.record("--evalr-calibrate").stdout.fnmatch_lines(["E*lets through 4 of 16 *. On new data that could be*"])


def test_a_refusal_says_which_settings_pass_the_fit_and_the_gate(project):
    project.module(SUITE.format(""))
    project.labels(rows((110, 0.99, "yes"), (5, 0.99, "no"), (10, 0.01, "no")))
    refused = project.record("--evalr-calibrate").text
    (cap,) = set(re.findall(r"ThresholdCalibration\((max_missed=[\d.]+)\)\. Give assert_agreement the same", refused))
    project.module(SUITE.format(cap).replace("assert_agreement(judge,", f"assert_agreement(judge, {cap},"))
    project.run("--evalr-calibrate").assert_outcomes(passed=1)


def test_a_refusal_counts_the_rare_labels_that_are_lacking(project):
    project.module(SUITE.format(""))
    project.labels(rows((40, 0.99, "yes"), (3, 0.01, "no")))
    project.record("--evalr-calibrate").stdout.fnmatch_lines(["E*Too few rows are labelled no*: label 4 more of*"])
    project.labels(rows((40, 0.99, "yes"), (3, 0.01, "no")) + rows((4, 0.01, "no"), prefix="new"))
    project.record("--evalr-calibrate").assert_outcomes(passed=1)
    project.labels(rows((40, 0.99, "yes"), (3, 0.01, "no")))
    project.run().stdout.fnmatch_lines(["E*too few rows labelled no (3)*", "E*not the labels that it was fitted on*"])


def test_copies_of_a_row_are_no_evidence_for_a_fit(project):
    project.module(SUITE.format(""))
    few = rows((2, 0.99, "yes"), (2, 0.01, "no"))
    project.labels([row | {"id": f"{row['id']}-{copy}"} for row in few for copy in range(10)])
    project.record("--evalr-calibrate").stdout.fnmatch_lines(["E*the best on 4 fitting rows*"])


def test_rows_picked_as_unsure_load_and_move_no_threshold(project):
    project.module(SUITE.format(""))
    fair = [row | {"picked": ""} for row in rows((20, 0.9, "yes"), (20, 0.1, "no"))]
    unsure = [row | {"picked": "unsure"} for row in rows((30, 0.6, "no"), (30, 0.4, "yes"), prefix="hard")]
    project.labels(fair + unsure)
    result = project.record("--evalr-calibrate")
    result.assert_outcomes(passed=1)
    result.stdout.fnmatch_lines(
        ["*calibrated on 40 rows*", "*yes at 0.70 or more, no at 0.30 or less*", "*leaves out 60 rows*"]
    )


def test_no_held_out_row_is_shown_in_a_failure_or_a_report(project):

    project.module(SUITE.format("holdout=0.3, target_agreement=0.8"))
    labelled = labelled_rows(150, fields=["polite"])
    project.labels([row | {"request": f"{row['id']}!"} for row in labelled])
    reports = [f"report.{kind}" for kind in ("html", "md", "json")]
    options = [f"--evalr-report={name}" for name in reports]
    result = project.record("--evalr-calibrate", *options, env={"AT_LEAST": "0.999"})
    held_out = {row["id"] for row in labelled if split_bucket(row["id"], "") < 0.3}
    result.stdout.fnmatch_lines(
        [f"E*on {len(held_out)} held-out rows*", "E*sealed test set*", "E*disagreements among the fitting rows*"]
    )
    for text in (result.text, *map(project.read, reports)):
        shown = set(re.findall(r"row-\d+", text))
        assert shown
        assert not shown & held_out
    assert not {f"row-{int(line) - 2}" for line in re.findall(r"labels\.csv:(\d+)", result.text)} & held_out
