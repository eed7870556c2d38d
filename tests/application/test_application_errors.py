"""Errors are never stored, and no test is green because of one."""

import json

import pytest
from application_server import JSON, SSE, chat_chunks, sse, text_events

from pytest_evalr_decision.cassettes.http.faults import fault_in

CHAT, MESSAGES = chat_chunks(["a", "b"]), text_events(["a", "b"])
CREATED = {"type": "response.created"}
CUT, ERROR = "a stream that was cut short", "a stream that ended in an error"


def test_a_test_that_passed_on_an_error_fails(app, service):
    replies = [(status, JSON, {}) for status in (400, 401, 403, 404, 408, 429, 500, 529)]
    replies += [
        None,
        (200, SSE, sse(*CHAT[:1])),
        (200, JSON, '{"a": '),
        (200, {"content-encoding": "gzip"}, b"\x1f\x8b"),
    ]
    service.script = list(replies)
    app.module(f"""
        @pytest.mark.parametrize("n", range({len(replies)}))
        def test_it(n):
            try:
                httpx2.post(URL, params={{"n": n}})
            except Exception:
                pass
    """)
    result = app.record()
    result.assert_outcomes(failed=len(replies))
    for fault in ("got HTTP 529", "got no answer (RemoteProtocolError", CUT, "a damaged gzip", "keep_statuses=[400]"):
        assert fault in result.text
    assert app.lines == []
    app.round_trip(len(replies))


def test_an_error_that_the_client_retried_leaves_only_the_answer(app, service):
    service.script = [(429, JSON, {}), (500, JSON, {})]
    app.module("def test_it(): assert chat('hi') == 'You said: hi'")
    assert app.round_trip(1).sent == 3
    assert len(app.lines) == 1


def test_a_bad_key_is_tried_once(app):
    app.module("@pytest.mark.parametrize('text', 'abc')\ndef test_it(text): chat(text)")
    result = app.record(key="wrong-key-0123")
    result.assert_outcomes(failed=3)
    assert (result.sent, app.lines) == (1, [])
    assert "got HTTP 401. Errors are never recorded. Check the API key" in result.text
    assert "_base_client" not in result.text


def test_a_200_that_reports_failure_is_not_stored_unless_it_is_the_answer_under_test(app, service):
    failed = {"id": "r", "object": "response", "status": "failed", "error": {"code": "server_error"}, "output": []}
    service.respond = lambda seen: (200, JSON, failed)
    app.module("def test_it(): post('')")
    app.record().stdout.fnmatch_lines(
        ["*got an error in the body of an HTTP 200.*keep_statuses=[[]200]*", "*1 failed*"]
    )
    assert app.lines == []
    app.module("@pytest.mark.evalr_cassette(keep_statuses=[200])\ndef test_it(): post('')")
    app.round_trip(1)


def test_a_status_under_test_can_be_kept(app, service):
    service.script = [(422, JSON, {"error": "too long"})]
    app.module("""
        @pytest.mark.evalr_cassette(keep_statuses=[422])
        def test_it():
            assert requests.post(URL).status_code == 422
    """)
    app.round_trip(1)


@pytest.mark.parametrize(
    ("stream", "fault"),
    [
        (sse(*CHAT) + "data: [DONE]\n\n", None),
        (sse(*CHAT), None),
        (sse(*CHAT[:-1]), CUT),
        (sse(*CHAT[:-1], {"error": {"message": "overloaded"}}) + "data: [DONE]\n\n", ERROR),
        (sse(*MESSAGES, named=True).replace("\n", "\r\n"), None),
        (sse(*MESSAGES[:-1], named=True), CUT),
        (sse(*MESSAGES[:3], named=True) + "event: error\ndata: overloaded\n\n", ERROR),
        (sse(CREATED, {"type": "response.completed", "response": {"error": None}}), None),
        (sse(CREATED), CUT),
        (sse(CREATED, {"type": "response.failed"}), ERROR),
        (sse({"candidates": [{"finishReason": "STOP"}]}), None),
        (sse({"candidates": [{"content": {}}]}), CUT),
        ("data: an error is a word too\n\n", None),
        ("data: one\n\ndata: tw", CUT),
        ("", CUT),
    ],
    ids=lambda value: str(len(value or "")),
)
def test_streams(stream, fault):
    assert fault_in("POST", 200, SSE, stream.encode(), ()) == fault


@pytest.mark.parametrize(
    ("body", "is_fault"),
    [
        ({"error": {"code": 502}}, True),
        ({"error": None}, False),
        ({"job": 1, "error": "disk full"}, False),
        ({"object": "response", "status": "failed", "error": None}, True),
        ({"object": "response", "status": "incomplete", "error": None}, False),
        ({"choices": [{"finish_reason": "error"}]}, True),
        ({"errors": [{"message": "rate limited"}], "data": None}, True),
        ({"errors": [{"code": 3040}], "success": False, "result": None}, True),
        ({"job": 1, "status": "failed"}, False),
        ({"ok": False}, False),
        ({"ok": False, "error": "wrong password"}, False),
        ({"ok": False, "error": "ratelimited"}, True),
        ({"status": "error", "message": "Try later."}, True),
        ({"job": 1, "status": "error"}, False),
        ({"jsonrpc": "2.0", "id": 1, "error": {"code": -32603}}, True),
        ({"jsonrpc": "2.0", "id": 1, "error": {"code": -32601}}, False),
    ],
)
def test_an_error_inside_a_200(body, is_fault):
    assert (fault_in("POST", 200, JSON, json.dumps(body).encode(), ()) is not None) == is_fault


def test_a_test_that_failed_on_a_real_token_cannot_pass_on_its_placeholder(app, service):
    service.respond = lambda seen: (200, {"content-type": "application/json"}, {"access_token": "opaque/token+4711=="})
    app.module("def test_it(): assert 'opaque' not in requests.post(f'{URL}/token').json()['access_token']")
    app.record().assert_outcomes(failed=1)
    app.run().stdout.fnmatch_lines(["*No recording for POST */token*"])
