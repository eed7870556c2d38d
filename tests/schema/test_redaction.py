"""Which text is a secret, and what `redact_secrets` makes of it."""

import json
import random
import re
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_evalr_decision import InputFormatter
from pytest_evalr_decision.common.text import printable
from pytest_evalr_decision.inputs.redaction import changed_data
from pytest_evalr_decision.inputs.secrets import PLACEHOLDER, find_secret, is_credential_name, redact_secrets

BODY = "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
HEX = "9f86d081884c7d659a2feaa0c55ad015"

# Recordings are found by the masked text, so what each of these spans must never change.
SHAPES = [
    ("an OpenAI key", "key ", f"sk-{BODY}", "."),
    ("an Anthropic key", "key=", f"sk-ant-api03-{BODY}", ""),
    ("a Stripe key", "", f"sk_live_{BODY}", " x"),
    ("an OpenAI key", "your key:\\n", f"sk-proj-{BODY}", ""),
    ("an OpenAI key", "密钥是", f"sk-proj-{BODY}", "。"),
    ("an OpenAI key", "Authorization: Bearer ", f"sk-{BODY}", "."),
    ("a GitHub token", "key%20", f"ghp_{BODY}", ""),
    ("a GitHub token", "(", f"ghp_{BODY}", ")"),
    ("a Hugging Face token", "_", f"hf_{BODY}", "_"),
    ("a Slack token", "", f"xoxb-{BODY}", ""),
    ("an AWS key", "id ", "AKIA" + "ABCDEFGH12345678", ""),
    ("a Google key", "", f"AIza{BODY[:35]}", ""),
    ("a JSON web token", "", f"eyJ{BODY}.eyJ{BODY}.{BODY}", ""),
    ("a bearer token", "BEARER ", BODY, ""),
    ("a bearer token", "Authorization: Bearer ", BODY, ""),
    ("a private key", "", f"-----BEGIN PRIVATE KEY-----\nProc-Type: 4\n\n{BODY}\n-----END PRIVATE KEY-----", ""),
    ("a private key", "", f"-----BEGIN PRIVATE KEY-----\n{BODY}", " and it stops"),
    ("a private key", "", f"-----BEGIN RSA PRIVATE KEY-----\n{BODY}\n-----END RSA PRIVATE KEY-----", "\nthen"),
    ("a password in a URL", "postgres://", "admin:p@ssword", "@db/main"),
    ("a password in a URL", "postgres://", "admin:swordfish", "@db/main"),
    ("a GitHub token", "https://", f"bot:ghp_{BODY}", "@host/repo"),
    ("a credential in a URL", "https://host/v1?page=2&api_key=", "hunter2", "&q=1"),
    ("a credential in a URL", "(https://host/v1?key=", f"{HEX}).", ""),
    ("an xAI key", "", f"xai-{BODY}{BODY}", ""),
    ("a Slack webhook", "https://", f"hooks.slack.com/services/T01/B02/{BODY}", ""),
    ("a Discord webhook", "https://discord.com/", f"api/webhooks/{'1' * 18}/{BODY}{BODY}", ""),
    ("a Telegram token", "https://api.telegram.org/bot123456789:", f"AA{BODY[:33]}", "/getMe"),
    ("a password in a command", "curl -s \\\n  -u ", "ann:hunter2", " https://host"),
    ("a session cookie", "Cookie: theme=dark; sessionid=", HEX, "; a=b"),
]
NAMED = [
    ("## user\nann\n\n## password\n", "hunter2", "\n\n## reply\nHello"),
    ("## password: What she typed\n", "correct horse battery staple", ""),
    ("## api_key\n", HEX, ""),
    ('{"login": {"password": "', "opensesame", '"}}'),
    ('{"newPassword": "', 'a\\"b$c9', '"}'),
    ('{"password": ', "904172", "}"),
    ('{"arguments": "{\\"password\\": \\"', "hunter2", '\\"}"}'),
    ("{'DB_PASS': '", "Tr0ub4dor&3", "'}"),
    ('{"headers": {"Authorization": "Basic ', "YW5uOmh1bnRlcjI=", '"}}'),
    ('{"headers": {"authorization": ["Token ', "f00dcafe", '"]}}'),
    ('{"Authorization": "', HEX, '"}'),
    ('{"name": "X-Api-Key", "value": "', HEX, '"}'),
    ("## name\npassword\n\n## value\n", "opensesame", ""),
    ("## value: Its text\n", "hunter2", "\n\n## kind\ntext\n\n## key: The setting (any)\ndb.password"),
    ('{"Name": "/prod/DB_PASS", "Type": "SecureString", "Value": "', "hunter2", '"}'),
    ('[{"value": "opensesame", "name": "user"}, {"value": "', "hunter2", '", "name": "password"}, {"value": "ann1"}]'),
    ('"{\\"value\\": \\"', HEX, '\\", \\"field\\": \\"api_key\\"}"'),
    ("Header(name='Authorization', value='Bearer ", "f00dcafe", "')"),
    ("env:\n  - name: DB_PASSWORD\n    value: ", "Tr0ub4dor", "\n  - name: HOST"),
    ("<property>\n  <name>password</name>\n  <value>", "hunter2", "</value>\n</property>"),
    ('<input name="password" type="text" value="', "hunter2", '">'),
    ('{"token": "', HEX, '"}'),
    ("Server=db;User Id=sa;Password=", "S3cr3t!", ";Encrypt=true"),
    ("Pwd=", "swordfish", ";Server=db"),
    ("AccountName=shop;AccountKey=", f"{BODY}==", ";"),
    ("https://host/weather?q=Oslo&appid=", HEX, "&units=metric"),
    ("https://host/file?X-Amz-Signature=", HEX, ""),
    ("<Login><Password>", "hunter2", "</Password></Login>"),
    ('<wsse:Password Type="Text">', "hunter2", "</wsse:Password>"),
    ("<apiKey><![CDATA[", HEX, "]]></apiKey>"),
    ('<add key="Password" value="', "hunter2", '"/>'),
    ("export DB_PASS=", "hunter2", "\n"),
    ("db:\n  password: ", "Tr0ub4dor&3", "\n  port: 5432"),
    ("curl -H 'x-api-key: ", HEX, "'"),
    ("Authorization: Basic ", "YW5uOmh1bnRlcjI=", "\n"),
    ("İİİ Your temporary password is ", "Xk9#mP2v", "."),
    ("**API key:** `", HEX, "`"),
    ('{"headers": [["X-Api-Key", "', HEX, '"]]}'),
    ('{"name": "Cookie", "value": "', f"theme=dark; session={HEX}", '"}'),
    ('{"name": "sessionid", "value": "', HEX, '", "domain": "shop.example"}'),
    ('{"value": "', f"s%3A{HEX}", '", "name": "connect.sid"}'),
    ('{"cookies": {"JSESSIONID": "', HEX, '"}}'),
    ('{"key": "db.password", "value": {"stringValue": "', "hunter2", '"}}'),
    ('{"value": {"stringValue": "', "hunter(2", '"}, "key": "db.password"}'),
    ('## key\ndb.password\n\n## value\n{"arrayValue": {"values": [{"stringValue": "', "hunter2", '"}]}}'),
    ('## name\napi_key\n\n## values\n["', HEX, '"]'),
    ("## db.password\n", "hunter2", ""),
    ('{"name": "password", "meta": {"value": 1, "by": {"name": "ann"}}, "value": "', "hunter2", '"}'),
    ('{"name": "password", "label": "PIN", "value": "', "hunter2", '"}'),
    ("## label\nPassword\n\n## value\n", "hunter2", ""),
]
NO_SECRETS = [
    "a risk-free-and-very-long-hyphenated-phrase",
    "sk-learn-is-a-library-for-machine-learning-in-2024",
    "the bearer of extraordinarily bad news",
    "https://example.com:8080/a@b?monkey=1",
    "Reset your password: open Settings. Password: required. The password is case-sensitive.",
    "The password is SHA256-hashed, and the secret is patience. The key: practice.",
    "## password\nUse at least 12 characters.\n\n## secret\npatience\n\n## key\nPROJ-12",
    '{"password": "Must be 8 characters or more", "api_key": null, "secret": "my-tls-cert"}',
    '{"password": "expired", "old_password": "********", "newPassword": "", "labels": {"password": "Passwort"}}',
    '{"password": {"type": "string"}, "has_password": "maybe", "max_tokens": 4096, "token": "Hello"}',
    f'{{"next_page_token": "{BODY}", "key": "{HEX}", "public_key": "{BODY}", "boarding_pass": "AB12CD"}}',
    '{"authorization": "AUTH-20931", "author": "R2D2x9Y8z7W6", "pass": true}',
    "Authorization: Bearer <your-api-key>, or Bearer ${TOKEN}, or Bearer YOUR_ACCESS_TOKEN_1",
    f"sk-{'x' * 30}1 sk-proj-{'X' * 24} ghp_{'x' * 36} sk-your-api-key-goes-here-123 sk-...a1B2",
    f'{PLACEHOLDER} ?api_key={PLACEHOLDER} {{"password": "{PLACEHOLDER}"}} Password={PLACEHOLDER};',
    "AKIAIOSFODNN7EXAMPLE aws_secret_access_key = wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY",
    "postgres://user:password@localhost/db and postgres://postgres:postgres@db and redis://:${PASS}@cache",
    "Server=db;User Id=myUsername;Password=myPassword; <Password>{{ password }}</Password>",
    "-----BEGIN PRIVATE KEY-----\n...\n-----END PRIVATE KEY-----",
    "https://jira/browse?key=PROJ-12 https://shop/?key=blue-widget-2&token=ETH https://store/?appid=730",
    "https://host/?api_key=YOUR_API_KEY&appid={API key}",
    "SK-1042-BLK-XL-2024-EDITION and sk-1042-BLK-XL-2024-EDITION",
    'password = os.environ["DB_PASS"]; connect(password=password, api_key=settings.api_key); pwd = getpass2()',
    'def login(password: str, token: bytes32): return hash(password="password123", api_key="OPENAI_API_KEY")',
    "PWD=/home/ann/project2 private_key: ~/.ssh/id_ed25519",
    "password = base64.b64decode(stored); login(password=hashed_pw2), or password = form.password1",
    '[{"value": "hunter2", "name": "user"}, {"name": "password"}, {"name": "nick", "value": "hunter2"}]',
    "- name: HOST\n  value: server42\n- name: DB_PASSWORD\n  valueFrom: vault\n- name: USER\n  value: hunter2",
    '<input name="password"><input value="hunter2"> {"name": "password", "value": "Must be 8 characters"}',
    '["password", "email"] ["api_key", "user_id"] curl -u user:password, curl -u $USER:$TOKEN, curl -u ann:<token>',
    f"token: 0x{HEX}12ab34cd, and the cookie session=expired",
    '{"name": "DB_PASSWORD", "value": "arn:aws:secretsmanager:eu-west-1:210987654321:secret:shop/db-a1B2c3"}',
    '{"db_password": "projects/shop/secrets/db/versions/3", "password": ["required", "min:8"]}',
    f'{{"name": "Cookie", "value": "$3.50"}} {{"session_id": "{HEX}", "cookie": "_ga=GA1.2.a1b2c3d4e5f6"}}',
    '{"sessionid": "3f2b8c1e-9a4d-4e7b-8c21-5d6f7a8b9c0d"} [{"name": "password", "meta": {}}, {"value": "hunter2"}]',
]


