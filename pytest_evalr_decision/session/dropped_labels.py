"""A judge that has lost its `labels=`, and with them the thresholds that are still committed."""

from glob import glob
from itertools import islice
from pathlib import Path
from typing import Any

from ..common.files import shown_path
from ..judges.decision import DecisionEvaluator
from .registration import CommittedFit, safe_name
from .session import Session

# Every replay looks, so it cannot walk a whole monorepo. In one, it also looks near the test.
_MOST_FOLDERS = 500
_NEAR = ("thresholds/*.json", "*/thresholds/*.json", "*/*/thresholds/*.json")


def fit_left_behind(session: Session, judge: DecisionEvaluator[Any]) -> CommittedFit | None:
    """A fit that fails this unlabelled judge: one with its name, which no labelled judge in the project can have."""
    near = [path for folder in _folders(session) for path in _files_near(session, folder)]
    named = [path for path in dict.fromkeys(near) if f".{safe_name(judge.name)}" in path.name]
    if not named or any(each.labels and each.labels.thresholds in named for each in session.registrations):
        return None
    from ..calibration.lost_thresholds import find_dropped

    if (path := find_dropped(named, judge, session.store.condition.source)) is None:
        return None
    return CommittedFit.lost(
        path,
        f"{judge.name} has no labels=, so it would judge without its thresholds in {shown_path(path)}. Give it its "
        "labels= again. To go back to default thresholds, delete that file.",
    )


def _folders(session: Session) -> list[Path]:
    own, root = session.caller.file.parent, session.settings.root
    return [own, *(above for above in own.parents if above.is_relative_to(root))]


def _files_near(session: Session, folder: Path) -> list[Path]:
    if folder not in session.thresholds_near:
        found = [folder / name for pattern in _NEAR for name in glob(pattern, root_dir=folder)]  # noqa: PTH207
        if folder == session.settings.root:
            walked = islice(session.store.condition.source.folders(), _MOST_FOLDERS)
            found += [each / name for each, names in walked if each.name == "thresholds" for name in names]
        session.thresholds_near[folder] = sorted(found)
    return session.thresholds_near[folder]
