"""Every mix of event loops, in a process of its own so that what goes wrong at exit is seen."""

import re

SUITE = """
from concurrent.futures import ThreadPoolExecutor

import anyio
from pydantic_ai import Agent

@pytest.fixture(scope="session", params=["by name", "instance"])
def judge(decision_judge, request):
    from pydantic_ai.models.typesafe import TypeSafeModel

    own = request.param == "instance" and "TYPESAFE_API_KEY" in os.environ
    judge = decision_judge(Quality, model=TypeSafeModel("jev-latest") if own else None, instructions=request.param)
    yield judge
    assert_verdict(judge("in teardown"), polite=True)

@pytest.fixture
def anyio_backend():
    return "asyncio"

async def every_way(judge, text):
    verdicts = await asyncio.gather(judge.acall(f"{text} 1"), asyncio.to_thread(judge, f"{text} 2"))
    for verdict in [*verdicts, judge(f"{text} 3"), *judge.batch([f"{text} 4", f"{text} 5"])]:
        assert_verdict(verdict, polite=True)

def test_sync_before(judge):
    assert_verdict(judge("before"), polite=True)

@pytest.mark.asyncio
@pytest.mark.parametrize("n", range(2))
async def test_loop_per_test(judge, n):
    await every_way(judge, f"function {n}")

@pytest.mark.anyio
@pytest.mark.parametrize("n", range(2))
async def test_anyio(judge, n):
    async with anyio.create_task_group() as group:
        group.start_soon(every_way, judge, f"anyio {n}")

@pytest.mark.asyncio(loop_scope="session")
async def test_session_loop(judge):
    await every_way(judge, "session")

def test_own_loops_in_threads(judge):
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda n: asyncio.run(every_way(judge, f"thread {n}")), range(3)))

@pytest.mark.evalr_cassette
@pytest.mark.anyio
async def test_beside_the_applications_agent(judge):
    from pydantic_ai.models.typesafe import TypeSafeModel
    from pydantic_ai.providers.typesafe import TypeSafeProvider

    provider = TypeSafeProvider(api_key=os.environ.get("TYPESAFE_API_KEY", "dummy"))
    async with Agent(TypeSafeModel("jev-latest", provider=provider), output_type=bool, instructions="Is it?") as agent:
        result, _ = await asyncio.gather(agent.run("Yes"), every_way(judge, "beside"))
    assert result.output is True

def test_sync_after(judge):
    assert_verdict(judge("after"), polite=True)
"""


def test_no_loop_is_closed_under_a_judge(project):
    project.module(SUITE)
    recorded = project.record("-W", "error", process=True)
    recorded.assert_outcomes(passed=18)
    assert recorded.asked == 2 * (9 * 5 + 3 + 1)
    assert recorded.ret == 0
    progress = r"(evalr: .*: \d+ of \d+.*)?"  # It is shown for a slow request.
    assert [line for line in recorded.errlines if not re.fullmatch(progress, line)] == []

    replayed = project.run("-W", "error")
    replayed.assert_outcomes(passed=18)
    assert replayed.asked == 0
