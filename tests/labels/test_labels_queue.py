import csv
import json
import random
from typing import Any

import openpyxl
import pytest
from pydantic import BaseModel

from pytest_evalr_decision.common.errors import InvalidLabels, InvalidUse
from pytest_evalr_decision.inputs.conversation import Conversation
from pytest_evalr_decision.labels.dataset import Dataset
from pytest_evalr_decision.labels.queue import check_queue_path, write_queue

SUFFIXES = [".csv", ".tsv", ".xlsx", ".jsonl"]
AWKWARD = [
    *["=1+1", "+1", "-1", "@a", "007", "1e3", "1/2", "May 5", "TRUE", "null", "[1]", '"a"', "'a", "''", " a ", ""],
    *["a\r\nb\rc\nd", "\0\x1b[31m\x85\u2028", "\\u0041\r", "a\\b", "_x000D_", "é😀", "=😀" * 15_000],
]


class Turn(BaseModel):
    request: str
    reply: Any


class Quality(BaseModel):
    polite: bool


def judge(name="quality", inputs=("request", "reply"), field="polite"):
    setup = {"name": field, "kind": "yes_no", "options": [True, False]}
    named = {"judge": name, "version": f"{field} {bool(inputs)}"}
    return {"kind": "judge", **named, "input_fields": inputs and list(inputs), "fields": [setup]}


def judgement(input, confidence=0.9, name="quality", field="polite", value=True, typed=True, **more):
    answer = {
        "name": field,
        "value": value,
        "confidence": confidence,
        "bar": 0.7,
        "probabilities": [[value, confidence]],
    }
    named = {"judge": name, "version": f"{field} {typed}"}
    return {"kind": "judgement", **named, "key": repr((field, input)), "input": input, "answers": [answer]} | more


def turn(text):
    return {"request": text, "reply": "Hello"}


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t" if path.suffix == ".tsv" else ","))


def write_rows(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0], delimiter="\t" if path.suffix == ".tsv" else ",")
        writer.writeheader()
        writer.writerows(rows)


def fill_in(path):
    if path.suffix == ".jsonl":
        path.write_bytes(path.read_bytes().replace(b'"polite": null', b'"polite": false'))
    elif path.suffix == ".xlsx":
        book = openpyxl.load_workbook(path)
        column = next(cells for cells in book.active.columns if cells[0].value == "polite")
        for cell in column[1:]:
            cell.value = False
        book.save(path)
    else:
        write_rows(path, [row | {"polite": "no"} for row in rows_of(path)])


def load(path, input_type=Turn):
    return Dataset.load(path, input_type=input_type, verdict_type=Quality)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_filled_queue_reads_back_intact_and_is_never_overwritten(tmp_path, suffix):
    path = tmp_path / f"queue{suffix}"
    inputs = [{"request": text, "reply": reply} for text in AWKWARD for reply in (text + "!", [text, 1.5])]
    inputs += [{"request": "a", "reply": reply} for reply in (None, "", "5", 5, True, 1 / 3, 10**17 + 1)]
    records = [judge(), *map(judgement, inputs)]
    assert write_queue(path, records) == write_queue(path, records) == [(path, len(inputs))]
    assert not load(path).labelled()
    fill_in(path)
    dataset = load(path)
    assert sorted(repr(e.input.model_dump()) for e in dataset) == sorted(map(repr, inputs))
    assert all(e.labels == {"polite": False} for e in dataset)
    filled = path.read_bytes()
    with pytest.raises(InvalidUse, match="holds someone's labels"):
        write_queue(path, records)
    assert path.read_bytes() == filled


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_text_and_conversations_without_an_input_type(tmp_path, suffix):
    path = tmp_path / f"queue{suffix}"
    inputs = ["=1", '{"text": "Hi"}', {"text": "Hi"}, {"history": [{"user": "a\rb"}]}]
    write_queue(path, [judge(inputs=None), *(judgement(input, typed=False) for input in inputs)])
    check_queue_path(path)
    loaded = [example.input for example in load(path, None)]
    assert sorted(map(repr, loaded)) == sorted(map(repr, inputs))
    assert all(isinstance(input, str | Conversation) for input in loaded)


