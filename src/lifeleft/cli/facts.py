"""What `inspect` found, as text."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

import typer

from lifeleft.cli.printing import block
from lifeleft.data.units import spoken


def facts(found: Mapping[str, Any], as_json: bool) -> None:
    if as_json:
        typer.echo(json.dumps(found))
        return
    width = max((len(use["column"]) for use in found["columns"]), default=0)
    lines = {
        "Recordings": f"{found['recordings']}, {found['usable']} usable"
        + (f", every {spoken(found['interval_s'])}" if found["interval_s"] else ""),
        "Channels" if found["signals"] else "Features": ", ".join(found["channels"]),
        "Each": _lines(map(_signal, found["signals"])),
        "Dates": found["first_time"] and f"{found['first_time']} to {found['last_time']}",
        "Running time": found["age_s"]
        and spoken(found["age_s"])
        + (f", leaving out {spoken(found['left_out_s'])} of stops" if found["left_out_s"] else ""),
        "Level": _lines(map(_level, found["levels"])),
        "Speed": found["rpm"] and f"{found['rpm']:.0f} rpm",
        "Outcome": found["outcome"],
        "Machine": found["machine"],
        "Columns": _lines(
            f"{use['column'] or '(no name)':<{min(width, 40)}}  {use['taken_as'] or 'not taken'}; {use['why']}"
            for use in found["columns"]
        ),
        "Problems": _lines(found["problems"]) or "none found",
    }
    block(found["name"], {label: text for label, text in lines.items() if text})


def _lines(texts: Iterable[str]) -> str:
    return f"\n{' ' * 17}".join(texts)


def _signal(signal: Mapping[str, Any]) -> str:
    what = f"{signal['quantity']} ({', '.join(signal['channels'])})"
    if "lines" in signal:
        return f"{signal['lines']} lines up to {signal['top_hz']:g} Hz, of {what}"
    turns = f", with {signal['pulses']} marks of the shaft" if signal["pulses"] else ""
    return f"{signal['samples']} samples at {signal['rate_hz']:g} Hz, of {what}{turns}"


def _level(level: Mapping[str, Any]) -> str:
    first, last = (f"{level[end]:.3g} {level['unit']}".strip() for end in ("first", "last"))
    return f"{level['name']}: {first} at first, {last} at last"
