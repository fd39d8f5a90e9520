"""A diagnosis as text."""

import json

import polars as pl
import typer

from lifeleft.cli.printing import block, table
from lifeleft.diagnosis import Diagnosis
from lifeleft.forecast import wording

_SPEED_FROM = {"given": "as given", "signal": "found in the signal", "tachometer": "from the tachometer"}


def diagnosis(name: str, found: Diagnosis, as_json: bool) -> None:
    if as_json:
        typer.echo(json.dumps({"name": name, **found.to_dict()}))
        return
    change = f", tracked through a change of {found.speed_change:.0%}" if found.speed_change >= 0.01 else ""
    lines = {"Why": found.reason} | {_words(fault).capitalize(): why for fault, why in found.machine_evidence.items()}
    lines["Speed"] = f"{found.rpm:.0f} rpm, {_SPEED_FROM[found.speed_from]}{change}"
    if found.velocity_rms_mm_s is not None:
        lines["Velocity"] = f"{found.velocity_rms_mm_s:.2f} mm/s RMS over 10 to 1,000 Hz"
    if found.envelope and found.envelope.band_hz:
        lines["Demodulated"] = "channel {}, {:.0f} to {:.0f} Hz".format(found.channel, *found.envelope.band_hz)
    part = wording.part_name(found.fault) + (" (probable)" if found.probable else "")
    machine = f"; the machine shows {' and '.join(map(_words, found.machine_faults))}" if found.machine_faults else ""
    block(f"{name}: {'no bearing fault' if machine and found.fault == 'none' else part}{machine}", lines)
    if found.evidence:
        combs = found.evidence.values()
        columns = {
            "part": [_words(part) for part in found.evidence],
            "expected_hz": pl.Series([comb.expected_hz for comb in combs], dtype=pl.Float64),
            "found_hz": pl.Series([comb.found_hz for comb in combs], dtype=pl.Float64),
            "harmonics_db": [" ".join(f"{db:2.0f}" for db in comb.prominence_db) for comb in combs],
            "sidebands": [comb.sidebands for comb in combs],
            "strength": [comb.score for comb in combs],
        }
        table(pl.DataFrame(columns), " ", 1)


def _words(name: str) -> str:
    return name.replace("_", " ")
