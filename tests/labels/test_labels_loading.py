import datetime
import json
import zipfile
from enum import Enum
from typing import Literal

import openpyxl
import pytest
from pydantic import BaseModel, ConfigDict, Field, model_validator

from pytest_evalr_decision.common.errors import InvalidLabels
from pytest_evalr_decision.inputs.conversation import Conversation
from pytest_evalr_decision.labels import formats
from pytest_evalr_decision.labels.dataset import Dataset


class Turn(BaseModel):
    request: str
    reply: str


class Tone(Enum):
    WARM = "warm"
    VERY_COLD = "icy"


class Safety(BaseModel):
    safe: bool
    legal: bool


class Quality(BaseModel):
    polite: bool
    tone: Tone | None = None
    rating: int = Field(3, ge=1, le=5)
    risk: float = Field(0, ge=0, le=1)
    topics: list[Literal["price", "delay", "lost, stolen"]]
    safety: Safety

    @model_validator(mode="after")
    def _never(self):
        raise AssertionError("Labels do not go through the verdict type's validators.")


CLEAN = (
    "id,request,reply,polite,tone,rating,risk\n"
    'a,Où est ma commande ?,"En route, merci.\n\nÀ bientôt; “vite”",yes,warm,4,0.25\n'
    "b,007,NA,no,none,1,\n"
    "c, 1e3 ,'=1+1,,icy,,1\n"
)
HEADER, BODY = CLEAN.split("\n", 1)
ROWS = [
    ["id", "request", "reply", "polite", "tone", "rating", "risk"],
    ["a", "Où est ma commande ?", "En route, merci.\n\nÀ bientôt; “vite”", True, "warm", 4, 0.25],
    ["b", "007", "NA", False, "none", 1, None],
    ["c", " 1e3 ", "'=1+1", None, "icy", None, 1],
]
OBJECTS = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]
SEMICOLONS = (
    "id;request;reply;polite;tone;rating;risk;Notes, if any\n"
    'a;Où est ma commande ?;"En route, merci.\n\nÀ bientôt; “vite”";WAHR;Warm;4,0;0,25;x, y\n'
    "b;007;NA;FALSCH;None;1;;\n"
    "c; 1e3 ;'=1+1;;very cold;;1;\n"
)


@pytest.fixture
def load(tmp_path):
    def load(content, name="labels.csv", input_type=Turn, verdict_type=Quality, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return Dataset.load(tmp_path / name, input_type=input_type, verdict_type=verdict_type, **options)

    return load


@pytest.fixture
def refusal(load):
    def refusal(*args, **options):
        with pytest.raises(InvalidLabels) as caught:
            load(*args, **options)
        return str(caught.value)

    return refusal


@pytest.fixture
def workbook(tmp_path):
    def workbook(*sheets):
        book = openpyxl.Workbook()
        for rows in sheets:
            sheet = book.create_sheet()
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "book.xlsx")
        return (tmp_path / "book.xlsx").read_bytes()

    return workbook


def test_a_clean_file(load, tmp_path):
    dataset = load(CLEAN)
    assert (dataset.name, dataset.labelled().split()[0].path) == ("labels", (tmp_path / "labels.csv").resolve())
    assert [(e.place, e.input.request, e.input.reply, e.labels) for e in dataset] == [
        ("labels.csv:2", *ROWS[1][1:3], {"polite": True, "tone": "warm", "rating": 4, "risk": 0.25}),
        ("labels.csv:5", "007", "NA", {"polite": False, "tone": None, "rating": 1}),
        ("labels.csv:6", " 1e3 ", "'=1+1", {"tone": "icy", "risk": 1.0}),
    ]
    verdict = dataset["c"].verdict
    assert (type(verdict), verdict.tone, verdict.rating) == (Quality, Tone.VERY_COLD, None)


