"""The cases of a pass rate as users give them: their ids, outputs, tags and expectations."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from typing import Any, TypeVar, overload

from pydantic import BaseModel

from ..common.errors import InvalidUse
from ..common.text import counted, listed
from ..inputs.chat_messages import is_message
from ..inputs.content import is_blank
from ..inputs.pydantic_ai_messages import is_conversation
from ..schema.structure import verdict_fields
from .checks import Expectations, expectations

OutputT_co = TypeVar("OutputT_co", covariant=True)

_OUTPUT_FIELDS = ("answer", "completion", "output", "reply", "response")


@dataclass(frozen=True, init=False)
class Samples(Sequence[OutputT_co]):
    """Several outputs of one case. Together they count as one case, which passes as often as they do."""

    outputs: tuple[OutputT_co, ...]

    def __init__(self, outputs: Iterable[OutputT_co]) -> None:
        if isinstance(outputs, Mapping) or not _is_several(outputs):
            raise InvalidUse(f"Samples takes a list of outputs, not one {type(outputs).__name__}.")
        object.__setattr__(self, "outputs", tuple(outputs))
        if not self.outputs:
            raise InvalidUse("Samples needs at least one output. A case with none could not fail.")

    @overload
    def __getitem__(self, index: int) -> OutputT_co: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[OutputT_co]: ...
    def __getitem__(self, index: int | slice) -> Any:
        return self.outputs[index]

    def __len__(self) -> int:
        return len(self.outputs)


def _is_several(given: object) -> bool:
    return isinstance(given, Iterable) and not (isinstance(given, str | bytes | BaseModel) or _is_chat(given))


def _is_chat(given: object) -> bool:
    """Whether it is one conversation. Messages that all have one role are several outputs."""
    messages = given if isinstance(given, list) and all(map(is_message, given)) else ()
    return is_conversation(given) or len({str(message.get("role")) for message in messages}) > 1


def by_id(what: str, given: Mapping[Any, Any] | Iterable[Any]) -> dict[Any, Any]:
    """The `what` by case id. In a sequence, that is the index."""
    if isinstance(given, set | frozenset | Samples) or not _is_several(given):
        raise InvalidUse(f"The {what} must be a mapping by case id or a sequence, not {type(given).__name__}.")
    cases = dict(given.items() if isinstance(given, Mapping) else enumerate(given))
    if not cases:
        raise InvalidUse(f"There are no {what}, so there is no pass rate. Check what produces them.")
    if len(set(map(str, cases))) < len(cases):
        raise InvalidUse("Two case ids are the same once they are strings. Make them distinct.")
    return cases


def is_empty(output: Any) -> bool:
    """Whether the application said nothing: at all, to a chat's last prompt, or in the fields named for a reply."""
    match output:
        case [*_, {"role": "user", "content": str()}, {"role": "assistant", **said}]:
            return all(map(is_blank, said.values()))
    if isinstance(output, BaseModel | Mapping):
        held = dict(output)
    elif is_dataclass(output):
        held = {field.name: getattr(output, field.name) for field in fields(output)}
    else:
        return is_blank(output)
    if replies := [held[name] for name in _OUTPUT_FIELDS if name in held]:
        return all(map(is_blank, replies))
    return all(map(is_blank, held.values())) or is_blank(output)


def tags_by_case(cases: Sequence[str], tags: Mapping[Any, Any] | None) -> dict[str, list[str]]:
    """Each case's tags. The mapping may cover more cases than the run has, or fewer, but both at once is a slip."""
    if tags is not None and not isinstance(tags, Mapping):
        raise InvalidUse(f"tags= takes a mapping from case id to a tag or tags, not {type(tags).__name__}.")
    given = {str(case): each for case, each in (tags or {}).items()}
    if (unknown := given.keys() - cases) and (untagged := [case for case in cases if case not in given]):
        raise InvalidUse(
            f"tags= names cases that have no output ({listed(sorted(unknown), 5)}), and leaves out some that have "
            f"({listed(untagged, 5)}). It maps each case id to a tag or tags."
        )
    return {case: _tags(given.get(case)) for case in cases}


def _tags(given: Any) -> list[str]:
    names = {str(getattr(tag, "value", tag)) for tag in (given if _is_several(given) else [given]) if tag is not None}
    return sorted(names - {""})


def expected_by_case(verdict_type: type[BaseModel], cases: list[str], expected: Any) -> dict[str, Expectations]:
    if isinstance(expected, list | tuple):
        if len(expected) != len(cases):
            raise InvalidUse(f"There are {counted(len(cases), 'output')}, but {counted(len(expected), 'expectation')}.")
        expected = dict(zip(cases, expected, strict=True))
    elif isinstance(expected, Mapping) and _is_by_case(verdict_type, cases, expected):
        expected = {str(case): each for case, each in expected.items()}
        if unmatched := sorted(expected.keys() ^ set(cases)):
            raise InvalidUse(f"These cases have an output or an expectation, but not both: {listed(unmatched)}.")
    else:
        return dict.fromkeys(cases, expectations(verdict_type, expected, {}))
    return {case: expectations(verdict_type, expected[case], {}) for case in cases}


def _is_by_case(verdict_type: type[BaseModel], cases: list[str], expected: Mapping[Any, Any]) -> bool:
    names = {str(name) for name in expected}
    each_whole = all(isinstance(each, Mapping | BaseModel) for each in expected.values())
    fields = verdict_fields(verdict_type).keys() | verdict_type.model_fields.keys()
    return each_whole and (names == set(cases) or not names <= fields)
