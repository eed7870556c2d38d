"""Real clients, recorded against loopback and replayed with a dummy key."""

import gzip
import json

import httpx2
import vcr
from application_server import JSON, SSE, sse, text_events
from support.standin import from_marks, spread


def test_openai_and_anthropic_sync_async_and_streaming(app):
    app.module("""
        import anthropic, openai

        @pytest.mark.parametrize("ask", [chat, chat_stream, claude, claude_stream])
        def test_sync(ask):
            assert ask("naïve ☃") == "You said: naïve ☃"

        @pytest.mark.asyncio
        async def test_openai():
            async with openai.AsyncOpenAI(base_url=f"{URL}/v1") as client:
                replies = await asyncio.gather(*(client.chat.completions.create(**said(str(n))) for n in range(6)))
                assert [r.choices[0].message.content for r in replies] == [f"You said: {n}" for n in range(6)]
                stream = await client.chat.completions.create(**said("slowly"), stream=True)
                assert [c.choices[0].delta.content async for c in stream] == ["You s", "aid: ", "slowl", "y", None]

        @pytest.mark.asyncio
        async def test_anthropic():
            async with anthropic.AsyncAnthropic(base_url=URL) as client:
                assert (await client.messages.create(**said("hi"))).content[0].text == "You said: hi"
                async with client.messages.stream(**said("hi")) as stream:
                    assert await stream.get_final_text() == "You said: hi"
    """)
    assert app.round_trip(6).sent == 13
    assert "You said: 5" in app.cassette  # It came gzipped.
    assert app.record().sent == 0


def test_urllib_requests_and_urllib3_with_binary_bodies_redirects_and_a_404(app, service):
    def respond(seen):
        return {
            "/old": (302, {"location": f"{service.url}/image"}, ""),
            "/image": (200, {"content-type": "image/png"}, bytes(range(256))),
            "/zipped": (200, JSON | {"content-encoding": "gzip"}, gzip.compress(b'{"a": 1}')),
            "/absent": (404, JSON, {"error": "no such order"}),
        }.get(seen.path) or service.echo(seen)

    service.respond = respond
    app.module("""
        import urllib3

        def test_urllib():
            with urllib.request.urlopen(f"{URL}/page", b"hello") as response:
                assert response.read() == b"got hello"

        def test_requests():
            response = requests.get(f"{URL}/old")
            assert (response.content, response.url) == (bytes(range(256)), f"{URL}/image")
            assert requests.get(f"{URL}/zipped").json() == {"a": 1}
            assert requests.get(f"{URL}/absent").status_code == 404

        def test_urllib3():
            with urllib3.PoolManager() as pool:
                assert pool.request("POST", f"{URL}/zipped").json() == {"a": 1}

        def test_upload():
            files = {"sound": ("a.wav", b"\\xff\\0" + os.environb.get(b"SOUND", b""))}
            assert requests.post(f"{URL}/page", data={"language": "en"}, files=files).ok
    """)
    app.round_trip(4)
    service.stop()
    service.start()
    app.replays(4)
    app.run(env={"SOUND": "other"}).assert_outcomes(passed=3, failed=1)


def test_stock_vcrpy_replays_the_cassette(app):
    app.module("def test_it(): assert post('hello') == 'got hello'")
    app.record()
    with vcr.use_cassette(app.project.path / "cassettes/test_app.yaml", record_mode="none") as cassette:
        assert len(cassette) == 1
        assert httpx2.post(cassette.requests[0].uri, content="hello").text == "got hello"


def test_transports_that_stay_in_the_process_are_left_alone(app):
    app.module("""
        def site(environ, start):
            start("200 OK", [])
            return [os.environ.get("PAGE", "fine").encode()]

        def test_wsgi():
            assert httpx2.Client(transport=httpx2.WSGITransport(site)).get(URL).text == "fine"

        def test_mock():
            transport = httpx2.MockTransport(lambda request: httpx2.Response(500))
            assert httpx2.Client(transport=transport).get(URL).status_code == 500
    """)
    app.round_trip(2)
    assert app.lines == []
    app.run(env={"PAGE": "broken"}).assert_outcomes(passed=1, failed=1)


