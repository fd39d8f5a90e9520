"""Answers and forecasts for the bearings of one machine, judged together."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from lifeleft.condition import machine
from lifeleft.forecast.results import FORECAST_FIELDS, Answer, Forecast

_NONE, _RENEWED = -1, "{}, on the same machine, has been renewed, and the vibration here has fallen with it"
_FELT = "it feels the fault of {}, on the same machine, and shows none of its own"


def _machines(machines: Sequence[str | None]) -> Iterator[list[int]]:
    places = defaultdict(list)
    for place, name in enumerate(machines):
        places[name].append(place)
    return (together for name, together in places.items() if name and len(together) > 1)


def _sources(own: np.ndarray, others: dict[int, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """For each row of evidence, the other bearing that it feels most, and whether that has been renewed since."""
    sources, strongest, renewed = np.full(len(own), _NONE), np.full(len(own), -np.inf), np.zeros(len(own), bool)
    for place, other in others.items():
        felt = machine.echoes(own, other) & (other["rise"] > strongest)
        outlasted = machine.outlasts(own, other) & (sources == _NONE)
        sources[felt | outlasted], strongest[felt] = place, other["rise"][felt]
        renewed = (renewed | outlasted) & ~felt
    return sources, renewed


def judged_together(answers: Sequence[Answer], machines: Sequence[str | None]) -> list[Answer]:
    """The answers again, with no bearing condemned for a fault that it only feels.

    Such a bearing is `healthy`, is given no time left, and names the `likely_source`, as that one does itself.
    """
    judged = list(answers)
    for together in _machines(machines):
        if not any(answers[place].onset_time_s is not None for place in together):
            continue
        known = {place: machine.from_plain(plain) for place in together if (plain := answers[place].evidence)}
        for place, own in known.items():
            (source,), (renewed,) = _sources(own, {each: other for each, other in known.items() if each != place})
            if source != _NONE:
                judged[place] = _as_echo(answers[place], answers[source].name, renewed)
                if not renewed and not judged[source].likely_source:
                    judged[source] = replace(judged[source], likely_source=answers[source].name)
    return judged


def _as_echo(answer: Answer, source: str, renewed: bool) -> Answer:
    why = (_RENEWED if renewed else _FELT).format(source)
    unknown: dict[str, Any] = dict.fromkeys((*FORECAST_FIELDS, "onset_time_s", "onset_time", "fault", "health"))
    action = "inspect_machine" if not renewed else "check_sensor" if answer.sensor else "remeasure"
    return replace(answer, state="healthy", action=action, reason=why, concern=why, likely_source=source, **unknown)


def forecasts_together(forecasts: Sequence[Forecast]) -> list[Forecast]:
    """The same for the answers and for every row, each from what the other bearings had shown by then."""
    machines = [each.history.machine for each in forecasts]
    tables = [each.table for each in forecasts]
    for together in _machines(machines):
        known = {place: rows for place in together if (rows := forecasts[place].evidence) is not None}
        for place, own in known.items():
            if (alarmed := np.flatnonzero(np.isfinite(own["alarm_s"]))).size:
                others = {each: _as_of(other, own["time_s"][alarmed]) for each, other in known.items() if each != place}
                sources, renewed = _sources(own[alarmed], others)
                felt = sources != _NONE
                names = [forecasts[each].answer.name for each in sources[felt]]
                tables[place] = _with_echoes(tables[place], alarmed[felt], names, renewed[felt])
    answers = judged_together([each.answer for each in forecasts], machines)
    return [replace(each, table=table, answer=a) for each, table, a in zip(forecasts, tables, answers, strict=True)]


def _as_of(evidence: np.ndarray, times_s: np.ndarray) -> np.ndarray:
    return np.append(machine.blank(-np.inf), evidence)[np.searchsorted(evidence["time_s"], times_s, side="right")]


def _with_echoes(table: pl.DataFrame, rows: np.ndarray, sources: list[str], renewed: np.ndarray) -> pl.DataFrame:
    if not rows.size:
        return table
    echo = np.zeros(len(table), bool)
    echo[rows] = True
    reasons = table["reason"].clone().scatter(rows, None)
    for first in np.flatnonzero(np.diff(rows, prepend=-2) > 1).tolist():
        reasons.scatter(int(rows[first]), (_RENEWED if renewed[first] else _FELT).format(sources[first]))
    if (ended := np.flatnonzero(echo[:-1] & ~echo[1:]) + 1).size:
        own_again = table["state"].gather(ended).is_in(["degrading", "critical"]).to_numpy()
        reasons.scatter(ended[own_again], "no other bearing of the machine explains its alarm")
    usable = rows[(table["state"].gather(rows) != "unusable").to_numpy()]
    actions = pl.Series(np.where(renewed, "remeasure", "inspect_machine"), dtype=table["action"].dtype)
    return table.with_columns(
        table["state"].clone().scatter(usable, "healthy"),
        table["action"].clone().scatter(rows, actions),
        *(table[name].clone().scatter(rows, None) for name in (*FORECAST_FIELDS, "health") if name in table),
        reasons,
    )
