"""The lines of a spectrum: the noise floor under them, their exact frequencies, and their harmonics."""

import numpy as np

from lifeleft.jit import inlined, kernel

HANN_BANDWIDTH = 1.5  # bins; under a Hann taper, the powers of the bins sum to this much too much

LINE = np.dtype([("hz", "f8"), ("error_hz", "f8"), ("amplitude", "f8"), ("prominence", "f8"), ("bin", "i8")])
"""`error_hz` is the standard error of `hz`, and `prominence` the power over that of the noise floor."""

_SMALLEST_BLOCK, _LARGEST_BLOCK = 32, 256  # bins; the floor bends most at low frequencies
_CENSORED_AT, _CENSORED_MEAN = 3.0, 0.8428  # the mean of noise's powers below three times their mean
_DYNAMIC_RANGE = 1e-10  # of power; below it lies only rounding
_WANDER = 0.001  # of its frequency: how far a line moves as the speed wanders within a recording
_WIDEST_SEARCH = 0.04  # of the spacing; further from its place, a line is as likely another family's


@kernel
def hann_power(spectrum: np.ndarray) -> np.ndarray:
    """The squared RMS amplitudes under a Hann taper, from an untapered FFT that was divided by its length."""
    parts, power = spectrum.view(np.float32), np.zeros(len(spectrum), np.float32)
    half, two = np.float32(0.5), np.float32(2)
    for k in range(len(power) - 2):
        real = parts[2 * k + 2] - half * (parts[2 * k] + parts[2 * k + 4])
        imaginary = parts[2 * k + 3] - half * (parts[2 * k + 1] + parts[2 * k + 5])
        power[k + 1] = two * (real * real + imaginary * imaginary)
    return power


@inlined
def _mean_of_noise(power: np.ndarray) -> float:
    """From the geometric mean, which lines barely lift, to the mean of the bins that are not far above it."""
    bits, total = power.view(np.int32), 0
    for i in range(len(bits)):
        total += bits[i]  # the bits of a float are its logarithm, nearly
    mean = 2 * np.float64(np.int32(total // len(bits)).view(np.float32))
    for _ in range(3):
        limit, kept, count = np.float32(_CENSORED_AT * mean), np.float32(0), np.float32(0)
        for i in range(len(power)):
            below = np.float32(power[i] <= limit)
            kept, count = kept + below * power[i], count + below
        mean = kept / np.maximum(count, 1) / _CENSORED_MEAN
    return mean


@kernel
def noise_floor(power: np.ndarray) -> np.ndarray:
    """The mean power of the random part at each bin, drawn straight between blocks of bins."""
    floor, least = np.empty(len(power), np.float32), 1e-36
    for i in range(0, len(power), 2):
        least = max(least, _DYNAMIC_RANGE * power[i])
    start, middle_before, mean_before = 0, 0, 0.0
    while start < len(power):
        size = min(max(_SMALLEST_BLOCK, start // 4), _LARGEST_BLOCK)
        end = start + size if start + 2 * size <= len(power) else len(power)
        mean, middle = max(_mean_of_noise(power[max(start, 1) : end]), least), (start + end) // 2
        first = np.float32(mean_before if start else mean)
        slope, part = np.float32((mean - first) / max(middle - middle_before, 1)), floor[middle_before:middle]
        for i in range(len(part)):
            part[i] = first + slope * np.float32(i)
        start, middle_before, mean_before = end, middle, mean
    floor[middle_before:] = mean_before
    return floor


@kernel
def find_lines(
    power: np.ndarray, floor: np.ndarray, step_hz: float, prominence: float, least_error: float
) -> np.ndarray:
    """A `LINE` for each peak of a Hann spectrum that reaches `prominence`, placed between bins by its neighbours.

    `least_error`, in bins, is what remains uncertain of a line that is free of noise.
    """
    bins, count, least = np.empty(len(power) // 2 + 1, np.int64), 0, np.float32(prominence)
    for k in range(2, len(power) - 1):
        if power[k] >= least * floor[k] and power[k] > power[k - 1] and power[k] >= power[k + 1]:
            bins[count], count = k, count + 1
    lines = np.empty(count, LINE)
    for number in range(count):
        line, k = lines[number], bins[number]
        below, top, above = np.sqrt(power[k - 1]), np.sqrt(power[k]), np.sqrt(power[k + 1])
        line.bin, line.prominence = k, power[k] / floor[k]
        line.hz = step_hz * (k + 2 * (above - below) / (below + 2 * top + above))
        # A peak sharper than the taper allows was not made with it, and says only which bin it is in.
        error = least_error + 0.6 / np.sqrt(line.prominence) if below + above > 0.6 * top else 0.25
        line.error_hz = step_hz * error
        line.amplitude = np.sqrt(max(power[k], (power[k - 1] + power[k] + power[k + 1]) / HANN_BANDWIDTH))
    return lines


@inlined
def lies_at(line: np.record, hz: float, error_hz: float, spacing_hz: float) -> bool:
    """Whether a line can be the one expected at `hz`, in a family whose lines are `spacing_hz` apart."""
    search = min(3 * error_hz, max(_WIDEST_SEARCH * spacing_hz, 3 * line.error_hz))
    return abs(line.hz - hz) <= 2.5 * line.error_hz + search + _WANDER * hz


@kernel
def line_at(lines: np.ndarray, hz: float, error_hz: float, spacing_hz: float) -> int:
    """The index of the most prominent line that lies at `hz`, or -1. The lines are in rising order."""
    low, left, reach = 0, len(lines), 0.3 * spacing_hz
    while left > 0:  # a bisection with no branch for the processor to mispredict
        step = (left + 1) // 2
        low += step * (lines[low + step - 1].hz < hz - reach)
        left -= step
    best = -1
    while low < len(lines) and lines[low].hz <= hz + reach:
        if lies_at(lines[low], hz, error_hz, spacing_hz) and (
            best < 0 or lines[low].prominence > lines[best].prominence
        ):
            best = low
        low += 1
    return best


@inlined
def is_foreseen(line: np.record, error_hz: float, spacing_hz: float) -> bool:
    """Whether a harmonic's place is known so well that a line is unlikely to lie there by chance."""
    return error_hz <= max(0.5 * line.hz / line.bin, 0.01 * spacing_hz)


@kernel
def follow_harmonics(lines: np.ndarray, hz: float, error_hz: float, members: np.ndarray) -> tuple[float, float]:
    """Fill `members` with the index of each harmonic of `hz`, or -1. Returns the fundamental and its error.

    Each harmonic that is found sharpens the fundamental, and so narrows the search for the next. After a gap of two,
    a line is taken only if it `is_foreseen`.
    """
    latest = 0
    for order in range(1, len(members) + 1):
        found = line_at(lines, order * hz, order * error_hz, hz)
        if found >= 0 and order > latest + 2 and not is_foreseen(lines[found], order * error_hz, hz):
            found = -1
        members[order - 1] = found
        if found >= 0:
            latest = order
            variance = (lines[found].error_hz / order) ** 2 + (_WANDER / 2 * hz) ** 2
            gain = error_hz**2 / (error_hz**2 + variance)
            hz, error_hz = hz + gain * (lines[found].hz / order - hz), error_hz * np.sqrt(1 - gain)
    return hz, error_hz
