import io
import json

from pytest_evalr_decision.cassettes.progress import Progress


def test_ctrl_c_still_writes_the_answers_and_a_partial_report(project):
    project.module("""
        def test_it(decision_judge):
            assert_verdict(decision_judge(Quality)("Hello"), polite=True)
            raise KeyboardInterrupt
    """)
    assert project.record("--evalr-report=report.json", process=True).ret == 2
    report = json.loads(project.read("report.json"))
    assert (report["partial"], report["passed"], len(report["judgements"])) == ("it was interrupted", False, 1)
    assert "Hello" in project.read("cassettes/test_app.yaml")


def test_on_a_terminal_progress_is_one_line_that_is_redrawn():
    screen = io.StringIO()
    progress = Progress(screen, redraw=True)
    progress.write("loading a-model")
    advance = progress.counter("judge", 30)
    for _ in range(30):
        advance()
    shown = [line.rpartition("\r\x1b[K")[2] for line in screen.getvalue().split("\n") if line]
    assert shown == ["evalr: loading a-model", "evalr: judge: 30 of 30"]