def test_no_cell_is_left_for_a_spreadsheet_to_run_retype_or_cut(tmp_path):
    write_queue(tmp_path / "queue.csv", [judge(), *(judgement(turn(text)) for text in AWKWARD)])
    rows = rows_of(tmp_path / "queue.csv")
    assert sorted(row["request"] for row in rows if row["request"][0] != "'") == ["a\\b", "é😀"]
    assert max(len(cell.encode("utf-16-le")) // 2 for row in rows for cell in row.values()) <= 32_767


def test_only_new_unlabelled_judgements_are_queued_once(tmp_path):
    records = [
        judge(),
        judge(),
        judgement(turn("twice")),
        judgement(turn("twice"), key="under other questions"),
        judgement(turn("labelled")),
        {"kind": "judgement", "judge": "quality", "key": judgement(turn("labelled"))["key"], "labelled": True},
        judgement(turn("fallback"), fallback=True),
        {"kind": "judgement", "judge": "quality", "key": "missing"},
        {"kind": "note", "text": "Hello"},
    ]
    write_queue(tmp_path / "queue.csv", records)
    (row,) = rows_of(tmp_path / "queue.csv")
    assert (list(row), row["request"], row["polite"]) == (["id", "request", "reply", "polite", "picked"], "twice", "")


def test_a_judge_with_nothing_left_gets_no_file_and_its_old_queue_is_emptied(tmp_path):
    path = tmp_path / "queue.csv"
    assert write_queue(path, [judge()]) == []
    write_queue(path, [judge(), judgement(turn("a"))])
    assert write_queue(path, [judge()]) == [(path, 0)]
    assert rows_of(path) == []
    check_queue_path(path)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_the_file_depends_neither_on_the_order_of_records_nor_on_the_guess(tmp_path, suffix):
    contents = set()
    for guess in (True, False):
        records = [judge(), *(judgement(turn(f"text {at % 20}"), 0.5 + at % 7 / 20, value=guess) for at in range(30))]
        random.Random(guess).shuffle(records)
        write_queue(tmp_path / f"queue{suffix}", records)
        contents.add((tmp_path / f"queue{suffix}").read_bytes())
    assert len(contents) == 1


def test_the_order_owes_nothing_to_the_answers_so_the_top_is_a_fair_sample(tmp_path):
    queues = []
    for seed in (1, 2):
        rng = random.Random(seed)
        confidence = {f"text {at}": rng.uniform(0.5, 1) for at in range(300)}
        write_queue(tmp_path / "queue.csv", [judge(), *(judgement(turn(t), c) for t, c in confidence.items())])
        queues.append(rows_of(tmp_path / "queue.csv"))
    assert queues[0] == queues[1]
    assert [row["picked"] for row in queues[0]] == ["random"] * 300
    assert 35 <= sum(int(row["request"].split()[1]) < 150 for row in queues[0][:100]) <= 65


def test_rows_pasted_into_other_labels_keep_their_text_and_how_they_were_picked(tmp_path):
    write_queue(tmp_path / "queue.csv", [judge(), *(judgement(turn(f"={at}")) for at in range(20))])
    queued = rows_of(tmp_path / "queue.csv")
    queued[0]["id"] = queued[0]["id"].replace("random", "unsure")  # As an earlier release picked it.
    own = {"id": "own", "request": "'=1", "reply": "Hello", "polite": "yes"}
    write_rows(tmp_path / "labels.csv", [own, *({name: row[name] or "no" for name in own} for row in queued)])
    dataset = load(tmp_path / "labels.csv")
    assert {example.input.request for example in dataset} == {"'=1", *(f"={at}" for at in range(20))}
    assert [e.id for e in dataset.split(1)[0]] == [queued[0]["id"]]


def test_text_that_a_spreadsheet_altered_is_reported_and_can_be_accepted(tmp_path):
    path = tmp_path / "queue.csv"
    write_queue(path, [judge(), judgement(turn("007"))])
    (row,) = rows_of(path)
    write_rows(path, [row | {"request": "007"}])  # Some spreadsheets take the apostrophe away.
    assert load(path).examples[0].input.request == "007"
    write_rows(path, [row | {"request": "7"}])
    with pytest.raises(InvalidLabels, match=r"queue\.csv:2: The input is no longer what") as caught:
        load(path)
    write_rows(path, [row | {"request": "7", "id": str(caught.value).split()[-1].rstrip(".")}])
    assert load(path).examples[0].input.request == "7"


def test_each_judge_has_its_own_file(tmp_path):
    records = [
        *(judge("a/b"), judge(), judge(field="kind"), judge(inputs=None)),
        judgement(turn("first"), name="a/b"),
        judgement(turn("second")),
        judgement(turn("third"), field="kind"),
        judgement("fourth", typed=False),
    ]
    written = dict(write_queue(tmp_path / "queue.csv", records))
    assert written[tmp_path / "queue.a-b.csv"] == 1
    found = sorted((row.get("request") or row["input"], list(row)[-2]) for path in written for row in rows_of(path))
    assert found == [("first", "polite"), ("fourth", "polite"), ("second", "polite"), ("third", "kind")]
    assert len(written) == 4
    fill_in(tmp_path / "queue.a-b.csv")
    with pytest.raises(InvalidUse, match=r"queue\.a-b\.csv:2"):
        check_queue_path(tmp_path / "queue.csv")


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("queue.json", None, "extension is not one of"),
        ("queue.csv", "id,request,polite\na,b,yes\n", "not a label queue"),
        ("queue.csv", "id,request,polite,picked\na,b,,random\n", "not a label queue"),
        ("queue.csv", "Shopping list", "not a label queue"),
        ("queue.xlsx", "Shopping list", "not a label queue"),
        ("queue.jsonl", json.dumps({"input": "a", "polite": True}), "not a label queue"),
    ],
)
def test_paths_that_are_refused(tmp_path, name, content, expected):
    if content:
        (tmp_path / name).write_text(content)
    with pytest.raises(InvalidUse, match=expected):
        check_queue_path(tmp_path / name)


def test_a_path_under_a_file_is_refused_and_an_empty_file_is_not(tmp_path):
    (tmp_path / "queue.csv").touch()
    check_queue_path(tmp_path / "queue.csv")
    with pytest.raises(InvalidUse, match="not a folder"):
        check_queue_path(tmp_path / "queue.csv" / "queue.csv")


@pytest.mark.parametrize(
    "edit", [lambda book: book.create_sheet().append(["Mine"]), lambda book: book.active.cell(2, 9, "Odd")]
)
def test_notes_anywhere_in_a_workbook_are_not_overwritten(tmp_path, edit):
    path = tmp_path / "queue.xlsx"
    write_queue(path, [judge(), judgement(turn("a"))])
    book = openpyxl.load_workbook(path)
    edit(book)
    book.save(path)
    with pytest.raises(InvalidUse):
        check_queue_path(path)
