"""Writing a file so that no reader, and no crash, ever sees half of it; and naming it in a message."""

import os
from pathlib import Path


def replace_file(path: Path, data: bytes, *, scratch: Path | None = None) -> None:
    """Write the data beside the file and rename it into place.

    Args:
        path: The file. Its folder is made if need be.
        data: Its new content.
        scratch: The name to write under first. A caller that holds a lock gives a fixed one, so that what a killed
            run leaves behind is swept up by the next.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = scratch or path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with scratch.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def shown_path(path: Path) -> str:
    """The path as a message shows it: relative to the working directory when it lies below it."""
    here = Path.cwd()
    return (path.relative_to(here) if path.is_relative_to(here) else path).as_posix()
