"""Values that stand where a secret could, and are none: placeholders, plain words, product codes and paths."""

import re

# A value made only of these words says what belongs in its place, or how the real one fared.
_STOCK = frozenset(
    """
    a abc absent access account admin an and api app auth bad bar basic bearer blank bool boolean change changeit
    changeme ci client confirm correct current database db default demo dummy empty enter error example fake false foo
    for forgot forgotten goes good guest here hidden incorrect input insert int invalid is key me medium mock mongo my
    mysql n na name new nil no none not null number off ok old on optional or own pass passwd password paste placeholder
    postgres present put pw pwd redis replace reset root same sample secret secure set some sk str string strong tbd
    test text the this to todo token too true undefined unknown unset user username valid value weak with wrong xyz yes
    your
    """.split()  # noqa: SIM905
)
_MASKED = (
    r"^(?:<[^<>]*>|\[[^\[\]]*\]?|[$#]?\{.*|\$\(.*|\$[A-Z_][A-Z0-9_]*|\$[a-z_]+|%\w+%|%s|%\(\w+\)s)$"
    r"|\.\.\.|…|\*\*\*|•|x{6}|X{6}|EXAMPLE|(?:^|[\W_])(?i:xxx+|your|example|placeholder|redacted)(?![a-zA-Z0-9])"
)
_WORD = r"(?:[A-Z]?[a-z]{1,15}|[A-Z]{1,15})"
_PATH = (
    r"(?:~|\.\.?)?/|[A-Za-z]:[\\/]|[a-z][\w+]{1,20}://|[\w./-]+\.(?:pem|key|json|txt|pub|crt|p12|csv|ya?ml)$"
    r"|arn:aws[\w-]*:|projects/[\w-]+/secrets/|vault:[\w-]+/"
)


def is_placeholder(value: str) -> bool:
    """Such as `<your-api-key>`, `${TOKEN}`, `sk-xxxxxxxx`, `password123` or `required`."""
    if re.search(_MASKED, value[:300]) or not any(map(str.isalnum, value)):
        return True
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+|[^\W_]", value[:300])
    return len(words) <= 8 and all(_is_stock(word.lower()) for word in words)


def _is_stock(word: str) -> bool:
    return word in _STOCK or word.removeprefix("my").removeprefix("your") in _STOCK or "1234567890".startswith(word)


def is_word(value: str) -> bool:
    """One word, of any language."""
    return value.isalpha() and len(value) <= 15 and (value.isupper() or value[1:] == value[1:].lower())


def is_code(value: str) -> bool:
    """A number or a product code, such as `PROJ-12` or `SK-1042-BLK`."""
    return (
        re.fullmatch(r"[0-9.,]{1,15}|[A-Z]{1,6}[0-9]{1,10}|[A-Z0-9]{1,8}(?:[-_/][A-Z0-9]{1,8}){1,6}", value) is not None
    )


def is_wordy(value: str) -> bool:
    """Words, numbers and codes joined into a slug or an identifier, such as `blue-widget-2` or `settings.apiKey`."""
    piece = rf"{_WORD}|[A-Z]?[a-z]{{2,12}}(?:[A-Z][a-z]{{2,12}}){{1,5}}|[0-9]{{1,10}}|[a-z][0-9]|[A-Z0-9]{{1,6}}"
    return all(re.fullmatch(piece, each) for each in re.split(r"[-_./:]+", value[:300].strip("-_./:")))


def is_random(value: str) -> bool:
    """Whether it is long, and mixes digits with letters or small letters with capitals as no name does."""
    start = value[:300]
    mixed = len(re.findall(r"[0-9](?=[A-Za-z])|[A-Za-z](?=[0-9])|[a-z](?=[A-Z])", start)) >= 3
    unbroken = re.search(r"[A-Za-z0-9]{24}|[a-z][A-Z].*+(?<=[A-Za-z0-9]{16})", start) is not None
    return len(value) >= 12 and (mixed or unbroken) and not is_wordy(value)


def is_location(value: str) -> bool:
    """A path, a URL or a name in a store of secrets, with no token in it."""
    return re.match(_PATH, value) is not None and not any(map(is_random, re.findall(r"[A-Za-z0-9+]{16,}", value)))