@pytest.mark.parametrize(("kind", "before", "secret", "after"), SHAPES)
def test_well_known_shapes(kind, before, secret, after):
    assert find_secret(before + secret + after).kind == kind
    assert redact_secrets(before + secret + after) == before + PLACEHOLDER + after


@pytest.mark.parametrize(("before", "secret", "after"), NAMED)
def test_a_value_under_the_name_of_a_credential(before, secret, after):
    found = find_secret(before + secret + after)
    assert (found.start, found.end) == (len(before), len(before + secret))
    assert redact_secrets(before + secret + after) == before + PLACEHOLDER + after


@pytest.mark.parametrize("text", NO_SECRETS)
def test_words_placeholders_and_codes_are_no_secrets(text):
    assert find_secret(text) is None
    assert redact_secrets(text) == text


def test_every_secret_in_a_list_is_masked():
    text = '{"name": "api_key", "values": ["%s", "%s"], "owner": "ann42"}'
    assert redact_secrets(text % (HEX, BODY)) == text % (PLACEHOLDER, PLACEHOLDER)


def test_data_is_masked_under_the_name_of_its_record():
    def attribute(value):
        return {"key": "db.password", "value": {"arrayValue": {"values": [{"stringValue": value}]}}}

    assert changed_data(attribute("hunter2"), redact_secrets) == attribute(PLACEHOLDER)


