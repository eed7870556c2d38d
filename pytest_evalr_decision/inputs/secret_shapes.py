"""Secrets that are told by their shape alone: providers' tokens, private keys and passwords in URLs.

The order of the shapes, and what each one spans, decide the text that `redact_secrets` gives. Recordings are found by
that text, so a new shape goes at the end of `_MORE_TOKENS`.
"""

import re
import string
from collections.abc import Callable, Iterator
from typing import NamedTuple

from .secret_lookalikes import is_code, is_location, is_placeholder, is_random, is_word, is_wordy

PLACEHOLDER = "[redacted-secret]"

# Where a token can start: not inside a word, though it may follow an escape of JSON's or of a URL's.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-Fa-f]{2})|(?<=\\u[0-9A-Fa-f]{4}))"
_PEM = r"[A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
_PARAMETER = r"(?i:api[_-]?key|key|(?:access_)?token|(?:client_)?secret|password|sig|signature)"
_TOKEN_CHARACTERS = (string.ascii_letters + string.digits + "_.~+/-").encode()
_AS_RUNS = bytes(ord("a" if byte in _TOKEN_CHARACTERS else " ") for byte in range(256))
_CURL_LOGIN = r"curl (?:(?:[^\n]|(?<=\\)\n){0,300}? )?(?:-u|--user)[ =][\"']?(?P<secret>[^\s:\"']++:[^\s\"'\\]{4,}+)"
_COOKIE = r"(?i)ookie[\\\"':\s]{1,12}+[^\n\"']{0,300}?(?:sess|sid|auth|token)[\w.-]{0,20}+=(?P<secret>[\w%.:+/=-]++)"
_KINDS = {"sk-ant": "an Anthropic key", "sk-or-": "an OpenRouter key"}  # These share OpenAI's shape.
_JWT_OF_THE_MANUALS = ".SflKxwRJSMeKKF2QT4fwpMeJf36POk6yJV_adQssw5c"


class Secret(NamedTuple):
    """Where a secret stands in a text, and what it is, such as `an OpenAI key` or `the value of DB_PASS`."""

    kind: str
    start: int
    end: int


class Shape(NamedTuple):
    kind: str
    prefixes: tuple[str, ...]
    """The pattern is tried only where one of these stands, which is far quicker than searching with it."""
    pattern: str
    """Its group `secret` is the secret."""
    is_real: Callable[[re.Match[str]], bool]

    def secrets_in(self, text: str) -> Iterator[Secret]:
        for prefix in self.prefixes:
            at = text.find(prefix)
            while at >= 0:
                match = re.compile(self.pattern, re.ASCII).match(text, at)
                if match and self.is_real(match):
                    yield Secret(_KINDS.get(match[0][:6], self.kind), *match.span("secret"))
                at = text.find(prefix, match.end() if match else at + 1)


def _is_token(match: re.Match[str]) -> bool:
    token = match["secret"]
    return not (is_placeholder(token) or is_wordy(token) or token.endswith(_JWT_OF_THE_MANUALS))


def _is_private_key(match: re.Match[str]) -> bool:
    return any(not is_placeholder(line) for line in re.findall(r"[A-Za-z0-9+/]{16,}", match["secret"]))


def _is_login(match: re.Match[str]) -> bool:
    password = match["secret"].partition(":")[2]
    return PLACEHOLDER in password or not is_placeholder(password)


def _is_parameter(match: re.Match[str]) -> bool:
    name, value = match["name"].lower(), match["secret"].rstrip(".,;:)`")
    if is_placeholder(value):
        return PLACEHOLDER in value
    if name in ("key", "sig", "signature"):
        return is_random(value)
    if name in ("token", "secret"):
        return not (is_code(value) or is_wordy(value) or is_location(value))
    return name == "password" or not is_word(value)


def _token(kind: str, prefixes: str, pattern: str) -> Shape:
    return Shape(kind, tuple(prefixes.split()), f"{_START}(?P<secret>{pattern})", _is_token)


