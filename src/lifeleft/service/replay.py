"""A simulated fleet, replayed into a service."""

import threading
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

from lifeleft.data.history import History
from lifeleft.errors import InputError
from lifeleft.files import write_atomically
from lifeleft.fleet import undoing
from lifeleft.fleet.arrivals import Arrival
from lifeleft.fleet.changes import Fleet
from lifeleft.service.jobs import Job
from lifeleft.service.server import serve
from lifeleft.simulation.bearings import simulate
from lifeleft.workflows.learning import train

_FAULTS = ("outer_race", None, "inner_race", None, "rolling_element", "outer_race", None, "inner_race")
_NAMES = [f"simulated pump {number + 1}" for number in range(len(_FAULTS))]
_MARK = ".lifeleft-demo"
_HEAD_START, _STEP_S = 70, 1.0


def serve_demo(port: int, out: Path) -> None:
    """Its store and model go in a folder of their own under `out`, and replace those of the last demo."""
    folder = out / "served"
    if folder.exists() and not (folder / _MARK).is_file():
        raise InputError(f"{folder}: the demo would write over files that are not its own; choose another --out")
    write_atomically(folder / _MARK, "This folder holds the simulated fleet of lifeleft demo --serve.\n")
    train([simulate(seed) for seed in range(8)]).save(model := folder / "model.lifeleft")
    serve(folder, model=model, port=port, beside=_starting_afresh)


def _starting_afresh(fleet: Fleet) -> Job:
    for name in _NAMES:
        if fleet.entry(name):
            undoing.delete(fleet, name)
    return partial(_replay, fleet)


def _replay(fleet: Fleet, stop: threading.Event) -> None:
    """Each second brings an hour. Half of the worn bearings stop short of failing, so the ranking stays mixed."""
    lives = {_NAMES[n]: simulate(100 + n, fault=fault) for n, fault in enumerate(_FAULTS)}
    shares = dict(zip(lives, (1, 1, 0.88, 1, 1, 0.85, 1, 0.6), strict=True))
    feeds = {name: iter(life[: int(shares[name] * len(life))]) for name, life in lives.items()}
    longest = max(map(len, lives.values()))
    began_s = (time.time() // 3600 - longest) * 3600
    for name in lives:
        fleet.describe(name, {"bearing": "6205", "age": 0})
    for step in range(longest):
        for name, feed in feeds.items():
            if recording := next(feed, None):
                dated = replace(recording, time_s=began_s + recording.time_s)
                fleet.accept(name, Arrival.of(History.from_recordings([dated])))
        if stop.wait(_STEP_S if step >= _HEAD_START else 0):
            return
