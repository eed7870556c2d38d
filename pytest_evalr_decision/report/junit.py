"""A gate's figures as properties of its test in a JUnit file."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..common.text import excerpt

if TYPE_CHECKING:
    from ..common.records import GateRecord


def gate_properties(gate: GateRecord) -> list[tuple[str, str | float | int]]:
    """Short scalars named `evalr.<judge>[.<field>].<figure>`. A figure that is undefined is left out."""
    figures: dict[str, str | float | None] = {
        "gate": gate["gate"],
        "result": "passed" if gate["passed"] else "failed",
        "rows": gate["rows"],
    }
    for condition in gate["conditions"]:
        name = condition["name"].replace(" ", "_")
        if condition["field"] is not None:
            name = f"{condition['field']}.{name}"
        if condition["name"] == "commonest label":
            figures[name] = condition["required"]
        else:
            figures[name] = condition["actual"]
            figures[f"{name}_required"] = condition["required"]
    for field in gate["fields"]:
        for name in ("agreement", "coverage", "kappa"):
            figures.setdefault(f"{field['name']}.{name}", field["metrics"].get(name))
        if "people" in field:
            figures[f"{field['name']}.people_kappa"] = field["people"]["kappa"]
    figures["hand_off_rate"] = gate["hand_off_rate"]
    if baseline := gate["baseline"]:
        figures["baseline_broken"] = len(baseline["broken"])
        figures["baseline_fixed"] = len(baseline["fixed"])
        figures["baseline_p_value"] = baseline["p_value"]
    return [
        (excerpt(f"evalr.{gate['judge']}.{name}", 200), float(f"{value:.6g}") if isinstance(value, float) else value)
        for name, value in figures.items()
        if value is not None
    ]
