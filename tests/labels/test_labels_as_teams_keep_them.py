"""Label files that people and other tools wrote: each is read as it was meant, or refused with its line."""

import csv
import io
import json
from typing import Literal

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel, Field

from pytest_evalr_decision import Dataset, InvalidLabels
from pytest_evalr_decision.labels.json_text import cell_data


class Reply(BaseModel):
    reply: str


class Retrieved(Reply):
    contexts: list[str]


class Quality(BaseModel):
    polite: bool
    resolved: bool


class Graded(BaseModel):
    grade: Literal["good", "NA"] | None
    stars: int = Field(ge=1, le=5)
    topics: list[Literal["price", "delay"]]


@pytest.fixture
def load(tmp_path):
    def load(content, name="l.csv", input_type=Reply, verdict_type=Quality, **options):
        if not isinstance(content, str | bytes):
            content, name = json.dumps(content, indent=1), "l.json"
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return Dataset.load(tmp_path / name, input_type=input_type, verdict_type=verdict_type, **options)

    return load


def labels(dataset):
    return [example.labels for example in dataset]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,reply,polite,resolved\na,Hi,yes,yes\nb,Bye,no\n", "l.csv:3: The row has 3 cells, and the header 4"),
        ("id,topic,reply,polite,notes\na,x,Hi,yes,\nb,Bye,no,\n", "l.csv:3: The row has 4 cells"),
        ("reply,polite\nDear Ann\nwe are late,yes\n", "l.csv:2: The row has 1 cell,"),
        ("id,polite,reply\na,yes,Dear Ann\nwe are late\n", "l.csv:3: The row has 1 cell,"),
        ("id,reply,polite\nz,Hi,\na,Dear Ann,\nSorry, we are late,yes\n", "l.csv:3: This row has no label, and seems"),
        ("reply,by,polite\nHello, Ann,\nwe are late,Bo,yes\n", "l.csv:2: This row has no label, and seems"),
        ("polite,reply,notes\nyes,Sorry, we are late,\n", "l.csv:2: The row has 4 cells"),
        ("polite,reply,,\nyes,Sorry, we are late,\n", "l.csv:2: An input goes on in a column that has no name"),
        ("polite,reply,notes\nyes,It is 1,000 euros,\n", "l.csv:2: The row has 4 cells"),
        (
            'id,reply,polite\nz,Hi,no\na,"Oh, well,yes\nb,Go,no\nc,It is 7",no\n',
            "l.csv:3, column 'reply': A quote opens",
        ),
        ('polite,reply\nyes,"Oh\nno,It is 7"\n', "l.csv:2, column 'reply': A quote opens"),
        ('reply;polite;resolved\n"Oh;;\nIt is 7";no;no\n', "l.csv:2, column 'reply': A quote opens"),
        ('reply\tpolite\n"Oh\tyes\n\nIt is 7"\tno\n', "l.csv:2, column 'reply': A quote opens"),
        ('reply,polite,notes\n"a\nb",yes,"odd\nGo,no,7"\n', "l.csv:3, column 'notes': A quote opens"),
        ('reply,polite\n"Oh,yes\nGo,n/a\nIt is 7",no\n', "l.csv:2, column 'reply': A quote opens"),
        ("a,Hi,yes\nid,reply,polite\nz,Bye,no\n", "l.csv:1: This row is above the header, at line 2"),
        ("reply,polite\nHi,yes\nreply,polite,resolved\nBye,no,no\n", "l.csv:2: This row is above the header"),
        ("reply,polite\n<<<<<<< HEAD\na,yes\n=======\na,no\n>>>>>>> other\n", "l.csv:2: This is a merge conflict"),
    ],
)
def test_a_row_is_never_merged_split_shifted_or_dropped(load, content, message):
    with pytest.raises(InvalidLabels, match=message):
        load(content)


@pytest.mark.parametrize(
    "header", ["reply,polite", "polite,reply", "id,reply,polite,resolved", "id,polite,reply,notes"]
)
@pytest.mark.parametrize(
    "reply", ["Dear Ann,\nwe are late,\nBo", "Is it, yes\nNo, it is not", "a,b,c,d\n1,2,3,4", "1,000\n2"]
)
def test_text_with_commas_and_line_breaks_is_one_cell(load, header, reply):
    file = io.StringIO()
    writer = csv.DictWriter(file, header.split(","))
    writer.writeheader()
    writer.writerow({"reply": reply, "polite": "yes"})
    (example,) = load(file.getvalue())
    assert example.input.reply == reply