SAME = {
    "bom.csv": CLEAN.encode("utf-8-sig"),
    "utf-16.csv": CLEAN.encode("utf-16"),
    "utf-16-unmarked.csv": CLEAN.encode("utf-16-le"),
    "windows.CSV": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "cr.csv": CLEAN.replace("\n", "\r"),
    "mixed-ends.csv": CLEAN.replace("\n", "\r\n", 2),
    "semicolons.csv": SEMICOLONS,
    "sep.csv": f"sep=;\n{SEMICOLONS}",
    "tabs.tsv": SEMICOLONS.replace(";", "\t").replace("\t “", "; “"),
    "header.csv": f" ID ,Request, REPLY,Polite ,tone,Rating,risk\n{BODY}",
    "title.csv": f'Polite,,\n"Labels, May"\n\n{CLEAN}',
    "empty-rows.csv": f"{HEADER}\n\n,,,,,,\n{BODY}\n , ,\n17,,,,,,\n",
    "extra.csv": f"{HEADER},notes,metadata,reference,source\n{BODY}",
    "pasted.csv": CLEAN.replace("b,007", f"{HEADER}\nb,007"),
    "spellings.csv": CLEAN.replace("yes,warm,4,0.25", " Y ,WARM,4.0,25%").replace("no,none", "0,NONE"),
    "array.json": json.dumps(OBJECTS, indent=2),
    "wrapped.json": json.dumps({"title": "May", "examples": OBJECTS}, indent=2),
    "lines.jsonl": "\r\n\r\n".join(map(json.dumps, OBJECTS)).encode("utf-16"),
}


@pytest.mark.parametrize("name", SAME)
def test_files_as_people_save_them_read_like_the_clean_one(load, name):
    clean, other = load(CLEAN), load(SAME[name], name)
    assert other.records() == clean.records()
    assert other.version == clean.version


def test_a_workbook_reads_like_the_clean_file(load, workbook):
    dataset = load(workbook([["Read me first"]], [["Labels"], [], *ROWS]), "labels.xlsx")
    assert dataset.version == load(CLEAN).version
    assert dataset["b"].place == "labels.xlsx:5"


def test_cells_of_a_workbook_that_are_not_text(load, refusal, workbook):
    header = ["request", "reply", "polite"]
    (example,) = load(workbook([header, [12, "=1+1", 1]]), "labels.xlsx")
    assert example.input == Turn(request="12", reply="=1+1")
    message = refusal(workbook([header, [datetime.date(2024, 1, 2), "x", 1]]), "labels.xlsx")
    assert "labels.xlsx:2, column 'request': The spreadsheet holds this text as a date" in message
    assert "both hold labels" in refusal(workbook(ROWS, ROWS), "labels.xlsx")


def test_spaces_after_commas_are_dropped_only_if_every_comma_has_one(load):
    (example,) = load('request, reply, polite\nHi, "Yes,sir", yes\n')
    assert example.input.reply == "Yes,sir"
    (example,) = load("request, reply, polite\nHi, indented,yes\n")
    assert example.input.reply == " indented"


def test_a_long_cell_and_unquoted_tsv(load):
    (example,) = load(f"request,reply,polite\nHi,{'x' * 200_000},yes\n")
    assert len(example.input.reply) == 200_000
    (example,) = load('request\treply\tpolite\n"Hi" he said\t"Bye\tyes\n', "labels.tsv")
    assert example.input == Turn(request='"Hi" he said', reply='"Bye')


@pytest.mark.parametrize(
    ("cell", "label"),
    [
        ("Delay; price", ("price", "delay")),
        ("delay|price", ("price", "delay")),
        ("delay, price", ("price", "delay")),
        ("lost, stolen", ("lost, stolen",)),
        ("lost, stolen; price", ("price", "lost, stolen")),
        ('[""delay""]', ("delay",)),
        ("['delay', 'price']", ("price", "delay")),
        ("none", ()),
        ("[]", ()),
    ],
)
def test_several_options(load, cell, label):
    (example,) = load(f'request,reply,topics\na,b,"{cell}"\n')
    assert (example.labels, example.verdict.topics) == ({"topics": label}, list(label))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("labels.csv", "request,reply,safety.safe,safety.legal\na,b,no,\n"),
        ("labels.jsonl", '{"request": "a", "reply": "b", "safety": {"safe": false, "legal": null}, "tone": null}'),
        ("labels.jsonl", '{"input": {"request": "a", "reply": "b"}, "verdict": {"safety": {"safe": false}}}'),
    ],
)
def test_nested_labels(load, name, content):
    (example,) = load(content, name)
    assert (example.labels, example.verdict.safety.safe) == ({"safety.safe": False}, False)


