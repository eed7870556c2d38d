"""Secrets that are told by the name that they stand under: in JSON, XML, a URL, a setting or a field of an input."""

import re
from collections.abc import Iterator

from .secret_lookalikes import is_code, is_location, is_placeholder, is_random, is_word, is_wordy
from .secret_names import ANY_LABEL, LABEL, Holds, what_name_holds
from .secret_shapes import PLACEHOLDER, Secret

# A credential's name holds one of these. The pattern goes on to the name's end, where one of `_POSITIONS` may start.
_STEMS = ("pass", "pw", "key", "token", "secret", "auth", "credential", "cookie", "sessi", ".sid")
_PARAMETER_STEMS = ("appid", "app_id", "sig")
_REST = r"[\w-]{0,16}+(?=\\*+[\"']|[ *]{0,2}+[:=]|>|</|\n|\Z| is | \w{1,20}+=\")"
_NAME_BEFORE = r"[\w-]{1,60}+(?: (?:ipa|terces|ssecca)\b|\.tcennoc)?"  # Backwards: `API key` is one name.
_QUOTE = r"\\{0,7}+[\"'`]"
_QUOTED = r"(?P<quote>\\{0,7}+[\"'`])(?P<value>(?:(?!(?P=quote))(?:\\\\|\\[\"']|[^\n])){1,4000}+)(?P=quote)"
_VALUE = r"(?i:\w{0,20}values?)"
_DESCRIBED = r"(?:: [^\n]{0,500}+)?\n"
_WRAPPED = rf"(?:(?:\[|\{{\s{{0,40}}+{_QUOTE}{_VALUE}{_QUOTE}:)\s{{0,40}}+)"  # In a list, or in `{"stringValue": ...}`.
_POSITIONS = {
    "wrapped field": rf"[\w -]*+{_DESCRIBED}{_WRAPPED}{{1,6}}+{_QUOTED}",
    "field": rf"[\w -]*+{_DESCRIBED}(?P<value>[^\n]{{1,4000}}+)",
    "quoted": rf"(?:{_QUOTE})?+(?: ?(?:=>|:=|[:=])|,\s*+{_QUOTE}value{_QUOTE}:| value=)"
    rf"\s{{0,40}}+{_WRAPPED}{{0,6}}+{_QUOTED}",
    "pair": rf"{_QUOTE}, ?{_QUOTED}(?=[\])])",
    "number": rf"{_QUOTE}: ?(?P<value>[0-9]{{4,40}}+)(?=\s*+[,}}])",
    "element": r"(?: [^<>]{1,300}+)?>\s{0,40}+(?:<!\[CDATA\[)?(?P<value>[^<\n]{1,4000}?)(?:\]\]>)?\s{0,40}+</",
    "parameter": r"=(?P<value>[^\s&#\"'\\<>?]{1,4000}+)",
    "connection": r"=(?P<value>[^\s;\"']{1,200}+)",
    "loose": r"(?:\*\*)?(?: ?[:=]| is:?)(?:\*\*)? ?(?:\*\*|[\"'`])?"
    r"(?P<value>(?:(?i:basic|bearer|token) )?[^\s\"'`\\,;]{1,4000}+)",
}
_LABEL_BEFORE = (
    rf"(?:(?P<heading>(?<=## ){ANY_LABEL}{_DESCRIBED})"
    rf"|\b{ANY_LABEL}(?:>|(?:{_QUOTE})?+ ?(?:=>|[:=]) ?(?:{_QUOTE})?+))[\w./]{{0,60}}+\Z"
)
_VALUE_MEMBER = rf"(?<![\w/]){_VALUE}(?=(?:{_QUOTE})?+ ?[:=>])"
_NEXT_RECORD = rf"[{{}}()]|\n *- |\n\n|>(?!\s*+<\Z)|\b{LABEL}(?:{_QUOTE})?+ ?[:=]"
_OF_A_SENTENCE = r"\b(?:a|the|your|is|was|be|must|not|no|too|to|of|at|by|for|password|characters)\b"
# A call such as `base64.b64decode(`, or a variable such as `hashed_pw2` or `form.password1`.
_CODE = r"[a-z][a-z0-9]*+(?:[._][a-z][a-z0-9]*+)++[(\[]|(?:[a-z]+[._])+(?:pw|pwd|pass|password)[0-9]$"
_SESSION = r"(?i)(?:^(?![0-9a-f]{8}-)|(?:sess|sid|auth|token)[\w.-]{0,20}+=)([\w%.:+/-]++)=*+(?:;|$)"
_SCHEME = r"(?i:basic|bearer|token|bot|api-?key) +"


