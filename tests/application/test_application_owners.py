"""A recording belongs to the test, case and turn that made it."""

import itertools
import json

import pytest
from application_server import JSON

from pytest_evalr_decision.cassettes import cassette
from pytest_evalr_decision.cassettes.http.requests import Request

LOGIN = """
def login(password):
    return requests.post(f"{URL}/login", json={"user": "ada", "password": password}).json()["ok"]
"""


@pytest.fixture
def counting(service):
    numbers = itertools.count(1)
    service.respond = lambda seen: (200, {}, str(next(numbers)))


@pytest.fixture
def logins(service):
    service.respond = lambda seen: (200, JSON, {"ok": json.loads(seen.body)["password"] == "opensesame"})


def write_ownerless(app, *exchanges):
    """A cassette as release 0.1.0 wrote it."""
    lines = {}
    for turn, uri, body, answer in exchanges:
        name = f"{Request('POST', uri, body).key}-{turn:08x}"
        request = {"method": "POST", "uri": uri, "headers": {}, "body": body or None}
        response = {"status": {"code": 200, "message": "OK"}, "headers": {}, "body": {"string": answer}}
        lines[name] = cassette.encode({"id": name, "request": request, "response": response})
    app.project.write("cassettes/test_app.yaml", cassette.dump(lines).decode())


def test_each_test_and_parameter_sends_its_own_request(app, counting):
    source = """
        @pytest.mark.parametrize("n", range(20))
        def test_sample(n):
            assert post("the same") == str(n + 1)
    """
    app.module(source)
    assert app.round_trip(20).sent == 20

    app.module(source, "test_namesake")
    app.module(f"{source}\n        def test_new(): post('the same')")
    replayed = app.run()
    replayed.assert_outcomes(passed=20, failed=21)
    replayed.stdout.fnmatch_lines(
        ["*each test has its own recordings, and this one is of test_sample.", "*recorded for another module, *"]
    )
    assert app.record().sent == 21


def test_a_test_that_moves_to_a_sibling_module_keeps_its_recordings(app, counting):
    stays, moves = "def test_stays(): assert post('a') == '1'\n", "def test_moves(): assert post('a') == '2'\n"
    app.module(stays + moves)
    app.record()
    app.module(stays)
    app.module(moves, "test_other")
    app.replays(2)
    assert app.record("--evalr-prune").sent == 0
    assert len(app.lines) == 2


def test_an_installed_session_fixture_is_replayed_whichever_module_sets_it_up(app, counting):
    app.project.write(
        "site-packages/seeding.py",
        """
        import os, pytest, requests

        @pytest.fixture(scope="session")
        def seeded():
            return requests.post(os.environ["SERVICE_URL"]).text
        """,
    )
    app.project.ini("pythonpath = site-packages", "addopts = -p seeding")
    for name in ("test_a", "test_b"):
        app.module("def test_it(seeded): assert seeded == '1'", name)
    app.round_trip(2)
    app.replays(1, "test_b.py")


def test_a_wrong_password_never_gets_the_right_one_s_answer(app, logins):
    app.module(LOGIN + "def test_it(): assert login('opensesame')\ndef test_wrong(): assert not login('guess')")
    app.round_trip(2)
    assert "opensesame" not in app.cassette

    app.project.edit("test_app.py", "opensesame", "mistyped")
    app.run().stdout.fnmatch_lines(["*No recording*recorded for another *password.", "*1 failed, 1 passed*"])
    app.record().stdout.fnmatch_lines(["*assert False*", "*1 failed, 1 passed*"])


def test_a_password_from_the_environment_may_be_a_dummy_in_a_replay(app, logins):
    app.module(LOGIN + "def test_it(): assert login(os.environ.get('SITE_LOGIN', 'anything'))")
    app.record(env={"SITE_LOGIN": "opensesame"}).assert_outcomes(passed=1)
    app.replays(1)
    app.project.edit("test_app.py", "'anything'))", "'anything')) and login('guess')")
    app.run().stdout.fnmatch_lines(["*No recording for POST*"])


