"""evalr's format: a folder with a file for each revision, and a `dataset.json` that names the latest."""

import json
import re
from pathlib import Path
from typing import NamedTuple

from .faults import Faults
from .formats import decode, read_bytes
from .json_text import json_or_text

MANIFEST = "dataset.json"
_VERSION = re.compile(r"[0-9a-f]{16}")


class Revision(NamedTuple):
    file: Path
    description: str


def find_revision(path: Path) -> Revision | None:
    """The revision that a folder, its manifest or one of its files stands for. `None` for any other path."""
    is_folder = path.is_dir()
    is_revision = path.suffix == ".jsonl" and _VERSION.fullmatch(path.stem)
    manifest = (path if is_folder else path.parent) / MANIFEST
    faults = Faults(str(path))
    about = None
    if (is_folder or is_revision or path.name == MANIFEST) and manifest.is_file():
        about = json_or_text(decode(read_bytes(manifest, faults), faults))
    if not isinstance(about, dict) or "latest" not in about:
        if is_folder:
            raise faults.refusal(f"it is a folder without a readable {MANIFEST}. Name the labels file itself.")
        return None
    file = path if is_revision else manifest.with_name(f"{_version(about['latest'], faults)}.jsonl")
    if not file.exists():
        raise faults.refusal(f"the revision {file.name} is not in the folder. Restore it, or save the dataset again.")
    return Revision(file, str(about.get("description") or ""))


def manifest_bytes(version: str, description: str) -> bytes:
    return (json.dumps({"description": description, "latest": version}, indent=2) + "\n").encode()


def _version(latest: object, faults: Faults) -> str:
    if not (isinstance(latest, str) and _VERSION.fullmatch(latest)):
        raise faults.refusal(f"`latest` in {MANIFEST} must be the 16 hex digits of a revision.")
    return latest