_TOKENS = (
    _token("an OpenAI key", "sk-", r"sk-(?=[\w-]{0,200}[0-9A-Z])[\w-]{20,}"),
    _token("a Stripe key", "sk_ rk_", r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}"),
    _token("a Groq key", "gsk_", r"gsk_[A-Za-z0-9]{16,}"),
    _token("a GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", r"gh._[A-Za-z0-9]{30,}|github_pat_\w{30,}"),
    _token("a Hugging Face token", "hf_", r"hf_[A-Za-z0-9]{30,}"),
    _token("an npm token", "npm_", r"npm_[A-Za-z0-9]{30,}"),
    _token("a GitLab token", "glpat-", r"glpat-[\w-]{20,}"),
    _token("a Slack token", "xox", r"xox[abeprs]-[\w-]{10,}"),
    _token("an AWS key", "AKIA ASIA", r"A[KS]IA[0-9A-Z]{16}(?![0-9A-Z])"),
    _token("a Google key", "AIza", r"AIza[\w-]{35}"),
    _token("a JSON web token", "eyJ", r"eyJ[\w-]{8,2000}+\.[\w-]{8,}+\.[\w-]{8,}"),
    Shape(
        "a bearer token",
        ("Bearer ", "bearer ", "BEARER "),
        r"\w{6} (?P<secret>(?=[\w.~+/-]{0,200}\d)[\w.~+/-]{16,}=*)",
        _is_token,
    ),
    Shape(
        "a private key",
        ("-----BEGIN ",),
        rf"(?s)(?P<secret>-----BEGIN {_PEM}(?:.{{0,8000}}?-----END {_PEM}|(?:(?:\s|\\n)++[\w+/=]{{16,}}+)*))",
        _is_private_key,
    ),
)
_IN_URLS = (
    Shape("a password in a URL", ("://",), r"://(?P<secret>[^\s/:@\"']*+:[^\s/\"'?#,]+)(?=@)", _is_login),
    Shape("a credential in a URL", ("?", "&"), rf"[?&](?P<name>{_PARAMETER})=(?P<secret>[^\s&#\"'\\]+)", _is_parameter),
)
_MORE_TOKENS = (
    _token("an xAI key", "xai-", r"xai-[A-Za-z0-9]{40,}"),
    _token("a Perplexity key", "pplx-", r"pplx-[A-Za-z0-9]{40,}"),
    _token("a Replicate token", "r8_", r"r8_[A-Za-z0-9]{30,}"),
    _token("an NVIDIA key", "nvapi-", r"nvapi-[\w-]{40,}"),
    _token("a LangSmith key", "lsv2_", r"lsv2_(?:pt|sk)_\w{30,}"),
    _token("a Pinecone key", "pcsk_", r"pcsk_\w{30,}"),
    _token("a Tavily key", "tvly-", r"tvly-[\w-]{24,}"),
    _token("a Google credential", "ya29. GOCSPX-", r"(?:ya29\.|GOCSPX-)[\w-]{24,}"),
    _token("a PyPI token", "pypi-AgE", r"pypi-[\w-]{50,}"),
    _token("a SendGrid key", "SG.", r"SG\.[\w-]{22}\.[\w-]{43}"),
    _token("a Shopify token", "shpat_ shpss_", r"shp.._[0-9a-f]{32}"),
    _token("a webhook's secret", "whsec_", r"whsec_[A-Za-z0-9+/]{24,}=*"),
    _token("a Slack webhook", "hooks.slack.com/", r"hooks\.slack\.com/services/\w{1,20}/\w{1,20}/\w{20,}"),
    _token("a Discord webhook", "api/webhooks/", r"api/webhooks/\d{17,20}/[\w-]{60,}"),
    Shape("a Telegram token", (":AA",), r"(?<=\d{8}):(?P<secret>AA[\w-]{32,33})(?![\w-])", _is_token),
    Shape("a session cookie", ("ookie",), _COOKIE, lambda match: is_random(match["secret"])),
)
_LOGINS = (Shape("a password in a command", ("curl ",), _CURL_LOGIN, _is_login),)


def shapes_to_try(text: str) -> tuple[tuple[Shape, ...], tuple[Shape, ...]]:
    """The shapes that the text may hold: those that go before the environment's values, and those that go after."""
    in_urls = _IN_URLS if "=" in text or "@" in text else ()
    has_long_word = (b"a" * 15) in text.encode("ascii", "replace").translate(_AS_RUNS)
    logins = _LOGINS if "curl " in text else ()
    return (_TOKENS + in_urls, _MORE_TOKENS + logins) if has_long_word else (in_urls, logins)
