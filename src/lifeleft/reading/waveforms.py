"""From a file's columns to waveforms: which columns are channels, in what unit, at what rate."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from lifeleft.data import units
from lifeleft.data.options import ReadOptions
from lifeleft.data.signals import MIN_SAMPLES, Waveform
from lifeleft.errors import DamagedFileError, InputError, about
from lifeleft.reading import formats
from lifeleft.reading.columns import choose, kinds_of
from lifeleft.reading.dates import parse_dates
from lifeleft.reading.formats.contents import Column, Contents

LOWEST_RATE_HZ = 100  # a time column any slower is a trend, or is not in seconds
_NOT_ACCELERATION = ("force", "pressure", "torque", "current", "microphone", "velocity", "displacement", "strain")


@dataclass(frozen=True)
class Signals:
    """The channels of one file, which holds one recording or several."""

    channels: list[Column]
    factors: list[float]
    rate_hz: float | None
    parts: list[slice | int]
    """Where each recording lies in a channel's values."""
    offsets_s: np.ndarray | None
    """When each begins, if the file says."""
    conditions: dict[str, np.ndarray]
    unit_known: bool
    notes: tuple[str, ...]

    def waveform(self, index: int) -> Waveform:
        values = [channel.values[self.parts[index]] for channel in self.channels]
        return Waveform.of(values, self.rate_hz, self.factors, tuple(channel.name for channel in self.channels))


def signals_of(contents: Contents, options: ReadOptions) -> Signals:
    if contents.cut_off:
        raise DamagedFileError("it is cut off; copy it again")
    kinds = kinds_of(contents.columns, options)
    if unreadable := next((column.unreadable for column in contents.columns if column.unreadable), None):
        raise DamagedFileError(f"{unreadable[:40]!r} is not a number")
    candidates, times, labels, conditions = [], None, None, {}
    for column, kind in zip(contents.columns, kinds, strict=True):
        if kind == "time" or (kind is None and column.numeric and _is_ramp(column.values)):
            times = _seconds(column, options) if times is None else times
        elif kind == "recording":
            labels = np.asarray(column.values)
        elif column.numeric and kind in ("rpm", "load_n", "temperature_c"):
            conditions[kind] = column.values
        elif column.numeric and kind != "index" and (kind != "other" or units.in_g(column.unit) or len(kinds) == 1):
            candidates.append(column)
    channels, factors, notes = _in_g(candidates, contents, options)
    length = len(channels[0].values)
    if any(channel.values.shape != channels[0].values.shape for channel in channels):
        raise InputError("its channels differ in length; choose those that belong together with --channels")
    breaks = _breaks(times, labels)
    rate_hz = options.rate_hz or contents.rate_hz or _rate_hz(None if times is None else times[: [*breaks, length][0]])
    parts: list[slice | int]
    offsets_s = None
    if channels[0].values.ndim == 2:
        parts = list(range(length))
    elif options.cut_s and rate_hz:
        size, step = round(options.cut_s * rate_hz), max(1, round((options.interval_s or options.cut_s) * rate_hz))
        starts = range(0, max(1, length - size + 1), step)
        parts, offsets_s = [slice(start, start + size) for start in starts], np.array(starts) / rate_hz
        if left := max(0, length - starts[-1] - max(size, step)):
            notes.append(f"the last {left} samples do not fill a recording and are left out")
    else:
        parts = [slice(start, stop) for start, stop in zip([0, *breaks], [*breaks, length], strict=True)]
        if times is not None and breaks and (np.diff(times[[0, *breaks]]) > 0).all():
            offsets_s = times[[0, *breaks]]
    means = {kind: np.array([np.mean(values[part]) for part in parts]) for kind, values in conditions.items()}
    if contents.rpm:
        means["rpm"] = np.full(len(parts), contents.rpm)
    known = all(channel.unit for channel in channels)
    return Signals(channels, factors, rate_hz, parts, offsets_s, means, known, tuple(notes))


