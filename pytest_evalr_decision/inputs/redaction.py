"""What a project lets be judged and stored: its text after its hooks, provided that no secret is left in it."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from dataclasses import is_dataclass
from typing import Any, NamedTuple

from pydantic import BaseModel

from ..common.errors import SecretFound
from ..common.text import digest, excerpt
from .rendered import RenderedInput
from .secret_names import name_of, what_name_holds
from .secrets import Secret, allowing, find_secret, redact_secrets, variables_unset

_CURES = (
    "If the application should not show it, fix that. If it belongs in your data, return `redact_secrets(text)` from "
    "`pytest_evalr_redact` in conftest.py. If it only looks like a secret, add a pattern to `evalr_not_secret`."
)


class Redaction(NamedTuple):
    """The `pytest_evalr_redact` functions that apply to a test, and the patterns of `evalr_not_secret`."""

    hooks: Sequence[Callable[[str], object]] = ()
    allowed: Sequence[re.Pattern[str]] = ()

    def redact(self, text: str) -> str:
        """The text after the hooks. Nothing else changes what is judged."""
        if not self.hooks:
            return text
        with allowing(self.allowed):
            for hook in self.hooks:
                changed = hook(text)
                text = changed if isinstance(changed, str) else text
        return text

    def hide(self, text: str) -> str:
        """The text after the hooks, with any secret masked: for what is shown or stored, but not judged."""
        with allowing(self.allowed):
            return redact_secrets(self.redact(text))

    def hide_each(self, names: Sequence[str]) -> list[str]:
        """`hide` for many short texts. Nearly always none holds a secret, which one search of them all can tell."""
        together = "\n\0\n".join(redacted := [self.redact(name) for name in names])
        return redacted if redact_secrets(together) == together else [self.hide(name) for name in names]

    def refuse_secret(self, text: str, place: str) -> None:
        """Raise `SecretFound` if the text holds one. `place` starts a sentence, as `The response from X` does."""
        if secret := find_secret(text, self.allowed):
            raise _found(secret, place)

    def redact_input(self, rendered: RenderedInput) -> RenderedInput:
        """The input after the hooks."""
        if not self.hooks:
            return rendered
        if isinstance(rendered.state, str):
            return rendered.with_text_changed(self.redact)
        return rendered._replace(state=changed_data(rendered.state, self.redact))

    def refuse_secret_in_input(self, rendered: RenderedInput) -> None:
        """Raise `SecretFound`, with the field and the line, if the input holds one."""
        text = rendered.text
        if secret := find_secret(text, self.allowed):
            within = [(name, start) for name, start, end in rendered.offsets() if start <= secret.start < end]
            name, start = within[0] if within else (None, 0)
            line = text.count("\n", start, secret.start) + 1
            field = "" if name is None else f"`{excerpt(self.hide(name))}` in "
            raise _found(secret, f"Line {line:,} of {field}the judged text")

    def shown_names(self, names: Iterable[str], *, stored: bool) -> dict[str, str]:
        """Each case id as reports and snapshots hold it. Those that masking would merge are kept apart by a hash.

        Raises:
            SecretFound: One that is to be stored holds a secret which another machine would not know to mask.
        """
        with variables_unset():
            shown = {name: self.hide(name) for name in names}
        for name, text in shown.items():
            if secret := find_secret(text, self.allowed):
                if stored:
                    raise SecretFound(f"A case id holds {secret.kind}, and would be stored. Give the case another id.")
                shown[name] = self.hide(name)
        uses = Counter(shown.values())
        return {
            name: text if uses[text] == 1 or text == name else f"{text} #{digest(name, 8)}"
            for name, text in shown.items()
        }


def changed_data(value: Any, change: Callable[[str], str], name: object = None) -> Any:
    """A copy with every text changed. One under a credential's name is also shown to `change` with that name."""
    if isinstance(value, str | int) and isinstance(name, str) and what_name_holds(name):
        heading = f"## {name}\n"
        if (named := change(f"{heading}{value}")).startswith(heading) and named != f"{heading}{value}":
            return named.removeprefix(heading)
    if isinstance(value, str):
        return value if (changed := change(value)) == value else changed
    if isinstance(value, dict):
        return {changed_data(k, change): changed_data(v, change, name_of(k, value, name)) for k, v in value.items()}
    if type(value) in (list, tuple, set, frozenset):
        return type(value)(changed_data(item, change, name) for item in value)
    if isinstance(value, BaseModel):
        fields = dict(value)
        return value.model_copy(update={k: changed_data(held, change, name_of(k, fields)) for k, held in value})
    if is_dataclass(value) and not isinstance(value, type):
        value, fields = copy(value), {key: getattr(value, key, None) for key in value.__dataclass_fields__}
        for key, held in fields.items():
            object.__setattr__(value, key, changed_data(held, change, name_of(key, fields)))
    return value


def _found(secret: Secret, place: str) -> SecretFound:
    return SecretFound(f"{place} holds {secret.kind}, so it was neither sent nor stored.\n{_CURES}")
