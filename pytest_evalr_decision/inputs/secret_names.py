"""Secrets that are told by the name that they stand under: in JSON, XML, a URL, a setting or a field of an input."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, Literal

from .secret_lookalikes import is_code, is_location, is_placeholder, is_random, is_word, is_wordy
from .secret_shapes import PLACEHOLDER, Secret

Holds = Literal["password", "credential", "token", "key"]
"""What a name holds. A `token` is often something else, and a `key` usually is."""

# Each is tried on the name's last words, in small letters and joined by `_`.
_NAMES: tuple[tuple[Holds | None, str], ...] = (
    (
        None,
        r"(?:^|_)(?:(?:has|is|use|show|needs?|requires?|forgot)_(?:password|secret|token|api_key)"
        r"|(?:page|next|continuation|cursor|sync|pagination|idempotency|[a-z]os|pad|unk|stop|start|end)_token"
        r"|(?:public|publishable|site|sort|cache|partition|primary|foreign|idempotency|project|issue|routing)_key)$",
    ),
    (
        "password",
        r"(?:pass_?word|passwd|pass_?phrase|(?:^|_)pwd|password_confirm(?:ation)?"
        r"|(?:^|_)(?:db|database|pg|mysql|redis|mongo|smtp|mail|email|ftp|admin|root|user|auth|login)_?(?:pass|pw))$",
    ),
    (
        "credential",
        r"(?:(?:api|secret|private|access|account|subscription|signing|encryption|master|auth)_?key"
        r"|(?:access|refresh|id|auth|session|security|bearer|api|private|bot)_?token|[a-z]_?secret"
        r"|secret_key_base|client_?assertion|code_?verifier)$",
    ),
    ("token", r"(?:token|^secret|authorization|(?:^|_)auth|credentials?)$"),
    ("key", r"(?:^|_)(?:key|pass|app_?(?:id|key)|sig|signature)$"),
)
_COPY = r"(?:_?[0-9]+|_(?:prod|production|dev|staging|test|old|new|backup|v[0-9]))+$"

# Any name above holds one of these. The pattern goes on to the name's end, where one of `_POSITIONS` may start.
_STEMS = ("pass", "pw", "key", "token", "secret", "auth", "credential", "appid", "app_id", "sig")
_REST = r"[\w-]{0,16}+(?=\\*+[\"']|[ *]{0,2}+[:=]|>|</|\n|\Z| is | \w{1,20}+=\")"
_NAME_BEFORE = r"[\w-]{1,60}+(?: (?:ipa|terces|ssecca)\b)?"  # It reads backwards: `API key` is one name.
_QUOTE = r"\\{0,7}+[\"'`]"
_QUOTED = r"(?P<quote>\\{0,7}+[\"'`])(?P<value>(?:(?!(?P=quote))(?:\\\\|\\[\"']|[^\n])){1,4000}+)(?P=quote)"
_POSITIONS = {
    "field": r"(?<=## )[\w -]++(?:: [^\n]{0,500}+)?\n(?P<value>[^\n]{1,4000}+)",
    "quoted": rf"(?:{_QUOTE})?+(?: ?(?:=>|:=|[:=])|,\s*+{_QUOTE}value{_QUOTE}:| value=)"
    rf"\s{{0,40}}+\[?\s{{0,40}}+{_QUOTED}",
    "pair": rf"{_QUOTE}, ?{_QUOTED}(?=[\])])",
    "number": rf"{_QUOTE}: ?(?P<value>[0-9]{{4,40}}+)(?=\s*+[,}}])",
    "element": r"(?: [^<>]{1,300}+)?>\s{0,40}+(?:<!\[CDATA\[)?(?P<value>[^<\n]{1,4000}?)(?:\]\]>)?\s{0,40}+</",
    "parameter": r"=(?P<value>[^\s&#\"'\\<>?]{1,4000}+)",
    "connection": r"=(?P<value>[^\s;\"']{1,200}+)",
    "loose": r"(?:\*\*)?(?: ?[:=]| is:?)(?:\*\*)? ?(?:\*\*|[\"'`])?"
    r"(?P<value>(?:(?i:basic|bearer|token) )?[^\s\"'`\\,;]{1,4000}+)",
}
# A record may hold the name in one member and the value in another, as headers, form fields and settings do.
_LABEL = r"(?i:\w{0,20}(?:name|key)|field|header|param(?:eter)?|variable|setting|property|attribute)"
_VALUE = r"(?i:\w{0,20}value)"
_DESCRIBED = r"(?:: [^\n]{0,500}+)?\n"
_LABEL_BEFORE = (
    rf"(?:(?P<heading>(?<=## ){_LABEL}{_DESCRIBED})|\b{_LABEL}(?:>|(?:{_QUOTE})?+ ?(?:=>|[:=]) ?(?:{_QUOTE})?+))"
    r"[\w./]{0,60}+\Z"
)
_VALUE_MEMBER = rf"(?<![\w/]){_VALUE}(?=(?:{_QUOTE})?+ ?[:=>])"
_NEXT_RECORD = rf"[{{}}()]|\n *- |\n\n|>(?!\s*+<\Z)|\b{_LABEL}(?:{_QUOTE})?+ ?[:=]"
_OF_A_SENTENCE = r"\b(?:a|the|your|is|was|be|must|not|no|too|to|of|at|by|for|password|characters)\b"
# A call such as `base64.b64decode(`, or a variable such as `hashed_pw2` or `form.password1`.
_CODE = r"[a-z][a-z0-9]*+(?:[._][a-z][a-z0-9]*+)++[(\[]|(?:[a-z]+[._])+(?:pw|pwd|pass|password)[0-9]$"
_SCHEME = r"(?i:basic|bearer|token|bot|api-?key) +"


@lru_cache(maxsize=1024)
def what_name_holds(name: str) -> Holds | None:
    """Whatever its spelling: `X-Api-Key`, `apiKey` and `OPENAI_API_KEY_2` all hold a credential."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", "_", name[-80:]).lower().strip("_")
    words = re.sub(_COPY, "", words)
    return next((holds for holds, pattern in _NAMES if re.search(pattern, words)), None)


