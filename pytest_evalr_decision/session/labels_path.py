"""Which file a relative `labels=` means, where one run may span several projects."""

from functools import cache
from pathlib import Path

from ..common.errors import InvalidUse
from ..common.files import shown_path

_PROJECT_FILES = ("pyproject.toml", "pytest.ini", "pytest.toml", "tox.ini", "setup.cfg", "setup.py")


@cache
def project_of(folder: Path, root: Path) -> Path:
    """The rootdir that pytest would choose for tests in this folder alone, or the folder if it is in no project."""
    for above in (folder, *folder.parents):
        if above == root or any((above / name).is_file() for name in _PROJECT_FILES):
            return above
    return folder


def find_labels(path: Path, root: Path, caller: Path) -> Path:
    """The file in the caller's own project, else the one under the rootdir.

    Raises:
        InvalidUse: That one may be another project's.
    """
    project = project_of(caller.parent, root)
    if path.is_absolute() or (project != root and (project / path).exists()):
        return project / path
    # `tests/labels.csv`, said in `shop/tests/`, where `shop` lacks either that file or the marks of a project.
    around = [above for above in caller.parents if above != root and path.parts[1:]]
    nearer = any(caller.is_relative_to(a / path.parent) and (a == project or (a / path).exists()) for a in around)
    if (root / path).exists() and (nearer or not (caller.is_relative_to(root) or ".." in path.parts)):
        raise InvalidUse(
            f"labels={path.as_posix()!r} is relative to the rootdir, where it is {shown_path(root / path)}, but "
            f"{shown_path(caller)} seems to belong to another project. Give the whole path, as in "
            f"Path(__file__).parent / {path.name!r}."
        )
    return root / path
