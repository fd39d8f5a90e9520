"""A diagnosis as text."""

import json

import polars as pl
import typer

from lifeleft.cli.printing import block, table
from lifeleft.diagnosis import Diagnosis
from lifeleft.forecast import wording


def diagnosis(name: str, found: Diagnosis, as_json: bool) -> None:
    if as_json:
        typer.echo(json.dumps({"name": name, **found.to_dict()}))
        return
    lines = {"Why": found.reason}
    if found.velocity_rms_mm_s is not None:
        lines["Velocity"] = f"{found.velocity_rms_mm_s:.2f} mm/s RMS over 10 to 1,000 Hz"
    if found.envelope:
        lines["Demodulated"] = "channel {}, {:.0f} to {:.0f} Hz, at {:.0f} rpm".format(
            found.channel, *found.envelope.band_hz, found.rpm
        )
    block(f"{name}: {wording.part_name(found.fault)}", lines)
    rows = [
        (
            wording.part_name(part),
            comb.expected_hz,
            comb.found_hz,
            " ".join(f"{db:2.0f}" for db in comb.prominence_db),
            comb.sidebands,
            comb.score,
        )
        for part, comb in found.evidence.items()
    ]
    if rows:
        table(
            pl.DataFrame(rows, ["part", "expected_hz", "best_hz", "harmonics_db", "sidebands", "score"], orient="row"),
            " ",
            1,
        )