def test_notes_may_be_left_off_a_row_and_an_empty_cell_added(load):
    assert labels(load("reply,polite,notes\nHi,yes\nBye,no,curt\nOh,no,,\n")) == [{"polite": p} for p in (1, 0, 0)]


def test_an_unlabelled_row_is_whole_where_other_cells_start_with_a_space_too(load):
    assert len(load("id,reply,polite\na,Hi,\nb, Bye,no\nc, Well,yes\n")) == 3


def test_a_footer_is_no_row(load):
    assert len(load("```csv\nid,reply,polite\na,Hi,yes\n```\nExported in May\n")) == 1


def test_text_that_looks_like_rows_is_saved_so_that_it_loads(load, tmp_path):
    dataset = load([{"reply": "a,yes,no\nb,c", "polite": True}])
    dataset.save(tmp_path / "saved.csv")
    assert Dataset.load(tmp_path / "saved.csv", input_type=Reply, verdict_type=Quality) == dataset


@pytest.mark.parametrize(
    "column", ["resolved (human)", "Resolved [y/n]", "human_resolved", "isResolvedByAgent", "resolved?"]
)
def test_a_decorated_header_is_refused_with_the_cure(load, column):
    content = f"reply,polite,{column}\nHi,yes,no\n"
    with pytest.raises(InvalidLabels) as caught:
        load(content)
    assert f"columns={{'resolved': {column!r}}}" in str(caught.value)
    assert labels(load(content, columns={"resolved": column})) == [{"polite": True, "resolved": False}]
    assert labels(load(content, columns={"resolved": None})) == [{"polite": True}]


def test_other_columns_are_told_of_only_if_they_hold_labels(load):
    assert load("reply,polite,resolved_timestamp,notes\nHi,yes,2024-01-02,Quite a good one.\n").notes == ()
    (note,) = load("reply,polite,done\nHi,yes,no\n").notes
    assert "`resolved` has no column, and 'done' is not read" in note


@pytest.mark.parametrize("column", ["polite_bo", "polite.1", "Polite (Bo)", "polite2"])
def test_a_second_persons_column_is_told_of(load, column):
    content = f"reply,polite,resolved,{column}\nHi,yes,yes,no\n"
    (note,) = load(content).notes
    assert f"columns={{'polite': ['polite', {column!r}]}}" in note
    assert load(content, columns={"polite": ["polite", column]}).ties()
    assert load(content, columns={"polite": "polite"}).notes == ()


@pytest.mark.parametrize("header", ["polite_1,polite_2", "polite (Annabel),polite (Roberto)"])
def test_two_columns_like_one_field_are_told_of_a_list(load, header):
    with pytest.raises(InvalidLabels, match="a column for each person"):
        load(f"reply,resolved,{header}\nHi,yes,yes,no\n")


def test_two_files_from_excel_pasted_together(load):
    assert len(load("\ufeffreply,polite\nHi,yes\n\ufeffreply,polite\nBye,no\n")) == 2


@pytest.mark.parametrize("text", ["é", "\u2019", "<meta charset=windows-1251>é"])
def test_utf_8_is_read_as_such_wherever_its_first_accent_is(load, text):
    dataset = load(f"reply,polite\n{'It is late. ' * 30_000},no\n{text},yes\n")
    assert (dataset.examples[-1].input.reply, dataset.notes) == (text, ())


def test_an_optional_input_under_a_longer_name_is_refused(load):
    class Grounded(Reply):
        context: str = ""

    with pytest.raises(InvalidLabels, match="Did you mean 'context'"):
        load("reply,retrieved_context,polite\nHi,We open at nine.,yes\n", input_type=Grounded)


@pytest.mark.parametrize(
    "content",
    [
        "input,actual_output,polite\nWhere is it?,Soon,yes\n",
        "text,bot said,polite\nWhere is it?,It comes tomorrow.,yes\n",
        [{"input": "Where is it?", "response": {"text": "Soon"}, "polite": True}],
    ],
)
def test_with_no_input_type_a_question_is_not_judged_without_its_answer(load, content):
    with pytest.raises(InvalidLabels, match=r"would not read this column.*inputs="):
        load(content, input_type=None)


