"""What was read, what looks wrong in it, and its feature rows."""

from typing import Any

import numpy as np
import polars as pl

from lifeleft.data.history import History
from lifeleft.data.times import stamp
from lifeleft.features.extraction import measure
from lifeleft.features.vitals import VITALS
from lifeleft.forecast import answers
from lifeleft.forecast.methods import Method, method_of
from lifeleft.forecast.model import Model
from lifeleft.forecast.monitor import Monitor
from lifeleft.health.tracker import UNUSABLE


def inspect(history: History) -> dict[str, Any]:
    """Facts about a history, as plain values. Every recording is read; `problems` says what looks wrong."""
    measurements, times = measure(history), history.log["time_s"]
    signs, timed = Monitor(Model()).track(history, measurements), history.clock != "order" or len(history) == 1
    problems = answers.data_notes(history, measurements, signs)
    first = history.first_waveform() if history.sources else None
    if len(lengths := np.unique(measurements.recordings["samples"][measurements.recordings["samples"] > 0])) > 1:
        problems.append(f"the recordings differ in length, from {lengths[0]:.0f} to {lengths[-1]:.0f} samples")
    if not timed:
        problems.append("the time between recordings is not known; give it with --interval")
    speeds = history.log["rpm"][history.log["rpm"] > 0]
    levels = measurements.vitals[signs["phase"] != UNUSABLE, 0]
    return {
        "name": history.name,
        "recordings": len(history),
        "usable": len(levels),
        "channels": list(first.channels if first else history.table),
        "rate_hz": first.rate_hz if first else None,
        "samples": first.values.shape[1] if first else None,
        "first_time": stamp(times[0]) if history.clock == "calendar" else None,
        "last_time": stamp(times[-1]) if history.clock == "calendar" else None,
        "interval_s": float(np.median(np.diff(times))) if timed and len(times) > 1 else None,
        "age_s": float(signs["age_s"][-1]) if timed else None,
        "left_out_s": float(signs["left_out_s"][-1]) if timed else None,
        "first_level_g": float(f"{levels[0]:.5g}") if levels.size else None,
        "last_level_g": float(f"{levels[-1]:.5g}") if levels.size else None,
        "rpm": float(np.median(speeds)) if speeds.size else None,
        "outcome": history.outcome,
        "machine": history.machine,
        "problems": problems,
    }


def extract_features(histories: History | list[History], method: str | Method = "default") -> pl.DataFrame:
    """A row for each window, or for the methods without a network, for each recording.

    Whatever the features need tuning on is taken from the first history, so all rows are comparable.
    """
    histories = [histories] if isinstance(histories, History) else histories
    recipe = method_of(method).recipe
    features, tables = recipe.features.prepared(histories) if recipe else None, []
    for history in histories:
        measured = measure(history, features)
        counts = measured.recordings["windows"] if features else np.ones(len(history), int)
        recording = np.repeat(np.arange(len(history)), counts)
        window = np.arange(len(recording)) - (counts.cumsum() - counts)[recording]
        values = measured.rows if features else measured.vitals
        columns = dict(zip(features.names(values.shape[1]) if features else VITALS, values.T, strict=True))
        leading = {
            "history": history.name,
            "recording": recording + 1,
            "window": window + 1,
            "time_s": history.log["time_s"][recording],
        }
        tables.append(pl.DataFrame(leading | columns, nan_to_null=True))
    return pl.concat(tables)
