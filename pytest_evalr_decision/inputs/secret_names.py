"""What a name says of the value that stands under it."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, Literal

Holds = Literal["password", "credential", "token", "cookie", "key"]
"""What a name holds. A `token` or a `cookie` is often something else, and a `key` usually is."""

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
    # A `session_id` is usually a conversation's.
    ("cookie", r"(?:(?:^|_)cookies?|sessionid|sessid|net_session_id|laravel_session|connect_sid)$"),
    ("key", r"(?:^|_)(?:key|pass|app_?(?:id|key)|sig|signature)$"),
)
_COPY = r"(?:_?[0-9]+|_(?:prod|production|dev|staging|test|old|new|backup|v[0-9]))+$"

# A record may hold the name in one member and the value in another, as headers, form fields and settings do.
LABEL = r"(?i:\w{0,20}(?:name|key)|field|header|param(?:eter)?|variable|setting|property|attribute)"
ANY_LABEL = rf"(?:{LABEL}|(?i:label))"  # A record may have a `label` as well as a name.


@lru_cache(maxsize=1024)
def what_name_holds(name: str) -> Holds | None:
    """Whatever its spelling: `X-Api-Key`, `apiKey` and `OPENAI_API_KEY_2` all hold a credential."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", "_", name[-80:]).lower().strip("_")
    words = re.sub(_COPY, "", words)
    return next((holds for holds, pattern in _NAMES if re.search(pattern, words)), None)


def is_credential_name(name: str) -> bool:
    """Whether the name alone says so, as `password` and `Authorization` do, and `key`, `token` and `appid` do not."""
    return what_name_holds(name) in ("password", "credential") or name.lower().endswith(("authorization", "secret"))


def name_of(member: Any, record: Mapping[Any, Any], outer: Any = None) -> Any:
    """The name that a member stands under: `password` for the `value` of `{"name": "password", "value": ...}`.

    A value with no name beside it stands under the `outer` name, which is its record's.
    """
    if isinstance(member, str) and member[-6:].lower().endswith(("value", "values")):
        for label, name in record.items():
            if isinstance(name, str) and re.fullmatch(ANY_LABEL, str(label)) and what_name_holds(name):
                return name
        return outer or member
    return member
