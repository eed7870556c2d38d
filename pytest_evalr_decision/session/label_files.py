"""Finding a judge's labels, and naming the cassette and the thresholds file that go with them."""

import os
from pathlib import Path
from typing import Any

from ..calibration import thresholds_file
from ..cassettes.fit_notes import noted_fits
from ..cassettes.store import cassette_for
from ..common.errors import EvalrError, InvalidUse
from ..common.text import digest
from ..judges.judge import Judge
from ..labels.dataset import Dataset
from ..labels.formats import JSON, TABLES
from .labels_path import find_labels
from .queue_records import queue_record
from .registration import Labels, safe_name
from .session import Session


def load_labels(session: Session, judge: Judge[Any], labels: Any) -> Labels:
    """`labels` is paths or a dataset. If it cannot be read, the test fails whatever it does with the error."""
    try:
        dataset = labels if isinstance(labels, Dataset) else _loaded(session, judge, labels)
    except EvalrError as error:
        session.log.fail(error)
        raise
    for note in dataset.notes:
        session.log.note(note)
    if session.settings.label_queue and (tied := [example.input for example in dataset if example.ties]):
        session.log.records.append(queue_record(judge, session.caller.redaction.hide, tied))
    file = dataset.path or session.caller.file
    stem = _stem(dataset.name, judge.name, file.parent / "thresholds")
    # An output that a test has judged, and a person has then labelled, is found in that test's cassette.
    elsewhere = tuple(sorted({cassette_for(module, "").folder for module in session.test_files}))
    name = ", ".join(map(session.relative, dataset.paths)) or dataset.name
    thresholds = _thresholds_path(file, stem, dataset, judge, fitting=session.settings.calibrate)
    return Labels(dataset, name, cassette_for(file, stem, elsewhere), thresholds)


def _thresholds_path(file: Path, stem: str, dataset: Dataset[Any, Any], judge: Judge[Any], *, fitting: bool) -> Path:
    """Where `labels.tsv` lies beside `labels.csv`, neither's fit may replace the other's."""
    folder = file.parent / "thresholds"
    plain, suffixed = folder / f"{stem}.json", folder / f"{_stem(file.name, judge.name, folder)}.json"
    if not dataset.path or suffixed.exists() or suffixed.name in noted_fits(cassette_for(file, stem).path):
        return suffixed if dataset.path else plain
    twins = {file.with_suffix(suffix) for suffix in (*TABLES, *JSON)} - set(dataset.paths)
    if fitting and any(twin.exists() for twin in twins):
        committed = thresholds_file.load(plain)
        return plain if committed and committed.was_fitted_on(dataset) else suffixed
    return plain


def _loaded(session: Session, judge: Judge[Any], labels: Any) -> Dataset[Any, Any]:
    paths = labels if isinstance(labels, list | tuple) else [labels]
    for path in paths:
        if not isinstance(path, str | os.PathLike):
            raise InvalidUse(f"labels= takes a path, a list of paths or a Dataset, not {type(path).__name__}.")
    if judge.registration is not None:
        paths = [find_labels(Path(path), session.settings.root, session.caller.file) for path in paths]
    return Dataset.load(paths, input_type=judge.input_type, verdict_type=judge.verdict_type)


def _stem(dataset: str, judge: str, folder: Path) -> str:
    """A name that no other judge's has, even on a disk that takes `Tone` and `tone` for the same."""
    name = f"{dataset}.{judge}"
    safe = safe_name(name)[:150]
    if safe == name and (judge == judge.lower() or f"{name}.json" in {file.name for file in folder.glob("*.json")}):
        return name
    return f"{safe}-{digest(name, 6)}"
