"""What a worker's session sends to the one that ends the run. It is JSON, which any channel carries."""

import json
import os
from pathlib import Path
from typing import Any

from ..cassettes.store import cassette_at
from ..common.errors import BrokenFile
from ..common.files import replace_file
from .session import Session


def pack(session: Session, *, last: bool = False) -> str:
    """Whatever is new since the last parcel. The last one also says which recordings were used."""
    store, relative = session.store, session.relative
    parcel: dict[str, Any] = {}
    if last:
        for error in store.commit({}) if session.worker.remote else ():
            session.log.note(str(error), fails_run=True)
        parcel["used"] = {relative(path): sorted(ids) for path, ids in store.used.items()}
        parcel["borrowed"] = sorted(map(relative, store.borrowed))
    parcel["files"], session.worker.written = session.worker.written, {}
    parcel["lines"] = [(relative(path), line) for path, line in store.take_outbox()]
    return json.dumps(parcel | {"records": session.log.take_records()})


def unpack(session: Session, text: str) -> None:
    """Take in a worker's records, and what one with another checkout has recorded or fitted."""
    parcel = json.loads(text)

    def absolute(path: str) -> Path:
        return Path(os.path.normpath(session.settings.root / path))

    session.log.records += parcel["records"]
    for path, ids in parcel.get("used", {}).items():
        session.store.used[absolute(path)].update(ids)
    session.store.borrowed.update(map(absolute, parcel.get("borrowed", ())))
    try:
        for path, line in parcel["lines"]:
            session.store.add(cassette_at(absolute(path)), line)
        for path, content in parcel["files"].items():
            replace_file(absolute(path), content.encode())
    except (BrokenFile, OSError) as error:
        session.log.note(str(error), fails_run=True)
