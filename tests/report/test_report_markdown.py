import pytest
from markdown_it import MarkdownIt
from report_records import (
    HOSTILE,
    asserted,
    baseline,
    busy_run,
    condition,
    gate,
    hostile_run,
    judgement,
    moved,
    note,
    with_fields,
)

from pytest_evalr_decision.report.markdown_report import render
from pytest_evalr_decision.report.summing_up import run_result

GITHUB_COMMENT_LIMIT = 65_536


def tokens(text):
    blocks = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(text)
    return [token for block in blocks for token in block.children or [block]]


def outside_code(text):
    """The document's structure and prose."""
    return [(t.type, "" if t.type in ("code_inline", "fence") else t.content) for t in tokens(text)]


def test_shows_the_gates_the_baseline_and_the_worst_cases():
    text = render(run_result(busy_run(), exit_status=1, partial="stopped after 1 failure"))
    assert text.startswith("## evalr: worse than before, and failed\n")
    assert "> **Partial run:** `stopped after 1 failure`" in text
    assert "| `polite` | agreement | 85% | 90% | **NOT MET** |" in text
    assert "- Baseline: 1 broken and 1 fixed of 59 shared rows, worse" in text
    assert "- Broken: `labels.csv:12`" in text
    assert text.index("reply rude") < text.index("reply curt") < text.index("reply torn")


@pytest.mark.parametrize("text", [HOSTILE, "@octocat", "[a](b)", "`", "``x`", "x\\", "x\\\\|y", "x\n```\n@y", "x\r# y"])
def test_users_text_changes_nothing_outside_code(text):
    def report(text):
        return render(run_result(hostile_run(text), exit_status=1, partial=text))

    assert outside_code(report(text)) == outside_code(report("plain"))
    assert report(text).replace("\n", "").isprintable()


def test_text_in_a_table_reads_as_it_was_written():
    written = "a | b `c` <i>@d</i> \\| e"
    text = render(run_result(asserted("a", 0.1, text=written), exit_status=1))
    assert written in [token.content for token in tokens(text) if token.type == "code_inline"]


def test_a_long_first_field_does_not_hide_the_reply():
    text = render(run_result(asserted("a", 0.1, **with_fields(source="word " * 500, reply="Go away.")), exit_status=1))
    assert "word / reply: Go away.`" in text


def test_a_heading_in_a_reply_is_no_field():
    reply = "Do this.\n\n## Steps\nOne."
    records = [*asserted("a", 0.1, **with_fields(reply=reply)), *asserted("b", 0.1, text="## Plan\nTwo.")]
    pytest.LineMatcher(render(run_result(records, exit_status=1)).splitlines()).fnmatch_lines(
        ["*| `reply: Do this. ## Steps One.` |*", "*| `## Plan Two.` |*"]
    )


def test_a_huge_run_fits_in_a_comment_with_its_failures_first():
    long = "\N{PILE OF POO}" * 3000
    records = [gate(condition("agreement", 0.5, 0.9), judge="zebra", baseline=baseline([long] * 500), message=long)]
    for index in range(300):
        name = f"{index}{long}"
        records += asserted(str(index), 0.1, text=long)
        records += [gate(condition("agreement", 1, 0.9), judge=name), moved("k", 0.5, name, excerpt=long), note(name)]
        records += [judgement(f"m{index}", "missing", cause=name)]
    text = render(run_result(records, exit_status=1))
    assert len(text.encode()) < GITHUB_COMMENT_LIMIT
    assert "**FAILED:** agreement of `zebra`" in text
    assert "Shortened to fit" in text
    assert [t.content for t in tokens(text)].count("Worst cases") == 1
