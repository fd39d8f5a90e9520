"""Scoring a family of harmonics, with its sidebands, against the noise floor."""

from dataclasses import dataclass

import numpy as np

from lifeleft.diagnosis.demodulation import Envelope

TOLERANCE = 0.03  # slip and speed error
HARMONICS = 5
LINE = 10.0  # power over the median floor that noise reaches at one line in a thousand


@dataclass(frozen=True)
class Comb:
    expected_hz: float
    found_hz: float
    prominence_db: list[float]
    """Of each harmonic, over the noise floor."""
    sidebands: int
    depth: float
    """Of the strongest harmonic."""
    score: float

    @property
    def harmonics(self) -> int:
        return sum(level >= 10 * np.log10(LINE) for level in self.prominence_db)

    @property
    def whole(self) -> bool:
        """Whether it has a clear fundamental and another harmonic."""
        return self.prominence_db[0] >= 10 * np.log10(2 * LINE) and self.harmonics >= 2


def _read(values: np.ndarray, step_hz: float, frequencies_hz: np.ndarray) -> np.ndarray:
    return np.append(values, 0)[np.minimum(np.abs(np.rint(frequencies_hz / step_hz)).astype(int), len(values))]


def _evidence(prominence: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(prominence / 3, 1))


def _candidates(envelope: Envelope, expected_hz: float, harmonics: int) -> np.ndarray:
    count = min(4001, 2 * int(TOLERANCE * expected_hz * harmonics / envelope.step_hz) + 3)
    return expected_hz * np.linspace(1 - TOLERANCE, 1 + TOLERANCE, count)


def shaft_hz(envelope: Envelope, expected_hz: float) -> float | None:
    """The shaft frequency, if its harmonics show. It is found from several orders, so that no fault can pass for it."""
    candidates, orders = _candidates(envelope, expected_hz, 8), np.arange(1, 9)
    prominence = _read(envelope.prominence, envelope.step_hz, candidates[:, None] * orders)
    best = np.sort(_evidence(prominence), axis=1)[:, :-2].sum(axis=1).argmax()
    return float(candidates[best]) if (prominence[best] > LINE).sum() >= 3 else None


def find_comb(envelope: Envelope, expected_hz: float, sideband_hz: float | None, shaft: float | None) -> Comb:
    """The best comb within `TOLERANCE` of the expected frequency. Lines of the shaft count for nothing."""
    lines_hz = _candidates(envelope, expected_hz, HARMONICS)[:, None] * np.arange(1, HARMONICS + 1)
    prominence = _read(envelope.prominence, envelope.step_hz, lines_hz)
    prominence[lines_hz < 3 * envelope.resolution_hz] = 0
    best = _evidence(prominence).sum(axis=1).argmax()
    lines_hz, prominence = lines_hz[best], prominence[best]
    if shaft:
        # The highest harmonic tells best whether the comb is the shaft's.
        orders = np.round(lines_hz / shaft)
        prominence[
            np.abs(lines_hz - orders * shaft) * HARMONICS / np.arange(1, HARMONICS + 1) < 1.5 * envelope.resolution_hz
        ] = 0
    sides = np.zeros(1)
    if sideband_hz and sideband_hz > 2 * envelope.resolution_hz:
        spacings = sideband_hz * np.linspace(1 - TOLERANCE, 1 + TOLERANCE, 13)[:, None, None]
        around = _read(envelope.prominence, envelope.step_hz, lines_hz[:2, None] + spacings * np.array([-1, 1]))
        sides = around[_evidence(around).sum(axis=(1, 2)).argmax()] * (prominence[:2, None] > LINE)
    return Comb(
        expected_hz,
        float(lines_hz[0]),
        (10 * np.log10(np.maximum(prominence, 1))).round(1).tolist(),
        int((sides > LINE).sum()),
        float((_read(envelope.depth, envelope.step_hz, lines_hz) * (prominence > 0)).max()),
        float(_evidence(prominence).sum() + _evidence(prominence[0]) / 2 + _evidence(sides).sum() / 4),
    )
