import asyncio
import itertools
import sys
import threading

import pytest

from pytest_evalr_decision import InvalidUse, Samples, asample, sample

CASES = {"a": 1, 2: 2}


async def doubled(number):
    await asyncio.sleep(0)
    return 2 * number


APPS = [lambda number: 2 * number, doubled, lambda number: doubled(number)]


@pytest.mark.parametrize("concurrency", [None, 1])
@pytest.mark.parametrize("function", APPS)
def test_any_application_runs_in_sync_and_async_tests(function, concurrency):
    async def inside_a_loop():
        return sample(function, CASES, samples=2, concurrency=concurrency)

    expected = {"a": Samples([2, 2]), 2: Samples([4, 4])}
    assert sample(function, CASES, samples=2, concurrency=concurrency) == expected
    assert asyncio.run(inside_a_loop()) == expected


@pytest.mark.asyncio
async def test_asample_uses_the_tests_own_loop():
    async def loop(_):
        return asyncio.get_running_loop()

    assert await asample(loop, {"a": 1}) == {"a": Samples([asyncio.get_running_loop()])}


def test_a_case_that_ends_the_test_leaves_no_other_running():
    both_started, returned, done = threading.Barrier(2), threading.Event(), []

    def app(number):
        both_started.wait()
        if number == 1:
            pytest.fail("No recording")
        done.append(not returned.wait(0.2))

    with pytest.raises(pytest.fail.Exception, match="No recording"):
        sample(app, CASES)
    returned.set()
    assert done == [True]


def test_as_many_run_at_once_as_asked():
    together = threading.Barrier(3, timeout=60)

    def thread(_):
        together.wait()
        return threading.get_ident()

    assert len(set(sample(thread, {"a": 1}, samples=9, concurrency=3)["a"])) == 3


def test_samples_do_not_share_a_list_of_messages():
    def chat(input):
        input["messages"].append("Hello")
        return input["messages"]

    assert sample(chat, {"a": {"messages": ["Hi"]}}, samples=3) == {"a": Samples([["Hi", "Hello"]] * 3)}


def test_a_case_that_raises_fails_by_name():
    with pytest.raises(AssertionError, match=r"1 of 3 cases:\n  zero \(2 of 2 samples\): ZeroDivisionError") as caught:
        sample(lambda number: 1 / number, {"one": 1, "zero": 0, "two": 2}, samples=2)
    assert isinstance(caught.value.__cause__, ZeroDivisionError)


async def exits(code):
    sys.exit(code)


@pytest.mark.parametrize("function", [sys.exit, exits])
def test_a_case_that_exits_fails_by_name_too(function):
    with pytest.raises(AssertionError, match=r"\n  gone: .*3"):
        sample(function, {"gone": 3})


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"samples": 0}, "samples must be"),
        ({"samples": 2.0}, "samples must be"),
        ({"concurrency": 0}, "concurrency must be"),
        ({"cases": {}}, "no cases"),
        ({"cases": "Hello"}, "not str"),
        ({"app": "Hello"}, "function of one input"),
    ],
)
def test_misuse(arguments, cause):
    with pytest.raises(InvalidUse, match=cause):
        sample(**{"app": str, "cases": CASES} | arguments)


def test_replays_are_alike_and_more_samples_record_only_the_new(app, service, capfd):
    numbers = itertools.count(1)
    service.respond = lambda seen: (200, {}, str(next(numbers)))
    app.module("""
        async def async_post(body):
            async with httpx2.AsyncClient(verify=False) as client:
                return (await client.post(URL + "/page", content=body)).text

        @pytest.mark.parametrize("bot", [async_post, post, async_post])
        def test_it(bot):
            found = sample(bot, dict.fromkeys("abcde", bot.__name__), samples=int(os.environ.get("SAMPLES", 4)))
            print("answers", [each[:4] for each in found.values()])
    """)
    runs = [app.record("-s"), app.replays(3, "-s"), app.record("-s", env={"SAMPLES": "5"})]
    assert [run.sent for run in runs] == [60, 0, 15]
    assert "evalr: samples: 20 of 20" in capfd.readouterr().err
    answers = [[line.partition("answers")[2] for line in run.outlines if "answers" in line] for run in runs]
    assert answers[0] == answers[1] == answers[2] != []


@pytest.mark.parametrize("excuse", [pytest.skip, pytest.xfail])
def test_one_case_cannot_skip_them_all(excuse):
    with pytest.raises(AssertionError, match=r"raised in 1 of 2 cases:\n  b: "):
        sample(lambda text: text or excuse("no key"), {"a": "Hello", "b": ""})
