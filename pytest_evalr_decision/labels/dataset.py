"""A named set of examples: its version, its split and its files."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, Self, TypeAlias

from ..common.errors import InvalidLabels, InvalidUse
from ..common.text import counted, excerpt, listed
from ..schema.fields import Value, shown
from ..schema.ready_made import default_inputs
from ..schema.structure import structure
from .columns import Columns
from .example import Example, InputT, VerdictT
from .identity import version_of
from .joining import by_majority
from .load_options import Meanings, Renamed
from .loading import examples_of_records, load
from .saving import save

__all__ = ["Dataset", "Example", "LabelPaths", "split_bucket"]

LabelPaths: TypeAlias = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]


def split_bucket(example_id: str, salt: str = "") -> float:
    """Where an id falls between 0 and 1. Those below the validation share are held out."""
    hashed = hashlib.sha256(f"{salt}\0{example_id}".encode("utf-8", "surrogatepass")).digest()
    return int.from_bytes(hashed[:8], "big") / 2**64


class Dataset(Generic[InputT, VerdictT]):
    """Examples with unique ids, in order."""

    def __init__(
        self,
        name: str,
        examples: Iterable[Example[InputT, VerdictT]],
        *,
        input_type: type[InputT] | None = None,
        verdict_type: type[VerdictT],
        description: str = "",
    ) -> None:
        structure(verdict_type)
        self.name = name
        self.description = description
        self.input_type = input_type
        self.verdict_type = verdict_type
        self.examples = tuple(examples)
        self.paths: tuple[Path, ...] = ()
        """The files or folders that it was loaded from."""
        self.notes: tuple[str, ...] = ()
        """What to know of how they were read: an encoding that was guessed, a column that was not read, ties."""
        self._by_id: dict[str, Example[InputT, VerdictT]] = {}
        repeated: dict[str, None] = {}
        for example in self.examples:
            if not isinstance(example, Example):
                raise InvalidUse(f"A dataset holds Example objects, not {type(example).__name__}.")
            if example.verdict is not None and not isinstance(example.verdict, verdict_type):
                raise InvalidLabels(
                    f"The verdict of example {excerpt(example.id)!r} is a {type(example.verdict).__name__}, but "
                    f"verdict_type= is {verdict_type.__name__}."
                )
            if example.id in self._by_id:
                repeated[example.id] = None
            self._by_id[example.id] = example
        if repeated:
            raise InvalidLabels(f"Ids are repeated in {name!r}: {listed(repeated)}. Give each example its own id.")

    @classmethod
    def load(
        cls,
        path: LabelPaths,
        *,
        input_type: type[InputT] | None = None,
        verdict_type: type[VerdictT],
        columns: Renamed | None = None,
        values: Meanings | None = None,
        encoding: str | None = None,
    ) -> Self:
        """Read a CSV, TSV, JSON, JSON Lines or xlsx file, or a dataset in evalr's folder format.

        Args:
            path: The file or folder, or a list of them. Labels of the same row are joined by majority.
            input_type: The Pydantic model whose fields are the input columns. Without it, the input is one column.
            verdict_type: The Pydantic model whose fields are the label columns.
            columns: The column of each field whose column has another name: a name, a dotted path into nested JSON, a
                list with a column for each person, or `None` for no column.
            values: For each field, the label that a cell stands for, where that is not plain.
            encoding: The files' encoding, where it should not be guessed.

        Raises:
            InvalidLabels: With every fault in the file.
        """
        input_type = input_type or default_inputs(verdict_type)
        paths = [Path(each) for each in ([path] if isinstance(path, str | os.PathLike) else path)]
        loaded = load(paths, Columns(input_type, verdict_type, columns, values, several=len(paths) > 1), encoding)
        dataset = cls(
            loaded.name,
            loaded.examples,
            input_type=input_type,
            verdict_type=verdict_type,
            description=loaded.description,
        )
        if ties := dataset.ties():
            loaded.notes.append(
                f"People tie on {counted(len(ties), 'label')}, left unlabelled until another person decides "
                f"(--evalr-label-queue offers them): {listed(ties)}."
            )
        dataset.paths, dataset.notes = loaded.paths, tuple(loaded.notes)
        return dataset

    @property
    def path(self) -> Path | None:
        """The first of `paths`. The labels' recordings and thresholds are kept beside it."""
        return self.paths[0] if self.paths else None

    @classmethod
    def from_records(
        cls,
        name: str,
        records: Iterable[Mapping[str, Any]],
        *,
        input_type: type[InputT] | None = None,
        verdict_type: type[VerdictT],
        description: str = "",
    ) -> Self:
        """A dataset from what `records` returns, or from flat rows like those of a labels file."""
        input_type = input_type or default_inputs(verdict_type)
        examples = examples_of_records(name, records, input_type, verdict_type)
        return cls(name, examples, input_type=input_type, verdict_type=verdict_type, description=description)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it in the format that the extension names, or in evalr's folder format if there is none.

        Raises:
            InvalidLabels: The file cannot be written, or would not load back equal.
        """
        save(Path(path), self.records(), self.input_type, self.verdict_type, self.description)

    def records(self) -> list[dict[str, Any]]:
        """The examples as JSON data, in order."""
        return [example.record() for example in self.examples]

    @cached_property
    def version(self) -> str:
        """16 hex digits that stand for the examples, whatever their order and file format."""
        return version_of(self.records())

    def filter(self, predicate: Callable[[Example[InputT, VerdictT]], object]) -> Self:
        """The examples for which the predicate holds."""
        kept = list(filter(predicate, self.examples))
        return self if len(kept) == len(self) else self._with(kept)

    def _with(self, examples: Iterable[Example[InputT, VerdictT]]) -> Self:
        dataset = type(self)(
            self.name,
            examples,
            input_type=self.input_type,
            verdict_type=self.verdict_type,
            description=self.description,
        )
        dataset.paths, dataset.notes = self.paths, self.notes
        return dataset

    def labelled(self) -> Self:
        """The examples that have at least one label."""
        return self.filter(lambda example: example.labels)

    def fair_sample(self) -> Self:
        """All but the examples that a label queue picked as unsure, and any with the same input."""
        unsure = {example.input_key for example in self.examples if example.metadata.get("picked") == "unsure"}
        return self.filter(lambda example: example.input_key not in unsure) if unsure else self

    def evidence(self) -> Self:
        """What a fit or a gate may count: the labelled examples of the `fair_sample`, one for each input.

        A judge answers an input once, however many rows have it. So those are joined by majority, under the least id.
        """
        fair = self.fair_sample().labelled()
        if len(fair.by_input) == len(fair):
            return fair
        return self._with(
            by_majority(min(twins, key=lambda example: example.id), twins, self.verdict_type)
            for twins in fair.by_input.values()
        ).labelled()

    def split(self, validate: float = 0.2, *, salt: str = "") -> tuple[Self, Self]:
        """The training and the validation examples, by the hash of their ids.

        Identical inputs stay together. Only those of the `fair_sample` are ever for validation.
        """
        if not 0 <= validate <= 1:
            raise InvalidUse(f"The share to validate on must be from 0 to 1, not {validate!r}.")
        held_out: set[str] = set()
        for twins in self.fair_sample().by_input.values() if validate else ():
            ids = [example.id for example in twins]
            if split_bucket(min(ids), salt) < validate:
                held_out.update(ids)
        return self.filter(lambda e: e.id not in held_out), self.filter(lambda e: e.id in held_out)

    def ties(self) -> list[str]:
        """The place and the field of each label on which people tie."""
        return [f"{excerpt(example.place, 200)} `{name}`" for example in self.examples for name in example.ties]

    def conflicts(self) -> list[str]:
        """One line for each set of identical inputs whose labels disagree."""
        lines = []
        for twins in (twins for twins in self.by_input.values() if len(twins) > 1):
            places: dict[str, dict[Value, list[str]]] = {}
            for example in twins:
                for name, label in example.labels.items():
                    places.setdefault(name, {}).setdefault(label, []).append(excerpt(example.place))
            disagreements = [
                f"`{name}` is " + " but ".join(f"{shown(label)} at {listed(at, 3)}" for label, at in [*by.items()][:5])
                for name, by in places.items()
                if len(by) > 1
            ]
            if disagreements:
                lines.append(f"The same input has conflicting labels: {'; '.join(disagreements)}.")
        return lines

    @cached_property
    def by_input(self) -> dict[str, list[Example[InputT, VerdictT]]]:
        """The examples, grouped by the hash of their input."""
        groups: dict[str, list[Example[InputT, VerdictT]]] = {}
        for example in self.examples:
            groups.setdefault(example.input_key, []).append(example)
        return groups

    def __len__(self) -> int:
        return len(self.examples)

    def __iter__(self) -> Iterator[Example[InputT, VerdictT]]:
        return iter(self.examples)

    def __contains__(self, example_id: object) -> bool:
        return example_id in self._by_id

    def __getitem__(self, example_id: str) -> Example[InputT, VerdictT]:
        return self._by_id[example_id]

    def __eq__(self, other: object) -> bool:
        """Whether it has the same examples in the same order. A name is a file's, so it does not count."""
        if not isinstance(other, Dataset):
            return NotImplemented
        return self.verdict_type is other.verdict_type and self.examples == other.examples

    def __hash__(self) -> int:
        return hash(tuple(self._by_id))

    def __repr__(self) -> str:
        return f"Dataset({self.name!r}, {len(self)} examples, {self.verdict_type.__name__})"
