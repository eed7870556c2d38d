import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_evalr_decision import InputFormatter
from pytest_evalr_decision.common.text import printable
from pytest_evalr_decision.inputs.secrets import PLACEHOLDER, redacted, without_shapes

BODY = "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"


@pytest.mark.parametrize(
    ("before", "secret", "after"),
    [
        ("key ", f"sk-{BODY}", "."),
        ("key=", f"sk-ant-api03-{BODY}", ""),
        ("", f"sk_live_{BODY}", " x"),
        ("your key:\\n", f"sk-proj-{BODY}", ""),
        ("密钥是", f"sk-proj-{BODY}", "。"),
        ("key%20", f"ghp_{BODY}", ""),
        ("_", f"hf_{BODY}", "_"),
        ("BEARER ", BODY, ""),
        ("postgres://", "admin:p@ssword", "@db/main"),
        ("", f"-----BEGIN PRIVATE KEY-----\nProc-Type: 4\n\n{BODY}\n-----END PRIVATE KEY-----", ""),
        ("", f"-----BEGIN PRIVATE KEY-----\n{BODY}", " and it stops"),
        ("(", f"ghp_{BODY}", ")"),
        ("", f"hf_{BODY}", ""),
        ("", f"xoxb-{BODY}", ""),
        ("id ", "AKIA" + "ABCDEFGH12345678", ""),
        ("", f"AIza{BODY[:35]}", ""),
        ("", f"eyJ{BODY}.eyJ{BODY}.{BODY}", ""),
        ("Authorization: Bearer ", BODY, ""),
        ("postgres://", "admin:hunter2", "@db/main"),
        ("https://host/v1?page=2&api_key=", "hunter2", "&q=1"),
        ("", f"-----BEGIN RSA PRIVATE KEY-----\n{BODY}\n-----END RSA PRIVATE KEY-----", "\nthen"),
    ],
)
def test_well_known_shapes(before, secret, after):
    assert without_shapes(before + secret + after) == before + PLACEHOLDER + after


@pytest.mark.parametrize(
    "text",
    [
        "a risk-free-and-very-long-hyphenated-phrase",
        "sk-learn-is-a-library-for-machine-learning",
        "the bearer of extraordinarily bad news",
        "https://example.com:8080/a@b?monkey=1",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert without_shapes(text) == text


def test_values_of_secret_variables(monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", 'plain"words\n')
    monkeypatch.setenv("SHORT_TOKEN", "short")
    monkeypatch.setenv("GREETING", "good morning")
    assert redacted({"a": ['plain"words short good morning']}) == {"a": [f"{PLACEHOLDER} short good morning"]}


@pytest.mark.parametrize("secret", ['pass"word\\1', "pässword 1", BODY])
def test_a_known_secret_is_found_however_it_is_rendered(monkeypatch, secret):
    monkeypatch.setenv("PGPASSWORD", secret)
    shown = redacted(
        InputFormatter()({"nested": {"log": secret, "arguments": json.dumps({"word": secret}, ensure_ascii=False)}})
    )
    assert shown.count(PLACEHOLDER) == 2


@pytest.mark.parametrize("budget", range(20, 60, 3))
def test_shortening_leaves_no_piece_of_a_secret(monkeypatch, budget):
    monkeypatch.setenv("SHOP_API_KEY", BODY)
    shown = redacted(InputFormatter(max_tokens=budget, shorten=True)(f"key {BODY} " * 50))
    assert set(shown.replace("[... shortened ...]", " ").split()) <= {"key", PLACEHOLDER}


@given(st.text())
def test_printable_text_has_no_control_character(text):
    assert not any(ord(each) < 32 or 127 <= ord(each) < 160 for each in printable(text) if each not in "\n\t")