def test_random_keys_are_never_taken_for_placeholders():
    chance = random.Random(0)
    for _ in range(500):
        body = "".join(chance.choices(string.ascii_letters + string.digits, k=40))
        for text in (f"sk-{body}", f"ghp_{body}", f"?key={body}", f"?appid={chance.randbytes(16).hex()}"):
            assert find_secret(text), text


@given(st.lists(st.sampled_from(["".join(row[-3:]) for row in SHAPES + NAMED] + NO_SECRETS) | st.text()))
def test_redacted_text_holds_no_secret(pieces):
    assert find_secret(redact_secrets("\n\n".join(pieces))) is None


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("SHOP_API_KEY", 'plain"words'),
        ("OPENAI_API_KEY_2", "the-second-one"),
        ("DB_PASS", "hunter2"),
        ("PGPASSWORD", "correcthorsebatterystaple"),
        ("API_KEY_SHOP", HEX),
        ("COSMOS_PRIMARY_KEY", BODY),
        ("AWS_SECRET_ACCESS_KEY", f"/{BODY}/x+"),
        ("DEPLOY_KEY", "the-shop-secret"),
    ],
)
def test_values_of_secret_variables(monkeypatch, name, value):
    assert find_secret(f"Try {value}.") is None
    monkeypatch.setenv(name, f"{value}\n")
    assert find_secret(f"Try {value}.") == (f"the value of {name}", 4, 4 + len(value))
    assert redact_secrets(f"Try {value}.") == f"Try {PLACEHOLDER}."


