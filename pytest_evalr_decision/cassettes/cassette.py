"""The cassette file: YAML that stock vcrpy loads, laid out so that we can read it without a YAML parser.

Each interaction is one line of JSON, which is also YAML, and the lines are sorted by id. Loading a cassette only
slices out the ids; a line is parsed when it is used. Where a merge has left different answers under one id, the entry
holds all of their lines, and is a conflict.
"""

import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ..common.errors import BrokenFile
from ..common.files import shown_path
from ..common.text import compact_json, one_line

FORMAT = 1
SUFFIX = ".yaml"
MAX_BYTES = 1024**3
DAMAGE = (ValueError, KeyError, TypeError, AttributeError, RecursionError)
"""What reading a damaged line can raise."""

_MARK = "# Recorded by pytest-evalr-decision."
_HEAD = (
    f"{_MARK} One interaction a line; the numbered comments keep git merges apart.",
    f"metadata: {{evalr_format: {FORMAT}}}",
    "interactions:",
)
_FOOT = "version: 1"
_START = '- {"id":"'
_BODY = '"body":{"string":'
_ORDER = {"id": 0, "also": 1, "under": 3, "request": 4, "response": 5}
_DECODER = json.JSONDecoder()
_ID = slice(len(_START), len(_START) + 41)
# Two branches conflict only when they add lines at the same place. These make many places even in a small file.
_ANCHORS = [f"{first:02x}" for first in range(0, 256, 4)]


def entry_id(key: str, model_digest: str) -> str:
    return f"{key}-{model_digest}"


def id_of(line: str) -> str:
    return line[_ID]


def keys_of(line: str) -> list[str]:
    """The keys that find this line: its own, and that of its state before this machine's secrets were taken out."""
    after = line[_ID.stop : _ID.stop + 42]
    return [line[_ID][:32], *([after[10:]] if after.startswith('","also":"') else [])]


def encode(interaction: Mapping[str, Any]) -> str:
    """An interaction as a line. Its first name must be `id`, followed by `also` if it has one."""
    return f"- {one_line(compact_json(interaction))}"


def decode(line: str) -> Any:
    return json.loads(line[2:])


def response_body(line: str) -> str:
    """The last string of the line, without parsing the request before it. Inside a string, quotes are escaped."""
    body: str = _DECODER.raw_decode(line, line.rindex(_BODY) + len(_BODY))[0]
    return body


def is_conflict(entry: str) -> bool:
    return "\n" in entry


def dump(entries: Mapping[str, str], comments: Iterable[str] = ()) -> bytes:
    lines = {anchor: f"# {anchor}" for anchor in _ANCHORS} | dict(entries)
    return "\n".join([_HEAD[0], *comments, *_HEAD[1:], *map(lines.__getitem__, sorted(lines)), _FOOT, ""]).encode()


def is_ours(path: Path) -> bool:
    """Whether this plugin wrote the file. Others keep cassettes in the same folder."""
    try:
        with path.open("rb") as file:
            return _MARK.encode() in file.read(300)
    except OSError:
        return False


def load(path: Path) -> dict[str, str]:
    """Each line by its id. A file that does not exist is empty.

    Raises:
        BrokenFile: The file is not a whole cassette of a format that this version reads.
    """
    try:
        if (size := path.stat().st_size) > MAX_BYTES:
            raise broken(path, f"is {size:,} bytes, and the limit is {MAX_BYTES:,}", "Split the module or the labels.")
        with path.open(encoding="utf-8-sig", newline="\n") as file:
            return _scan(path, file)
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, UnicodeDecodeError) as error:
        raise broken(path, f"cannot be read ({getattr(error, 'strerror', None) or 'it is not UTF-8'})") from None


def broken(path: Path, fault: str, cure: str | None = None) -> BrokenFile:
    name = shown_path(path)
    cure = cure or f"Restore it with `git checkout -- {name}`, or delete it and run `pytest --evalr-record`."
    return BrokenFile(f"The cassette {name} {fault}. {cure}")


def _scan(path: Path, lines: Iterable[str]) -> dict[str, str]:
    entries: dict[str, str] = {}
    frame = []
    for raw in lines:
        line = raw.rstrip()
        if line.startswith(_START) and line.endswith("}}}"):
            _enter(entries, line)
        elif line.startswith(("<<<<<<<", "=======", ">>>>>>>", "|||||||")):
            raise broken(
                path,
                "has merge conflict markers",
                "Delete the marker lines (<<<<<<<, =======, >>>>>>>) and keep both sides, in any order. Then "
                "`pytest --evalr-record` asks again for just what the two sides answered differently.",
            )
        elif line and not line.startswith("#"):
            frame.append(line)
    if frame == [*_HEAD[1:], _FOOT]:
        return entries
    for line in frame:
        if (written := re.search(r"evalr_format\W+(\d+)", line)) and int(written[1]) > FORMAT:
            raise broken(path, f"has format {written[1]}, newer than {FORMAT}", "Upgrade pytest-evalr-decision.")
    if not any(line.startswith("version:") for line in frame):
        raise broken(path, "is cut short")
    return _reformatted(path)


def _enter(entries: dict[str, str], line: str) -> None:
    """Which side of a merge came first must not matter."""
    if (other := entries.setdefault(line[_ID], line)) != line:
        by_answer = {_answer(each): each for each in sorted([*other.split("\n"), line])}
        entries[line[_ID]] = "\n".join(by_answer.values())


def _answer(line: str) -> str:
    """The response, less a judgement's cost and the version that gave it."""
    try:
        interaction = decode(line)
        if "model" not in interaction:
            return json.dumps(interaction["response"], sort_keys=True)
        return json.dumps(json.loads(response_body(line)) | {"model": None, "usage": None}, sort_keys=True)
    except DAMAGE:
        return line


def _reformatted(path: Path) -> dict[str, str]:
    """Read a cassette that a YAML formatter has laid out anew."""
    import yaml

    try:
        data = yaml.load(path.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        if "evalr_format" not in data.get("metadata", {}):
            raise broken(path, "was not written by this plugin", "Move it away, or rename the test module.")
        if (data["version"], data["metadata"]["evalr_format"]) != (1, FORMAT):
            raise broken(path, "has a newer or unknown format version", "Upgrade pytest-evalr-decision.")
        entries: dict[str, str] = {}
        for item in data["interactions"]:
            _enter(entries, encode({name: item[name] for name in sorted(item, key=lambda name: _ORDER.get(name, 2))}))
        return entries
    except (yaml.YAMLError, AttributeError, KeyError, TypeError, ValueError, RecursionError):
        raise broken(path, "is damaged") from None
