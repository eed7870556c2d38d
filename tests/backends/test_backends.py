"""Every decision backend records through its real client, and replays by name with no key."""

import importlib

import pytest
from backend_servers import BACKENDS, KEY
from support.standin import Server

HEAD = '''
from pydantic import create_model
from pydantic_ai import Rubric
from pydantic_ai.models.cloudflare_decisions import CloudflareDecisionsModel
from pydantic_ai.models.openrouter_decisions import OpenRouterDecisionsModel
from pydantic_ai.providers.cloudflare import CloudflareProvider
from pydantic_ai.providers.openrouter import OpenRouterProvider

URL = os.environ.get("URL")

def rubric(levels):
    return Annotated[int, Rubric({level: f"Level {level}" for level in range(levels)})]

class Review(BaseModel):
    """Review a reply."""
    polite: bool = Field(description="Is it polite?")
    tone: Literal["warm", "curt", "rude"] = Field(description="What is its tone?")
    clarity: rubric(3) = Field(description="How clear is it?")

def questions(count):
    return create_model("Many", **{f"q{n}": (bool, Field(description=f"Is it {n}?")) for n in range(count)})

def levels(count):
    return create_model("Fine", grade=(rubric(count), Field(description="How good is it?")))

def options(count):
    return create_model("Wide", pick=(Literal[tuple(f"o{n}" for n in range(count))], Field(description="Which?")))
'''

REVIEW = """
def test_it(decision_judge):
    verdict = decision_judge(Review, model=MODEL)("polite=0.1 tone=curt:0.8 clarity=2:0.9")
    assert_verdict(verdict, polite=False, tone="curt", clarity=2)
    assert verdict.confidence == pytest.approx({"polite": 0.9, "tone": 0.8, "clarity": 0.9})
"""


@pytest.fixture(scope="module", autouse=True)
def _clients():
    """Imported once, since pytester forgets what a run imports."""
    for name in ("system_one", "openai_decisions", "openrouter_decisions", "google_decisions", "cloudflare_decisions"):
        importlib.import_module(f"pydantic_ai.models.{name}")


class Served:
    def __init__(self, project, backend):
        self.project = project
        self.backend = backend
        self.paths = []
        self.server = Server(self._respond)

    def _respond(self, path, headers, body):
        self.paths.append(path)
        if KEY not in (headers.get("authorization", "").removeprefix("Bearer "), headers.get("x-goog-api-key")):
            return 401, {"error": {"code": 401, "message": "Bad key.", "status": "UNAUTHENTICATED"}}, {}
        return 200, self.backend.answer(body), {}

    def module(self, source):
        name, instance = repr(self.backend.name), self.backend.instance
        self.project.module(f"{HEAD}\nMODEL = {f'{instance} if URL else {name}' if instance else name}\n{source}")

    def record(self, key=KEY):
        env = {self.backend.key_variable: key, self.backend.url_variable: self.server.url}
        return self.project.run("--evalr-record", env=env)


@pytest.fixture
def served(request, project):
    running = Served(project, BACKENDS[request.param])
    with running.server:
        yield running


@pytest.mark.parametrize("served", BACKENDS, indirect=True)
def test_records_and_replays_without_a_key(served, project):
    served.module(REVIEW)
    refused = served.record(key="wrong-key-0123")
    refused.assert_outcomes(failed=1)
    refused.stdout.fnmatch_lines(["*refused the API key*"])

    served.record().assert_outcomes(passed=1)
    assert KEY not in project.read("cassettes/test_app.yaml")
    project.run().assert_outcomes(passed=1)
    assert served.paths == [served.backend.path] * 2


@pytest.mark.parametrize(
    ("served", "build", "limit"),
    [
        ("openai", "questions", 200),
        ("openai", "levels", 10),
        ("openai", "options", 255),
        ("google", "questions", 1000),
        ("google", "levels", 255),
        ("cloudflare", "questions", 64),
        ("cloudflare", "levels", 10),
        ("openrouter", "options", 255),
    ],
    indirect=["served"],
)
def test_a_backend_has_its_own_limits(served, project, build, limit):
    served.module(
        f"@pytest.mark.parametrize('count', [{limit}, {limit + 1}])\n"
        f"def test_it(decision_judge, count): decision_judge({build}(count), model=MODEL)('Hello')"
    )
    result = served.record()
    result.assert_outcomes(passed=1, failed=1)
    assert len(served.paths) == 1
    (error,) = [line for line in result.outlines if line.startswith("E ")]
    assert str(limit) in error
    assert len(error) < 500
    assert "site-packages" not in result.text


@pytest.mark.parametrize("served", ["system-one"], indirect=True)
def test_jevs_limits_do_not_bind_another_server(served):
    served.module("def test_it(decision_judge): decision_judge(levels(11), model=MODEL)('Hello')")
    served.record().assert_outcomes(passed=1)
