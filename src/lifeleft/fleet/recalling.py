"""An asset's forecasts and earlier lives, worked out from its stored indicators when they are asked for."""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lifeleft.condition.verdict import State
from lifeleft.data import events
from lifeleft.errors import InputError, UnknownAssetError
from lifeleft.fleet import lives
from lifeleft.fleet.board import Board
from lifeleft.fleet.changes import Fleet
from lifeleft.fleet.diagnosing import diagnosed
from lifeleft.fleet.lives import Part
from lifeleft.fleet.store import assets
from lifeleft.fleet.store.assets import Entry
from lifeleft.forecast.monitor import Monitor
from lifeleft.forecast.results import Forecast
from lifeleft.forecast.together import forecasts_together


class LifeSummary(NamedTuple):
    number: int
    """From 1."""
    first_s: float
    last_s: float
    """The times of its first and last recording."""
    recordings: int
    outcome: str
    ended_s: float | None
    """None for the bearing that is in place now."""


def _parts(fleet: Fleet, entry: Entry) -> list[Part]:
    marks = assets.events(fleet.database, entry.id)
    return lives.parts_of(fleet.database, entry, fleet.setup(entry), marks)


def lives_of(fleet: Fleet, name: str) -> list[LifeSummary]:
    """Those that have recordings, oldest first."""
    return [
        LifeSummary(number, times_s[0].item(), times_s[-1].item(), len(times_s), part.life.outcome, ended_s)
        for number, part in enumerate(_parts(fleet, fleet.find(name)), 1)
        for times_s in [part.history.log["time_s"]]
        for ended_s in [None if part.life.outcome == "running" else part.life.until_s]
    ]


def replayed(fleet: Fleet, entry: Entry, part: Part) -> Forecast:
    """A whole life. What had to be measured for it is saved, unless the settings have changed meanwhile."""
    database, setup = fleet.database, fleet.setup(entry)
    known = fleet.models.get(setup.model)
    measured = lives.measured(database, part, known.feature_set)
    if measured.fresh:
        with database.transaction():
            if assets.numbered(database, entry.id) == entry and fleet.models.get(setup.model).digest == known.digest:
                lives.save(database, entry.id, measured)
    return Monitor(known.model, None, setup.policy).advance(part.history, measured.measurements)


def forecast_of(board: Board, name: str, life: int | None = None) -> Forecast | None:
    """As `predict` gives it, for the current life or a numbered one. None if the current life has no recordings.

    The history's sources are None where raw has been thinned. The current life's answer is the standing's.
    """
    fleet, standing, entry = board.fleet, board.standing(name), board.fleet.find(name)
    if life is None:
        if not (part := _latest_part(fleet, entry)) or part.life.outcome != "running" or standing.problem:
            return None
    elif 1 <= life <= len(parts := _parts(fleet, entry)):
        part = parts[life - 1]
        if part.life.outcome != "running":  # its answer is the last that it had, not that it is gone
            part = part._replace(history=replace(part.history, events_since=()))
    else:
        raise UnknownAssetError(f"{entry.name} has no life {life}")
    forecast = diagnosed(replayed(fleet, entry, part))
    if part.life.outcome != "running":
        return forecast
    if standing.machine and np.isin(forecast.rows.state, (State.DEGRADING, State.CRITICAL)).any():
        forecast = forecasts_together([forecast, *_of_mates(board, entry, standing.machine)])[0]
    return replace(forecast, answer=standing.answer)


def _latest_part(fleet: Fleet, entry: Entry) -> Part | None:
    marks, setup = assets.events(fleet.database, entry.id), fleet.setup(entry)
    parts = (lives.read_part(fleet.database, entry, setup, life, marks) for life in reversed(events.lives_of(marks)))
    return next(filter(None, parts), None)


def _of_mates(board: Board, entry: Entry, machine: str) -> list[Forecast]:
    """Of the other bearings of its machine that can be forecast."""
    found = []
    for asset in board.mates(machine):
        if asset != entry.id and (mate := assets.numbered(board.database, asset)):
            with suppress(InputError):
                found += [replayed(board.fleet, mate, part)] if (part := _latest_part(board.fleet, mate)) else []
    return found
