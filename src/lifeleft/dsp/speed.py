"""The shaft's angle from the vibration itself, where there is no tachometer."""

import numpy as np
from numpy.polynomial import Legendre, Polynomial
from numpy.polynomial.polynomial import polyval
from numpy.typing import ArrayLike

from lifeleft.dsp.demodulation import quick_length, squared_envelope
from lifeleft.dsp.lines import find_lines, hann_power, noise_floor
from lifeleft.dsp.signals import as_signal
from lifeleft.errors import InputError

_HIGHEST_ORDER, _SAMPLES_A_TURN = 14, 48
_FIRST_TURNS = 32  # over so few, the speed changes about evenly
_STEEPEST = 0.6  # the share by which it may change within those
_SHARPEST_LINES, _LINE, _APART_ORDERS = 8, 8.0, 0.3
_LEAST_GAIN = 3.0  # in sharpness; the best of many angles gains about half of this on a steady machine by chance
_STEPS_TURNS = (0.08, 0.02)  # at the tenth order, most of a cycle, and then a fifth
_REVISION = 8  # coarse steps to each side; doubling the span makes an error in the ramp four times as large
_DEGREE = 4
_NOMINAL_ERROR = 0.06


def turns_from_signal(x: ArrayLike, *, rate_hz: float, rpm: float) -> np.ndarray:
    """The shaft's angle in turns at each sample, for `order_track`, found from the vibration alone.

    It is the polynomial in time that makes the lines of the signal and of its envelope sharpest. The search begins with
    an even ramp over the middle 32 turns, and doubles its span until it holds the whole. Where no change of speed
    makes the lines clearly sharper, the speed is taken as steady.

    Parameters
    ----------
    x
        Shaped (sample) or (channel, sample).
    rpm
        A speed that the shaft has at some time in the recording, to within 6%.

    >>> t = np.arange(8192) / 4096
    >>> noise = np.random.default_rng(0).normal(size=8192)
    >>> x = noise + sum(np.sin(2 * np.pi * order * (20 * t + 1.5 * t**2)) for order in (1, 2, 3))
    >>> round(float(turns_from_signal(x, rate_hz=4096, rpm=1200)[-1]))
    46
    """
    signal = np.atleast_2d(as_signal(x, min_samples=64))
    if signal.ndim != 2 or not (rate_hz > 0 and rpm > 0):
        raise InputError("give a signal shaped (sample) or (channel, sample), and a rate and a speed above 0")
    nominal_turns = signal.shape[1] / rate_hz * rpm / 60
    rows, share = _slow_rows(signal.astype(np.float32), nominal_turns)
    angle = _sharpest_angle(rows, nominal_turns * share)
    # The rows cover the first `share` of the signal, from -1 to 1.
    turns = angle(np.arange(signal.shape[1]) / (share * signal.shape[1]) * 2 - 1)
    steps = np.diff(turns)
    if not steps.min() > 0:
        return np.arange(signal.shape[1]) * rpm / 60 / rate_hz
    span = float(angle(1) - angle(-1))
    nominal = nominal_turns * share / span * steps.mean()
    lowest, highest = nominal / steps.max() * (1 - _NOMINAL_ERROR), nominal / steps.min() * (1 + _NOMINAL_ERROR)
    lines = _lines(rows, angle, 1.0)
    lines = lines[(lines["hz"] > lowest * span) & (lines["hz"] < highest * span)]
    scale = lines["hz"][lines["prominence"].argmax()] / span if len(lines) else nominal / steps.mean()
    return (turns - turns[0]) * scale


