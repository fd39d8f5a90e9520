"""What was read, and what looks wrong in it."""

from typing import Any

import numpy as np

from lifeleft.data.history import History
from lifeleft.data.times import stamp
from lifeleft.features.extraction import measure
from lifeleft.forecast.model import Model
from lifeleft.forecast.monitor import Monitor


def inspect(history: History) -> dict[str, Any]:
    """Facts about a history, as plain values. Every recording is read; `problems` says what looks wrong."""
    measurements, times = measure(history), history.log["time_s"]
    forecast = Monitor(Model()).advance(history, measurements)
    timed, problems = history.clock != "order" or len(history) == 1, list(forecast.answer.notes)
    first = history.first_waveform() if history.sources else None
    if len(lengths := np.unique(measurements.recordings["samples"][measurements.recordings["samples"] > 0])) > 1:
        problems.append(f"the recordings differ in length, from {lengths[0]:.0f} to {lengths[-1]:.0f} samples")
    if not timed:
        problems.append("the time between recordings is not known; give it with --interval")
    speeds = history.log["rpm"][history.log["rpm"] > 0]
    levels = forecast.table["level_g"].filter(forecast.usable).drop_nulls().to_numpy()
    return {
        "name": history.name,
        "recordings": len(history),
        "usable": int(forecast.usable.sum()),
        "channels": list(first.channels) if first else [each.name for each in history.table],
        "rate_hz": first.rate_hz if first else None,
        "samples": first.values.shape[1] if first else None,
        "first_time": stamp(times[0]) if history.clock == "calendar" else None,
        "last_time": stamp(times[-1]) if history.clock == "calendar" else None,
        "interval_s": float(np.median(np.diff(times))) if timed and len(times) > 1 else None,
        "age_s": forecast.table["age_s"][-1] if timed else None,
        "left_out_s": forecast.answer.left_out_s if timed else None,
        "first_level_g": float(f"{levels[0]:.5g}") if levels.size else None,
        "last_level_g": float(f"{levels[-1]:.5g}") if levels.size else None,
        "rpm": float(np.median(speeds)) if speeds.size else None,
        "outcome": history.outcome,
        "machine": history.machine,
        "problems": problems,
    }
