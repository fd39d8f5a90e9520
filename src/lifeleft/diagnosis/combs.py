"""What an analyst checks in an envelope spectrum: each part's harmonics, where they should lie and where they do."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lifeleft.dsp.kurtosis import band_kurtosis
from lifeleft.features.families import HARMONICS
from lifeleft.features.sightings import Sighting
from lifeleft.features.survey import View

_LINE_DB = 8.0  # noise reaches this at one line in 500


class Envelope(NamedTuple):
    """The squared envelope spectrum of one band, or an instrument's own envelope spectrum."""

    band_hz: tuple[float, float] | None
    kurtosis: float | None
    """The band's spectral kurtosis. Neither it nor the band is known of an instrument's spectrum."""
    step_hz: float
    depth: np.ndarray
    """The amplitude at each bin from 0 Hz, as a share of the mean squared envelope."""

    @classmethod
    def of(cls, view: View) -> "Envelope":
        kurtosis = None if view.squared is None else float(band_kurtosis(view.squared))
        return cls(view.band_hz, kurtosis, view.spectrum.step_hz, np.sqrt(view.spectrum.power, dtype=float))


@dataclass(frozen=True)
class Comb:
    """One part's family of harmonics."""

    expected_hz: float | None
    """As calculated at the refined speed; None without a geometry or orders."""
    found_hz: float | None
    """None where no family shows."""
    prominence_db: list[float]
    """Of each harmonic, over the noise floor."""
    sidebands: int
    """Beside the first two harmonics."""
    depth: float
    """Of the strongest harmonic; in a plain spectrum, its amplitude in g."""
    score: float
    """The family's strength. From 8 it counts as a fault."""

    @property
    def harmonics(self) -> int:
        return sum(level >= _LINE_DB for level in self.prominence_db)

    @classmethod
    def absent(cls, expected_hz: float, view: View) -> "Comb":
        return cls(expected_hz, None, _prominences_db(view, expected_hz * np.arange(1, HARMONICS + 1)), 0, 0.0, 0.0)

    @classmethod
    def of(cls, seen: Sighting, expected_hz: float | None, turn_hz: float) -> "Comb":
        family = seen.family
        lines_hz, sidebands = family.hz * np.arange(1, HARMONICS + 1), 0
        if max(family.turn_sidebands, family.cage_sidebands) > 0:
            spacing_hz = turn_hz if family.turn_sidebands >= family.cage_sidebands else family.cage_hz
            beside = _prominences_db(seen.view, np.append(lines_hz[:2] - spacing_hz, lines_hz[:2] + spacing_hz))
            sidebands = sum(level >= _LINE_DB for level in beside)
        levels = _prominences_db(seen.view, lines_hz)
        return cls(expected_hz, family.hz, levels, sidebands, family.amplitude, round(seen.strength, 1))


def _prominences_db(view: View, frequencies_hz: np.ndarray) -> list[float]:
    """The highest within a bin of each frequency; 0 beyond the spectrum."""
    prominence = np.append(view.spectrum.power / view.spectrum.floor, 1)
    bins = np.rint(frequencies_hz / view.spectrum.step_hz).astype(int)[:, None] + [-1, 0, 1]
    return (
        (10 * np.log10(prominence[bins.clip(0, len(prominence) - 1)].max(axis=1).clip(1), dtype=float))
        .round(1)
        .tolist()
    )
