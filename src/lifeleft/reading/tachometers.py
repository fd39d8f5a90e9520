"""When the shaft turned, from a tachometer's pulses or a speed that changes."""

import numpy as np

_STEADY = 0.02  # a speed that wanders by less than this share smears no line enough to be worth tracking


def pulse_times(values: np.ndarray, rate_hz: float) -> np.ndarray | None:
    """The rising edges, in seconds; None if there are under three or they are no shaft's.

    An edge crosses 70% of the range after the signal was last under 30%, so noise on a slope counts once.
    """
    low, high = np.nanmin(values), np.nanmax(values)
    upper, lower = low + 0.7 * (high - low), low + 0.3 * (high - low)
    decided = np.flatnonzero((values > upper) | (values < lower))
    is_high = values[decided] > upper
    edges = decided[1:][is_high[1:] & ~is_high[:-1]]
    if len(edges) < 3:
        return None
    times = (edges - (values[edges] - upper) / (values[edges] - values[edges - 1])) / rate_hz
    periods = np.diff(times)
    return times if np.median(np.abs(np.diff(periods)) / periods[1:]) < 0.1 else None


def once_a_turn(pulses_s: np.ndarray, rpm: float | None) -> np.ndarray:
    """A wheel with several marks shows as pulses at a whole multiple of the known speed."""
    return pulses_s[:: max(1, round(speed_of(pulses_s) / rpm))] if rpm else pulses_s


def speed_of(pulses_s: np.ndarray) -> float:
    """In rpm."""
    return 60 * (len(pulses_s) - 1) / float(pulses_s[-1] - pulses_s[0])


def turns_of(rpm: np.ndarray, rate_hz: float) -> np.ndarray | None:
    """When each turn ends, from a speed for each sample; None if it is steady."""
    tenths = [part.mean() for part in np.array_split(rpm, 10)] if rpm.strides[0] and len(rpm) > 10 else [rpm[0]]
    if not np.ptp(tenths) > _STEADY * np.mean(tenths) or rpm.min() < 0:
        return None
    turned = np.append(0, np.cumsum(rpm, dtype=float)) / (60 * rate_hz)
    if not 2 <= turned[-1] <= len(rpm):
        return None
    return np.interp(np.arange(int(turned[-1]) + 1), turned, np.arange(len(turned)) / rate_hz)