def test_a_judge_is_not_caught(app):
    app.module("""
        from pydantic_ai.models.decision import DecisionModel, DecisionResponse, NoulAnswer

        class Threaded(DecisionModel):
            system, model_name = "own", "threaded"

            async def decide(self, request, model_settings):
                await asyncio.to_thread(post, "from the judge")
                return DecisionResponse(answers={n: NoulAnswer(noul=0.9) for n in request.questions}, model_name="t")

        @pytest.mark.parametrize("model", [None, Threaded()])
        def test_it(decision_judge, model):
            assert_verdict(decision_judge(Quality, model=model)(chat("hi")), polite=True)
    """)
    assert app.round_trip(2).asked == 1
    assert len(app.lines) == 4
    assert "from the judge" not in app.cassette


SUPPORT_DESK = '''
from pydantic_ai import Agent
from pydantic_ai.models.fallback import FallbackModel

class Triage(BaseModel):
    """Route a problem to the team that owns it."""
    area: Literal[tuple(os.environ.get("AREAS", "billing bug").split())] = Field(description="Which team owns it?")
    urgent: bool = Field(description="Should it jump the queue?")

class Refund(BaseModel):
    """Give back money for a charge the customer did not owe."""
    reason: Literal["duplicate", "unrecognised"] = Field(description="Why was it not owed?")

class Reply(BaseModel):
    """Answer the customer."""
    body: str

checked = []

def check_status(service: Literal["login", "payments"]) -> str:
    """Check the status page.

    Args:
        service: Which service is in trouble?
    """
    checked.append(service)
    return post(service, "/status")

async def handle(ticket):
    model = FallbackModel("typesafe:jev-latest", "anthropic:claude-opus-5-5")
    async with Agent(model, output_type=[Triage, Refund, Reply], tools=[check_status]) as desk:
        return (await desk.run(ticket)).output

@pytest.mark.asyncio
async def test_routes():
    refund, triage = await asyncio.gather(handle("Charged twice."), handle("Export my invoices."))
    assert (refund, triage) == (Refund(reason="duplicate"), Triage(area="billing", urgent=True))

@pytest.mark.asyncio
async def test_tool_then_fallback():
    assert await handle("Is login down?") == Reply(body="A fix is rolling out.")
    assert checked == ["login"]
'''


def test_a_support_desk_agent_with_routes_a_tool_and_a_fallback(app, service, jev):
    def route(state, name, question):
        options = list(question.get("criteria") or ())
        if not any("Refund" in option for option in options):
            return from_marks(state, name, question)
        wanted = ["Refund"] if "twice" in str(state) else ["Triage"] if "Export" in str(state) else ["check", "Reply"]
        return spread(question, {next(o for word in wanted for o in options if word in o): 0.95})

    def claude(seen):
        if seen.path == "/status":
            return service.echo(seen)
        body = json.loads(seen.body)
        assert "pyd_ai_" in str(body["messages"])  # The id of Jev's tool call, which is new in every run.
        reply = json.dumps({"result": {"kind": "Reply", "data": {"body": "A fix is rolling out."}}})
        return 200, SSE, sse(*text_events([reply]), named=True)

    jev.answer, service.respond = route, claude
    app.module(SUPPORT_DESK)
    recorded = app.record()
    recorded.assert_outcomes(passed=2)
    assert recorded.sent == 2
    assert len(app.lines) == recorded.asked + 2
    app.replays(2, env={"TYPESAFE_API_KEY": "dummy"})

    reordered = app.run("-k", "routes", env={"TYPESAFE_API_KEY": "dummy", "AREAS": "bug billing"})
    reordered.assert_outcomes(failed=1, deselected=1)
    assert "the request changed" in reordered.text
    assert (reordered.asked, reordered.sent) == (0, 0)
