"""A simulated fleet, replayed into a service whose store is thrown away afterwards."""

import tempfile
import threading
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

from lifeleft.fleet.changes import Fleet
from lifeleft.fleet.recordings import Arrival
from lifeleft.service.server import serve
from lifeleft.simulation.bearings import simulate
from lifeleft.workflows.learning import train

_FAULTS = ("outer_race", None, "inner_race", None, "rolling_element", "outer_race", None, "inner_race")
_HEAD_START, _STEP_S = 70, 1.0


def serve_demo(port: int, out: Path) -> None:
    with tempfile.TemporaryDirectory(prefix="lifeleft-demo-") as folder:
        train([simulate(seed) for seed in range(8)]).save(model := Path(folder, "model.lifeleft"))
        serve(Path(folder), model=model, port=port, beside=lambda fleet: partial(_replay, fleet))


def _replay(fleet: Fleet, stop: threading.Event) -> None:
    """Each second brings an hour. Half of the worn bearings stop short of failing, so the ranking stays mixed."""
    lives = {f"simulated pump {n + 1}": simulate(100 + n, fault=fault) for n, fault in enumerate(_FAULTS)}
    shares = dict(zip(lives, (1, 1, 0.88, 1, 1, 0.85, 1, 0.6), strict=True))
    feeds = {name: iter(life[: int(shares[name] * len(life))]) for name, life in lives.items()}
    longest = max(map(len, lives.values()))
    began_s = (time.time() // 3600 - longest) * 3600
    for name in lives:
        fleet.describe(name, {"bearing": "6205", "age": 0})
    for step in range(longest):
        for name, feed in feeds.items():
            if recording := next(feed, None):
                fleet.add(name, [Arrival.of(replace(recording, time_s=began_s + recording.time_s))])
        if stop.wait(_STEP_S if step >= _HEAD_START else 0):
            return