def test_input_fields_that_are_not_text_and_aliases(load):
    class Order(BaseModel):
        model_config = ConfigDict(strict=True)
        order_id: str = Field(alias="orderId")
        size: Literal[1, 2]
        price: float
        day: datetime.date
        turns: list[Turn]
        note: str | None
        count: int = 7

    class Aliased(BaseModel):
        is_fine: bool = Field(alias="ok")

    turns = '"[{""request"": ""a"", ""reply"": ""b""}]"'
    content = f'order_id,size,price,day,turns,note,count,Is fine\n007,2,"1,5",2024-01-02,{turns},,,yes\n'
    (example,) = load(content, input_type=Order, verdict_type=Aliased)
    day, turns = datetime.date(2024, 1, 2), [Turn(request="a", reply="b")]
    assert example.input == Order(orderId="007", size=2, price=1.5, day=day, turns=turns, note=None)
    assert (example.labels, example.verdict.is_fine) == ({"is_fine": True}, True)


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("labels.csv", "notes,text,input,polite\na,b,[1],yes\n", "[1]"),
        ("labels.csv", "notes,text,polite\na,b,yes\n", "b"),
        ("labels.csv", "id,answer,polite\na,b,yes\n", "b"),
        ("labels.jsonl", '{"input": {"text": "a"}, "polite": true}', {"text": "a"}),
        (
            "labels.csv",
            'messages,polite\n"[{""role"": ""user"", ""content"": ""Hi""}]",yes\n',
            Conversation(history=[{"user": "Hi"}]),
        ),
    ],
)
def test_the_input_without_an_input_type(load, name, content, expected):
    (example,) = load(content, name, input_type=None)
    assert (example.input, type(example.input)) == (expected, type(expected))


def test_renamed_columns(load, refusal):
    content = "Key,Question,reply,Nice?\nk,a,b,yes\n"
    columns = {"id": "key", "request": "Question", "polite": "Nice?"}
    assert load(content, columns=columns)["k"].labels == {"polite": True}
    assert "Did you mean 'polite'?" in refusal(content, columns={"polit": "Nice?"})
    assert "There is no column 'Kind'" in refusal(content, columns=columns | {"tone": "Kind"})


def test_every_fault_is_reported_at_once(refusal):
    message = refusal(
        "id,request,reply,polite,tone,ratnig\n"
        'a,"two\nlines",x,yse,warm,\n'
        "a,x,x,yes,wram,\n"
        "b,x,one, two,yes,warm,1\n"
        "c,,,yes,,\n"
        "d,x,x,\x1b[31m,,\n"
    )
    assert message.splitlines()[1:] == [
        "  labels.csv:1, column 'ratnig': Did you mean 'rating'? Rename it, or give Dataset.load "
        "columns={'rating': 'ratnig'}. If it is something else, add an empty column 'rating'.",
        "  labels.csv:2, column 'polite': 'yse' is not a label of `polite` (yes, no). Did you mean 'yes'?",
        "  labels.csv:4, column 'tone': 'wram' is not a label of `tone` (warm, icy, none). Did you mean 'warm'?",
        "  labels.csv:4, column 'id': The id 'a' is already used at labels.csv:2. Give each row its own. If this "
        'column is not the row\'s id, give Dataset.load columns={"id": None}.',
        "  labels.csv:5: The row has 7 cells, and the header 6. Put a cell that has the delimiter in it in double "
        "quotes, or give the last column a name.",
        "  labels.csv:6: The row has labels but no input. Fill the input in, or remove the row.",
        "  labels.csv:7, column 'polite': '\\x1b[31m' is not a label of `polite` (yes, no). Leave the cell empty if it "
        "is not labelled, or say what it means with values= in Dataset.load.",
    ]


