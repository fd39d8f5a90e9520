"""Order tracking: a signal sampled evenly in the shaft's angle, so that a changing speed does not smear its lines."""

import numpy as np
from numpy.typing import ArrayLike

from lifeleft.dsp.signals import as_signal
from lifeleft.errors import InputError
from lifeleft.jit import kernel

_TAPS, _PHASES = 16, 256  # a windowed sinc of this length passes four fifths of the band unharmed
_SMOOTHED_PULSES = 4  # to each side


def tachometer_pulses(x: ArrayLike, *, rate_hz: float) -> np.ndarray:
    """The times in seconds at which a tachometer's signal rises through the middle of its range.

    It must fall to a quarter of the range between pulses, so that noise on an edge counts once.

    Parameters
    ----------
    x : array_like, shape (time,)
        The tachometer's signal.
    rate_hz : float
        Its sample rate.

    Examples
    --------
    >>> tachometer_pulses([0, 0, 4, 0, 0, 0, 4, 0], rate_hz=10)
    array([0.15, 0.55])
    """
    signal = as_signal(x, min_samples=2).astype(float)
    if signal.ndim != 1:
        raise InputError(f"a tachometer's signal is one channel; got shape {signal.shape}")
    middle, low = signal.min() + np.ptp(signal) / 2, signal.min() + np.ptp(signal) / 4
    decided = np.flatnonzero((signal > middle) | (signal < low))
    high = signal[decided] > middle
    after = decided[1:][high[1:] & ~high[:-1]]
    return (after - (signal[after] - middle) / (signal[after] - signal[after - 1])) / rate_hz


def turns_from_pulses(pulses_s: ArrayLike, *, samples: int, rate_hz: float, per_turn: int = 1) -> np.ndarray:
    """The shaft's angle in turns at each sample, from the times of a tachometer's pulses.

    A missed pulse is made good, and the jitter of the pulses is smoothed away.

    Parameters
    ----------
    pulses_s : array_like
        At least three rising times, counted from the first sample.
    samples : int
        The length of the recording.
    rate_hz : float
        Its sample rate.
    per_turn : int
        How many pulses a turn of the shaft gives.

    Examples
    --------
    >>> turns_from_pulses([0.0, 0.5, 1.0], samples=4, rate_hz=4).round(6)
    array([0. , 0.5, 1. , 1.5])
    """
    pulses = as_signal(pulses_s, min_samples=3).astype(float)
    gaps = np.diff(pulses)
    if pulses.ndim != 1 or not (gaps > 0).all():
        raise InputError("the times of the pulses must rise")
    around = np.lib.stride_tricks.sliding_window_view(np.pad(gaps, 2, mode="reflect"), 5)
    usual = np.median(around, axis=1)
    counts = np.rint(np.append(0, np.cumsum(np.where(np.abs(gaps / usual - 1) < 0.2, 1, gaps / usual))))
    counts, kept = np.unique(counts, return_index=True)
    pulses, times = pulses[kept], np.arange(samples) / rate_hz
    # A parabola through the pulses around each gives the speed there.
    width = min(2 * _SMOOTHED_PULSES + 1, len(pulses))
    near = (np.arange(len(pulses)) - width // 2).clip(0, len(pulses) - width)[:, None] + np.arange(width)
    powers = ((pulses[near] - pulses[:, None]) / gaps.mean())[..., None] ** np.arange(min(3, width))
    fitted = (np.linalg.pinv(powers) @ counts[near][..., None])[..., 0]
    turns = np.cumsum(np.interp(times, pulses, fitted[:, 1] / gaps.mean())) / rate_hz
    inside = (pulses >= 0) & (pulses <= times[-1])  # at these, the angle is pinned to the count
    if inside.any():
        turns += np.interp(times, pulses[inside], fitted[inside, 0] - np.interp(pulses[inside], times, turns))
    return (turns - turns[0]) / per_turn


def order_track(x: ArrayLike, turns: ArrayLike, *, samples: int | None = None) -> tuple[np.ndarray, float]:
    """Resample signals at even steps of the shaft's angle.

    Parameters
    ----------
    x : array_like, shape (..., time)
        The signals.
    turns : array_like, shape (time,)
        The angle at each sample, from `turns_from_pulses` or `turns_from_signal`.
    samples : int, optional
        Of the result; by default as many as `x` has.

    Returns
    -------
    The signals, and their samples a turn. With that as `rate_hz`, any spectrum of them is in orders.

    Examples
    --------
    >>> t = np.arange(4000) / 1000
    >>> turns = 20 * t + t**2
    >>> tracked, per_turn = order_track(np.sin(2 * np.pi * 3 * turns), turns)
    >>> round(float(np.fft.rfftfreq(4000, 1 / per_turn)[np.abs(np.fft.rfft(tracked)).argmax()]), 2)
    3.0
    """
    signal, angle = as_signal(x, min_samples=2), as_signal(turns).astype(float)
    if angle.shape != signal.shape[-1:] or not (np.diff(angle) > 0).all():
        raise InputError("give a rising angle for each sample")
    even = np.linspace(angle[0], angle[-1], samples or len(angle))
    places = np.interp(even, angle, np.arange(len(angle)))
    offsets = np.arange(_TAPS) - (_TAPS // 2 - 1) - np.arange(_PHASES + 1)[:, None] / _PHASES
    taps = np.sinc(offsets) * np.cos(np.pi * offsets / _TAPS) ** 2
    rows = np.pad(signal.reshape(-1, len(angle)), ((0, 0), (_TAPS // 2 - 1, _TAPS // 2)), mode="edge")
    tracked = _interpolated(rows, places, (taps / taps.sum(axis=1, keepdims=True)).astype(rows.dtype))
    return tracked.reshape(*signal.shape[:-1], -1), float(1 / (even[1] - even[0]))


@kernel
def _interpolated(rows: np.ndarray, places: np.ndarray, taps: np.ndarray) -> np.ndarray:
    out = np.zeros((len(rows), len(places)), rows.dtype)
    for row in range(len(rows)):
        for i, place in enumerate(places):
            near, weights = rows[row, int(place) :], taps[round((place - int(place)) * _PHASES)]
            total = out[row, i]
            for tap in range(_TAPS):
                total += near[tap] * weights[tap]
            out[row, i] = total
    return out
