"""Results as text."""

import json
from collections.abc import Mapping
from typing import Any

import polars as pl
import typer

from lifeleft.cli.shell import tell_once
from lifeleft.data.units import spoken
from lifeleft.diagnosis import Diagnosis
from lifeleft.evaluation.holdout import Evaluation
from lifeleft.forecast import wording
from lifeleft.forecast.results import Answer

LIVE_SCORES = ("loss_life", "coverage_life", "loss_end", "coverage_end", "warned", "used")


def table(frame: pl.DataFrame, title: str = "", figures: int = 3) -> None:
    def cell(value: Any) -> str:
        return (
            ""
            if value is None
            else f"{value:.{figures}f}"
            if isinstance(value, float) and abs(value) < 1000
            else f"{value:.4g}"
            if isinstance(value, float)
            else str(value)
        )

    rows = [frame.columns, *([cell(value) for value in row] for row in frame.iter_rows())]
    layouts = [
        f"{'>' if kind.is_numeric() else '<'}{max(map(len, column))}"
        for kind, column in zip(frame.dtypes, zip(*rows, strict=True), strict=True)
    ]
    lines = ["  ".join(map(format, row, layouts)).rstrip() for row in rows]
    typer.echo("\n".join([title, *lines, ""] if title else [*lines, ""]))


def _block(heading: str, lines: Mapping[str, str]) -> None:
    typer.echo("\n".join([heading, *(f"  {label + ':':<15}{text}" for label, text in lines.items())]))


def answer(found: Answer, as_json: bool = False, **more: Any) -> None:
    for note in found.notes:
        tell_once(note, f"{found.name}: ")
    if as_json:
        typer.echo(json.dumps(found.to_dict() | more))
    else:
        _block(f"{found.name}: {found.sentence}", wording.details(vars(found)))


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
    _block(found["name"], lines | {label: text for label, text in optional.items() if text})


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
    _block(f"{name}: {wording.part_name(found.fault)}", lines)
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


def evaluation(found: Evaluation) -> None:
    summary = found.summary
    if len(found.scores):
        by_bearing = found.scores.group_by("method", "bearing", maintain_order=True).mean()
        table(
            by_bearing.select("method", "bearing", *LIVE_SCORES, "rmse_s", "phm_score"),
            "Each bearing, held out and live",
        )
        table(summary.select("method", "failures", *LIVE_SCORES, "cost"), "Overall")
        table(summary.drop("failures", "running", "false_alarms", "cost", *LIVE_SCORES), "Overall, of the median")
    if summary["running"].sum():
        table(
            summary.select("method", "running", "false_alarms"),
            "Bearings that did not fail, and how many reached critical",
            1,
        )
    if len(found.differences):
        table(found.differences, "First less second, paired by bearing, with the 95% interval")
    for note in found.notes:
        typer.echo(note)