def _is_ramp(values: np.ndarray) -> bool:
    """Whether a column only ever rises, as a time or a count does and vibration does not."""
    if values.ndim > 1 or len(values) < 16 or not (values[-1] > values[0] and (values[1:16] >= values[:15]).all()):
        return False
    steps = np.diff(values)
    return bool((steps >= 0).all() and (steps > 0).sum() >= min(8, len(steps) // 256 + 2))


def _seconds(column: Column, options: ReadOptions) -> np.ndarray | None:
    if column.numeric:
        if column.values.ndim > 1 or not (known := np.flatnonzero(np.isfinite(column.values))).size:
            return None
        filled = (
            column.values
            if len(known) == len(column.values)
            else np.interp(np.arange(len(column.values)), known, column.values[known])
        )
        return filled * (units.in_seconds(column.unit) or 1)
    clock_only = column.values.str.contains(r"^\d\d?:\d\d").any()
    times = parse_dates("1970-01-01 " + column.values if clock_only else column.values, options.date_order or "dmy")
    return times if np.isfinite(times).all() and times[-1] > times[0] else None


def _breaks(times: np.ndarray | None, labels: np.ndarray | None) -> list[int]:
    """Where one recording ends and the next begins: a new label, or a jump in time far past any rounding."""
    if labels is not None:
        return (np.flatnonzero(labels[1:] != labels[:-1]) + 1).tolist()
    if times is None or len(times) < 2 * MIN_SAMPLES:
        return []
    steps = np.diff(times)
    usual = np.median(steps[steps > 0]) if (steps > 0).any() else np.inf
    return (np.flatnonzero(np.abs(steps) > MIN_SAMPLES / 2 * usual) + 1).tolist()


def _rate_hz(times: np.ndarray | None) -> float | None:
    """The slope over the whole span, so that rounded times do no harm, as the roundest rate that they allow."""
    if times is None or len(times) < 2 or not times[-1] > times[0] or not np.isfinite(times).all():
        return None
    count, elapsed = np.arange(len(times)) - (len(times) - 1) / 2, times - times[0]
    step_s = count @ elapsed / (count @ count)
    error_s = np.abs(elapsed - elapsed.mean() - step_s * count).max()
    if step_s > 1 / LOWEST_RATE_HZ:
        return None
    if error_s > max(0.03 * elapsed[-1], step_s):
        raise InputError("its times are too uneven or coarse to give a sample rate; give it with --rate")
    doubt = 2 * error_s / elapsed[-1] + 1e-9
    roundings = (float(f"{1 / step_s:.{digits}g}") for digits in range(3, 11))
    return next(rate for rate in roundings if abs(rate * step_s - 1) <= doubt)


def _in_g(
    candidates: list[Column], contents: Contents, options: ReadOptions
) -> tuple[list[Column], list[float], list[str]]:
    def factor(column: Column) -> float | None:
        volts = {"v": 1.0, "volt": 1.0, "volts": 1.0, "mv": 1e-3}.get(units.plain(column.unit))
        if options.sensitivity and (volts or not column.unit or units.plain(column.unit) == "counts"):
            return (volts or 1) / options.sensitivity
        other = (
            units.in_g(column.unit) is None if column.unit else any(w in column.name.lower() for w in _NOT_ACCELERATION)
        )
        if other and not (options.channels and options.unit):
            return None
        if options.unit or column.unit:
            return units.in_g(options.unit or column.unit)
        return 1 / (contents.full_scale or 1)

    chosen = choose(candidates, [column.name for column in candidates], options.channels)
    usable = [(column, scale) for column in chosen if (scale := factor(column))]
    others = ", ".join(f"{column.name} ({column.unit or 'by its name'})" for column in chosen if not factor(column))
    if others and (not usable or options.channels):
        raise InputError(
            f"{others} is not acceleration. For volts give --sensitivity; to overrule the file, --channels with --unit"
        )
    if not usable:
        raise DamagedFileError("it holds no signal")
    notes = [f"{others} is not acceleration and is left out"] if others else []
    if contents.full_scale and not (options.sensitivity or options.unit):
        notes.append("the samples are integers with no --sensitivity, so levels are shares of full scale, not g")
    return [column for column, _ in usable], [scale for _, scale in usable], notes


@dataclass(frozen=True)
class FileSource:
    """A recording that stays in its file until it is called for. Only this travels to a worker."""

    path: Path
    options: ReadOptions
    part: int | None = None
    """Its place in a file of many recordings."""
    usual_samples: int = 0

    def __call__(self) -> tuple[Waveform]:
        with about(self.path):
            if self.part is not None:
                return (_opened(self.path, self.path.stat().st_mtime_ns, self.options).waveform(self.part),)
            signals = signals_of(contents := formats.load(self.path, self.options), self.options)
            if contents.unterminated and (samples := len(signals.channels[0].values)) < self.usual_samples:
                raise DamagedFileError(f"it is cut off at {samples} of {self.usual_samples} samples; copy it again")
            if len(signals.parts) > 1:
                raise DamagedFileError(f"it holds {len(signals.parts)} recordings where one was expected")
            return (signals.waveform(0),)


@lru_cache(maxsize=1)
def _opened(path: Path, modified_ns: int, options: ReadOptions) -> Signals:
    return signals_of(formats.load(path, options), options)
