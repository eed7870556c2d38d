"""What to tell a user whose labels do not show that the target is met."""

import math
from collections.abc import Mapping

from ..common.text import counted
from ..stats.shortfall import Shortfall
from .goal import CalibrationGoal

_OTHERWISE = "Check the labels, reword the question or try another model."
_FEW, _USUAL = 100, 200
"""On fewer rows than the first, an estimate is too low half the time. Most good judges get a fit on the second."""


def refusal(judge: str, goal: CalibrationGoal, shortfalls: Mapping[str, Shortfall], fitted_share: float) -> str:
    """`fitted_share` is the share of new labels that would be fitted on."""
    assured = "" if goal.assurance is None else f", with assurance {goal.assurance:g}"
    lines = [
        f"No thresholds make {judge} agree with the labels on {goal.target_agreement:g} of the rows that it is "
        f"sure of, at a coverage of {goal.min_coverage:g} or more{assured}. Nothing was written."
    ]
    for name, short in shortfalls.items():
        lines.append(
            f"  {name}: the best on {counted(short.rows, 'fitting row')} is agreement {short.agreement:.3f} at "
            f"coverage {short.coverage:.2f}."
        )
        lines += [f"    {line}" for line in _advice(short, goal, fitted_share)]
    return "\n".join([*lines, "Then run `pytest --evalr-record --evalr-calibrate`."])


def _advice(short: Shortfall, goal: CalibrationGoal, fitted_share: float) -> list[str]:
    lines = [
        f"Too few rows are labelled {'yes' if label else 'no'} to tell how many of them it misses: label "
        f"{math.ceil(count / fitted_share):,} more of that kind, or give max_missed=None to the calibration and "
        "the gate."
        for label, count in short.lacking.items()
    ]
    if "max_missed" in short.reachable and not short.lacking:
        lines.append(
            f"It reaches the target only by missing more rows of one label than max_missed={goal.max_missed} allows."
        )
    if short.reachable:
        settings = (
            f"{name.replace('target', 'target_agreement')}={value:g}" for name, value in short.reachable.items()
        )
        also = " or ".join(name for name in short.reachable if name != "target")
        gate = f" Give assert_agreement the same {also}." if also else ""
        lines.append(f"Reachable now: ThresholdCalibration({') or ('.join(settings)}).{gate}")
    few, usual = short.rows < _FEW, math.ceil(_USUAL / fitted_share)
    if not short.rows:
        lines.append("No row has both a label and an answer for it.")
    elif not short.beats_commonest:
        lines.append(f"It does no better than always giving the commonest label. {_OTHERWISE}")
    elif short.more_rows is not None:
        more = math.ceil(short.more_rows / fitted_share)
        is_rough = few and short.rows + short.more_rows < _USUAL
        rough = f" So few rows can mislead: be ready to label {usual:,} in all." * is_rough
        lines.append(f"More labels would help: about {more:,} more, if they are like these.{rough}")
    elif short.ruled_out:
        lines.append(f"More labels would not help, since these show that it falls short. {_OTHERWISE}")
    elif few:
        lines.append(
            "These are too few rows to tell whether it is good enough, or how many would show it. "
            f"Label {usual:,} in all, and try again."
        )
    elif not short.lacking:
        lines.append(
            f"These labels show neither that it is good enough nor that it is not, so more may help. {_OTHERWISE}"
        )
    return lines
