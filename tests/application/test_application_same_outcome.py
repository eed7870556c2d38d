"""Whatever a server answers, a test has the same outcome in the run that records and in its replay."""

import json
import random
import re

from application_server import JSON, KEY, SSE, chat_chunks, message, sse, text_events

SHAPED = "sk-" + "Ab3" * 10
SECRETS = (SHAPED, KEY, "Server=db;Password=Tr0ub4dor;", "<Password>Tr0ub4dor</Password>", "/?appid=4f3a9c0e77b1d2a6")
HARMLESS = ("Reset your password.", "See /?key=PROJ-12", "naïve ☃", "Ada Lovelace", "sk-xxxxxxxxxxxxxxxxxxxxxxxx")
CASES = 96


def pieces(text):
    return [text[start : start + 4] for start in range(0, len(text), 4)]


ANSWERS = (
    lambda text: (200, JSON, {"choices": [{"message": {"content": text}}]}),
    lambda text: (200, JSON, message({"type": "tool_use", "input": {"note": text}})),
    lambda text: (200, SSE, sse(*chat_chunks(pieces(text)))),
    lambda text: (200, SSE, sse(*text_events(pieces(text)), named=True)),
    lambda text: (200, {}, "".join(json.dumps({"model": "m", "response": piece}) + "\n" for piece in pieces(text))),
    lambda text: (200, JSON, {"data": {"result": text}}),
    lambda text: (200, {"content-type": "text/plain"}, text),
    lambda text: (200, {"content-type": "text/plain"}, text.encode("cp1252", "replace")),
    lambda text: (200, {"x-note": "Ada Lovelace", "link": "</2>; rel=next"}, b"\0" + text.encode()),
    lambda text: (200, JSON, {"object": "response", "status": "failed", "output": [text]}),
    lambda text: (503, {}, text),
    lambda text: None,
)
SUITE = f"""
import hashlib, random

@pytest.mark.parametrize("n", range({CASES}))
def test_it(n):
    try:
        response = requests.post(URL, data=str(n), headers={{"x-api-key": os.environ["OPENAI_API_KEY"]}})
    except Exception:
        return
    seen = [response.status_code, response.content, list(response.cookies.keys())]
    seen += [line for line in response.headers.items() if line[0] != "set-cookie"]
    print("saw", n, hashlib.sha256(repr(seen).encode()).hexdigest())
    assert random.Random(n).choice([b"sk-", b"Ada", b"redacted", b"password"]) not in response.content
"""


def test_a_replay_gives_the_same_answers_and_outcomes_and_no_secret_is_stored(app, service):
    def respond(seen):
        chance = random.Random(seen.body)
        text = " ".join(chance.choices(SECRETS + HARMLESS * 4, k=3))
        return ANSWERS[int(seen.body) % len(ANSWERS)](f"Hello. {text} Bye.")

    def passed(result):
        return {int(number) for number in re.findall(r"PASSED test_app.py::test_it\[(\d+)\]", result.text)}

    def saw(result):
        return set(re.findall(r"saw \d+ \w{64}", result.text))

    service.respond = respond
    app.project.write("conftest.py", "def pytest_evalr_redact(text): return text.replace('Ada Lovelace', 'NAME')")
    app.module(SUITE)
    recorded, replayed = (run("-s", "-rp", "--tb=no") for run in (app.record, app.run))
    assert CASES / 4 < len(passed(recorded)) < CASES * 3 / 4
    assert passed(replayed) == passed(recorded)
    assert saw(replayed) <= saw(recorded)
    assert replayed.sent == 0
    for secret in ("Ab3", "6789", "Tr0u", "4f3a9c0e", "Lovelace"):
        assert secret not in " ".join(json.dumps(json.loads(line[2:])["response"]) for line in app.lines)
