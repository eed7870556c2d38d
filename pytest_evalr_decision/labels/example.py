"""One input, with what people said about it."""

from typing import Annotated, Any, Generic, NamedTuple, TypeVar

from pydantic import BaseModel, ConfigDict, Field, JsonValue, PrivateAttr

from ..common.unvalidated import private_value, unvalidated
from ..schema.fields import Value
from ..schema.structure import verdict_fields
from .identity import input_data, input_key
from .people import Votes, majorities
from .verdicts import given_values, partial_verdict, verdict_data

InputT = TypeVar("InputT")
VerdictT = TypeVar("VerdictT", bound=BaseModel)

TRACE_ID = r"^[0-9a-f]{32}$"


class _Row(NamedTuple):
    """What a file said of an example. Only a file can say that `None` is a label."""

    place: str | None
    verdict: BaseModel | None
    values: dict[str, Any]
    votes: Votes
    input: Any
    input_key: str


class Example(BaseModel, Generic[InputT, VerdictT]):
    """An input, and the verdict that people gave it if they did."""

    model_config = ConfigDict(frozen=True, defer_build=True, extra="forbid")

    id: Annotated[str, Field(min_length=1)]
    input: InputT
    """A Pydantic model, a string, a mapping or a conversation."""
    verdict: VerdictT | None = None
    reference: JsonValue = None
    trace_id: Annotated[str, Field(pattern=TRACE_ID)] | None = None
    metadata: dict[str, JsonValue] = Field(default_factory=dict)

    _row: _Row | None = PrivateAttr(None)

    @property
    def labels(self) -> dict[str, Value]:
        """The fields that were really labelled, by dotted name, in plain form. Defaults and text are not labels."""
        if self.verdict is None:
            return {}
        fields = verdict_fields(type(self.verdict))
        return {name: value for name, value in self._values().items() if fields[name].kind not in ("text", "other")}

    @property
    def votes(self) -> Votes:
        """What each person said of each field, before the majority was taken."""
        row, values = _row_of(self), self._values()
        return row.votes if row and values is row.values else {name: (value,) for name, value in values.items()}

    @property
    def ties(self) -> list[str]:
        """The fields that have no label because the people who labelled them tie."""
        row = _row_of(self)
        if row is None or len(row.votes) == len(row.values):
            return []
        return [name for name in self.votes if name not in self._values()]

    @property
    def input_key(self) -> str:
        """A hash that is the same for identical inputs."""
        row = _row_of(self)
        return row.input_key if row and row.input is self.input else input_key(self.input)

    @property
    def place(self) -> str:
        """Where to find it: `labels.csv:12`, or its id when it was not read from a file."""
        return (row.place if (row := _row_of(self)) else None) or self.id

    def record(self) -> dict[str, Any]:
        """The example as JSON data."""
        values = self._values()
        return {
            "id": self.id,
            "input": input_data(self.input),
            "metadata": dict(self.metadata),
            "reference": self.reference,
            "trace_id": self.trace_id,
            "verdict": verdict_data(type(self.verdict), values) if self.verdict and values else None,
        }

    def __eq__(self, other: object) -> bool:
        return self.record() == other.record() if isinstance(other, Example) else NotImplemented

    def __hash__(self) -> int:
        return hash(self.id)

    def _values(self) -> dict[str, Any]:
        """The verdict's values by dotted name: the row's, unless a copy was given another verdict."""
        row = _row_of(self)
        if row and (row.verdict is self.verdict or row.verdict == self.verdict):
            return row.values
        return {} if self.verdict is None else given_values(self.verdict)


def _row_of(example: Example[Any, Any]) -> _Row | None:
    row: _Row | None = private_value(example, "_row")
    return row


def read_example(
    id: str, input: Any, key: str, verdict_type: type[VerdictT], votes: Votes, place: str | None, rest: dict[str, Any]
) -> Example[Any, VerdictT]:
    """The example of a row whose parts are already checked. `key` is the input's."""
    values = majorities(votes, verdict_fields(verdict_type))
    verdict = partial_verdict(verdict_type, values) if values else None
    given = {"id": id, "input": input, "verdict": verdict}
    fields = {**given, "reference": None, "trace_id": None, "metadata": {}, **rest}
    return unvalidated(Example, fields, {*given, *rest}, {"_row": _Row(place, verdict, values, votes, input, key)})
