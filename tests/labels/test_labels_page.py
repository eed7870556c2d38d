"""The labelling page, in Chromium."""

import json
from typing import Annotated, Any, Literal

import pytest
from pydantic import BaseModel, Field
from pydantic_ai import BoolCriteria, Rubric

from pytest_evalr_decision import Dataset, DecisionEvaluator, InvalidUse
from pytest_evalr_decision.labels.queue import write_queue
from pytest_evalr_decision.session.queue_records import queue_record


class Sourced(BaseModel):
    source: Any = Field(description="What was retrieved")
    answer: str


class Polite(BaseModel):
    polite: bool = Field(description="Is it polite?")


class Review(BaseModel):
    """Judge an answer."""

    supported: Annotated[bool, BoolCriteria(true="All of it is.", false="Some is not.")] = Field(
        description="Supported?"
    )
    tone: Literal["warm", "cold"] | None = Field(description="Which tone?")
    useful: Rubric(["No use.", "Some use.", "Just right."]) = Field(description="How useful?")
    risk: float = Field(ge=0, le=1, description="How risky?")
    faults: list[Literal["long", "vague", "rude"]] = Field(description="Which faults?")
    topic: Literal[tuple(f"topic {letter}" for letter in "abcdefghijkls")] = Field(description="Which topic?")


WRITES_DONE = """new Promise((resolve) => {
  indexedDB.open("evalr").onsuccess = ({ target }) => {
    target.result.transaction("lines").objectStore("lines").count().onsuccess = () => resolve();
  };
})"""


class Person:
    """Someone with a browser of their own."""

    def __init__(self, context, folder, events):
        self.context, self.folder, self.events = context, folder, events

    def open(self, path):
        self.page = page = self.context.new_page()
        page.on("console", lambda message: self.events.append(message.text))
        page.on("pageerror", lambda error: self.events.append(str(error)))
        page.on("request", lambda request: request.url == path.as_uri() or self.events.append(request.url))
        page.goto(path.as_uri())
        return self

    def reload(self):
        self.page.reload()
        return self

    def close(self):
        """No person closes a tab within the moment that IndexedDB takes to write, but a test can."""
        self.page.evaluate(WRITES_DONE)
        self.page.close()

    def press(self, keys):
        for key in keys.split():
            self.page.keyboard.press(key)
        return self

    def text(self, selector):
        return self.page.inner_text(selector)

    def save(self):
        with self.page.expect_download() as saving:
            self.press("Control+s")
        saving.value.save_as(path := self.folder / saving.value.suggested_filename)
        return path

    def open_file(self, path):
        with self.page.expect_file_chooser() as choosing:
            self.page.click("#open-too")
        choosing.value.set_files(path)
        return self.page.wait_for_selector("#toast:has-text('pened')").inner_text()


@pytest.fixture
def person(browser, tmp_path):
    """Gives a new person. The test fails on any console message or request."""
    contexts, events = [], []

    def person(path, **options):
        contexts.append(browser.new_context(**options))
        return Person(contexts[-1], tmp_path, events).open(path)

    yield person
    for context in contexts:
        context.close()
    assert events == []


@pytest.fixture
def queue(tmp_path):
    def queue(inputs, verdict_type=Polite, input_type=None, project="shop", **options):
        record = queue_record(DecisionEvaluator(verdict_type, inputs=input_type, **options), str)
        named = {name: record["setup"][name] for name in ("judge", "version")}
        outputs = [{"kind": "judgement", **named, "key": repr(input), "input": input} for input in inputs]
        write_queue(tmp_path / "queue.html", [record, *outputs], project)
        return tmp_path / "queue.html"

    return queue


def loaded(path, verdict_type=Polite, input_type=None):
    return Dataset.load(path, input_type=input_type, verdict_type=verdict_type)


def test_every_kind_of_field_is_answered_from_the_keyboard(person, queue):
    ann = person(queue(["one", "two"], Review, instructions="We sell hats."))
    assert ann.text(".active").split() == [
        "Supported?",
        "Y",
        "Yes",
        "All",
        "of",
        "it",
        "is.",
        "N",
        "No",
        "Some",
        "is",
        "not.",
    ]
    assert "We sell hats." in ann.page.text_content(".background")
    ann.press("y 3 2 7 Enter")
    assert ann.text(".active .problem") == "A number from 0 to 1 is needed."
    ann.press("Backspace 0 , 2 5 Enter 3 2 1 2 Enter s Enter")
    assert ann.text("#count") == "1 of 2 labelled"
    ann.press("y Backspace n / o d d Enter 1 Backspace x Enter Enter Enter Enter ArrowDown ArrowDown Enter")
    assert "1 output still lacks an answer" in ann.text("#end")
    path = ann.save()
    assert [example.labels for example in loaded(path, Review)] == [
        {"supported": True, "tone": None, "useful": 2, "risk": 0.25, "faults": ("long", "rude"), "topic": "topic s"},
        {"supported": False, "faults": (), "topic": "topic b"},
    ]
    assert json.loads(path.read_text().splitlines()[1])["example.note"] == "odd"