def test_with_no_input_type_remarks_are_ignored_and_one_column_can_be_named(load):
    (example,) = load(
        "input,topic,reviewer notes,output_tokens,polite\nHi,late order,It is too curt.,7,no\n", input_type=None
    )
    (named,) = load("input,output,polite\nWhere?,Hi,no\n", input_type=None, columns={"input": "output"})
    assert example.input == named.input == "Hi"


@pytest.mark.parametrize(
    ("yes", "no"), [("PASS", "Fail"), ("passed", "failed"), ("✔️", "❌"), ("Ja", "nein"), ("да", "нет")]
)
def test_words_for_yes_and_no(load, yes, no):
    assert labels(load(f"reply,polite,resolved\nHi,{yes},{no}\n")) == [{"polite": True, "resolved": False}]


@pytest.mark.parametrize("cell", ["n/a", "NA", "#N/A", "NaN", "null", "-", "?", "not labeled"])
def test_words_for_not_labelled(load, cell):
    assert labels(load(f"reply,polite,resolved\nHi,yes,{cell}\n")) == [{"polite": True}]


def test_an_option_is_never_taken_for_not_labelled(load):
    assert labels(load("reply,grade,stars,topics\nHi,NA,NA,n/a\n", verdict_type=Graded)) == [{"grade": "NA"}]
    with pytest.raises(InvalidLabels, match="'-' is not a label of `topics`"):
        load("reply,topics\nHi,-\n", verdict_type=Graded)


def test_values_say_what_cells_mean(load):
    values = {"polite": {"2_rude": False, "Kind": True, 1: False, "unclear": None}, "resolved": {"x": True, "": False}}
    dataset = load("reply,polite,resolved\na,2_rude,x\nb, KIND ,\nc,1.0,\nd,unclear,X\ne,yes,\n", values=values)
    assert [(each.get("polite"), each["resolved"]) for each in labels(dataset)] == [
        (False, True), (True, False), (False, False), (None, True), (True, False),
    ]  # fmt: skip
    values = {"topics": {"late": "delay", "both": ["price", "delay"]}, "stars": {"best": 5}}
    dataset = load("reply,topics,stars\na,late; price,best\nb,both,4\n", verdict_type=Graded, values=values)
    assert labels(dataset) == [{"topics": ("price", "delay"), "stars": stars} for stars in (5, 4)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "'kind' is not a label of `polite`.*values="),
        ({"values": {"polit": {"kind": True}}}, "Did you mean 'polite'"),
        ({"values": {"polite": {"kind": "very"}}}, "values= maps a cell to what is no label: 'very'"),
        ({"values": {"polite": ["kind"]}}, "values= maps a field to what its cells mean"),
        ({"columns": {"reply": ["a", "b"]}}, "A list is for a field of the verdict type"),
        ({"encoding": "klingon"}, "no text encoding 'klingon'"),
    ],
)
def test_options_that_make_no_sense(load, options, message):
    with pytest.raises(InvalidLabels, match=message):
        load("reply,polite\nHi,kind\n", **options)


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1251", "Спасибо за ваше письмо. Мы ответим завтра утром."),
        ("cp1250", "Dziękuję za cierpliwość. Zwrócę pieniądze."),
        ("cp932", "申し訳ございません。返金いたします。"),
    ],
)
def test_a_guessed_encoding_is_named_and_can_be_overridden(load, encoding, text):
    data = f"reply,polite\n{text},yes\n".encode(encoding)
    guessed, told = load(data), load(data, encoding=encoding)
    assert guessed.examples[0].input.reply == told.examples[0].input.reply == text
    assert encoding[2:] in guessed.notes[0]
    assert told.notes == load(data.decode(encoding)).notes == load(data.decode(encoding).encode("utf-16")).notes == ()
    with pytest.raises(InvalidLabels, match="line 2 is not text in UTF-8"):
        load(data, encoding="utf-8")


