"""Events, which split what was recorded in one place into the lives of the bearings there."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lifeleft.data.history import MARKS, Event, History
from lifeleft.data.times import CALENDAR_S
from lifeleft.errors import InputError

EVENTS_FILE = "events.csv"
KINDS = ("failed", "replaced", "installed", *MARKS)  # the order in which events at one time are taken


class Life(NamedTuple):
    """A stay of one bearing: the recordings after `after_s`, up to and including `until_s`."""

    after_s: float
    until_s: float
    installed_s: float | None
    outcome: str


def happened(events: Sequence[Event]) -> list[Event]:
    """Those whose time has come, in order. One that is only planned changes nothing yet."""
    now_s = time.time()
    return sorted(
        (each for each in events if each.time_s <= now_s), key=lambda each: (each.time_s, KINDS.index(each.kind))
    )


def lives_of(events: Sequence[Event]) -> list[Life]:
    """The lives that the events so far mark out. The last is open-ended."""
    lives: list[Life] = []
    after_s, installed_s, follows_end = -np.inf, None, False
    for time_s, kind in happened(events):
        if kind in ("failed", "replaced"):
            # A failure and then the replacement are one ending, and what lies between belongs to no life.
            if not (
                follows_end and kind == "replaced" and lives[-1].outcome == "failed" and time_s - after_s < 7 * 86400
            ):
                lives.append(Life(after_s, time_s, installed_s, kind))
            after_s, installed_s, follows_end = time_s, np.nan, True
        elif kind == "installed":
            before_s = float(np.nextafter(time_s, -np.inf))
            if not follows_end:
                lives.append(Life(after_s, before_s, installed_s, "replaced"))
            elif lives[-1].until_s == time_s:
                lives[-1] = lives[-1]._replace(until_s=before_s)
            after_s, installed_s, follows_end = before_s, time_s, False
    return [*lives, Life(after_s, np.inf, installed_s, "running")]


def life_history(history: History, life: Life, events: Sequence[Event]) -> History | None:
    """The part of a history that lies in one life, with its age, outcome and marks; None if there is none."""
    first, stop = np.searchsorted(history.log["time_s"], [life.after_s, life.until_s], side="right")
    if first >= stop:
        return None
    part = history[first:stop]
    log, asset = part.log.copy(), part.asset
    for time_s, kind in events:
        if kind in MARKS and life.after_s < time_s <= log["time_s"][-1]:
            log[kind][np.searchsorted(log["time_s"], time_s)] = True
    if life.installed_s is not None and (asset.age_s is None or np.isnan(asset.age_s)):
        # After an ending with no `installed`, the next recording is of a new bearing.
        asset = replace(asset, age_s=float(np.nan_to_num(log["time_s"][0] - life.installed_s)))
    open_ended = life.until_s == np.inf
    outcome = history.outcome or "running" if open_ended else life.outcome
    since = tuple(
        each for each in happened(events) if each.time_s > log["time_s"][-1] and each.kind in MARKS and open_ended
    )
    if not open_ended and stop == len(history):
        since = (Event(life.until_s, life.outcome),)
    return replace(part, log=log, asset=asset, outcome=outcome, events_since=since)


def split(history: History, events: Sequence[Event]) -> list[History]:
    """A history for each life; if there are several they are named NAME#1, NAME#2 and so on."""
    if any((event.time_s > CALENDAR_S) != (history.clock == "calendar") for event in events):
        wanted = "dates" if history.clock == "calendar" else "durations such as 36h, since its recordings have no dates"
        raise InputError(f"the times in {EVENTS_FILE} for {history.name} must be {wanted}")
    parts = [part for life in lives_of(events) if (part := life_history(history, life, events))]
    if not parts:
        raise InputError(f"{history.name}: by {EVENTS_FILE}, no recording lies within a life")
    return numbered(parts)


def numbered(parts: list[History]) -> list[History]:
    if len(parts) == 1:
        return parts
    return [replace(part, name=f"{part.name}#{n}", current=n == len(parts)) for n, part in enumerate(parts, 1)]
