"""Where requests are caught: below mocks and vcrpy, in every thread, and never a judge's or an ignored host's."""

import threading
from contextvars import copy_context

import pytest
import requests
import vcr
from application_server import SSE

from pytest_evalr_decision import InvalidUse
from pytest_evalr_decision.common.http_bypass import as_judge_request


def test_aiohttp_with_forms_a_base_url_and_redirects(app, service):
    service.respond = lambda seen: (302, {"location": "/new"}, "") if seen.path == "/old" else service.echo(seen)
    app.module("""
        import aiohttp

        async def pieces():
            yield b"in "
            yield os.environb.get(b"PIECE", b"pieces")

        @pytest.mark.asyncio
        async def test_it():
            async with aiohttp.ClientSession(base_url=URL, raise_for_status=True) as session:
                form = aiohttp.FormData({"language": "en"})
                form.add_field("sound", b"la la", filename="a.txt")
                assert "la la" in await (await session.post("/form", data=form)).text()
                assert await (await session.post("/json", json=[1], expect100=True)).text() == "got [1]"
                assert await (await session.post("/stream", data=pieces())).text() == "got in pieces"
                moved = await session.get("/old")
                assert (moved.url.path, len(moved.history)) == ("/new", 1)
    """)
    assert app.round_trip(1).sent == 5
    changed = app.run(env={"PIECE": "others"})
    changed.stdout.fnmatch_lines(["*No recording for POST http://127.0.0.1/stream*"])
    assert changed.sent == 0


def test_paging_by_link_headers(app, service):
    def respond(seen):
        page = int(seen.path[-1])
        return (
            200,
            {"link": f'<{service.url}/?token=a1B2c3D4e5F6&page={page + 1}>; rel="next"'} if page < 3 else {},
            ".",
        )

    service.respond = respond
    app.module("""
        def test_it():
            url, pages = f"{URL}/?page=1", 0
            while url:
                url, pages = requests.get(url).links.get("next", {}).get("url"), pages + 1
            assert pages == 3
    """)
    app.record().assert_outcomes(passed=1)
    service.stop()
    service.start()
    app.replays(1)
    assert "a1B2c3" not in app.cassette


def test_classes_and_connections_from_before_the_test_are_caught(app):
    app.module("""
        import httpx
        from contextlib import closing
        from http.client import HTTPConnection

        del pytestmark
        session, client = requests.Session(), httpx.Client()

        def test_unmarked_opens_the_connections():
            session.post(URL), client.post(URL)

        @pytest.mark.evalr_cassette
        def test_it():
            with session, closing(client):
                assert session.post(URL, data=iter([b"a", b"b"])).text == "got ab"
                assert client.post(URL, content="c").text == "got c"
            connection = HTTPConnection(URL.removeprefix("http://"))
            connection.connect()
            for text in (b"d", b"e"):
                connection.request("POST", "/", text)
                assert connection.getresponse().read() == b"got " + text
    """)
    assert app.record().sent == 6
    replayed = app.run()
    replayed.assert_outcomes(passed=2)
    assert replayed.sent == 2


def test_what_respx_mocks_is_left_alone(app):
    app.module("""
        import httpx, respx

        def test_it():
            with respx.mock:
                respx.get(f"{URL}/mocked").respond(500)
                respx.post(f"{URL}/real").pass_through()
                assert httpx.get(f"{URL}/mocked").status_code == 500
                assert httpx.post(f"{URL}/real", content="a").text == "got a"
    """)
    app.round_trip(1)
    assert len(app.lines) == 1


def test_an_ignored_host_may_stream_without_end_and_lend_its_socket(app, service):
    service.respond = lambda seen: (200, SSE | {"content-length": 10**6}, "data: first\n\n")
    app.module("""
        import aiohttp, socket

        pytestmark = pytest.mark.evalr_cassette(ignore_hosts=["127.0.0.1"])

        def test_httpx():
            with httpx2.stream("GET", URL, timeout=60) as response:
                assert next(response.iter_lines()) == "data: first"

        def test_requests():
            with requests.get(URL, stream=True, timeout=60) as response:
                assert isinstance(response.raw.connection.sock, socket.socket)  # As docker-py takes it.
                assert response.raw.read(11) == b"data: first"

        @pytest.mark.asyncio
        async def test_aiohttp():
            async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(60)) as client, client.get(URL) as response:
                assert await response.content.readline() == b"data: first\\n"
    """)
    app.run().assert_outcomes(passed=3)


def test_a_judge_that_is_asking_frees_no_other_thread_from_a_vcr_cassette(service, tmp_path):
    asking, done = threading.Event(), threading.Event()

    def judge():
        with as_judge_request():
            requests.post(service.url, data="the judge's")
            asking.set()
            done.wait(30)

    with vcr.use_cassette(tmp_path / "theirs.yaml", record_mode="none"):
        thread = threading.Thread(target=judge)
        thread.start()
        try:
            assert asking.wait(30)
            with pytest.raises(vcr.errors.CannotOverwriteExistingCassetteException):
                requests.post(service.url, data="the application's")
        finally:
            done.set()
            thread.join()
    assert [seen.body for seen in service.seen] == [b"the judge's"]


def test_a_vcrpy_that_cannot_be_told_to_ignore_a_judge_is_refused(monkeypatch):
    monkeypatch.setattr(vcr.cassette, "Cassette", type("Renamed", (), {"__init__": lambda self, path: None}))
    with pytest.raises(InvalidUse, match="Install vcrpy"):
        copy_context().run(as_judge_request().__enter__)


def test_a_failed_assertion_points_at_the_marked_test(app):
    app.module("""
        def test_it():
            assert_holds(post("apologises=0.1"), "apologises")
    """)
    result = app.record("--tb=short")
    result.stdout.fnmatch_lines(["test_app.py:*: in test_it", "*assert_holds(*", "E*1 wrong of 1*"], consecutive=True)