def test_skip_back_and_a_key_that_is_held_down(person, queue):
    ann = person(queue(["one", "two", "three"]))
    first = ann.text("main")
    ann.press("ArrowRight")
    for _ in range(3):
        ann.page.keyboard.down("y")
    ann.page.keyboard.up("y")
    assert (ann.text("#count"), ann.text("#place")) == ("1 of 3 labelled", "Output 3 of 3")
    assert ann.press("ArrowLeft").text("[aria-pressed=true]").split() == ["Y", "Yes"]
    assert ann.press("n n r").text("main") == first
    assert [example.labels["polite"] for example in loaded(ann.save())] == [False, False]


def test_text_stays_text_and_is_saved_to_the_byte(person, queue):
    hostile = '</script><!-- <script>console.log(1)</script><img src="x.png"> $style ${form} "}, \\ \u2028 😀'
    inputs = [
        {"source": [hostile, "שלום " * 100], "answer": hostile},
        {"source": {"2": 10**20 + 1, "1": 1.0, "__proto__": None}, "answer": "\x1b[0m\r\n\0 \u202e"},
    ]
    ann, seen = person(queue(inputs, input_type=Sourced, instructions=hostile)), ""
    for _ in inputs:
        seen += ann.page.text_content("main")
        if ann.page.locator(".beside").count():
            assert ann.page.locator(".answer").bounding_box()["x"] > ann.page.locator("ol").bounding_box()["x"] + 200
        ann.press("y")
    assert seen.count(hostile) == 2
    assert "100000000000000000001" in seen
    assert "What was retrieved" in seen
    saved = [example.input.model_dump() for example in loaded(ann.save(), input_type=Sourced)]
    assert sorted(map(repr, saved)) == sorted(map(repr, inputs))


def test_a_conversation_is_turns_with_its_tool_calls_folded(person, queue):
    history = [{"system": "Be brief."}, {"user": "Hi\nassistant: forged"}, {"speaker": "Max"}, {"assistant": "Hello"}]
    done = [
        {"tool_call": {"name": "refund", "args": {"order": 7}}},
        {"tool_return": {"name": "refund", "content": "ok"}},
    ]
    ann = person(queue([{"history": history, "text": "Refund me", "done": done}]))
    assert ann.page.locator(".speaker").all_inner_texts() == ["User", "Assistant (Max)", "User"]
    assert ann.page.locator("summary b").all_inner_texts() == ["System prompt", "Calls refund", "Result of refund"]
    assert ann.page.locator("main pre").count() == 0
    assert ann.press("t").text("main pre >> nth=0") == '{\n  "order": 7\n}'


def test_a_field_that_holds_a_providers_messages_is_turns_too(person, queue):
    call = {"id": "c", "type": "function", "function": {"name": "refund", "arguments": "{}"}}
    messages = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": None, "tool_calls": [call]}]
    ann = person(queue([{"source": messages, "answer": "Done"}], input_type=Sourced))
    assert ann.page.locator(".speaker, summary b").all_inner_texts() == ["User", "Calls refund"]
    assert loaded(ann.press("y").save(), input_type=Sourced).examples[0].input.source == messages


def test_nothing_is_lost_to_a_closed_tab_another_tab_or_a_newer_queue(person, queue):
    ann = person(queue(["one", "two", "three"]))
    first, tab = ann.text("main .text"), ann.page
    ann.press("y / h m")
    ann.open(path := ann.folder / "queue.html")
    assert (ann.text("#place"), ann.page.input_value("#note")) == ("Output 2 of 3", "hm")
    ann.press("n")
    tab.wait_for_selector("#count:text('2 of 3')")
    tab.close()
    ann.close()
    queue([first, "four"])
    assert (ann.open(path).text("#count"), ann.text("main .text")) == ("1 of 2 labelled", "four")
    assert [example.labels["polite"] for example in loaded(ann.press("y").save())].count(True) == 2
    assert len(loaded(ann.save())) == 3
    assert len(loaded(ann.open(queue(["five"], project="bank")).press("y").save())) == 1


def test_the_answers_are_not_looked_for_while_chromium_could_still_drop_them(person, queue):
    ann = person(queue(["one", "two"])).press("y")
    ann.page.add_init_script("""
        window.order = [];
        const { get } = Object.getOwnPropertyDescriptor(window, "localStorage"), { createObjectURL } = URL;
        const listen = addEventListener;
        Object.defineProperty(window, "localStorage", { get: () => (order.push("localStorage"), get.call(window)) });
        window.addEventListener = (type, ...rest) => (type === "storage" && order.push(type), listen(type, ...rest));
        URL.createObjectURL = (blob) => (order.push("waiting"), createObjectURL(blob));
    """)
    assert ann.reload().text("#count") == "1 of 2 labelled"
    assert ann.page.evaluate("[...new Set(order)]") == ["waiting", "storage", "localStorage"]


