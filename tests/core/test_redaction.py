import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_evalr_decision.core.redaction import PLACEHOLDER, redacted, without_shapes
from pytest_evalr_decision.core.text import printable

BODY = "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"


@pytest.mark.parametrize(
    ("before", "secret", "after"),
    [
        ("key ", f"sk-{BODY}", "."),
        ("key=", f"sk-ant-api03-{BODY}", ""),
        ("", f"sk_live_{BODY}", " x"),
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


@given(st.text())
def test_printable_text_has_no_control_character(text):
    assert not any(ord(each) < 32 or 127 <= ord(each) < 160 for each in printable(text) if each not in "\n\t")