def is_credential_name(name: str) -> bool:
    """Whether the name alone says so, as `password` and `Authorization` do, and `key`, `token` and `appid` do not."""
    return what_name_holds(name) in ("password", "credential") or name.lower().endswith(("authorization", "secret"))


def name_of(member: Any, record: Mapping[Any, Any]) -> Any:
    """The name that a member stands under: `password` for the `value` of `{"name": "password", "value": ...}`."""
    if isinstance(member, str) and member[-5:].lower() == "value":
        for label, name in record.items():
            if isinstance(name, str) and re.fullmatch(_LABEL, str(label)) and what_name_holds(name):
                return name
    return member


def named_secrets(text: str) -> Iterator[Secret]:
    """The secrets that stand under a credential's name."""
    small = text.replace("İ", "i").lower()  # That letter alone would change the text's length.
    ends = {match.end() for stem in filter(small.__contains__, _STEMS) for match in re.finditer(stem + _REST, small)}
    done = 0
    for end in sorted(ends):
        name = re.match(_NAME_BEFORE, text[max(end - 70, 0) : end][::-1], re.ASCII | re.IGNORECASE)
        if end <= done or not name or (holds := what_name_holds(text[(start := end - name.end()) : end])) is None:
            continue
        if secret := _secret_under(text, start, end, holds):
            done = secret.end
            yield secret
        elif holds != "key" and (secret := _secret_beside(text, start, end, holds)):
            yield secret


