"""What can be wrong with a waveform."""

import enum

import numpy as np

from lifeleft.jit import kernel

MOST_MISSING = 0.2
_LEAST_ZEROS = 32  # in a row; a coarsely quantised signal has shorter runs


class Flag(enum.IntFlag):
    GAPS = 1
    CLIPPED = 2
    OFFSET = 4
    FLAT = 8
    DAMAGED = 16
    ZEROS = 32


DESCRIPTIONS = {
    Flag.GAPS: "gaps (NaN)",
    Flag.CLIPPED: "clipping",
    Flag.OFFSET: "a DC offset",
    Flag.FLAT: "a flat line",
    Flag.DAMAGED: "a damaged file",
    Flag.ZEROS: "a long stretch of zeros",
}


def checked(waveforms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Flags for each of (recording, channel, sample), and which channels are alive. Gaps are filled in place."""
    flags = np.zeros(waveforms.shape[:2], np.uint8)
    alive = np.zeros(waveforms.shape[:2], bool)
    rows = waveforms.reshape(-1, waveforms.shape[2])
    _check(rows, _fill_gaps(rows), flags.reshape(-1), alive.reshape(-1))
    return np.bitwise_or.reduce(flags, axis=1), alive


def _fill_gaps(rows: np.ndarray) -> np.ndarray:
    """With each row's mean. Returns how many samples each row lacked."""
    known, missing = np.isfinite(rows), np.zeros(len(rows), np.int64)
    for row in np.flatnonzero(~known.all(axis=1)):
        values = rows[row, known[row]]
        rows[row, ~known[row]] = values.mean(dtype=float) if len(values) else 0.0
        missing[row] = rows.shape[1] - len(values)
    return missing


_GAPS, _CLIPPED, _OFFSET, _FLAT = Flag.GAPS.value, Flag.CLIPPED.value, Flag.OFFSET.value, Flag.FLAT.value
_ZEROS = Flag.ZEROS.value


@kernel
def _longest_zeros(x: np.ndarray) -> int:
    longest = run = 0
    for value in x:
        run = run + 1 if value == 0 else 0
        longest = max(longest, run)
    return longest


@kernel
def _check(rows: np.ndarray, gaps: np.ndarray, flags: np.ndarray, alive: np.ndarray) -> None:
    n = rows.shape[1]
    for row in range(len(rows)):
        x, total, square, missing = rows[row], 0.0, 0.0, gaps[row]
        for i in range(n):
            total, square = total + x[i], square + np.float64(x[i]) * x[i]
        if missing:
            flags[row] = _GAPS
        # Signed integers order float32 values once the negatives are flipped, and their extremes vectorise.
        bits, top, bottom = x.view(np.int32), np.int32(-(2**31)), np.int32(2**31 - 1)
        for i in range(n):
            ordered = np.int32(bits[i] ^ ((bits[i] >> 31) & 0x7FFFFFFF))
            top, bottom = max(top, ordered), min(bottom, ordered)
        at_rails = zeros = np.int32(0)
        for i in range(n):
            ordered = np.int32(bits[i] ^ ((bits[i] >> 31) & 0x7FFFFFFF))
            at_rails = np.int32(at_rails + ((ordered == top) | (ordered == bottom)))
            zeros = np.int32(zeros + ((bits[i] & 0x7FFFFFFF) == 0))
        flat = square == 0 or top == bottom
        # A logger whose buffer ran dry fills it with zeros, which would pass for a quieter machine.
        dry = _longest_zeros(x) if not flat and not missing and zeros >= max(_LEAST_ZEROS, n // 10) else 0
        if dry >= max(_LEAST_ZEROS, n // 10):
            flags[row] |= _ZEROS
        alive[row] = not flat and max(missing, dry) <= MOST_MISSING * n
        if flat and missing < n:
            flags[row] |= _FLAT
        if not flat and at_rails >= max(8, n // 200):
            flags[row] |= _CLIPPED
        if not flat and 5 * (total / n) ** 2 > square / n:  # the mean is over half the standard deviation
            flags[row] |= _OFFSET