def test_the_password_in_a_variable_that_holds_a_url(monkeypatch):
    monkeypatch.setenv("DATABASE_URL", "postgres://shop:Tr0ub4dor%263@db/main")
    assert redact_secrets("shop at db, with Tr0ub4dor&3") == f"shop at db, with {PLACEHOLDER}"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DB_PASSWORD", "password"),
        ("POSTGRES_PASSWORD", "postgres"),
        ("SHORT_TOKEN", "short"),
        ("GREETING", "good morning"),
        ("SSH_KEY_PATH", "keys/deploy"),
        ("SSH_KEY", "/home/ann/.ssh/id_ed25519"),
        ("TOKEN_URL", "https://login.example/oauth2/token"),
        ("API_KEY_HEADER", "X-Shop-Key"),
        ("JIRA_KEY", "PROJ-1234"),
        ("SORT_KEY", "created_at"),
        ("MAX_TOKENS", "10000000"),
    ],
)
def test_values_of_other_variables(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    assert find_secret(f"reset your {value}") is None
    assert redact_secrets(f"reset your {value}") == f"reset your {value}"


def test_a_dummy_key_is_no_secret_but_is_masked_like_the_real_one(monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "dummy-key")
    assert find_secret("Use dummy-key") is None
    assert redact_secrets("Use dummy-key") == f"Use {PLACEHOLDER}"


@pytest.mark.parametrize("pattern", [r"sk-demo-\w+", "sk-demo-", r"^sk-demo-\w+$"])
def test_an_allowed_pattern_excuses_only_what_it_touches(pattern):
    allowed = [re.compile(pattern)]
    assert find_secret(f"Try sk-demo-{BODY}", allowed) is None
    assert find_secret(f"Try sk-demo-{BODY} or sk-{BODY}", allowed).start == len(f"Try sk-demo-{BODY} or ")


def test_names_of_credentials():
    names = "password DB_PASS OPENAI_API_KEY_2 X-Api-Key clientSecret Proxy-Authorization refresh_token".split()  # noqa: SIM905
    others = "key token max_tokens next_page_token author boarding_pass SSH_KEY_PATH has_password".split()  # noqa: SIM905
    assert list(filter(is_credential_name, names + others)) == names


def test_no_false_alarm_in_the_public_data(shared_data):
    texts = {file.name: file.read_text("utf-8") for file in shared_data.glob("*/*")}
    assert texts
    assert [name for name, text in texts.items() if find_secret(text)] == []


@pytest.mark.parametrize("secret", ['pass"word\\7', "pässword 1", BODY])
def test_a_known_secret_is_found_however_it_is_rendered(monkeypatch, secret):
    monkeypatch.setenv("PGPASSWORD", secret)
    nested = {"log": secret, "arguments": json.dumps({"word": secret}, ensure_ascii=False)}
    assert redact_secrets(InputFormatter()({"nested": nested})).count(PLACEHOLDER) == 2


@pytest.mark.parametrize("budget", range(20, 60, 3))
def test_shortening_leaves_no_piece_of_a_secret(monkeypatch, budget):
    monkeypatch.setenv("SHOP_API_KEY", BODY)
    shown = redact_secrets(InputFormatter(max_tokens=budget, shorten=True)(f"key {BODY} " * 50))
    assert set(shown.replace("[... shortened ...]", " ").split()) <= {"key", PLACEHOLDER}


@given(st.text())
def test_printable_text_has_no_control_character(text):
    assert not any(ord(each) < 32 or 127 <= ord(each) < 160 for each in printable(text) if each not in "\n\t")
