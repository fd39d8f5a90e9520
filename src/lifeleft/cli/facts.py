"""What `inspect` found, as text."""

import json
from collections.abc import Mapping
from typing import Any

import typer

from lifeleft.cli.printing import block
from lifeleft.data.units import spoken


def facts(found: Mapping[str, Any], as_json: bool) -> None:
    if as_json:
        typer.echo(json.dumps(found))
        return
    lines = {
        "Recordings": f"{found['recordings']}, {found['usable']} usable"
        + (f", every {spoken(found['interval_s'])}" if found["interval_s"] else "")
    }
    if found["rate_hz"]:
        lines |= {
            "Channels": ", ".join(found["channels"]),
            "Each": f"{found['samples']} samples at {found['rate_hz']:g} Hz",
        }
    else:
        lines["Features"] = ", ".join(found["channels"])
    optional = {
        "Dates": found["first_time"] and f"{found['first_time']} to {found['last_time']}",
        "Running time": found["age_s"]
        and spoken(found["age_s"])
        + (f", leaving out {spoken(found['left_out_s'])} of stops" if found["left_out_s"] else ""),
        "Level": found["first_level_g"]
        and f"{found['first_level_g']:.3g} g at first, {found['last_level_g']:.3g} g at last",
        "Speed": found["rpm"] and f"{found['rpm']:.0f} rpm",
        "Outcome": found["outcome"],
        "Machine": found["machine"],
        "Problems": f"\n{' ' * 17}".join(found["problems"]) or "none found",
    }
    block(found["name"], lines | {label: text for label, text in optional.items() if text})
