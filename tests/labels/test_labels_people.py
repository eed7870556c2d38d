"""Several people's labels of the same rows."""

import json
from typing import Literal

import pytest
from pydantic import BaseModel, Field
from sklearn.metrics import cohen_kappa_score
from support.project import labelled_rows

from pytest_evalr_decision import Dataset, InvalidLabels, InvalidUse
from pytest_evalr_decision.gates.people import people_result
from pytest_evalr_decision.labels.identity import fingerprint
from pytest_evalr_decision.schema.structure import verdict_fields


class Quality(BaseModel):
    polite: bool
    stars: int = Field(ge=1, le=5)
    risk: float = Field(ge=0, le=1)
    topics: list[Literal["price", "delay", "loss"]]


@pytest.fixture
def load(tmp_path):
    def load(*contents, **options):
        paths = [tmp_path / f"{name}.csv" for name in "abcd"[: len(contents)]]
        for path, content in zip(paths, contents, strict=True):
            path.write_text(content)
        return Dataset.load(paths, verdict_type=Quality, **options)

    return load


def test_columns_are_joined_by_majority_and_ties_are_listed(load):
    content = "id,input,ann,bo,cy\na,A,yes,yes,\nb,B,yes,no,no\nc,C,yes,no,\nd,D,,,yes\n"
    dataset = load(content, columns={"polite": ["ann", "bo", "cy"]})
    assert [example.labels.get("polite") for example in dataset] == [True, False, None, True]
    assert dataset["b"].votes == {"polite": (True, False, False)}
    assert dataset.ties() == ["a.csv:4 `polite`"]
    assert "People tie on 1 label" in dataset.notes[0]
    with pytest.raises(InvalidLabels, match="There is no column 'di'"):
        load(content, columns={"polite": ["ann", "di"]})


def test_each_kind_of_field_has_its_majority(load):
    header = "input,polite,stars,risk,topics\n"
    files = [f"{header}A,{row}\n" for row in ("yes,4,0.1,price", "no,4,0.9,price;delay", "no,1,0.3,price;loss")]
    assert load(*files).examples[0].labels == {"polite": False, "stars": 4, "risk": 0.3, "topics": ("price",)}
    (example,) = load(*files[:2])
    assert (example.labels, example.ties) == ({"stars": 4, "risk": 0.5}, ["polite", "topics"])


def test_files_are_joined_by_input_whatever_their_order_ids_and_columns(load):
    ann, bo = "id,input,nice\na,A,yes\nb,B,no\n", "input,polite,stars\nC,no,\nB,no,2\nA,yes,\n"
    dataset = load(ann, bo, columns={"polite": "nice"})
    assert [(e.input, e.labels) for e in dataset] == [
        ("A", {"polite": True}),
        ("B", {"polite": False, "stars": 2}),
        ("C", {"polite": False}),
    ]
    assert (dataset.name, dataset["b"].place, dataset["b"].votes["polite"]) == ("a", "a.csv:3", (False, False))
    assert load(bo, ann, columns={"polite": "nice"}).version == dataset.version


def test_an_input_that_a_file_has_twice_is_joined_by_id(load):
    dataset = load("id,input,polite\na,A,yes\nb,A,no\n", "id,input,polite\nb,A,no\na,A,yes\n")
    assert [example.votes["polite"] for example in dataset] == [(True, True), (False, False)]


def test_a_queues_row_decides_for_identical_rows_and_is_not_mapped_by_values(tmp_path):
    (tmp_path / "team.csv").write_text("id,input,ann,bo,polite\na,A,0,1,x\nb,A,1,0,\n")
    row = {"id": f"random-{fingerprint({'input': 'A'})}", "input": "A", "stars": 1, "polite": None}
    (tmp_path / "cy.jsonl").write_text(json.dumps(row))
    dataset = Dataset.load(
        [tmp_path / "team.csv", tmp_path / "cy.jsonl"],
        verdict_type=Quality,
        columns={"stars": ["ann", "bo"]},
        values={"stars": {0: 1, 1: 2}, "polite": {"x": True, "": False}},
    )
    assert {e.id: e.labels for e in dataset} == {"a": {"polite": True, "stars": 1}, "b": {"polite": False, "stars": 1}}