def _slow_rows(signal: np.ndarray, turns: float) -> tuple[np.ndarray, float]:
    """The low orders of each channel and of its envelope, whitened, and the share of the signal that they cover."""
    samples = quick_length(signal.shape[1])
    spectra = np.fft.rfft(signal[:, :samples], norm="forward")
    top, rows = spectra.shape[1] - 1, []
    bins, length = max(8, int(_HIGHEST_ORDER * turns)), quick_length(max(64, int(_SAMPLES_A_TURN * turns)))
    for spectrum in spectra:
        squared = squared_envelope(spectrum[top // 8 :])
        envelope = np.fft.rfft(np.sqrt(squared), norm="forward")
        for low in (spectrum[:bins].copy(), envelope[:bins]):
            low[0] = 0
            # Only the slope is taken out: a finer floor would take the smeared lines with it.
            power = np.abs(low) ** 2
            levels = [np.median(part) for part in np.array_split(power, 2)]
            floor = np.interp(np.arange(len(low)), [len(low) / 4, 3 * len(low) / 4], levels)
            rows.append(np.fft.irfft(low / np.sqrt(floor + 1e-30), length, norm="forward"))
    return np.array(rows, np.float32), samples / signal.shape[1]


def _lines(rows: np.ndarray, angle: Polynomial, reach: float) -> np.ndarray:
    """Those of all rows between the times -`reach` and `reach`, resampled in `angle`. Their `hz` counts bins."""
    samples = quick_length(max(32, int(reach * rows.shape[1])))
    times = np.linspace(-reach, reach, samples + 1)
    turns = np.asarray(polyval(times, angle.coef), float)
    places = (np.interp(np.linspace(turns[0], turns[-1], samples + 1), turns, times)[:-1] + 1) / 2 * rows.shape[1]
    before = np.minimum(places.astype(int), rows.shape[1] - 2)
    weight = (places - before).astype(np.float32)
    spectra = np.fft.rfft(rows[:, before] * (1 - weight) + rows[:, before + 1] * weight, norm="forward")
    powers = [hann_power(np.ascontiguousarray(row[: samples * _HIGHEST_ORDER // _SAMPLES_A_TURN])) for row in spectra]
    power = np.sum(powers, axis=0, dtype=np.float32)
    floor = noise_floor(power)
    # The rows' noise averages out, so one row's line stands lower over the floor of their sum.
    return find_lines(power * len(rows) - floor * (len(rows) - 1), floor, 1.0, _LINE, 0.0)


def _sharpness(rows: np.ndarray, angle: Polynomial, reach: float) -> float:
    """The sum of the logarithms of the highest lines' prominences. The ripples of a smeared line count as one."""
    lines, apart = _lines(rows, angle, reach), max(4.0, _APART_ORDERS * 2 * reach * angle.coef[1])
    overshadowed = (np.abs(lines["hz"] - lines["hz"][:, None]) < apart) & (
        lines["amplitude"] > lines["amplitude"][:, None]
    )
    return float(np.log(np.sort(lines["prominence"][~overshadowed.any(axis=1)])[-_SHARPEST_LINES:] / _LINE).sum())


def _sharpest_angle(rows: np.ndarray, turns: float) -> Polynomial:
    angle = steady = Polynomial([0, turns / 2])
    reach, (coarse, fine) = min(1.0, _FIRST_TURNS / turns), _STEPS_TURNS
    # A ramp by the share r over n turns bows the angle by r n / 8 turns.
    widest = int(_STEEPEST * turns * reach / 8 / coarse) + 1
    while True:
        angle, sharpness = _bent(rows, angle, reach, 2, coarse * np.arange(-widest, widest + 1))
        if angle is not steady:
            angle, sharpness = _bent(rows, angle, reach, 2, fine * np.arange(-2, 3))
        if reach == 1:
            break
        reach, widest = min(1.0, 2 * reach), _REVISION
    if sharpness < _sharpness(rows, steady, 1.0) + _LEAST_GAIN / 2:
        return steady
    curved, curved_sharpness = angle, sharpness
    for step in (coarse, fine, fine):
        for degree in (*range(3, _DEGREE + 1), 2):
            curved, curved_sharpness = _bent(rows, curved, 1.0, degree, step * np.arange(-3, 4))
    if curved_sharpness >= sharpness + _LEAST_GAIN / 2:
        angle, sharpness = curved, curved_sharpness
    return angle if sharpness >= _sharpness(rows, steady, 1.0) + _LEAST_GAIN else steady


def _bent(
    rows: np.ndarray, angle: Polynomial, reach: float, degree: int, sizes: np.ndarray
) -> tuple[Polynomial, float]:
    """The sharpest of the angles that differ from this by a Legendre polynomial of each size, with its sharpness."""
    shape = Legendre.basis(degree, [-reach, reach]).convert(kind=Polynomial) / 1.5
    tried = [angle + size * shape if size else angle for size in sorted(sizes, key=abs)]
    scores = [_sharpness(rows, each, reach) for each in tried]
    return tried[int(np.argmax(scores))], max(scores)
