"""The section at the end of pytest's output. A plain replay loads nothing for gates or comparisons."""

from collections.abc import Mapping, Sequence

from ..common.findings import odds
from ..common.text import excerpt
from . import gate_wording, wording
from .checks import location
from .result import OUTCOMES, SOURCES, JudgeResult, RunResult
from .terminal_lines import Lines


def summary_lines(result: RunResult, *, verbosity: int, width: int) -> list[tuple[str, dict[str, bool]]]:
    """The lines of the summary, each with its markup for pytest's terminal writer. Empty if there is nothing to say."""
    out = Lines(verbosity, width)
    together = result.exit_status == 0 and not out.verbose and len(result.judges) > 1
    for judge in _replayed_as_one(result.judges) if together else result.judges:
        _judge(out, judge, result)
    _messages(out, result)
    _recordings(out, result)
    if verbosity >= 0:
        _close_passes(out, result)
    _failed_tests(out, result)
    if result.comparison:
        from .comparison.terminal import comparison_lines

        for line in comparison_lines(result, out.most, quiet=out.quiet):
            out.add(*line)
    if result.partial and out.lines:
        out.add(f"Partial run: {result.partial}", style="yellow")
    return out.lines


def _replayed_as_one(judges: Sequence[JudgeResult]) -> Sequence[JudgeResult]:
    """In a green run, the judges that only replayed share a line."""
    idle = [j for j in judges if j.sources["replayed"] == sum(j.sources.values()) and not j.calibrations]
    if len(idle) < 2:
        return judges
    whole = idle[0]._replace(
        name=f"{len(idle)} judges",
        models=(),
        fallback_models=(),
        setups=(),
        sources={source: sum(judge.sources[source] for judge in idle) for source in SOURCES},
        outcomes={outcome: sum(judge.outcomes[outcome] for judge in idle) for outcome in OUTCOMES},
        gates=[gate for judge in idle for gate in judge.gates],
    )
    return [whole, *(judge for judge in judges if judge not in idle)]


def _judge(out: Lines, judge: JudgeResult, result: RunResult) -> None:
    figures = [wording.sources(judge), wording.outcomes(judge) if any(judge.outcomes.values()) else ""]
    models = wording.models(judge)
    name = f"{judge.name} ({models})" if models else judge.name
    doubtful = judge.outcomes["wrong"] or judge.outcomes["unsure"]
    outcomes = [gate_wording.gate_outcome(gate, result) for gate in judge.gates]
    failed = judge.not_judged or "failed" in outcomes
    style = "red" if failed else "yellow" if doubtful else "green"
    out.add(f"{name}: {'; '.join(filter(None, figures))}; cost {wording.cost(judge)}", style=style)

    if judge.gates or judge.calibrations:
        from .terminal_gates import add_gates

        add_gates(out, judge, outcomes)
    if judge.compared:
        _moved(out, judge)


def _moved(out: Lines, judge: JudgeResult) -> None:
    for before, now in judge.new_models:
        out.add(f"new model version: {before} -> {now}", 1, "yellow")
    if out.quiet and not judge.flipped:
        return
    out.add(wording.movement(judge), 1, "yellow" if judge.flipped else None)
    for name, records in (("flipped", judge.flipped), ("shifted", [] if out.quiet else judge.shifted)):
        for moved in out.first(records, 2):
            out.add(f'{name} {wording.move_phrase(moved)}: "{excerpt(moved["excerpt"])}"', 2)


def _messages(out: Lines, result: RunResult) -> None:
    for source, cause, count in result.causes:
        out.add(f"{wording.cause_phrase(source, count)}: {cause}", style="red")
    for text, fails_run in result.notes:
        if fails_run:
            out.block(f"FAILED: {text}", style="red")
        else:
            out.block(f"Note: {text}", style="yellow")


def _recordings(out: Lines, result: RunResult) -> None:
    if result.unused and not out.quiet:
        out.add(f"{wording.recordings(result.unused, 'in')}. To delete: pytest --evalr-prune", style="yellow")
        if out.verbose:
            _cassettes(out, result.unused)
    if result.pruned:
        out.add(f"Pruned {wording.recordings(result.pruned, 'from')}:")
        _cassettes(out, result.pruned)


def _cassettes(out: Lines, counts: Mapping[str, int]) -> None:
    for path, count in out.first(list(counts.items()), 1):
        out.add(f"{path}: {count:,}", 1)


def _close_passes(out: Lines, result: RunResult) -> None:
    closest = result.close_passes[: out.most if out.verbose else 1]
    for check, field in closest:
        out.add(f"Passed narrowly: {field['name']}, {odds(field)}, in {location(check)}", style="yellow")
    if more := len(result.close_passes) - len(closest):
        out.more(more, 1)


def _failed_tests(out: Lines, result: RunResult) -> None:
    groups = wording.by_evidence(result)
    if not any(tests[0].points_to != "other" for *_, tests in groups):
        return
    for suspect, reason, tests in groups:
        said_above = result.causes and tests[0].points_to in ("recording", "not judged")
        out.add(f"{wording.pointing(len(tests), suspect)}." + ("" if said_above else f" {reason}"), style="bold")
        for test in out.first(tests, 1) if len(groups) > 1 else ():
            out.add(excerpt(test.test, 200), 1)
