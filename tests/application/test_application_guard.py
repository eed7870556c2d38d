"""A marked test reaches no server but those that it ignores."""

import socket

import pytest

from pytest_evalr_decision.cassettes.cassette import decode
from pytest_evalr_decision.cassettes.http.clients import for_sockets

RAW = """
import socket

ADDRESS = (os.environ.get("HOST", "127.0.0.1"), int(URL.rpartition(":")[2]))
GET = b"GET /raw HTTP/1.0\\r\\n\\r\\n"

def test_socket():
    try:
        with socket.create_connection(ADDRESS) as connection:
            connection.sendall(GET), connection.recv(99)
    except Exception:
        pass

@pytest.mark.asyncio
async def test_asyncio():
    reader, writer = await asyncio.open_connection(*ADDRESS)
    writer.write(GET), await reader.read(), writer.close()
"""


def test_a_client_that_cannot_be_recorded_is_stopped_at_the_socket(app):
    app.module(RAW)
    for result in (app.record(), app.run()):
        result.assert_outcomes(failed=2)
        result.stdout.fnmatch_lines(["*opens a connection on port * to 127.0.0.1, which cannot be recorded*ignore_h*"])
        assert result.sent == 0

    app.project.ini("evalr_ignore_hosts = *.example.com LocalHost")
    for result in (app.run(env={"HOST": "localhost"}), app.run()):
        result.assert_outcomes(passed=2)
        assert result.sent == 2


def test_a_connection_that_an_unmarked_test_left_open_is_stopped_too(app):
    app.module("""
        import socket

        del pytestmark
        pool = []

        def test_unmarked():
            pool.append(socket.create_connection(("127.0.0.1", int(URL.rpartition(":")[2]))))

        @pytest.mark.evalr_cassette
        def test_marked():
            with pool.pop() as connection:
                connection.sendall(b"GET / HTTP/1.0\\r\\n\\r\\n"), connection.recv(99)
    """)
    result = app.run()
    result.stdout.fnmatch_lines(["*uses a connection on port * to 127.0.0.1*", "*1 failed, 1 passed*"])
    assert result.sent == 0


def test_a_connection_that_an_import_opened_is_stopped_but_a_server_or_a_debugger_may_send(app):
    app.module("""
        import socket

        listener = socket.create_server(("127.0.0.1", 0))
        client = socket.create_connection(listener.getsockname())
        accepted, _ = listener.accept()

        def test_client():
            client.sendall(b"a")

        def test_server_and_debugger():
            accepted.sendall(b"b")
            exec("client.sendall(b'c')", {"__name__": "_pydevd_bundle.command", "client": client})

        @pytest.mark.evalr_cassette(ignore_hosts=["localhost"])
        def test_ignored():
            with listener, client, accepted:
                client.sendall(b"d")
                assert accepted.recv(2, socket.MSG_WAITALL) == b"cd"
    """)
    app.run().stdout.fnmatch_lines(["*uses a connection on port * to 127.0.0.1*", "FAILED*test_client*", "*2 passed*"])


def test_a_connection_that_an_import_opened_is_used_only_if_its_own_host_is_ignored(app):
    app.module("""
        import socket

        listener = socket.create_server(("127.0.0.2", 0))
        client = socket.create_connection(listener.getsockname())

        @pytest.fixture(autouse=True)
        def names(monkeypatch):
            addresses = {"db.invalid": "127.0.0.2", "other.invalid": "127.0.0.3"}
            monkeypatch.setattr(socket, "getaddrinfo", lambda host, port: [(0, 0, 0, "", (addresses[host], 0))])

        @pytest.mark.evalr_cassette(ignore_hosts=["other.invalid", "*.invalid.invalid"])
        @pytest.mark.parametrize("send", [lambda: client.sendall(b"a"), lambda: client.sendmsg([b"a"])])
        def test_another_host(send):
            send()

        @pytest.mark.evalr_cassette(ignore_hosts=["db.invalid"])
        def test_its_own():
            with listener, client, listener.accept()[0] as accepted:
                client.sendall(b"b")
                assert accepted.recv(9) == b"b"
    """)
    result = app.run()
    result.assert_outcomes(failed=2, passed=1)
    result.stdout.fnmatch_lines(["*uses a connection on port * to 127.0.0.2*", "FAILED*test_another_host*"])


