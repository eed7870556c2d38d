"""Matching, misses, the options and the marker itself."""

import itertools
import json
import threading

import pytest
from application_server import JSON


def count(service):
    numbers = itertools.count(1)
    service.respond = lambda seen: (200, {}, str(next(numbers)))


def test_a_miss_shows_what_changed_and_fails_even_when_swallowed(app):
    app.module("""
        PROMPT = os.environ.get("PROMPT", "Where is my order?")

        @pytest.mark.parametrize("ask", [chat, claude])
        def test_plain(ask):
            ask(PROMPT)

        def test_retried():
            for attempt in range(3):
                try:
                    return chat(PROMPT)
                except Exception:
                    print("retry", "number", attempt)

        @pytest.mark.xfail
        def test_swallowed():
            try:
                chat(PROMPT)
            except BaseException:
                pass
    """)
    untouched = app.project.files()
    first = app.run()
    first.assert_outcomes(failed=4)
    assert "nothing like it is recorded yet" in first.text
    assert (first.sent, app.project.files()) == (0, untouched)

    app.record()
    changed = app.run(env={"PROMPT": "Where is my refund?"})
    changed.assert_outcomes(failed=4)
    changed.stdout.fnmatch_lines(
        [
            "*No recording for POST http://127.0.0.1/v1/chat/completions in cassettes/test_app.yaml: the request ch*",
            '  - *"Where is my order?"',
            '  + *"Where is my refund?"',
            "Run `pytest --evalr-record`*",
        ]
    )
    assert changed.sent == 0
    assert changed.text.count("Requests to 127.0.0.1 have no recording") == 1
    assert "_base_client" not in changed.text
    assert "retry number" not in changed.text


def test_repeats_replay_in_order_and_a_retry_does_not_shift_them(app, service):
    count(service)
    service.script = [(503, {}, ""), (200, {}, "first"), None, (429, {}, "")]
    app.module("""
        def poll():
            while True:
                try:
                    if (response := requests.get(URL)).ok:
                        return response.text
                except requests.ConnectionError:
                    pass

        def test_it():
            assert [poll(), poll(), poll()] == ["first", "1", "2"]
            if "MORE" in os.environ:
                poll()
    """)
    assert app.round_trip(1).sent == 6
    assert len(app.lines) == 3
    assert "the test repeats it, and it has only 3 answers" in app.run(env={"MORE": "1"}).text


def test_threads_get_their_own_answers(app, service):
    together = threading.Barrier(4, timeout=30)

    def respond(seen):
        together.wait()
        return service.echo(seen)

    service.respond = respond
    app.module("""
        from concurrent.futures import ThreadPoolExecutor

        def test_it():
            with ThreadPoolExecutor(4) as pool:
                assert list(pool.map(post, "abcdefgh")) == [f"got {letter}" for letter in "abcdefgh"]
    """)
    app.round_trip(1)


def test_rerecord_live_and_prune(app, service):
    source = "def test_it(): print('by', requests.post(URL, data='{}').json()['model'])"
    app.module(source.format("a"))
    service.respond = lambda seen: (200, JSON, {"model": "v1"})
    app.record()
    recorded = app.project.files()

    service.respond = lambda seen: (200, JSON, {"model": "v2"})
    live = app.online("--evalr-live-app")
    assert (live.ret, live.sent, app.project.files()) == (0, 1, recorded)
    assert "was answered by v1, and now by v2" in live.text

    service.script = [(500, {}, "{}")]
    app.online("--evalr-rerecord").assert_outcomes(failed=1)
    assert app.project.files() == recorded
    app.online("--evalr-rerecord")
    assert "by v2" in app.replays(1, "-s").text

    app.module(source.format("b"))
    app.record()
    assert len(app.lines) == 2
    app.run("--evalr-prune")
    assert len(app.lines) == 1
    app.replays(1)

    (app.project.path / "test_app.py").rename(app.project.path / "test_moved.py")
    app.replays(1)
    assert app.record("--evalr-prune").sent == 0
    assert [file.name for file in app.project.path.glob("cassettes/*")] == ["test_moved.yaml"]


def test_live_asks_the_judge_about_the_recorded_outputs_and_live_app_about_new_ones(app, service, jev):
    count(service)
    app.module("def test_it(decision_judge): decision_judge(Quality)('output ' + post(''))")
    app.record()
    files = app.project.files()
    for option, sent, judged in (("--evalr-live", 0, "output 1"), ("--evalr-live-app", 1, "output 2")):
        live = app.online(option)
        assert (live.ret, live.sent, live.asked, app.project.files()) == (0, sent, 1, files)
        assert judged in str(jev.requests[-1])
    app.run("--evalr-live-app", "--evalr-record").stderr.fnmatch_lines(["*--evalr-record and --evalr-live-app contra*"])