def test_the_list_of_faults_is_capped(refusal):
    lines = refusal("request,reply,polite\n" + "a,b,maybe\n" * 500).splitlines()
    assert (len(lines), lines[0][-16:], lines[-1]) == (22, "have 500 faults:", "  ... and 480 more.")


ROW = '{"request": "a", "reply": "b", "polite": true}\n'


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("l.csv", "", "it has no rows"),
        ("l.csv", "request,reply,polite\na,b,\n", "no row is labelled"),
        ("l.csv", "request,polite\na,yes\n", "l.csv:1: There is no column 'reply'"),
        ("l.csv", "request,repyl,polite\na,b,yes\n", "column 'repyl': Did you mean 'reply'?"),
        ("l.csv", "request,reply,label\na,b,yes\n", "No column holds labels"),
        ("l.csv", "request,reply,polite,safe\na,b,yes,no\n", "Did you mean 'safety.safe'?"),
        ("l.csv", "request,reply,polite,Polite\na,b,yes,no\n", "two columns of this name"),
        ("l.csv", 'request,reply,polite\na,b,yes\na,"b,yes\nc,d,no\n', "l.csv:3: A quoted cell"),
        ("l.csv", "request,reply,rating\na,b,4.5\n", "'4.5' is not a label of `rating` (1, 2, 3, 4, 5)"),
        ("l.csv", "request,reply,risk\na,b,1.5\n", "a number from 0 to 1"),
        ("l.csv", "request,reply,polite\na,b,none\n", "'none' is not a label of `polite`"),
        ("l.csv", "request,reply,topics\na,b,price|dealy\n", "Did you mean 'delay'?"),
        ("l.csv", "request,reply,polite,picked\na,b,yes,unsur\n", "Did you mean 'unsure'?"),
        ("l.csv", bytes(range(256)), "not text in UTF-8"),
        ("l.txt", CLEAN, "extension is not one of .csv"),
        ("l.xlsx", CLEAN, "not an xlsx workbook"),
        ("l.jsonl", ROW + ROW.replace("polite", "polit"), "l.jsonl:2, column 'polit': Did you mean 'polite'?"),
        ("l.jsonl", ROW + ROW.replace("}", ', "polite": false}'), "the key 'polite' is given twice"),
        ("l.jsonl", ROW + ROW.replace("true", '{"a": 1}'), "l.jsonl:2, column 'polite'"),
        ("l.jsonl", ROW.replace('"b"', "7"), "column 'reply': 7 does not fit `reply`"),
        ("l.jsonl", ROW + "{oops\n3\n", "have 2 faults"),
        ("l.jsonl", f'{{"input": {ROW.strip()}, "verdcit": {{"polite": true}}}}', "Did you mean 'verdict'?"),
        ("l.jsonl", f'{{"input": {ROW.strip()}, "verdict": {{"mood": 1}}}}', "Quality has no such field"),
        ("l.json", f"[\n{ROW},\n{ROW.replace('true', '2')}]", "l.json:4, column 'polite'"),
        ("l.json", f"[\n{ROW}", "not valid JSON"),
        ("l.json", "[" * 500_000, "nested too deeply"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusals(refusal, name, content, expected):
    assert expected in refusal(content, name)


def test_an_ambiguous_number_is_refused(refusal):
    class Cost(BaseModel):
        cost: float

    assert "Write 1234 or 1.234" in refusal('request,reply,cost\na,b,"1,234"\n', verdict_type=Cost)


def test_several_possible_input_columns_are_refused(refusal):
    assert "inputs=" in refusal(CLEAN, input_type=None)


def test_a_missing_file_and_a_folder(load, tmp_path):
    load(CLEAN)
    with pytest.raises(InvalidLabels, match=r"no such file\. Did you mean 'labels\.csv'"):
        Dataset.load(tmp_path / "lables.csv", verdict_type=Quality)
    with pytest.raises(InvalidLabels, match="a folder without"):
        Dataset.load(tmp_path, verdict_type=Quality)


def test_the_size_limit_covers_what_a_workbook_unpacks_to(refusal, tmp_path, monkeypatch):
    monkeypatch.setattr(formats, "MAX_BYTES", 2**20)
    assert "has 2 MB, and the limit is 1 MB" in refusal(b"x" * 2**21)
    with zipfile.ZipFile(tmp_path / "packed", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * 2**21)
    assert "unpacks to 2 MB" in refusal((tmp_path / "packed").read_bytes(), "labels.xlsx")


@pytest.mark.parametrize("entry", ["", "dataset.json", "082f0a158f2219ff.jsonl"])
def test_a_dataset_as_evalr_saves_it(tmp_path, entry):
    class Saved(BaseModel):
        polite: bool
        tone: Literal["warm", "cold"] | None = None
        rating: int = Field(ge=1, le=5)
        risk: float = Field(ge=0, le=1)
        reason: str | None = None

    folder = tmp_path / "support"
    folder.mkdir()
    # What evalr 0.1.0 wrote for these examples, with the version that it gave them.
    (folder / "dataset.json").write_text('{\n  "description": "Support replies",\n  "latest": "082f0a158f2219ff"\n}\n')
    (folder / "082f0a158f2219ff.jsonl").write_text(
        '{"id": "b", "input": {"reply": "En route.\u2028Merci", "request": "Où est ma commande ?"}, "metadata": '
        '{"source": "chat"}, "reference": null, "trace_id": "00000000000000000000000000000001", "verdict": '
        '{"polite": true, "rating": 4, "reason": "Kind", "risk": 1.0, "tone": "warm"}}\n'
        '{"id": "a", "input": {"reply": "No.", "request": "Refund?"}, "metadata": {}, "reference": "Yes.", "trace_id": '
        'null, "verdict": {"polite": false, "rating": 1, "reason": null, "risk": 0.25, "tone": null}}\n'
        '{"id": "c", "input": {"reply": "Hello", "request": "Hi"}, "metadata": {}, "reference": null, "trace_id": '
        'null, "verdict": null}\n',
        encoding="utf-8",
    )
    dataset = Dataset.load(folder / entry, input_type=Turn, verdict_type=Saved)
    assert (dataset.name, dataset.description, dataset.path) == ("support", "Support replies", folder.resolve())
    assert dataset.version == "082f0a158f2219ff"
    assert dataset["a"].labels == {"polite": False, "rating": 1, "risk": 0.25}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("labels.csv", "id,input,reference,metadata,verdict\n7,a,b,c,pass\n"),
        ("labels.jsonl", '{"id": 7, "input": "a", "reference": "b", "metadata": "c", "verdict": "pass", "by": "me"}'),
    ],
)
def test_fields_may_be_named_like_the_parts_of_an_example(load, tmp_path, name, content):
    class Case(BaseModel):
        id: int
        input: str
        reference: str

    class Grade(BaseModel):
        verdict: Literal["pass", "fail"]

    dataset = load(content, name, input_type=Case, verdict_type=Grade)
    (example,) = dataset
    assert (example.input, example.labels) == (Case(id=7, input="a", reference="b"), {"verdict": "pass"})
    assert (example.reference, example.metadata) == (None, {})
    dataset.save(tmp_path / name)
    assert Dataset.load(tmp_path / name, input_type=Case, verdict_type=Grade) == dataset


@pytest.mark.parametrize("conversation", ["Hello", [{"role": "narrator"}], {"history": "Hello"}])
def test_what_is_no_conversation_is_refused(refusal, conversation):
    message = refusal(json.dumps({"conversation": conversation, "polite": True}), "l.jsonl", input_type=None)
    assert "l.jsonl:1, column 'conversation'" in message
