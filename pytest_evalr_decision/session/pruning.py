"""What `--evalr-prune` tells the user: each recording that went, and why others stayed."""

from collections.abc import Iterator

from ..cassettes import cassette
from ..cassettes.interactions import asked_in
from ..cassettes.prune import Pruning
from ..common.files import shown_path
from ..common.text import counted, excerpt, listed
from ..inputs.rendered import state_text


def pruning_notes(plan: Pruning) -> Iterator[str]:
    for path, lines in plan.deleted.items():
        yield "\n".join([f"Deleted from {shown_path(path)}:", *(f"  {_what(line)}" for line in lines)])
    if plan.awaited:
        yield (
            f"Some recordings look unused but were kept, since {listed(sorted(map(shown_path, plan.awaited)), 3)} may "
            "need them. Prune in a run where all of its tests pass."
        )
    for switches, count in plan.other_conditions.items():
        yield (
            f"Kept {counted(count, 'recording')} that a run with another {switches} may need. Prune in such a run, "
            "or delete regardless with `pytest --evalr-prune-all`."
        )


def _what(line: str) -> str:
    line = line.partition("\n")[0]
    try:
        interaction = cassette.decode(line)
        request = interaction["request"]
        said = state_text(asked_in(line).state) if "model" in interaction else f"{request['method']} {request['uri']}"
    except cassette.DAMAGE:
        said = "(damaged)"
    return f"{cassette.id_of(line)[:8]} {excerpt(said)}"
