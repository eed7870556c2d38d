"""Gathering everything that is wrong with a labels file, to say it all at once."""

from ..common.errors import InvalidLabels
from ..common.text import counted, excerpt, printable

MAX_SHOWN = 20


class Fault(Exception):
    """One cell or row cannot be read. The message gives the cause and the cure, but not the place."""

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field


class Faults:
    """The faults of one file, and what else its owner should know of how it was read."""

    def __init__(self, source: str, name: str | None = None) -> None:
        self.source = printable(source)
        self.name = name or source
        self.notes: list[str] = []
        self._count = 0
        self._shown: list[tuple[int, str]] = []

    def place(self, line: int) -> str:
        return f"{self.name}:{line}"

    def add(self, line: int, message: str, column: str | None = None) -> None:
        self._count += 1
        if self._count <= MAX_SHOWN:
            where = self.place(line) + (f", column {cited(column)}" if column else "")
            self._shown.append((line, printable(f"  {where}: {message}")))

    def note(self, text: str) -> None:
        self.notes.append(printable(f"{self.name}: {text}"))

    def check(self) -> None:
        """Raise if there are any."""
        if self._count:
            rest = [f"  ... and {self._count - MAX_SHOWN:,} more."] if self._count > MAX_SHOWN else []
            heading = f"The labels in {self.source} have {counted(self._count, 'fault')}:"
            in_order = [text for _, text in sorted(self._shown, key=lambda fault: fault[0])]
            raise InvalidLabels("\n".join([heading, *in_order, *rest]))

    def refusal(self, message: str) -> InvalidLabels:
        """The error for a file that cannot be read at all."""
        return InvalidLabels(f"The labels in {self.source} cannot be read: {printable(message)}")


def cited(value: object) -> str:
    """The start of a user's value, in quotes if it is text."""
    return f"'{excerpt(value, 50)}'" if isinstance(value, str) else excerpt(repr(value), 50)
