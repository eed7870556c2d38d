"""What is kept out of an application's recordings, and what their keys ignore."""

import base64
import gzip
import hmac
import json
import struct
import time
import zlib

import pytest
from application_server import JSON, KEY, SSE, message, sse

from pytest_evalr_decision.cassettes.cassette import decode
from pytest_evalr_decision.cassettes.http.messages import Sent
from pytest_evalr_decision.cassettes.http.requests import stored_form
from pytest_evalr_decision.cassettes.http.secrets import Scrubber
from pytest_evalr_decision.inputs.secrets import without_shapes

SHAPED = "sk-" + "Ab3" * 10
BODY = b'{"options": {"a": 1, "b": 2}}'
HOOK = """
from pytest_evalr_decision import redact_secrets

def pytest_evalr_redact(text):
    return redact_secrets(text).replace("Ada Lovelace", "NAME")
"""


def form_of(body=b"", url="http://service.invalid/", **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return stored_form(Sent("POST", url, headers, body), Scrubber(without_shapes))


def test_a_secret_in_a_model_s_answer_fails_the_test_and_is_not_stored(app):
    app.module(f"""
        @pytest.mark.parametrize("ask", [chat, chat_stream, claude, claude_stream, post])
        @pytest.mark.xfail
        def test_it(ask):
            try:
                ask("Use " + "{SHAPED[:9]}" + "{SHAPED[9:]}")
            except BaseException:
                pass
    """)
    result = app.record()
    result.assert_outcomes(failed=5)
    result.stdout.fnmatch_lines(
        [
            "*SecretFound: The answer to POST */v1/chat/completions holds an OpenAI key at character 15 of "
            "choices[[]0].message.content. It was not stored.*`redact_secrets(text)`*`evalr_not_secret`.",
            "*SecretFound: * holds an OpenAI key at character 15 of the streamed content.*",
        ]
    )
    assert SHAPED not in result.text
    assert app.lines == []

    app.project.ini("evalr_not_secret = sk-(Ab3)+")
    app.record().assert_outcomes(xpassed=5)


def test_a_model_that_repeats_the_request_s_key_or_puts_a_password_in_a_tool_call_fails(app, service):
    said, called = (
        {"type": "text", "text": "It is vault-0123x."},
        {"type": "tool_use", "input": {"password": "Tr0ub4d"}},
    )
    service.script = [(200, JSON, message(said)), (200, JSON, message(called))]
    app.module("""
        @pytest.mark.parametrize("n", range(2))
        def test_it(n):
            post("", headers={"x-api-key": "vault-0123x"})
    """)
    app.record().stdout.fnmatch_lines(
        [
            "*holds the request's own credential in content[[]0].text.*",
            "*holds a password * of content*.input.password.*",
        ]
    )
    assert app.lines == []


def test_a_password_in_a_plain_text_reply_fails_and_a_token_in_one_is_left_out(app, service):
    service.script = [(200, {}, "Try Server=db;Password=Tr0ub4dor;"), (200, {}, "scope=a&access_token=Tr0ub4dor")]
    app.module("@pytest.mark.parametrize('n', range(2))\ndef test_it(n): post('')")
    app.record().stdout.fnmatch_lines(["*holds a password at character 24 of its text.*", "*1 failed, 1 passed*"])
    assert "access_token=[redacted-secret]" in app.cassette


def test_plain_words_in_an_answer_are_left_as_they_are(app):
    app.module("""
        def test_it():
            text = "Reset your password at /help?key=PROJ-12, with api_key=<your-key>"
            assert chat(text) == chat_stream(text) == f"You said: {text}"
    """)
    app.record(env={"DB_PASSWORD": "password"}).assert_outcomes(passed=1)
    app.replays(1)
    assert "redacted" not in app.cassette


def test_an_ordinary_value_under_a_credential_s_name_reaches_the_application_as_it_is(app, service):
    values = ["Passwort", "https://shop.example/reset", "$(DB_PASSWORD)", "********", "arn:aws:ssm:eu:12:parameter/db"]
    pairs = [*(("password", value) for value in values), ("Authorization", "37.5%"), ("Authorization", "AUTH-482913")]
    answer = {"items": [{"key": key, "value": value, "by": {key: value}} for key, value in pairs]}
    answer |= {"next": "https://shop.example/?token=ETH", "key": "PROJ", "api_key": "demo-4f3a9c0e"}
    service.script = [(200, JSON, answer)]
    app.project.ini("evalr_not_secret = demo-4f3a9c0e")
    app.module(f"def test_it(): assert requests.get(URL + '/PROJ').json() == {answer}")
    app.record(env={"JIRA_KEY": "PROJ"}).assert_outcomes(passed=1)
    app.replays(1)


def test_a_secret_in_a_record_is_refused_in_an_answer_and_left_out_of_a_request(app, service):
    secret = "Zq8vT2mK9xLp4Rw7"
    records = [
        {"name": "X-Api-Key", "value": secret},
        {"name": "Cookie", "value": f"session={secret}"},
        {"name": "sessionid", "value": secret},
        {"key": "db.password", "value": {"stringValue": secret}},
        {"name": "api_key", "values": [secret]},
        {"label": "Password", "value": secret},
        [["X-Api-Key", secret]],
        {"password": 482913},
    ]
    assert secret not in form_of(json.dumps(records).encode()).body
    answers = [(200, JSON, {"item": record}) for record in records]
    answers += [(200, JSON, message({"type": "tool_use", "input": records[3]})), (200, SSE, sse({"item": records[6]}))]
    service.respond = lambda seen: answers[int(seen.body)]
    app.module(f"""
        @pytest.mark.parametrize("n", range({len(answers)}))
        def test_it(n): json.loads(post(str(n)).removeprefix("data:"))
    """)
    app.record().stdout.fnmatch_lines(["*SecretFound: The answer to POST*"] * len(answers))
    assert app.lines == []

    app.project.write("conftest.py", HOOK)
    app.round_trip(len(answers))
    assert secret not in app.cassette


def test_the_hook_also_takes_out_the_tokens_that_spell_a_text(app, service):
    choice = {"logprobs": {"content": [{"token": "Ada"}, {"token": " Lovelace"}]}, "text": "Ada Lovelace"}
    service.script = [(200, JSON, {"choices": [choice]})]
    app.project.write("conftest.py", HOOK)
    app.module("def test_it(): assert 'NAME' in post('')")
    app.round_trip(1)
    assert "Lovelace" not in app.cassette


def aws_event(payload):
    data = json.dumps(payload, separators=(",", ":")).encode()
    head = struct.pack(">II", len(data) + 16, 0)
    head += zlib.crc32(head).to_bytes(4)
    return head + data + zlib.crc32(head + data).to_bytes(4)


def converse(*pieces):
    return b"".join(aws_event({"delta": {"text": piece}}) for piece in pieces)


def invoke(*pieces):
    events = (json.dumps({"delta": {"text": piece}}, separators=(",", ":")).encode() for piece in pieces)
    return b"".join(aws_event({"bytes": base64.b64encode(event).decode()}) for event in events)


def gemini(*pieces):
    return json.dumps([{"candidates": [{"content": {"parts": [{"text": piece}]}}]} for piece in pieces])


def test_a_secret_is_found_across_the_pieces_of_bedrock_s_and_gemini_s_streams(app, service):
    aws = {"content-type": "application/vnd.amazon.eventstream"}
    kinds = [(aws, converse), (aws, invoke), (JSON, gemini)]
    answers = [(200, headers, stream(SHAPED[:12], SHAPED[12:])) for headers, stream in kinds]
    service.respond = lambda seen: answers[int(seen.body)]
    app.module("@pytest.mark.parametrize('n', '012')\ndef test_it(n): post(n)")
    refused = app.record()
    refused.assert_outcomes(failed=3)
    refused.stdout.fnmatch_lines(["*holds an OpenAI key at character 1 of the streamed text*"] * 3)

    app.project.write("conftest.py", HOOK)
    app.round_trip(3)
    stored = {line["request"]["body"]: line["response"]["body"]["string"] for line in map(decode, app.lines)}
    assert base64.b64decode(stored["0"]) == converse("[redacted-secret]", "")
    assert base64.b64decode(stored["1"]) == invoke("[redacted-secret]", "")
    assert json.loads(stored["2"]) == json.loads(gemini("[redacted-secret]", ""))


def test_an_id_that_the_hook_replaces_is_real_for_the_server_that_issued_it(app, service):
    service.script = [(200, JSON, {"thread_id": "t-4711"}), (302, {"location": "/t-4711/last"}, "")]
    app.project.write("conftest.py", "def pytest_evalr_redact(text): return text.replace('t-4711', 'THREAD')")
    app.module("def test_it(): post('', '/' + requests.post(URL).json()['thread_id'])")
    app.round_trip(1)
    assert [seen.path for seen in service.seen] == ["/", "/t-4711", "/t-4711/last"]
    assert "t-4711" not in app.cassette


def test_credentials_by_position_are_left_out_of_requests_and_answers(app, service):
    service.respond = lambda seen: (200, {"content-type": seen.headers.get("content-type", "text/xml")}, seen.body)
    app.module("""
        def test_it():
            word = os.environ["OPENAI_API_KEY"][:11]
            post("", f"/weather?appid={os.environ['WEATHER']}")
            post(f"<Login><Password>{word}</Password></Login>")
            post(f"Server=db;User Id=sa;Password={word};")
            post(None, json={"tool": {"headers": {"Authorization": f"Basic {word}"}}})
            post("", headers={"x-gate": os.environ["OPENAI_API_KEY"]})
    """)
    app.record(env={"WEATHER": "4f3a9c0e77b1d2a6"}).assert_outcomes(passed=1)
    app.replays(1, env={"WEATHER": "dummy"})
    for secret in ("4f3a9c0e", KEY[:11]):
        assert secret not in app.cassette


def test_a_web_page_s_public_keys_are_masked(app, service):
    service.script = [(200, {"content-type": "text/html"}, f"<script>maps('AIza{'x1Yz2' * 7}')</script>")]
    app.module("def test_it(): assert '[redacted-secret]' in requests.get(URL).text")
    app.round_trip(1)


def test_a_login_is_sent_again_for_the_requests_that_are_new(app, service):
    def respond(seen):
        session = (seen.headers.get("cookie"), seen.headers.get("mcp-session-id"))
        if seen.path == "/open":
            return 200, {"mcp-session-id": "opened"}, ""
        return 200, {}, "in" if seen.path == "/login" or session == ("session=cookie-value", "opened") else "out"

    service.respond = respond
    app.module("""
        def test_it():
            with requests.Session() as site:
                assert "session" in site.post(f"{URL}/login", data={"password": "opensesame"}).cookies
                site.headers["mcp-session-id"] = site.post(f"{URL}/open").headers["mcp-session-id"]
                assert site.get(f"{URL}/{os.environ.get('PAGE')}").text == "in"
    """)
    app.round_trip(1)
    app.record(env={"PAGE": "new"}).assert_outcomes(passed=1)
    assert "cookie-value" not in app.cassette
    assert "opened" not in app.cassette


def test_with_the_hook_no_secret_is_stored_and_another_key_replays(app):
    app.project.write("conftest.py", HOOK)
    app.module(f"""
        @pytest.mark.parametrize("ask", [chat, chat_stream, claude_stream])
        def test_text(ask):
            assert ask("I am Ada Lovelace, with\\n{SHAPED} and {KEY}. Bye").endswith(". Bye")

        def test_url():
            key = os.environ["OPENAI_API_KEY"]
            httpx2.post(URL.replace("//", "//me:hunter2@"), params={{"key": key, "page": 2}}, json={{"api_key": key}})

        def test_key_from_elsewhere():
            post("is it vault-0123456789?", headers={{"x-api-key": "vault-0123456789"}})
    """)
    app.round_trip(5)
    app.replays(5, key="another-key-9876543210")
    for secret in (KEY, SHAPED, "Ada", "Lovel", "b3Ab3", "56789", "hunter2", "vault", "cookie", "Bearer", "request-id"):
        assert secret not in app.cassette
    assert "page=2" in app.cassette


def test_a_token_exchange(app, service):
    token = "opaque/token+4711=="

    def respond(seen):
        if seen.path == "/token":
            return 200, JSON, {"access_token": token, "refresh_token": "refresh-me", "expires_in": len(service.seen)}
        return (200, {}, "fine") if seen.headers["authorization"] == f"Bearer {token}" else (401, {}, "")

    service.respond = respond
    app.module("""
        @pytest.mark.parametrize("page", os.environ.get("PAGES", "ab"))
        def test_it(page):
            form = {"grant_type": "client_credentials", "client_secret": os.environ["OPENAI_API_KEY"][:7]}
            token = requests.post(f"{URL}/token", data=form).json()["access_token"]
            options = {"params": {"as": token}, "json": {"as": token}, "headers": {"authorization": f"Bearer {token}"}}
            assert requests.post(f"{URL}/{page}", **options).text == "fine"
    """)
    app.round_trip(2)
    before = [decode(line)["response"] for line in app.lines]
    app.record(env={"PAGES": "abc"}).assert_outcomes(passed=3)
    assert all(response in [decode(line)["response"] for line in app.lines] for response in before)
    for secret in ("opaque", "refresh-me", KEY[:7]):
        assert secret not in app.cassette


def test_text_in_another_encoding_is_cleaned_too(app, service):
    service.script = [(200, {"content-type": "text/plain; charset=latin-1"}, f"café {KEY}".encode("latin-1"))]
    app.project.write("conftest.py", HOOK)
    app.module("def test_it(): assert post('a').startswith('café ')")
    app.round_trip(1)
    stored = json.loads(app.lines[0][2:])["response"]["body"]["string"]
    assert base64.b64decode(stored) == b"caf\xe9 [redacted-secret]"


def test_key_order_counts_and_layout_does_not():
    assert form_of(BODY) == form_of(BODY.replace(b" ", b""))
    assert form_of(BODY).key != form_of(b'{"options": {"b": 2, "a": 1}}').key


@pytest.mark.parametrize(("name", "compress"), [("gzip", gzip.compress), ("deflate", zlib.compress)])
def test_compression_does_not_count(name, compress):
    assert form_of(compress(BODY), content_encoding=name) == form_of(BODY)


def test_zstd_does_not_count():
    try:
        from compression import zstd
    except ImportError:
        zstd = pytest.importorskip("backports.zstd")
    assert form_of(zstd.compress(BODY), content_encoding="zstd") == form_of(BODY)


def test_only_loopback_ports_do_not_count():
    for host in ("localhost", "127.0.0.1", "[::1]"):
        assert form_of(url=f"http://{host}:1/a").key == form_of(url=f"http://{host}:2/a").key
    assert form_of(url="http://service.invalid:1/a").key != form_of(url="http://service.invalid:2/a").key


def test_text_that_only_looks_like_a_credential_is_kept():
    body = {"max_tokens": 5, "logprobs": [{"token": "Hello"}], "criteria": {"password": "Cannot sign in."}}
    assert json.loads(form_of(json.dumps(body).encode()).body) == body


def test_credentials_in_tool_arguments_and_multipart_fields():
    assert "hunter2" not in form_of(json.dumps({"arguments": '{"password": "hunter2"}'}).encode()).body
    assert "hunter2" not in form_of(json.dumps([{"Value": "hunter2", "Name": "password"}]).encode()).body
    part = b'--x\r\nContent-Disposition: form-data; name="api_key"\r\n\r\nhunter2\r\n--x--\r\n'
    assert "hunter2" not in form_of(part, content_type="multipart/form-data; boundary=x").body


def test_code_that_reads_an_issued_token_or_a_plain_cookie_replays(app, service):
    issued = []

    def respond(seen):
        if seen.path != "/token":
            return 200, {}, "in" if seen.body.decode() == issued[-1] else "out"
        now = int(time.time()) - 7200
        claims = {"sub": "ann", "jti": len(issued), "iat": now, "exp": now + 3600, "api_key": SHAPED}
        parts = [json.dumps(part).encode() for part in ({"alg": "HS256"}, claims)] + [b"signed by the server"]
        issued.append(".".join(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts))
        return 200, JSON | {"set-cookie": "theme=dark"}, {"access_token": issued[-1]}

    service.respond = respond
    app.module("""
        import base64, time

        def test_it():
            response = requests.post(f"{URL}/token")
            token = response.json()["access_token"]
            claims = json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))
            assert (claims["sub"], claims["exp"] - claims["iat"], response.cookies["theme"]) == ("ann", 3600, "dark")
            assert claims["exp"] > time.time() or os.environ["OPENAI_API_KEY"] != "dummy"
            assert post(token) == "in"
    """)
    app.round_trip(1)
    recorded = app.cassette
    assert [part for part in (*issued[0].split("."), SHAPED) if part in recorded] == []
    app.record().assert_outcomes(passed=1)
    assert app.cassette == recorded


def test_a_check_of_a_token_s_signature_fails_while_recording_and_the_server_still_gets_the_real_one(app, service):
    said = ".".join(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in (b'{"alg":"HS256"}', b'{"sub":1}'))
    token = f"{said}.{base64.urlsafe_b64encode(hmac.digest(b'key', said.encode(), 'sha256')).decode().rstrip('=')}"
    basic = base64.b64encode(f"ann:{token}".encode()).decode()

    def respond(seen):
        if seen.path == "/token":
            return 200, JSON | {"set-cookie": f"id={token}"}, {"access_token": token}
        carried = (seen.path, seen.body.decode(), seen.headers["cookie"], seen.headers["authorization"])
        return 200, {}, str(carried == (f"/in?token={token}", token, f"id={token}", f"Basic {basic}"))

    service.respond = respond
    app.module("""
        import aiohttp, base64, hmac

        async def by_aiohttp(url, auth, **options):
            options["headers"]["authorization"] = "Basic " + base64.b64encode(":".join(auth).encode()).decode()
            async with aiohttp.request("POST", url, **options) as response:
                return await response.text()

        CLIENTS = {
            "requests": lambda url, **options: requests.post(url, **options).text,
            "httpx2": lambda url, data, **options: httpx2.post(url, content=data, **options).text,
            "aiohttp": lambda url, **options: asyncio.run(by_aiohttp(url, **options)),
        }

        @pytest.fixture(scope="module")
        def tokens():
            response = requests.post(f"{URL}/token")
            return response.json()["access_token"], response.cookies["id"]

        @pytest.mark.parametrize("client", CLIENTS)
        def test_sends(tokens, client):
            token, cookie = tokens
            options = {"data": token, "headers": {"cookie": f"id={cookie}"}, "auth": ("ann", token)}
            assert CLIENTS[client](f"{URL}/in?token={token}", **options) == "True"

        @pytest.mark.parametrize("index", [0, 1])
        def test_checks(tokens, index):
            said, _, signature = tokens[index].rpartition(".")
            assert said.count(".") == 1
            assert base64.urlsafe_b64decode(signature + "==") == hmac.digest(b"key", said.encode(), "sha256")
    """)
    for result in (app.record(), app.run()):
        result.assert_outcomes(passed=3, failed=2)
        result.stdout.fnmatch_lines([">*hmac.digest*", "*the test got a false one*mock that check*"] * 2)
    assert token.rpartition(".")[2] not in app.cassette
    app.online("--evalr-live-app").assert_outcomes(passed=5)
