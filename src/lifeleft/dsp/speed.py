"""The shaft's angle from the vibration itself, where there is no tachometer."""

from collections.abc import Sequence

import numpy as np
from numpy.polynomial.legendre import leg2poly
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
_LEAST_CURVE_GAIN = 0.4  # over an even ramp
_STEPS_TURNS = (0.08, 0.02)  # at the tenth order, most of a cycle, and then a fifth
_REVISION = 8  # coarse steps to each side; doubling the span makes an error in the ramp four times as large
_DEGREE = 4
_NOMINAL_ERROR = 0.06

Angle = np.ndarray
"""In turns: the coefficients of a polynomial in time, from the constant up to `_DEGREE`."""


def turns_from_signal(x: ArrayLike, *, rate_hz: float, rpm: float) -> np.ndarray:
    """The shaft's angle in turns at each sample, for `order_track`, found from the vibration alone.

    It is the polynomial in time that makes the lines of the signal and of its envelope sharpest. The search begins with
    an even ramp over the middle 32 turns, and doubles its span until it holds the whole. Where no change of speed
    makes the lines clearly sharper, the speed is taken as steady.

    Parameters
    ----------
    x : array_like, shape (time,) or (channel, time)
        The vibration.
    rate_hz : float
        Its sample rate.
    rpm : float
        A speed that the shaft has at some time in the recording, to within 6%.

    Examples
    --------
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
    turns = polyval(np.arange(signal.shape[1]) / (share * signal.shape[1]) * 2 - 1, angle)
    steps = np.diff(turns)
    if not steps.min() > 0:
        return np.arange(signal.shape[1]) * rpm / 60 / rate_hz
    span = float(polyval(1, angle) - polyval(-1, angle))
    nominal = nominal_turns * share / span * steps.mean()
    lowest, highest = nominal / steps.max() * (1 - _NOMINAL_ERROR), nominal / steps.min() * (1 + _NOMINAL_ERROR)
    lines = _Stretch(rows, 1.0).lines([angle])[0]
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


class _Stretch:
    """The rows between the times -`reach` and `reach`, to be tried under one angle after another."""

    def __init__(self, rows: np.ndarray, reach: float) -> None:
        self.rows, self.reach = rows, reach
        self.times = np.linspace(-reach, reach, quick_length(max(32, int(reach * rows.shape[1]))) + 1)
        self.floor = noise_floor(self._powers([_steady(2)])[0])  # one for all, or an angle could gain by lowering it

    def _resampled(self, angle: Angle) -> np.ndarray:
        turns = np.asarray(polyval(self.times, angle), float)
        even = np.linspace(turns[0], turns[-1], len(turns) - 1, False)
        places = (np.interp(even, turns, self.times) + 1) / 2 * self.rows.shape[1]
        before = np.minimum(places.astype(int), self.rows.shape[1] - 2)
        weight = (places - before).astype(np.float32)
        return self.rows.take(before, axis=1) * (1 - weight) + self.rows.take(before + 1, axis=1) * weight

    def _powers(self, angles: Sequence[Angle]) -> list[np.ndarray]:
        """Under each angle, summed over the rows. They go together because FFTs are quicker in batches."""
        spectra = np.fft.rfft([self._resampled(angle) for angle in angles], norm="forward")
        bins = (len(self.times) - 1) * _HIGHEST_ORDER // _SAMPLES_A_TURN
        return [np.add.reduce([hann_power(row[:bins]) for row in rows]) for rows in spectra]

    def lines(self, angles: Sequence[Angle]) -> list[np.ndarray]:
        """Under each angle, those of all rows together. Their `hz` counts bins."""
        # The rows' noise averages out, so one row's line stands lower over the floor of their sum.
        count, floor = len(self.rows), self.floor
        powers = (np.maximum(power * count - floor * (count - 1), 0) for power in self._powers(angles))
        return [find_lines(power, floor, 1.0, _LINE, 0.0) for power in powers]

    def sharpness(self, angle: Angle, count: int = _SHARPEST_LINES) -> float:
        return self._sharpness_of(self.lines([angle])[0], angle, count)

    def _sharpness_of(self, lines: np.ndarray, angle: Angle, count: int = _SHARPEST_LINES) -> float:
        """The sum of the logarithms of the highest lines' prominences. The ripples of a smeared line count as one."""
        near = np.abs(lines["hz"] - lines["hz"][:, None]) < max(4.0, _APART_ORDERS * 2 * self.reach * angle[1])
        highest = ~(near & (lines["amplitude"] > lines["amplitude"][:, None])).any(axis=1)
        return float(np.log(np.sort(lines["prominence"][highest])[-count:] / _LINE).sum())

    def bent(self, angle: Angle, degree: int, step: float, steps: int) -> Angle:
        """The sharpest of the angles that differ from this by up to so many steps of a Legendre polynomial."""
        shape = np.zeros(_DEGREE + 1)
        shape[: degree + 1] = leg2poly([0] * degree + [1]) / self.reach ** np.arange(degree + 1) / 1.5
        angles = [angle, *(angle + step * size * shape for size in range(-steps, steps + 1) if size)]
        return angles[np.argmax(list(map(self._sharpness_of, self.lines(angles), angles)))]


def _steady(turns: float) -> Angle:
    """So many turns between the times -1 and 1."""
    angle = np.zeros(_DEGREE + 1)
    angle[1] = turns / 2
    return angle


def _sharpest_angle(rows: np.ndarray, turns: float) -> Angle:
    angle = steady = _steady(turns)
    stretch, (coarse, fine) = _Stretch(rows, min(1.0, _FIRST_TURNS / turns)), _STEPS_TURNS
    # A ramp by the share r over n turns bows the angle by r n / 8 turns.
    steps = int(_STEEPEST * turns * stretch.reach / 8 / coarse) + 1
    while True:
        angle = stretch.bent(angle, 2, coarse, steps)
        if angle is not steady:
            angle = stretch.bent(angle, 2, fine, 2)
        if stretch.reach == 1:
            break
        stretch, steps = _Stretch(rows, min(1.0, 2 * stretch.reach)), _REVISION
    needed = stretch.sharpness(steady) + _LEAST_GAIN
    if stretch.sharpness(angle) < needed - _LEAST_GAIN / 2:
        return steady
    curved = angle
    for step in (coarse, coarse, fine, fine):
        for degree in (*range(3, _DEGREE + 1), 2):
            curved = stretch.bent(curved, degree, step, 3)
    if stretch.sharpness(curved) >= stretch.sharpness(angle) + _LEAST_CURVE_GAIN:
        angle = curved
    # Splitting a steady machine's few lines into many also gains, but it lowers the highest.
    sharper = stretch.sharpness(angle) >= needed and stretch.sharpness(angle, 3) > stretch.sharpness(steady, 3)
    return angle if sharper else steady
