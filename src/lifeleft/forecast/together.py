"""Answers and forecasts for the bearings of one machine, judged together."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from lifeleft.condition import machine
from lifeleft.condition.verdict import Action, State
from lifeleft.forecast.results import FORECAST_FIELDS, Answer, Forecast
from lifeleft.forecast.rows import Rows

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
    judged = [each.rows for each in forecasts]
    for together in _machines(machines):
        known = {place: rows for place in together if (rows := forecasts[place].evidence) is not None}
        for place, own in known.items():
            if (alarmed := np.flatnonzero(np.isfinite(own["alarm_s"]))).size:
                others = {each: _as_of(other, own["time_s"][alarmed]) for each, other in known.items() if each != place}
                sources, renewed = _sources(own[alarmed], others)
                felt = sources != _NONE
                names = [forecasts[each].answer.name for each in sources[felt]]
                judged[place] = _with_echoes(judged[place], alarmed[felt], names, renewed[felt])
    answers = judged_together([each.answer for each in forecasts], machines)
    return [replace(each, rows=rows, answer=a) for each, rows, a in zip(forecasts, judged, answers, strict=True)]


def _as_of(evidence: np.ndarray, times_s: np.ndarray) -> np.ndarray:
    return np.append(machine.blank(-np.inf), evidence)[np.searchsorted(evidence["time_s"], times_s, side="right")]


def _with_echoes(rows: Rows, felt: np.ndarray, sources: list[str], renewed: np.ndarray) -> Rows:
    echo, action = np.zeros(len(rows.state), bool), rows.action.copy()
    echo[felt], action[felt] = True, np.where(renewed, Action.REMEASURE, Action.INSPECT_MACHINE)
    state = np.where(echo & (rows.state != State.UNUSABLE), State.HEALTHY.value, rows.state)
    reasons = {row: reason for row, reason in rows.reasons.items() if not echo[row] or state[row] == State.UNUSABLE}
    for first in np.flatnonzero(np.diff(felt, prepend=-2) > 1).tolist():
        reasons[int(felt[first])] = (_RENEWED if renewed[first] else _FELT).format(sources[first])
    for row in (np.flatnonzero(echo[:-1] & ~echo[1:]) + 1).tolist():
        if action[row] >= Action.PLAN_REPLACEMENT:
            reasons[row] = "no other bearing of the machine explains its alarm"
    numbers = {
        name: np.where(echo, np.nan, values) if name in (*FORECAST_FIELDS, "health") else values
        for name, values in rows.numbers.items()
    }
    return Rows(state, action, numbers, reasons)