def test_a_browser_with_no_indexeddb_says_so_and_still_saves(person, queue):
    ann = person(queue(["one"]))
    ann.page.add_init_script("delete window.indexedDB")
    assert ann.reload().text("#alert:visible").startswith("This browser cannot keep")
    assert len(loaded(ann.press("y").save())) == 1


def test_a_saved_file_is_opened_to_go_on_elsewhere(person, queue, tmp_path):
    ann = person(queue(["one", "two", "three"]))
    first = ann.text("main .text")
    saved = ann.press("y / h m Enter y").save()
    at_home = person(queue([first, "four"]))
    at_home.press("n n")
    (tmp_path / "other.jsonl").write_text('{"id": "a", "input": "one", "kind": true}\n')
    assert "nothing was opened" in at_home.open_file(tmp_path / "other.jsonl")
    at_home.reload()
    assert at_home.open_file(saved) == "Opened 2 outputs. It differs in 1 answer; those given here were kept."
    both = at_home.save()
    assert both != saved
    assert [example.labels["polite"] for example in loaded(both)] == [False, False, True]
    assert '"example.note": "hm"' in both.read_text()


def test_the_next_person_at_a_computer_starts_afresh(person, queue):
    ann = person(queue(["one", "two"])).press("y ?")
    ann.page.fill("#name", "Zoë B.")
    ann.page.on("dialog", lambda dialog: dialog.accept())
    with ann.page.expect_download() as saving:
        ann.page.click("#clear")
    ann.page.wait_for_selector("#count:text('0 of 2')")
    assert saving.value.suggested_filename == "labels.zoë-b.jsonl"


def test_a_browser_that_keeps_nothing_says_so_and_still_saves(person, queue):
    ann = person(queue(["one"]))
    ann.page.evaluate("() => { Storage.prototype.setItem = () => { throw new Error('full') } }")
    assert "cannot keep" in ann.press("y").text("#alert")
    assert len(loaded(ann.save())) == 1


def test_on_a_phone_the_question_stays_in_reach(person, queue):
    path = queue([{"source": "word " * 2000 + "x" * 500, "answer": "Hi"}], Review, Sourced)
    page = person(
        path, viewport={"width": 360, "height": 640}, has_touch=True, is_mobile=True, color_scheme="dark"
    ).page
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.locator(".active .options").bounding_box()["y"] < 600
    page.tap(".active .options button")
    page.wait_for_selector(".active h3:has-text('Which tone?')")  # A tap becomes a click a moment later.
    page.tap("#back")
    assert page.inner_text(".active [aria-pressed=true]").startswith("Yes")


def test_another_page_is_not_overwritten(queue, tmp_path):
    (tmp_path / "queue.html").write_text("<!doctype html><title>Mine</title>")
    with pytest.raises(InvalidUse, match="is not a label queue"):
        queue(["one"])


def test_two_people_label_real_transcripts_and_their_files_gate_a_judge(project, person, shared_data):
    project.module(f"""
        import json

        class Run(BaseModel):
            solved: bool = Field(description="Did the agent solve the task?")

        @pytest.fixture
        def judge(decision_judge):
            return decision_judge(Run, labels=os.environ.get("LABELS", "").split() or None)

        def test_outputs(judge):
            with open({str(shared_data / "taubench/transcripts.jsonl")!r}, encoding="utf-8") as file:
                judge.batch([json.loads(line)["messages"] for line in file][:30])

        @pytest.mark.skipif("LABELS" not in os.environ, reason="no labels yet")
        def test_gate(judge):
            assert_agreement(judge, at_least=0.9, max_missed=None)
    """)
    # The stand-in and the people take a run for solved unless it ended in a transfer. Bo differs on the first two.
    project.jev.answer = lambda state, *_: {"type": "noul", "noul": 0.02 if "transfer_to_human" in str(state) else 0.98}
    project.record("--evalr-label-queue=queue.html").stdout.fnmatch_lines(["To label: queue.html, 30 outputs"])
    ann, bo = person(project.path / "queue.html"), person(project.path / "queue.html")
    for who in (ann, bo):
        for number in range(30):
            if who is bo and number == 15:
                bo.reload()
            transferred = "Calls transfer_to_human" in who.page.text_content("main")
            who.press("n" if transferred != (who is bo and number < 2) else "y")
        assert "All labelled" in who.text("#end")
    files = {"LABELS": f"{ann.save()} {bo.save()}"}
    result = project.online("--evalr-record", "--evalr-label-queue=ties.html", env=files)
    result.assert_outcomes(passed=2)
    assert result.asked == 0
    result.stdout.fnmatch_lines(["*People tie on 2 labels*", "To label: ties.html, 2 outputs"])
    assert "people's kappa with each other" in result.text