def test_xdist_writes_the_same_bytes_and_sends_a_shared_fixture_s_request_once(app, service):
    def respond(seen):
        if seen.body == b"shared":
            threading.Event().wait(0.5)  # Leaves room for the other worker to want it too.
        return service.echo(seen)

    service.respond = respond
    app.module("""
        @pytest.fixture(scope="module")
        def shared():
            return post("shared")

        @pytest.mark.parametrize("n", range(6))
        def test_it(shared, n):
            assert shared == "got shared"
            assert post(str(n)) == f"got {n}"
    """)
    parallel = app.record("-n", "2")
    parallel.assert_outcomes(passed=6)
    assert parallel.sent == 7
    files = app.project.files()
    (app.project.path / "cassettes/test_app.yaml").unlink()
    app.record()
    assert app.project.files() == files


def test_fixtures_are_covered_and_the_patches_end_with_the_test(app, service):
    count(service)
    app.module("""
        del pytestmark

        @pytest.fixture(scope="class")
        def wide():
            yield post("same")
            post("same")

        @pytest.fixture
        def narrow():
            yield post("setup")
            post("teardown")

        @pytest.fixture
        def broken(narrow):
            raise RuntimeError("no database")

        @pytest.mark.evalr_cassette
        class TestMarked:
            def test_first(self, wide, narrow):
                post("same")

            def test_second(self, wide):
                post("same"), post("same")

            def test_broken(self, broken):
                pass

        def test_unmarked():
            post("unmarked")
    """)
    app.record().assert_outcomes(passed=3, errors=1)
    assert sorted(json.loads(line[2:])["request"]["body"] for line in app.lines) == [
        *["same"] * 5,
        *["setup"] * 2,
        *["teardown"] * 2,
    ]
    replayed = app.run()
    replayed.assert_outcomes(passed=3, errors=1)
    assert replayed.sent == 1
    for name in ("first", "second"):
        app.replays(1, f"test_app.py::TestMarked::test_{name}")


def test_ignored_hosts_are_reached_and_not_recorded(app):
    app.module("""
        @pytest.mark.evalr_cassette(ignore_hosts=["127.0.0.1"])
        def test_it():
            assert post("a") == httpx2.post(URL, content="a").text == "got a"
    """)
    for result in (app.record(), app.run()):
        assert (result.ret, result.sent, app.lines) == (0, 2, [])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("'file.yaml'", "takes no positional argument"),
        ("ignore_host=['a']", "not ignore_host. Did you mean 'ignore_hosts'?"),
        ("ignore_hosts='localhost'", "a list of host names"),
        ("ignore_hosts=['localhost:80']", "without scheme or port"),
        ("keep_statuses=[429]", "other than 401"),
    ],
)
def test_bad_arguments_are_refused(app, arguments, message):
    app.module(f"@pytest.mark.evalr_cassette({arguments})\ndef test_it(): pass")
    result = app.run()
    result.assert_outcomes(errors=1)
    assert message in result.text


@pytest.mark.parametrize(("old", "new"), [('"code":200', '"kode":200'), ('"body":"a"', '"body":"edited"')])
def test_a_damaged_recording_is_named(app, old, new):
    app.module("def test_it(): post('a')")
    app.record()
    app.project.edit("cassettes/test_app.yaml", old, new)
    result = app.run()
    result.assert_outcomes(failed=1)
    assert "cassettes/test_app.yaml has a bad recording" in result.text


def test_nothing_is_sent_if_the_answer_could_not_be_stored(app):
    app.module("def test_it(): post('a')")
    app.project.write("cassettes", "a file in the folder's place")
    result = app.record()
    result.stdout.fnmatch_lines(["*Cannot write in cassettes*"])
    assert result.sent == 0


def test_a_miss_in_a_task_group_or_a_pool_is_as_short_and_spoils_no_other_test(app):
    app.module("""
        import anyio
        from concurrent.futures import ThreadPoolExecutor

        @pytest.fixture
        def anyio_backend():
            return "asyncio"

        @pytest.mark.anyio
        async def test_group():
            async with httpx2.AsyncClient() as client, anyio.create_task_group() as group:
                for page in "ab":
                    group.start_soon(client.get, f"{URL}/{page}")

        def test_pool():
            with ThreadPoolExecutor() as pool:
                pool.submit(post, "result never read")

        @pytest.mark.anyio
        async def test_afterwards():
            await anyio.sleep(0)
    """)
    result = app.run()
    result.assert_outcomes(passed=1, failed=2)
    assert "No recording for GET http://127.0.0.1/a" in result.text
    assert "site-packages" not in result.text