def test_a_datagram_is_refused_and_a_metric_is_dropped_unless_the_test_listens_for_it(app, monkeypatch):
    app.module("""
        import socket

        ADDRESS = ("127.0.0.1", int(os.environ["PORT"]))

        @pytest.fixture
        def udp():
            with socket.socket(type=socket.SOCK_DGRAM) as made:
                yield made

        def test_sendto(udp): assert udp.sendto(b"to", ADDRESS) == 2
        def test_send(udp): udp.connect(ADDRESS), udp.send(b"on")
        def test_sendmsg(udp): udp.sendmsg([b"msg"], [], 0, ADDRESS)
        def test_own_address(udp): udp.connect(ADDRESS), udp.getsockname()
    """)
    with socket.socket(type=socket.SOCK_DGRAM) as server:
        server.bind(("127.0.0.1", 0))
        monkeypatch.setenv("PORT", str(port := server.getsockname()[1]))
        result = app.run()
        result.assert_outcomes(failed=3, passed=1)
        result.stdout.fnmatch_lines([f"*sends a datagram on port {port} to 127.0.0.1*ignore_hosts*"])
        monkeypatch.setattr(for_sockets, "_TELEMETRY", {port})
        app.round_trip(4)
        server.sendto(b"the first", server.getsockname())
        assert server.recv(9) == b"the first"

    app.module("""
        import socket
        from pytest_evalr_decision.cassettes.http.clients import for_sockets

        def test_listens(monkeypatch):
            with socket.socket(type=socket.SOCK_DGRAM) as own:
                monkeypatch.setattr(for_sockets, "_TELEMETRY", {0})  # A fixed port might be taken.
                own.bind(("127.0.0.1", 0))
                own.sendto(b"x:1|c", ("127.0.0.1", 0))
    """)
    for result in (app.record(), app.run()):
        result.stdout.fnmatch_lines(["*sends a datagram on port 0 to 127.0.0.1*ignore_hosts*", "*1 failed*"])


def test_a_shared_fixture_that_is_fetched_by_name_is_recorded_or_refused(app):
    app.module("""
        del pytestmark

        @pytest.fixture(scope="module")
        def written(): return post("written")

        @pytest.fixture(scope="module")
        def token(): return post("token")

        @pytest.fixture(scope="module")
        def computed(token): return token

        @pytest.fixture(scope="module")
        def offline(): return 1

        def test_unmarked(written, computed, offline): pass

        @pytest.mark.evalr_cassette
        def test_written(request):
            assert request.getfixturevalue("written") == "got written"
            assert request.getfixturevalue("OFFLINE".lower()) == 1

        @pytest.mark.evalr_cassette
        def test_computed(request): request.getfixturevalue("COMPUTED".lower())
    """)
    for result, sent in ((app.record(), 2), (app.run(), 1)):
        result.stdout.fnmatch_lines(["*gets the fixture computed*usefixtures*", "FAILED*test_computed*", "*2 passed*"])
        assert result.sent == sent


LATE = """
import socket, threading
from concurrent.futures import ThreadPoolExecutor

del pytestmark
go, pool, late = threading.Event(), ThreadPoolExecutor(1), []

def work():
    go.wait()
    if "RAW" in os.environ:
        socket.create_connection(("127.0.0.1", int(URL.rpartition(":")[2]))).close()
    return post("late")

@pytest.mark.evalr_cassette
def test_starts():
    late.extend([threading.Thread(target=work), pool.submit(work)])
    late[0].start()

def test_unmarked():
    go.set(), late[0].join()
    with pool:
        assert late[1].result() == "got late"
        assert pool.submit(post, "its own").result() == "got its own"
"""