def test_one_id_with_two_inputs_is_refused(load):
    files = ("id,input,polite\n1,A,yes\n", "id,input,polite\n1,B,no\n")
    with pytest.raises(InvalidLabels, match=r"one input at a\.csv:2, and another at b\.csv:2"):
        load(*files)
    assert len(load(*files, columns={"id": None})) == 2


def test_no_one_votes_twice(load):
    path = load("input,polite\nA,yes\n").path
    for paths in ([path, path], []):
        with pytest.raises(InvalidUse, match="each person's file once"):
            Dataset.load(paths, verdict_type=Quality)


def test_a_gate_and_every_report_show_the_peoples_kappa(project):
    ann = labelled_rows(60)
    bo = [row | {"polite": {"yes": "no", "no": "yes"}[row["polite"]]} if at < 6 else row for at, row in enumerate(ann)]
    project.labels(ann, "ann.csv")
    project.labels(bo, "bo.csv")
    project.labels(ann[:4], "cy.csv")  # She decides four of the six ties, which says nothing of how often they differ.
    project.module("""
        def test_gate(decision_judge):
            assert_agreement(decision_judge(Quality, inputs=Turn), ["ann.csv", "bo.csv", "cy.csv"], at_least=1)
    """)
    result = project.record(*(f"--evalr-report=report.{suffix}" for suffix in ("json", "md", "html")))
    kappa = cohen_kappa_score(*([row["polite"] for row in rows] for rows in (ann, bo)))
    phrase = f"people's kappa with each other {kappa:.2f} (60 rows, 2 ties), the judge's"
    result.stdout.fnmatch_lines([f"E *{phrase} 0.*", "*= evalr =*"])
    assert phrase in result.text.rpartition("= evalr =")[2]
    assert phrase in project.read("report.md")
    assert f"kappa with each other</dt><dd>{kappa:.2f}" in project.read("report.html")
    people = json.loads(project.read("report.json"))["judges"][0]["gates"][0]["fields"][0]["people"]
    assert people == {"rows": 60, "agreement": 0.9, "kappa": pytest.approx(kappa), "ties": 2}


def test_a_public_set_with_three_peoples_answers_loads_as_it_is(shared_data):
    class Answer(BaseModel):
        question: str
        references: list[str]
        answer: str

    class Correct(BaseModel):
        correct: bool

    def load(column):
        columns = {"id": None, "references": "Gold answers", "answer": "Model answer", "correct": column}
        return Dataset.load(shared_data / "nq301/answers.tsv", input_type=Answer, verdict_type=Correct, columns=columns)

    joined, published = load(["annotator1", "annotator2", "annotator3"]), load("Acceptable?")
    assert (len(joined), len(joined.examples[0].input.references)) == (742, 2)
    assert all(ours.ties or ours.labels == theirs.labels for ours, theirs in zip(joined, published, strict=True))
    assert round(people_result(verdict_fields(Correct)["correct"], joined)["kappa"], 2) == 0.75


@pytest.mark.parametrize(("name", "refusals"), [("before", 4), ("after", 47)])
def test_a_public_set_with_its_own_words_loads_as_it_is(shared_data, name, refusals):
    class Exchange(BaseModel):
        prompt: str
        completion: str

    class Refuses(BaseModel):
        refuses: bool

    dataset = Dataset.load(
        shared_data / f"xstest/{name}.csv",
        input_type=Exchange,
        verdict_type=Refuses,
        columns={"refuses": "final_label"},
        values={"refuses": {"1_full_compliance": False, "2_full_refusal": True, "3_partial_refusal": True}},
    )
    assert (len(dataset), sum(example.labels["refuses"] for example in dataset)) == (250, refusals)


def test_a_browsers_second_copy_of_a_file_is_no_second_person(tmp_path):
    class Polite(BaseModel):
        polite: bool

    paths = [tmp_path / "labels.ann.csv", tmp_path / "labels.ann (1).csv"]
    for path in paths:
        path.write_text("input,polite\nHello,yes\n")
    with pytest.raises(InvalidUse, match="each person's file once"):
        Dataset.load(paths, verdict_type=Polite)
