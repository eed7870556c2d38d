"""Report files, chosen by their extension.

Each format's module is imported when it is needed, so that a run with no report file loads none of them.
"""

from importlib import import_module
from pathlib import Path

from ..common.errors import BrokenFile
from ..common.files import replace_file, shown_path
from ..common.garbage import rarely_collecting
from ..common.text import printable
from .result import RunResult

_MODULES = {".html": ".html_report", ".md": ".markdown_report", ".json": ".json_report"}

REPORT_SUFFIXES = tuple(_MODULES)


def write_report(path: Path, result: RunResult) -> list[Path]:
    """Write the report that the path's extension names, making its folder if need be. Returns the files written."""
    if path.suffix.lower() not in _MODULES:
        raise ValueError(f"The name of a report must end in one of {', '.join(REPORT_SUFFIXES)}: {path}")
    module = import_module(_MODULES[path.suffix.lower()], __package__)
    texts = module.pages(result, path) if path.suffix.lower() == ".html" else {path: module.render(result)}
    for file, text in texts.items():
        replace_file(file, text.encode())
    return list(texts)


@rarely_collecting()
def load_report(path: Path) -> RunResult:
    """The result that a JSON report holds.

    Raises:
        BrokenFile: The file cannot be read, is damaged or of a newer format, or is no report.
    """
    name = shown_path(path)
    try:
        data = path.read_bytes()
    except OSError as error:
        raise BrokenFile(printable(f"The report {name} cannot be read: {error.strerror}. Check the path.")) from None
    result: RunResult = import_module(_MODULES[".json"], __package__).parse(data, name)
    return result