def test_headers_count_unless_they_are_credentials_or_volatile(app, service):
    service.respond = lambda seen: (200, {}, seen.headers["accept-language"] + seen.headers["x-tenant"])
    app.module("""
        import time, uuid

        def test_it():
            language, tenant, key = os.environ.get("ASK", "en acme one").split()
            headers = {"Accept-Language": language, "X-Tenant": tenant, "X-Auth": key, "Cookie": key, "User-Agent": key}
            headers |= {"X-Thread": str(uuid.uuid4()), "X-Sent": str(time.time()), "X-Stainless-Os": key}
            assert post("", headers=headers) == language + tenant
    """)
    app.round_trip(1)
    app.replays(1, env={"ASK": "en acme two"})
    app.run(env={"ASK": "de acme one"}).stdout.fnmatch_lines(["  - accept-language: *en*", "  + accept-language: *de*"])
    for changed in ("de acme one", "en other one"):
        assert app.record(env={"ASK": changed}).sent == 1
    assert "acme" not in json.dumps([json.loads(line[2:])["request"] for line in app.lines])


def test_a_key_that_names_a_thing_counts(app, service):
    service.respond = lambda seen: (200, {}, seen.path)
    app.module("def test_it(): assert post('', '/?key=' + os.environ['TICKET']).endswith(os.environ['TICKET'])")
    app.record(env={"TICKET": "PROJ-12"}).assert_outcomes(passed=1)
    app.replays(1, env={"TICKET": "PROJ-12"})
    app.run(env={"TICKET": "PROJ-13"}).stdout.fnmatch_lines(["*No recording*the request changed*"])


def test_each_case_and_sample_keeps_its_answers_whatever_the_threads_do(app, counting):
    app.module("""
        import random, threading
        from concurrent.futures import ThreadPoolExecutor
        from pytest_evalr_decision.cassettes.http.cases import calls_of_case

        def test_it():
            def bot(job):
                with calls_of_case(*job):
                    answers = [inner.submit(post, "the same").result()]
                    thread = threading.Thread(target=lambda: answers.append(post("the same")))
                    thread.start(), thread.join()
                return job, answers

            jobs = [(case, n) for case in "abc" for n in range(int(os.environ.get("SAMPLES", 2)))]
            random.Random(os.environ["SEED"]).shuffle(jobs)
            with ThreadPoolExecutor(2) as inner, ThreadPoolExecutor(4) as pool:
                print("answers", sorted(pool.map(bot, jobs)))
    """)
    runs = [app.record("-s", env={"SEED": "0"}), *(app.replays(1, "-s", env={"SEED": seed}) for seed in "12")]
    assert runs[0].sent == 12
    assert len({next(line for line in run.outlines if "answers" in line) for run in runs}) == 1
    assert app.record(env={"SEED": "3", "SAMPLES": "3"}).sent == 6


def test_a_recording_with_no_owner_is_replayed_until_one_test_adopts_it(app, counting):
    page = "http://127.0.0.1/page"
    write_ownerless(app, (0, page, "a", "old"), (1, page, "a", "older"), (0, page, "b", "english"))
    app.module("""
        def test_one():
            print("one got", post("a"), post("a"))

        def test_two():
            print("two got", post("a"))

        def test_header():
            print("three got", post("b", headers={"accept-language": "de"}))
    """)
    app.replays(3, "-s", "--evalr-prune").stdout.fnmatch_lines(["*one got old older", "*two got old", "*got english"])
    answers = ["*one got old older", "*two got 1", "*three got 2"]
    app.record("-s").stdout.fnmatch_lines(answers)
    app.run("--evalr-prune-all")
    assert len(app.lines) == 4
    app.replays(3, "-s").stdout.fnmatch_lines(answers)


def test_a_recording_that_one_test_has_adopted_serves_no_other(app, counting):
    write_ownerless(app, (0, "http://127.0.0.1/page", "a", "old"))
    app.module("@pytest.mark.parametrize('n', range(2))\ndef test_it(n): post('a')")
    assert app.record("test_app.py::test_it[0]").sent == 0
    app.run().assert_outcomes(passed=1, failed=1)


def test_a_recording_with_no_owner_is_found_though_other_parts_are_redacted_now(app):
    write_ownerless(
        app,
        (0, "http://127.0.0.1/weather?appid=4f3a9c0e77b1d2a6", "", "sunny"),
        (0, "http://127.0.0.1/page", "Open /browse?key=[redacted-secret] now", "opened"),
        (0, "http://127.0.0.1/ticket?key=[redacted-secret]", "", "closed"),
    )
    app.module("""
        def test_it():
            assert post("", "/weather?appid=4f3a9c0e77b1d2a6") == "sunny"
            assert post("Open /browse?key=PROJ-12 now") == "opened"
            assert post("", "/ticket?key=PROJ-12") == "closed"
    """)
    app.replays(1)
