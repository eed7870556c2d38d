"""Finding the thresholds that a judge has lost, by a rename or otherwise, so that it does not go on without them."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..cassettes.cassette import SUFFIX
from ..cassettes.fit_notes import noted_fits
from ..cassettes.project_source import ProjectSource
from ..common.errors import BrokenFile
from ..judges.decision import DecisionEvaluator
from ..judges.judge import default_name
from ..labels.dataset import Dataset
from . import thresholds_file
from .thresholds_file import Committed


def find_lost(
    own: Path, judge: DecisionEvaluator[Any], dataset: Dataset[Any, Any], source: ProjectSource
) -> tuple[Path, Committed] | None:
    """A file that was this judge's under another name or with other labels. `own` is where it has none."""
    for path, committed in _thresholds_files(own, source):
        if not _shares_fields(judge, committed):
            continue
        beside = path.parent == own.parent
        same_name, same_judge = committed.judge == judge.name, committed.staleness(judge, dataset) is None
        if not beside and _labels_exist(path, committed):
            continue  # Another project's, as like as not.
        if committed.shares_rows_with(dataset) or (beside and path.name.startswith(f"{dataset.name}.")):
            if same_name or not _is_named_in(source, committed.judge):
                return path, committed
        elif same_name and (same_judge or not _labels_exist(path, committed)) and beside:
            return path, committed
    return None


def missing_fits(cassettes: Path, thresholds: Path) -> Iterator[tuple[Path, Path]]:
    """Each cassette in the first folder that notes a file which the second lacks, and that file."""
    for cassette in sorted(cassettes.glob(f"*.*{SUFFIX}")):
        yield from ((cassette, thresholds / name) for name in noted_fits(cassette) if not (thresholds / name).exists())


def find_dropped(paths: Iterable[Path], judge: DecisionEvaluator[Any], source: ProjectSource) -> Path | None:
    """The file that was fitted for this judge, if the project's code surely gives labels to none of its name."""
    for path, committed in _readable(paths):
        if committed.judge == judge.name and _shares_fields(judge, committed):
            return None if source.hides_labelled_judges() or _is_named_in(source, judge.name) else path
    return None


def _shares_fields(judge: DecisionEvaluator[Any], committed: Committed) -> bool:
    return any(field.name in committed.yes_at or field.name in committed.bars for field in judge.fields)


def _thresholds_files(own: Path, source: ProjectSource) -> Iterator[tuple[Path, Committed]]:
    folders = [folder for folder, _ in source.folders() if folder.name == own.parent.name]
    for folder in dict.fromkeys([own.parent, *folders]):
        yield from _readable(sorted(folder.glob("*.json")))


def _readable(paths: Iterable[Path]) -> Iterator[tuple[Path, Committed]]:
    for path in paths:
        with suppress(BrokenFile):
            if committed := thresholds_file.load(path):
                yield path, committed


def _labels_exist(path: Path, committed: Committed) -> bool:
    stem = path.name.partition(f".{committed.judge}")[0]
    return any(stem in (file.stem, file.name) for file in path.parent.parent.iterdir())


def _is_named_in(source: ProjectSource, name: str) -> bool:
    """Whether another labelled judge still has the name, given or by default from its class."""
    return any(name == (given or default_name(kind, "decision")) for kind, given in source.labelled_judges())
