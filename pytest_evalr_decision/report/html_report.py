"""The HTML report: one page that loads nothing.

Jinja draws what failed, the gates and the plots. The judgements travel as JSON, and the page's script shows a screenful
at a time, so that a long run opens as quickly as a short one.
"""

from collections import Counter
from functools import partial
from pathlib import Path
from urllib.parse import quote, urlencode

from jinja2 import Environment, FunctionLoader, StrictUndefined
from markupsafe import Markup

from ..common.findings import finding
from ..common.pages import content_policy, style_and_script, template
from ..common.passages import gist_parts
from ..common.text import counted, excerpt, listed, printable
from . import gate_wording, rate_wording, wording
from .comparison.page import page_values
from .field_plots import field_plots
from .judgements import AGAINST_LABEL, statuses
from .page_failures import failures
from .page_rows import STATUS_NAMES, rows_json
from .page_texts import texts_json
from .result import STATUSES, RunResult


def pages(result: RunResult, path: Path) -> dict[Path, str]:
    """The page and, if it has no room for all the judged text, a second that has."""
    against = {tuple(key) for test in (result.tests.failed if result.tests else ()) for key in test.judgements}
    judgements = sorted(result.judgements, key=lambda judgement: (judgement.judge, judgement.key) not in against)
    found = [statuses(judgement) for judgement in judgements]
    counts = Counter([status for each in found for status in each])
    style, script = style_and_script(__package__, "page.css", "comparison.css", "judgement.js", "page.js")
    render = partial(
        _environment().get_template("page.html").render,
        result=result,
        failures=failures(result),
        judges=[(judge, field_plots(judge, judgements)) for judge in result.judges],
        statuses=[(each, STATUS_NAMES[each], STATUSES[each], counts[each]) for each in STATUSES if counts[each]],
        total=len(judgements),
        policy=Markup(content_policy(style, script)),
        style=Markup(style),
        script=Markup(script),
        rows=_inert(rows_json(result, judgements, found)),
        **page_values(result),
    )
    whole = path.with_name(f"{path.stem}.whole-text{path.suffix}")
    versions = texts_json(judgements, quote(whole.name))
    return {file: render(texts=_inert(texts)) for file, texts in zip((path, whole), versions, strict=False)}


def _environment() -> Environment:
    environment = Environment(
        loader=FunctionLoader(partial(template, __package__)),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: printable(value) if type(value) is str else value,
        optimized=False,  # Each template is compiled for one use.
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(say=wording, gating=gate_wording, rates=rate_wording)
    environment.globals.update(counted=counted, excerpt=excerpt, listed=listed)
    environment.globals.update(address=_address, finding=finding, gist_parts=gist_parts, against_label=AGAINST_LABEL)
    return environment


def _address(**filters: str) -> str:
    """A link to the list of judgements under these filters."""
    return f"#{urlencode(filters, errors='surrogatepass')}"


def _inert(json: str) -> Markup:
    """With no `<` in it, nothing in it can end its element."""
    return Markup(json.replace("<", r"\u003c"))
