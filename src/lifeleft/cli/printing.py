"""Results as text."""

import json
from collections.abc import Mapping
from typing import Any

import polars as pl
import typer

from lifeleft.cli.shell import tell_once
from lifeleft.data.units import spoken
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


def block(heading: str, lines: Mapping[str, str]) -> None:
    typer.echo("\n".join([heading, *(f"  {label + ':':<15}{text}" for label, text in lines.items())]))


def answer(found: Answer, as_json: bool = False, **more: Any) -> None:
    for note in found.notes:
        tell_once(note, f"{found.name}: ")
    if as_json:
        typer.echo(json.dumps(found.to_dict() | more))
    else:
        block(f"{found.name}: {found.sentence}", wording.details(vars(found)))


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
    if len(alarms := found.alarms):
        leads = [name for name in alarms.columns if name.endswith("_lead_s")]
        spelled = [
            pl.Series(name[:-2], [None if s is None else spoken(s) for s in alarms[name]], pl.String) for name in leads
        ]
        table(alarms.drop(leads).with_columns(spelled), "False alarms, and how long before failing the alarms stood")
    if len(found.differences):
        table(found.differences, "First less second, paired by bearing, with the 95% interval")
    for note in found.notes:
        typer.echo(note)