def _secret_beside(text: str, start: int, end: int, holds: Holds) -> Secret | None:
    """The record's value, if this is its name."""
    if not re.match(rf"{_QUOTE}|</|\n|\Z", text[end : end + 8]):
        return None
    label = re.compile(_LABEL_BEFORE).search(text, max(start - (600 if text[start - 1] == "\n" else 100), 0), start)
    if label is None:
        return None
    pattern, reach = (rf"(?<=## ){_VALUE}(?={_DESCRIBED})", 5000) if label["heading"] else (_VALUE_MEMBER, 500)
    after = re.compile(pattern).search(text, end, end + reach)
    if after and (label["heading"] or not re.search(_NEXT_RECORD, text[end : after.start()])):
        return _secret_under(text, *after.span(), holds)
    before = list(re.compile(pattern).finditer(text, max(label.start() - reach, 0), label.start()))
    secret = _secret_under(text, *before[-1].span(), holds) if before else None
    in_record = secret and (label["heading"] or not re.search(_NEXT_RECORD, text[secret.end : label.start()]))
    return secret if in_record else None


def _secret_under(text: str, start: int, end: int, holds: Holds) -> Secret | None:
    for position, pattern in _POSITIONS.items():
        if not _can_stand(position, holds, text, start, end):
            continue
        if match := re.compile(pattern).match(text, start if position == "field" else end):
            first, value = match.start("value"), match["value"]
            if position in ("loose", "parameter"):
                value = value.rstrip(".,;:)]}*") if value[0] not in "[{$" else value
            if scheme := re.match(_SCHEME, value):
                first, value = first + scheme.end(), value[scheme.end() :]
            if not _is_secret(value.strip(), "credential" if scheme else holds, position):
                return None
            return Secret("a password" if holds == "password" else "a credential", first, first + len(value))
    return None


def _can_stand(position: str, holds: Holds, text: str, start: int, end: int) -> bool:
    before = text[max(start - 5, 0) : start]
    if position == "parameter":
        return before.endswith(("?", "&", "&amp;"))
    if position == "pair":  # As a list of headers has them. A list of two names looks the same.
        return re.search(r"[\[(]\\*[\"']$", before) is not None
    if position == "connection":
        return (
            before.rstrip().endswith(";") or re.match(r"=[^\s;]+;\s?\w+(?: \w+)?=", text[end : end + 200]) is not None
        )
    return position != "element" or not before.endswith("/")


def _is_secret(value: str, holds: Holds, position: str) -> bool:
    if len(value) < 4 or PLACEHOLDER in value or is_placeholder(value) or is_location(value):
        return False
    if holds == "key":
        return position == "parameter" and is_random(value)
    if position in ("loose", "connection") and re.match(r"[A-Za-z_][\w.]*[(\[](?:$|[\w.]*[)\]])", value):
        return False  # Program code that fetches one.
    if position == "loose" and re.match(_CODE, value):
        return False
    if len(words := value.split()) > 1:
        return holds == "password" and position != "pair" and _is_passphrase(words)
    if holds == "token":
        return is_random(value) and not re.fullmatch(r"0x[0-9a-fA-F]{40}", value)  # That is a coin's public address.
    if position in ("loose", "pair"):
        return _is_hard_to_guess(value, holds)
    if holds == "credential":
        return not (is_word(value) or is_code(value) or re.fullmatch(r"[A-Z_]+", value))
    # In a password's own place a word is one too, unless it reads as a label or a state.
    return not is_word(value) or (value.isascii() and value.islower() and not value.endswith(("ed", "ing")))


def _is_hard_to_guess(value: str, holds: Holds) -> bool:
    """In prose, anything may follow `password:`."""
    if not value.isascii() or is_wordy(value) or is_code(value):
        return False
    mixed = any(map(str.isdigit, value)) and any(map(str.isalpha, value)) and len(value) >= 6
    return is_random(value) or (holds == "password" and mixed and not re.fullmatch(r"\w+(?:-[a-z]+)+", value))


def _is_passphrase(words: list[str]) -> bool:
    """A few words in small letters, with none of those that make a sentence."""
    small = all(word.isascii() and word.islower() for word in words)
    return 3 <= len(words) <= 8 and small and not re.search(_OF_A_SENTENCE, " ".join(words))
