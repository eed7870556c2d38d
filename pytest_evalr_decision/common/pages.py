"""What the HTML pages share: a style, a script, and the policy that lets them load and run nothing else."""

import base64
import hashlib
from importlib.resources import files


def template(package: str, name: str) -> str:
    """A file in the package's `templates` folder."""
    return (files(package) / "templates" / name).read_text(encoding="utf-8")


def style_and_script(package: str, *names: str) -> tuple[str, str]:
    """The shared ones, each followed by those of the package's files that are of its kind."""
    style, script = (
        "\n".join([template(__package__, f"text{kind}"), *(template(package, n) for n in names if n.endswith(kind))])
        for kind in (".css", ".js")
    )
    return style, script


def content_policy(style: str, script: str) -> str:
    """The page's Content-Security-Policy."""
    return (
        f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; img-src data:; "
        "base-uri 'none'; form-action 'none'"
    )


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