def named_secrets(text: str) -> Iterator[Secret]:
    """The secrets that stand under a credential's name."""
    small = text.replace("İ", "i").lower()  # That letter alone would change the text's length.
    stems = filter(small.__contains__, _STEMS + _PARAMETER_STEMS if "=" in text else _STEMS)
    ends = {match.end() for stem in stems for match in re.finditer(stem + _REST, small)}
    done = 0
    for end in sorted(ends):
        name = re.match(_NAME_BEFORE, text[max(end - 70, 0) : end][::-1], re.ASCII | re.IGNORECASE)
        if end <= done or not name or (holds := what_name_holds(text[(start := end - name.end()) : end])) is None:
            continue
        if secrets := _secrets_under(text, start, end, holds):
            done = secrets[-1].end
        yield from secrets or (_secrets_beside(text, start, end, holds) if holds != "key" else ())


def _secrets_beside(text: str, start: int, end: int, holds: Holds) -> list[Secret]:
    """The record's values, if this is its name."""
    if not re.match(rf"{_QUOTE}|</|\n|\Z", text[end : end + 8]):
        return []
    label = re.compile(_LABEL_BEFORE).search(text, max(start - (600 if text[start - 1] == "\n" else 100), 0), start)
    if label is None:
        return []
    pattern, reach = (rf"(?<=## ){_VALUE}(?={_DESCRIBED})", 5000) if label["heading"] else (_VALUE_MEMBER, 500)
    members = re.compile(pattern)
    for member in members.finditer(text, end, end + reach):
        if label["heading"] or _is_one_record(text[end : member.start()]):
            return _secrets_under(text, *member.span(), holds)
    for member in reversed(list(members.finditer(text, max(label.start() - reach, 0), label.start()))):
        if secrets := _secrets_under(text, *member.span(), holds):
            between = text[member.end() : secrets[0].start] + text[secrets[-1].end : label.start()]
            if label["heading"] or _is_one_record(between.removeprefix(">")):
                return secrets
    return []


def _is_one_record(text: str) -> bool:
    """Whether the text between two members leads to no other record. It may hold whole ones."""
    nested = 1
    while nested:
        text, nested = re.subn(r"\{[^{}]*+\}", "", text)
    return re.search(_NEXT_RECORD, text) is None


def _secrets_under(text: str, start: int, end: int, holds: Holds) -> list[Secret]:
    for position, pattern in _POSITIONS.items():
        if not _can_stand(position, holds, text, start, end):
            continue
        if match := re.compile(pattern).match(text, end):
            in_list, secrets = position != "pair" and "[" in text[end : match.start("value")], []
            while match and (secret := _secret_in(match, holds, position)):
                secrets.append(secret)
                match = re.compile(rf",\s{{0,40}}+{_QUOTED}").match(text, match.end()) if in_list else None
            return secrets
    return []


def _secret_in(match: re.Match[str], holds: Holds, position: str) -> Secret | None:
    first, value = match.start("value"), match["value"]
    if position in ("loose", "parameter"):
        value = value.rstrip(".,;:)]}*") if value[0] not in "[{$" else value
    if scheme := re.match(_SCHEME, value):
        first, value = first + scheme.end(), value[scheme.end() :]
    if not _is_secret(value.strip(), "credential" if scheme else holds, position):
        return None
    return Secret("a password" if holds == "password" else "a credential", first, first + len(value))


def _can_stand(position: str, holds: Holds, text: str, start: int, end: int) -> bool:
    before = text[max(start - 5, 0) : start]
    if position.endswith("field"):
        return re.search(r"## [\w./]*+\Z", text[max(start - 60, 0) : start]) is not None
    if position == "loose":  # An ARN ends in `:123456789012:secret:name`.
        return re.search(r":[0-9]{12}:\Z", text[max(start - 14, 0) : start]) is None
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
    if holds == "cookie":
        return any(map(is_random, re.findall(_SESSION, value)))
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
