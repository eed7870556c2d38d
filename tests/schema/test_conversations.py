"""Every provider's messages are read as the same conversation, as dicts and as their SDK's objects."""

import json
from typing import Any

import pytest
from anthropic.types import Message, MessageParam
from google.genai import types as genai
from openai.types.chat import ChatCompletion, ChatCompletionMessage, ChatCompletionMessageParam
from openai.types.responses import ResponseOutputItem
from pydantic import BaseModel, TypeAdapter, create_model
from pydantic_ai import messages as ai
from pydantic_core import to_jsonable_python

from pytest_evalr_decision import Dataset, InputFormatter, InvalidInput, InvalidLabels
from pytest_evalr_decision.inputs.formatting import render

ASKED, ARGS, RESULT, ANSWER = "Close it.", {"account": 7}, '{"closed":true}', "It is closed."
STATE = {
    "text": ASKED,
    "done": [
        {"assistant": "One moment."},
        {"tool_call": {"name": "close", "args": ARGS}},
        {"tool_return": {"name": "close", "content": RESULT}},
        {"assistant": ANSWER},
    ],
}


class Fine(BaseModel):
    fine: bool


def state(input, inputs=None):
    return render(input, inputs, InputFormatter()).state


def chat(id):
    call = {"id": id, "type": "function", "function": {"name": "close", "arguments": json.dumps(ARGS)}}
    return [
        {"role": "user", "content": [{"type": "text", "text": ASKED}]},
        {"role": "assistant", "content": "One moment.", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": id, "content": RESULT},
        {"role": "assistant", "content": ANSWER, "refusal": None, "annotations": []},
    ]


def chat_objects(id):
    return [ChatCompletionMessage(**each) if each["role"] == "assistant" else each for each in chat(id)]


def responses(id):
    def said(text):
        content = [{"type": "output_text", "text": text, "annotations": []}]
        return {"type": "message", "id": f"msg_{id}", "role": "assistant", "status": "completed", "content": content}

    return [
        {"role": "user", "content": [{"type": "input_text", "text": ASKED}]},
        {"type": "reasoning", "id": f"rs_{id}", "summary": [], "encrypted_content": id},
        said("One moment."),
        {"type": "function_call", "id": f"fc_{id}", "call_id": id, "name": "close", "arguments": json.dumps(ARGS)},
        {"type": "function_call_output", "call_id": id, "output": RESULT},
        said(ANSWER),
    ]


def responses_objects(id):
    return [TypeAdapter(ResponseOutputItem).validate_python(each) if "id" in each else each for each in responses(id)]


def anthropic(id):
    call = {"type": "tool_use", "id": id, "name": "close", "input": ARGS}
    result = {"type": "tool_result", "tool_use_id": id, "content": [{"type": "text", "text": RESULT}]}
    return [
        {"role": "user", "content": [{"type": "text", "text": ASKED, "cache_control": {"type": "ephemeral"}}]},
        {"role": "assistant", "content": [{"type": "text", "text": "One moment."}, call]},
        {"role": "user", "content": [result]},
        {"role": "assistant", "content": [{"type": "text", "text": ANSWER}]},
    ]


def anthropic_objects(id):
    asked, calling, result, answer = anthropic(id)
    about = {"id": id, "type": "message", "model": id, "usage": {"input_tokens": len(id), "output_tokens": 1}}
    return [asked, calling | {"content": Message(**calling, **about).content}, result, Message(**answer, **about)]


def gemini(id):
    call = {"functionCall": {"id": id, "name": "close", "args": ARGS}, "thoughtSignature": (2 * id).encode().hex()}
    return [
        {"role": "user", "parts": [{"text": ASKED}]},
        {"role": "model", "parts": [{"text": "One moment."}, call]},
        {"role": "user", "parts": [{"function_response": {"id": id, "name": "close", "response": json.loads(RESULT)}}]},
        {"role": "model", "parts": [{"text": ANSWER}, {"text": "", "thoughtSignature": (2 * id).encode().hex()}]},
    ]


def gemini_objects(id):
    contents = [genai.Content.model_validate(each) for each in gemini(id)]
    contents[1].parts[1].thought_signature = b"\x00\xff" + id.encode()
    return contents


def gemini_dumped(id):
    return [content.model_dump() for content in gemini_objects(id)]


def bedrock(id):
    call = {"toolUse": {"toolUseId": id, "name": "close", "input": ARGS}}
    result = {"toolResult": {"toolUseId": id, "content": [{"text": RESULT}], "status": "success"}}
    return [
        {"role": "user", "content": [{"text": ASKED}, {"cachePoint": {"type": "default"}}]},
        {"role": "assistant", "content": [{"text": "One moment."}, call]},
        {"role": "user", "content": [result]},
        {"role": "assistant", "content": [{"text": ANSWER}]},
    ]


def langchain_core(module="messages"):
    return pytest.importorskip(f"langchain_core.{module}", reason="it is installed by `tox -e langchain`")


def langchain(id):
    calls = [{"name": "close", "args": ARGS, "id": id}]
    also = {"tool_calls": chat(id)[1]["tool_calls"], "refusal": None}
    messages = {
        "human": {"content": ASKED, "id": id},
        "ai": {"content": anthropic(id)[1]["content"], "tool_calls": calls, "additional_kwargs": also},
        "tool": {"content": RESULT, "tool_call_id": id, "name": "close"},
        "AIMessageChunk": {"content": ANSWER, "response_metadata": {"created": id}},
    }
    return [{"type": kind, "data": data} for kind, data in messages.items()]


def langchain_objects(id):
    return langchain_core().messages_from_dict(langchain(id))


def langchain_serialized(id):
    return langchain_core("load").dumpd(langchain_objects(id))


def pydantic_ai_objects(id):
    return [
        ai.ModelRequest([ai.UserPromptPart(ASKED)]),
        ai.ModelResponse([ai.TextPart("One moment."), ai.ToolCallPart("close", ARGS, id)]),
        ai.ModelRequest([ai.ToolReturnPart("close", RESULT, id)]),
        ai.ModelResponse([ai.TextPart(ANSWER)]),
    ]


def pydantic_ai(id):
    return to_jsonable_python(pydantic_ai_objects(id))


AS_JSON = [chat, responses, anthropic, gemini, bedrock, langchain, langchain_serialized, pydantic_ai]
AS_OBJECTS = [chat_objects, responses_objects, anthropic_objects, langchain_objects, pydantic_ai_objects]
AS_OBJECTS += [gemini_objects, gemini_dumped]


@pytest.mark.parametrize("messages", AS_JSON + AS_OBJECTS)
def test_every_provider_gives_the_same_conversation_whatever_the_ids(messages):
    run = create_model("Run", messages=list[Any])
    assert state(messages("call_1")) == state(messages("another")) == STATE
    as_field = state({"messages": pydantic_ai_objects("call_1")})
    assert 'tool_call: {"name": "close", "args": {"account": 7}}' in as_field
    assert state({"messages": messages("a")}) == state({"messages": messages("b")}, run) == as_field
    assert state({"runs": [{"log": messages("a")}]}) == state({"runs": [{"log": pydantic_ai_objects("b")}]})


@pytest.mark.parametrize("messages", AS_JSON)
@pytest.mark.parametrize("inputs", [None, create_model("Run", messages=list[dict])])
def test_a_labels_file_holds_the_same_conversation(tmp_path, messages, inputs):
    (path := tmp_path / "labels.jsonl").write_text(json.dumps({"messages": messages("a"), "fine": True}))
    expected = state({"messages": messages("b")} if inputs else messages("b"))
    dataset = Dataset.load(path, input_type=inputs, verdict_type=Fine)
    dataset.save(saved := tmp_path / "saved.csv")
    for (example,) in (dataset, Dataset.load(saved, input_type=inputs, verdict_type=Fine)):
        assert state(example.input, inputs) == expected


@pytest.mark.parametrize(
    ("kind", "messages"),
    [
        (ChatCompletionMessageParam, chat),
        (MessageParam, anthropic),
        (genai.Content, gemini_objects),
        ("BaseMessage", langchain_objects),
        ("AnyMessage", langchain_objects),
    ],
)
def test_a_field_of_the_sdks_own_type_keeps_its_calls_however_often_it_is_judged(kind, messages):
    kind = getattr(langchain_core(), kind) if isinstance(kind, str) else kind
    run = create_model("Run", messages=list[kind])(messages=messages("a"))
    assert state(run) == state(run) == state({"messages": chat("a")})


def test_one_reply_is_a_conversation_too():
    expected = {"history": STATE["done"][:2]}
    choice = {"index": 0, "finish_reason": "tool_calls", "message": chat("a")[1]}
    completion = ChatCompletion(id="a", created=1, model="m", object="chat.completion", choices=[choice])
    response = {"object": "response", "id": "a", "output": responses("a")[1:4]}
    generated = genai.GenerateContentResponse(candidates=[{"content": gemini_objects("a")[1]}], response_id="a")
    conversed = {"output": {"message": bedrock("a")[1]}, "stopReason": "tool_use"}
    messages = (chat_objects("a")[1], gemini_objects("a")[1], langchain("a")[1]["data"] | {"type": "ai"})
    for reply in (*messages, anthropic("a")[1], bedrock("a")[1], completion, response, generated, conversed):
        assert state(reply) == expected
    assert state({"reply": anthropic_objects("a")[3]}) == f"## reply\nassistant: {ANSWER}"


@pytest.mark.parametrize("messages", [chat, responses, anthropic, bedrock])
def test_no_id_of_a_lone_message_is_judged(messages):
    for first, second in zip(messages("first"), messages("second"), strict=True):
        if first.get("type") != "reasoning":
            assert state(first) == state(second)
            assert state({"reply": first}) == state({"reply": second})


def test_the_tools_that_geminis_client_ran_are_judged():
    *turns, last = gemini_objects("a")
    reply = genai.GenerateContentResponse(candidates=[{"content": last}], automatic_function_calling_history=turns)
    assert state(reply) == state(reply.model_dump(mode="json", by_alias=True)) == STATE
    reply.candidates = None
    assert state(reply)["done"][:-1] == STATE["done"][:-1]


def test_what_comes_beside_a_reply_is_kept_but_is_no_reply():
    searched = {"grounding_metadata": {"web_search_queries": ["delete_db"]}}
    reply = genai.GenerateContentResponse(candidates=[{"content": gemini_objects("a")[-1]} | searched])
    assert state(reply)["history"][-1] == {"other": {"with the reply": searched}}
    completion = {"object": "chat.completion", "choices": [{"message": chat("a")[-1]}], "question": ASKED}
    assert state(completion)["history"][-1] == {"other": {"with the reply": {"question": ASKED}}}
    with pytest.raises(InvalidInput, match="is empty"):
        state(completion | {"choices": [{"message": {"role": "assistant", "content": ""}}]})


@pytest.mark.parametrize(
    ("message", "entries"),
    [
        ({"role": "developer", "content": "Be kind."}, [{"system": "Be kind."}]),
        ({"parts": ["Hi"]}, [{"user": "Hi"}]),
        ({"role": "model", "parts": [{"text": "Hm.", "thought": True}]}, [{"thinking": "Hm."}]),
        (
            {"role": "model", "parts": [{"executableCode": {"code": "1"}}, {"codeExecutionResult": {"output": "1"}}]},
            [
                {"tool_call": {"name": "code_execution", "args": {"code": "1"}}},
                {"tool_return": {"name": "code_execution", "content": "1"}},
            ],
        ),
        (("human", "Hi"), [{"user": "Hi"}]),
        ({"role": "assistant", "content": None, "refusal": "No."}, [{"assistant": "No."}]),
        ({"role": "assistant", "content": "Hi", "name": "billing"}, [{"speaker": "billing"}, {"assistant": "Hi"}]),
        ({"role": "assistant", "content": "Hi", "stars": 0}, [{"assistant": "Hi"}, {"other": {"stars": 0}}]),
        (
            {"role": "assistant", "content": [{"type": "thinking", "thinking": "Hm.", "signature": "x"}]},
            [{"thinking": "Hm."}],
        ),
        (
            {"role": "assistant", "content": None, "function_call": {"name": "close", "arguments": '{"account": NaN'}},
            [{"tool_call": {"name": "close", "args": '{"account": NaN'}}],
        ),
        (
            {"type": "ai", "content": "", "invalid_tool_calls": [{"name": "close", "args": "{", "error": None}]},
            [{"tool_call": {"name": "close", "args": "{"}}],
        ),
        (
            {"type": "web_search_call", "id": "a", "status": "completed", "action": {"query": "fees"}},
            [{"tool_call": {"name": "web_search", "args": {"action": {"query": "fees"}}}}],
        ),
        (
            {"type": "mcp_call", "id": "a", "name": "close", "arguments": "", "error": "denied"},
            [
                {"tool_call": {"name": "close", "args": {}}},
                {"tool_return": {"name": "close", "content": "Error: denied"}},
            ],
        ),
    ],
)
def test_nothing_in_a_message_is_dropped(message, entries):
    assert state([message]) == {"history": entries}


def test_results_follow_the_order_of_their_calls():
    calls = [{"type": "tool_use", "id": city, "name": "weather", "input": {"city": city}} for city in ("Oslo", "Rome")]
    rome = {"type": "tool_result", "tool_use_id": "Rome", "content": "down", "is_error": True}
    oslo = {"type": "tool_result", "tool_use_id": "Oslo", "content": "cold"}
    history = state([{"role": "assistant", "content": calls}, {"role": "user", "content": [rome, oslo]}])["history"]
    assert [entry["tool_return"]["content"] for entry in history[2:]] == ["cold", "Error: down"]


def test_results_without_ids_keep_their_own_tools():
    calls = [{"functionCall": {"name": name}} for name in ("lock", "close")]
    results = [{"functionResponse": {"name": name, "response": {"did": name}}} for name in ("lock", "close")]
    history = state([{"role": "model", "parts": calls}, {"role": "function", "parts": results}])["history"]
    assert history[2:] == [{"tool_return": {"name": n, "content": f'{{"did":"{n}"}}'}} for n in ("lock", "close")]


@pytest.mark.parametrize(
    ("message", "named"),
    [
        ({"role": "narrator", "content": "Later."}, "unknown role `narrator`"),
        ({"role": "user", "content": [{"type": "hologram"}]}, "unknown type `hologram`"),
        ({"type": "item_reference", "id": "a"}, "unknown type `item_reference`"),
        ({"role": "user", "content": [{"type": "file", "file": {"file_id": "a"}}]}, "`file` block, which is an image"),
        ({"role": "user", "parts": [{"text": "Hi", "hologram": 1}]}, "unknown key `hologram`"),
        ({"role": "user", "parts": [{"fileData": {"fileUri": "a"}}]}, "`file_data` part, which is an image"),
        ({"role": "user", "content": [{"image": {"source": {"s3Location": "a"}}}]}, "block that is an image"),
        ("Hi", "is a str"),
    ],
)
def test_what_is_unknown_is_named(tmp_path, message, named):
    messages = [*chat("a"), message]
    with pytest.raises(InvalidInput, match=f"Message 5 of the conversation .*{named}"):
        state(messages)
    (path := tmp_path / "labels.jsonl").write_text(json.dumps({"messages": messages, "fine": True}))
    with pytest.raises(InvalidLabels, match=named):
        Dataset.load(path, verdict_type=Fine)


@pytest.mark.parametrize(
    "rows",
    [
        [{"role": "user", "content": "Hi"}, {"role": "agent", "content": "Hello"}],
        [{"role": "user", "name": "Ann"}],
        [{"parts": ["bolt", "nut"]}],
        [{"type": "video", "source": "advert"}],
    ],
)
def test_other_rows_in_a_field_are_judged_whole(rows):
    assert state({"rows": rows}) == "\n".join(["## rows", *map(json.dumps, rows)])


@pytest.mark.parametrize("messages", [chat, gemini, bedrock])
def test_a_recording_of_messages_as_json_is_found(project, messages):
    project.module(f"""
        import json
        MESSAGES = {messages("a")}
        def test_it(decision_judge):
            as_json = "\\n".join(["## messages", *map(json.dumps, MESSAGES)])
            decision_judge(Quality)(as_json if os.environ.get("BEFORE") else dict(messages=MESSAGES))
    """)
    project.record(env={"BEFORE": "1"}).assert_outcomes(passed=1)
    project.run().assert_outcomes(passed=1)


@pytest.mark.parametrize("messages", [anthropic, bedrock])
def test_a_recording_of_a_lone_message_as_fields_is_found(project, messages):
    project.module(f"""
        import json
        MESSAGE = {messages("a")[1]}
        def test_it(decision_judge):
            as_json = "\\n".join(["## role", "assistant", "", "## content", *map(json.dumps, MESSAGE["content"])])
            decision_judge(Quality)(as_json if os.environ.get("BEFORE") else MESSAGE)
    """)
    project.record(env={"BEFORE": "1"}).assert_outcomes(passed=1)
    project.run().assert_outcomes(passed=1)


TRANSCRIPTS = """
import json

class Solved(BaseModel):
    {field}: bool

def test_labelled(decision_judge):
    decision_judge(Solved, labels="labels.jsonl")

@pytest.mark.parametrize("index", range({count}))
def test_judged(decision_judge, index):
    row = json.loads(LINES[index])
    decision_judge(Solved)(row["messages"])

with open("labels.jsonl", encoding="utf-8") as file:
    LINES = list(file)
"""


@pytest.mark.parametrize(
    ("name", "field", "count"),
    [("data/taubench/transcripts.jsonl", "solved", 40), ("inputs/tool-calls.jsonl", "resolved", 2)],
)
def test_real_transcripts_are_judged_labelled_and_replayed_with_their_calls(project, shared_data, name, field, count):
    written = (shared_data.parent / name).read_text("utf-8")
    project.write("labels.jsonl", written)
    project.module(TRANSCRIPTS.format(field=field, count=count))
    recorded = project.record()
    recorded.assert_outcomes(passed=count + 1)
    assert recorded.asked == count  # A label and a test share one request.
    messages = [message for line in written.splitlines() for message in json.loads(line)["messages"]]
    states = [request["state"] for request in project.jev.requests]
    entries = [entry for state in states for entry in state.get("history", []) + state.get("done", [])]
    assert sum("tool_call" in entry for entry in entries) == sum(len(m.get("tool_calls") or ()) for m in messages)
    assert sum("tool_return" in entry for entry in entries) == sum(m["role"] == "tool" for m in messages)
    project.run().assert_outcomes(passed=count + 1)


@pytest.mark.parametrize(
    "reply",
    [
        ChatCompletionMessage(role="assistant", content=None),
        {"role": "assistant", "content": ""},
        [{"role": "assistant", "content": " "}],
        [ai.ModelResponse([ai.TextPart("")])],
        genai.Content(role="model"),
        genai.GenerateContentResponse(candidates=[{"finish_reason": "SAFETY"}]),
    ],
)
def test_a_reply_with_no_content_is_empty(reply):
    for input in (reply, {"reply": reply}):
        with pytest.raises(InvalidInput, match="is empty"):
            state(input)
    assert ASKED in state({"request": ASKED, "reply": reply})


def test_results_with_keys_of_their_own_are_put_in_the_order_of_their_calls():
    calls = [{"id": id, "function": {"name": "close", "arguments": "{}"}} for id in "ab"]
    results = [{"role": "tool", "tool_call_id": id, "content": id, "host": id} for id in "ba"]
    done = state([{"role": "user", "content": ASKED}, {"role": "assistant", "tool_calls": calls}, *results])["done"]
    assert done[2:] == [
        entry for id in "ab" for entry in ({"tool_return": {"name": "close", "content": id}}, {"other": {"host": id}})
    ]
