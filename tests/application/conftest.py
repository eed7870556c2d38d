import importlib
import textwrap

import pytest
from application_server import KEY, Service

CLIENTS = """
import json, urllib.request
import httpx2, requests

URL = os.environ["SERVICE_URL"]
pytestmark = pytest.mark.evalr_cassette

def said(text):
    return {"model": "m", "max_tokens": 9, "messages": [{"role": "user", "content": text}]}

def chat(text):
    import openai
    with openai.OpenAI(base_url=f"{URL}/v1") as client:
        return client.chat.completions.create(**said(text)).choices[0].message.content

def chat_stream(text):
    import openai
    with openai.OpenAI(base_url=f"{URL}/v1") as client:
        stream = client.chat.completions.create(**said(text), stream=True)
        return "".join(chunk.choices[0].delta.content or "" for chunk in stream)

def claude(text):
    import anthropic
    with anthropic.Anthropic(base_url=URL) as client:
        return client.messages.create(**said(text)).content[0].text

def claude_stream(text):
    import anthropic
    with anthropic.Anthropic(base_url=URL) as client, client.messages.stream(**said(text)) as stream:
        return "".join(stream.text_stream)

def post(body, path="/page", **options):
    return requests.post(URL + path, data=body, **options).text
"""


class Application:
    """A project whose tests call the service. `run` has a dummy key, and `record` and `online` the service's."""

    def __init__(self, project, service):
        self.project = project
        self.service = service

    def module(self, source, name="test_app"):
        self.project.module(CLIENTS + textwrap.dedent(source), name)

    @property
    def cassette(self):
        return self.project.read("cassettes/test_app.yaml")

    @property
    def lines(self):
        files = self.project.path.glob("cassettes/*.yaml")
        return [line for file in files for line in file.read_text("utf-8").split("\n") if line.startswith("- ")]

    def run(self, *args, key="dummy", env=None, run=None):
        before = len(self.service.seen)
        keys = {"OPENAI_API_KEY": key, "ANTHROPIC_API_KEY": key}
        urls = {"SERVICE_URL": self.service.url, "ANTHROPIC_BASE_URL": self.service.url}
        result = (run or self.project.run)(*args, env=keys | urls | (env or {}))
        result.sent = len(self.service.seen) - before
        return result

    def online(self, *args, key=KEY, env=None):
        return self.run(*args, key=key, env=env, run=self.project.online)

    def record(self, *args, **options):
        return self.online("--evalr-record", *args, **options)

    def replays(self, passed, *args, **options):
        files = self.project.files()
        result = self.run(*args, **options)
        result.assert_outcomes(passed=passed)
        assert (result.sent, result.asked, self.project.files()) == (0, 0, files)
        return result

    def round_trip(self, passed):
        recorded = self.record()
        recorded.assert_outcomes(passed=passed)
        self.replays(passed)
        return recorded


@pytest.fixture(scope="session")
def _clients():
    """Imported once, since pytester forgets what a run imports."""
    for name in ("openai.resources.chat", "anthropic.resources.messages", "requests", "aiohttp", "respx", "httpcore2"):
        importlib.import_module(name)


@pytest.fixture
def service():
    running = Service()
    yield running
    running.stop()


@pytest.fixture
def app(_clients, project, service):
    return Application(project, service)
