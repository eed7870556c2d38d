"""What a project's Python files say about who may need its recordings. They are read, never imported."""

import ast
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path

_RECORDS = r"evalr|judge"
_TEST = r"(?m)^\s*(?:(?:async )?def test|class Test)"
# What only picks or orders the tests changes no recording.
_ORDERING = r"(?m)^def pytest_collection_modifyitems.*(?:\n(?:[ \t)].*)?)*"
_INSTALLED = ("site-packages", "_pytest")  # xdist copies pytest into the checkout of a worker on another machine.
_NOT_SWITCHES = r"HOME|USER|PATH|PWD|SHELL|TERM|PYTEST_\w+|\w*(?:KEY|TOKEN|SECRET|PASSWORD|PASS)(?:_\d+)?"


class ProjectSource:
    """Every answer errs towards keeping a recording.

    Args:
        root: The project's folder.
        skipped_folders: Patterns for the names of folders that hold no code of its own.
    """

    def __init__(self, root: Path, skipped_folders: Sequence[str] = ()) -> None:
        self._root = root.resolve()
        self._skipped = [*skipped_folders, *_INSTALLED]

    @cached_property
    def switches(self) -> set[str]:
        """The environment variables that it may read, credentials aside, and the options that it adds to pytest."""
        names: set[str] = set()
        for whole in self._texts.values():
            text = re.sub(_ORDERING, "", whole)
            if "environ" in text or "getenv" in text or "decouple" in text:
                names.update(re.findall(r"""["']([A-Z][A-Z0-9_]+)["']""", text))
            if "BaseSettings" in text:
                prefixes = ["", *re.findall(r"""env_prefix\s*=\s*["'](\w+)""", text)]
                names.update((p + field).upper() for p in prefixes for field in re.findall(r"(?m)^\s+(\w+): ", text))
            if "addoption" in text:
                names.update(re.findall(r"""["'](--[\w-]+)["']""", text))
                names.update(f"--{dest}" for dest in re.findall(r"""dest=["'](\w+)""", text))
        return {name for name in names if not re.fullmatch(_NOT_SWITCHES, name)}

    def labelled_judges(self) -> Iterator[tuple[str, str | None]]:
        """The verdict type and the `name=`, if any, of each call that has `labels=`."""
        for call, nodes in self._calls:
            given = {keyword.arg: keyword.value for keyword in call.keywords}
            if call.args and _gives_labels(call):
                # A name that is not written in the call may be any string of its file.
                name = given.get("name")
                written = [name] if isinstance(name, ast.Constant) else nodes
                names = [str(n.value) for n in written if isinstance(n, ast.Constant)] if name else [None]
                yield from ((_first_argument(call), each) for each in names)

    def hides_labelled_judges(self) -> bool:
        """Whether a judge may get labels where its verdict type or its name cannot be read, as in a helper."""
        for call, _ in self._calls:
            given = {keyword.arg: keyword.value for keyword in call.keywords}
            if None in given and re.search(_RECORDS, ast.unparse(call.func)):
                return True
            if _gives_labels(call):
                kind = _first_argument(call)
                is_class = re.fullmatch(r"[A-Z]\w*[a-z]\w*", kind) and not any(
                    re.search(rf"\bas {kind}\b|\b{kind} = ", text) for text in self._texts.values() if kind in text
                )
                if not is_class or None in given or not isinstance(given.get("name", ast.Constant(None)), ast.Constant):
                    return True
        return False

    def test_modules(self) -> list[Path]:
        """The files that define a test, whatever they are named."""
        return [path for path, text in self._texts.items() if re.search(_TEST, text)]

    def has_only_fixtures(self, file: Path) -> bool:
        return "fixture" in (text := self._text(file)) and not re.search(_TEST, text)

    def may_judge(self, module: Path) -> bool:
        return bool(re.search(_RECORDS, self._with_helpers(module)))

    def may_use_labels(self, module: Path) -> bool:
        return self.may_judge(module) and bool(re.search(r"labels|Dataset|agreement", self._with_helpers(module)))

    def folders(self, root: Path | None = None) -> Iterator[tuple[Path, list[str]]]:
        """Each folder of the project (or of a part of it), and the names of its files."""
        for folder, subfolders, names in os.walk(root or self._root):
            subfolders[:] = [
                name
                for name in subfolders
                if not any(fnmatch(name, pattern) for pattern in self._skipped)
                and not any(Path(folder, name, mark).exists() for mark in ("pyvenv.cfg", "conda-meta"))
            ]
            yield Path(folder), names

    def _with_helpers(self, module: Path) -> str:
        """The module's text, and that of each judging helper or conftest that it names something of."""
        text = self._text(module)
        words = set(re.findall(r"\w+", text))
        return "\n".join([text, *(helper for names, helper in self._helpers if not names.isdisjoint(words))])

    def _text(self, file: Path) -> str:
        return self._texts.get(file) or _read([file]).get(file, "")

    @cached_property
    def _calls(self) -> list[tuple[ast.Call, list[ast.AST]]]:
        """The calls in the files that may build a labelled judge, each with all the nodes of its file."""
        calls = []
        for text in self._texts.values():
            if ("labels" in text or "**" in text) and re.search(_RECORDS, text):
                with suppress(SyntaxError, ValueError):
                    nodes = list(ast.walk(ast.parse(text)))
                    calls += [(node, nodes) for node in nodes if isinstance(node, ast.Call)]
        return calls

    @cached_property
    def _helpers(self) -> list[tuple[set[str], str]]:
        return [
            ({path.stem, *re.findall(r"(?m)^(?:async )?def (\w+)", text)}, text)
            for path, text in self._texts.items()
            if re.search(_RECORDS, text) and not re.search(_TEST, text)
        ]

    @cached_property
    def _texts(self) -> dict[Path, str]:
        return _read(folder / n for folder, names in self.folders() for n in names if n.endswith(".py"))


def _gives_labels(call: ast.Call) -> bool:
    return any(keyword.arg == "labels" and ast.unparse(keyword.value) != "None" for keyword in call.keywords)


def _first_argument(call: ast.Call) -> str:
    return ast.unparse(call.args[0]).rpartition(".")[2] if call.args else ""


def _read(paths: Iterable[Path]) -> dict[Path, str]:
    texts = {}
    for path in paths:
        with suppress(OSError):
            texts[path] = path.read_text("utf-8", "replace")
    return texts