def test_a_thread_that_outlives_its_test_is_still_recorded_and_guarded(app):
    app.module(LATE)
    for result, sent in ((app.record(), 3), (app.run(), 1)):
        result.assert_outcomes(passed=2)
        assert result.sent == sent
    raw = app.run("-Wignore", env={"RAW": "1"})
    raw.stdout.fnmatch_lines(
        ["*opens a connection on port * to 127.0.0.1*", "*thread that test_starts left running*", "*1 failed*"]
    )


def test_a_late_call_is_not_another_marked_test_s_but_a_job_that_it_queues_is(app):
    app.module("""
        import queue, threading

        go, jobs, late = threading.Event(), queue.Queue(), []

        def work():
            for text in iter(jobs.get, None):
                post(text)

        def test_starts():
            late.extend([threading.Thread(target=lambda: go.wait() and post("late")), threading.Thread(target=work)])
            late[0].start(), late[1].start()

        def test_next():
            go.set(), jobs.put("job"), jobs.put(None), late[0].join(), late[1].join()
    """)
    app.round_trip(2)
    owners = {line["request"]["body"]: line["owner"] for line in map(decode, app.lines)}
    assert owners == {"late": "test_starts", "job": "test_next"}


def test_a_websocket_is_refused_and_not_left_hanging(app):
    app.module("""
        import aiohttp

        @pytest.mark.asyncio
        async def test_it():
            async with aiohttp.ClientSession() as session:
                await session.ws_connect(URL)
    """)
    result = app.record()
    result.stdout.fnmatch_lines(["*opens a WebSocket to 127.0.0.1, which cannot be recorded*"])
    assert result.sent == 0


@pytest.mark.parametrize("scope", ["module", "session"])
def test_a_shared_fixture_is_recorded_though_an_unmarked_test_sets_it_up_and_another_ends_it(app, scope):
    app.project.write(
        "conftest.py",
        f"""
        import os, pytest, requests

        @pytest.fixture(scope="{scope}")
        def shared():
            yield requests.post(os.environ["SERVICE_URL"], data="setup").text
            requests.post(os.environ["SERVICE_URL"], data="teardown")
        """,
    )
    app.module("""
        del pytestmark

        def test_first(shared): pass

        @pytest.mark.evalr_cassette
        def test_marked(shared): assert shared == "got setup"

        def test_last(shared): pass
    """)
    assert app.round_trip(3).sent == 2
    app.replays(1, "test_app.py::test_marked")
    assert app.run("test_app.py::test_first").sent == 2


def test_uploads_of_traces_fail_no_test_and_leave_in_no_replay(app, service):
    service.respond = lambda seen: (200, {}, b"got " + seen.body) if seen.path in ("/page", "/v1/logs") else None
    app.module("""
        def test_it():
            for path in ("/v1/traces", "/api/public/ingestion", "/api/v1/runs/multipart"):
                post(os.urandom(8), path)
            httpx2.get(f"{URL}/info", headers={"user-agent": "langsmith-py/1"})
            assert post("a") == "got a"
            assert post("no upload", "/v1/logs") == "got no upload"
    """)
    assert app.round_trip(1).sent == 6
    assert len(app.lines) == 2


def test_a_miss_on_a_host_that_the_test_never_recorded_names_the_cures(app):
    app.module("""
        def test_it():
            post(os.environ.get("PROMPT", "a"), "/page")
            if "COLD" in os.environ:
                requests.get(URL.replace("127.0.0.1", "localhost") + "/tokenizer")
    """)
    app.record()
    app.run(env={"PROMPT": "b"}).stdout.no_fnmatch_line("*never recorded*")
    app.run(env={"COLD": "1"}).stdout.fnmatch_lines(
        ["This test has never recorded a request to localhost.*cache*`evalr_ignore_hosts`*ignore_hosts=*"]
    )
    app.project.ini("evalr_ignore_hosts = localhost")
    cured = app.run(env={"COLD": "1"})
    cured.assert_outcomes(passed=1)
    assert cured.sent == 1


def test_a_bad_host_in_the_settings_is_refused(app):
    app.project.ini("evalr_ignore_hosts = http://localhost:80")
    app.run().stderr.fnmatch_lines(["*evalr_ignore_hosts*without scheme or port*http://localhost:80*"])
