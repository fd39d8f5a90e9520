"""What was read, and what looks wrong in it."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from lifeleft.data.history import History
from lifeleft.data.indicators import AMPLITUDES, Indicator
from lifeleft.data.signals import Signal, Spectrum, Waveform, acceleration_waveform
from lifeleft.data.times import stamp
from lifeleft.features.extraction import Measurements, measure
from lifeleft.forecast.model import Model
from lifeleft.forecast.monitor import Monitor

_MISSED_TURNS = 3  # a channel is missing once it is absent for this many times its longest absence before


def inspect(history: History) -> dict[str, Any]:
    """Facts about a history, as plain values. Every recording is read.

    Parameters
    ----------
    history : History
        From `read`.

    Returns
    -------
    dict
        `kind` is "waveform", "spectrum", "table" or "mixed". `levels` has the first and last of each level in its own
        unit, `columns` how each column or tag was taken and why, and `problems` what looks wrong.
    """
    measurements, times = measure(history), history.log["time_s"]
    forecast = Monitor(Model()).advance(history, measurements)
    timed, signals = history.clock != "order" or len(history) == 1, history.first_signals()
    first = acceleration_waveform(signals) or next(iter(signals), None)
    problems = [*forecast.answer.notes, *changes_in(history, measurements)]
    samples = measurements.recordings["samples"]
    if len(lengths := np.unique(samples[samples > 0])) > 1:
        problems.append(f"the recordings differ in length, from {lengths[0]:.0f} to {lengths[-1]:.0f} samples")
    if not timed:
        problems.append("the time between recordings is not known; give it with --interval")
    speeds = history.log["rpm"][history.log["rpm"] > 0]
    levels = forecast.table["level_g"].filter(forecast.usable).drop_nulls().to_numpy()
    channels = [name for signal in signals for name in signal.channels] + [each.name for each in history.table]
    return {
        "name": history.name,
        "kind": _kind(history, signals),
        "recordings": len(history),
        "usable": int(forecast.usable.sum()),
        "channels": list(dict.fromkeys(channels)),
        "rate_hz": first.rate_hz if isinstance(first, Waveform) else None,
        "samples": first.values.shape[1] if isinstance(first, Waveform) else None,
        "signals": [_described(signal) for signal in signals],
        "first_time": stamp(times[0]) if history.clock == "calendar" else None,
        "last_time": stamp(times[-1]) if history.clock == "calendar" else None,
        "interval_s": float(np.median(np.diff(times))) if timed and len(times) > 1 else None,
        "age_s": forecast.table["age_s"][-1] if timed else None,
        "left_out_s": forecast.answer.left_out_s if timed else None,
        "first_level_g": _rounded(levels[0]) if levels.size else None,
        "last_level_g": _rounded(levels[-1]) if levels.size else None,
        "levels": list(_levels(history, measurements, forecast.usable)),
        "rpm": float(np.median(speeds)) if speeds.size else None,
        "outcome": history.outcome,
        "machine": history.machine,
        "columns": [use._asdict() for use in history.columns],
        "problems": problems,
    }


def _rounded(value: float) -> float:
    return float(f"{value:.5g}")


def _kind(history: History, signals: tuple[Signal, ...]) -> str:
    kinds = {"waveform" if isinstance(signal, Waveform) else "spectrum" for signal in signals}
    kinds |= {"table"} if history.table else set()
    return kinds.pop() if len(kinds) == 1 else "mixed"


def _described(signal: Signal) -> dict[str, Any]:
    facts = {"quantity": str(signal.quantity), "channels": list(signal.channels)}
    if isinstance(signal, Spectrum):
        return facts | {"lines": signal.values.shape[1], "top_hz": _rounded(signal.frequencies_hz[-1])}
    pulses = 0 if signal.pulses_s is None else len(signal.pulses_s)
    return facts | {"samples": signal.values.shape[1], "rate_hz": signal.rate_hz, "pulses": pulses}


def _steadiest(measurements: Measurements) -> list[Indicator]:
    """One amplitude for each quantity and direction: the RMS if there is one."""
    amplitudes = [each for each in measurements.indicators if each.statistic in AMPLITUDES]
    amplitudes.sort(key=lambda each: (each.statistic != "rms", AMPLITUDES.index(each.statistic)), reverse=True)
    chosen = {(each.quantity, each.direction): each for each in amplitudes}.values()
    return [each for each in measurements.indicators if each in chosen]


def _levels(history: History, measurements: Measurements, usable: np.ndarray) -> Iterator[dict[str, Any]]:
    for indicator in _steadiest(measurements):
        values = measurements.indicators[indicator]
        if (known := values[usable & np.isfinite(values)]).size:
            unit = indicator.unit if history.asset.unit_known or indicator in history.table else ""
            yield {"name": indicator.label, "unit": unit, "first": _rounded(known[0]), "last": _rounded(known[-1])}


def changes_in(history: History, measurements: Measurements) -> Iterator[str]:
    """A change of sample rate or span, and the channels that later recordings lack."""
    recordings = measurements.recordings
    rows = np.flatnonzero(recordings["samples"] > 0)
    if (changed := rows[recordings["setup"][rows] != recordings["setup"][rows[:1]]]).size:
        before, after = (_span(history.signals(row)) for row in (rows[0], changed[0]))
        yield f"the sample rate or span changes at recording {changed[0] + 1}, from {before} to {after}"
    present = {each: np.flatnonzero(np.isfinite(measurements.indicators[each])) for each in _steadiest(measurements)}
    end = max((own[-1] for own in present.values() if own.size), default=0)
    lost: dict[str, int] = {}
    for indicator, own in present.items():
        usual_step = np.diff(own).max(initial=1)
        if own.size and end - own[-1] > _MISSED_TURNS * (usual_step - 1):
            lost.setdefault(indicator.direction or indicator.label, own[-1] + 2)
    for name, number in lost.items():
        yield f"channel {name} is missing from recording {number} on"


def _span(signals: tuple[Signal, ...]) -> str:
    spans = (each.rate_hz if isinstance(each, Waveform) else each.frequencies_hz[-1] for each in signals)
    return " and ".join(f"{hz:g} Hz" for hz in dict.fromkeys(spans))
