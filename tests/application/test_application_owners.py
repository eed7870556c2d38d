"""A recording belongs to the test, case and turn that made it."""

import itertools

import pytest


@pytest.fixture
def counting(service):
    numbers = itertools.count(1)
    service.respond = lambda seen: (200, {}, str(next(numbers)))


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