@pytest.mark.parametrize(
    "cell", ['[\'a b\', ""it\'s""]', '[""a b"", ""it\'s""]', '[\'a b\'\n ""it\'s""]', "a b | it's"], ids=str
)
def test_lists_as_python_json_numpy_and_people_write_them(load, cell):
    (example,) = load(f'reply,contexts,polite\nHi,"{cell}",yes\n', input_type=Retrieved)
    assert example.input.contexts == ["a b", "it's"]


@settings(max_examples=50)
@given(st.lists(st.text() | st.dictionaries(st.text(), st.none() | st.booleans() | st.text(), max_size=2), max_size=3))
def test_what_python_prints_reads_back(data):
    assert cell_data(repr(data)) == data


@pytest.mark.parametrize("cell", ["a, b", "['a', 'b'", "['a' ... 'z']", "[len('a')]"])
def test_what_is_no_list_is_refused(load, cell):
    with pytest.raises(InvalidLabels, match=r"l\.csv:2, column 'contexts'.*Write it as JSON"):
        load(f'reply,contexts,polite\nHi,"{cell}",yes\n', input_type=Retrieved)


def test_a_field_of_text_or_passages_takes_both(load):
    class Sourced(BaseModel):
        source: str | list[str]

    dataset = load("source,polite\n\"['a', 'b']\",yes\n[1],yes\na | b,no\n", input_type=Sourced)
    assert [example.input.source for example in dataset] == [["a", "b"], "[1]", "a | b"]


def test_an_id_that_numbers_groups(load):
    content = "id,reply,polite\n7,Hi,yes\n7,Bye,no\n"
    with pytest.raises(InvalidLabels, match=r'l\.csv:3.*columns=\{"id": None\}'):
        load(content)
    assert load(content, columns={"id": None}) == load("reply,polite\nHi,yes\nBye,no\n")
    assert len(load(content, columns={"id": None}, input_type=None)) == 2


def task(text, **choices):
    results = [{"from_name": name, "value": {"choices": [choice]}} for name, choice in choices.items()]
    return {"data": {"text": text}, "annotations": [{"result": results}] if results else []}


def test_a_path_into_nested_json(load):
    columns = {"reply": "data.text", "polite": "annotations.0.result.0.value.choices.0"}
    dataset = load([task("Hi", polite="Yes"), task("Bye", polite="No"), task("Later")], columns=columns)
    assert [(e.input.reply, e.labels) for e in dataset] == [
        ("Hi", {"polite": 1}),
        ("Bye", {"polite": 0}),
        ("Later", {}),
    ]
    assert len(load(task("Hi", polite="Yes"), columns=columns)) == 1
    with pytest.raises(InvalidLabels, match=r"There is no column 'annotations\.0\.results'"):
        load([task("Hi", polite="Yes")], columns=columns | {"polite": "annotations.0.results"})


def test_results_that_change_places_are_found_by_name(load):
    tasks = [task("Hi", polite="Yes", resolved="No"), task("Bye", resolved="Yes", polite="No")]
    with pytest.raises(InvalidLabels, match="leads to 'resolved' here, and to 'polite' in an earlier row"):
        load(tasks, columns={"reply": "data.text", "polite": "annotations.0.result.0.value.choices.0"})
    by_name = {name: f"annotations.-1.result.{name}.value.choices.0" for name in ("polite", "resolved")}
    assert labels(load(tasks, columns={"reply": "data.text", **by_name})) == [
        {"polite": True, "resolved": False},
        {"polite": False, "resolved": True},
    ]


def test_a_sheet_of_labels_that_is_not_read_is_told_of(load):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for sheet, header in (
        (book.active, ["reply", "polite", "resolved"]),
        (book.create_sheet("May"), ["reply", "polite"]),
    ):
        sheet.append(header)
        sheet.append(["Hi", "yes"])
    book.save(file)
    assert "Move the rows of 'May'" in load(file.getvalue(), "l.xlsx").notes[0]


def test_a_merged_cell_belongs_to_each_of_its_rows(load):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in (["Title"], ["reply", "polite", "resolved"], ["Hi", "yes", "no"], ["Bye", "no"], ["Oh", "no"]):
        book.active.append(row)
    book.active.merge_cells("A1:C1")
    book.active.merge_cells("C3:C4")
    book.save(file)
    assert [each.get("resolved") for each in labels(load(file.getvalue(), "l.xlsx"))] == [False, False, None]
