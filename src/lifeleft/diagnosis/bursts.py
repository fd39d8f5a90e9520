"""A damaged ball that strikes in bursts.

A ball tumbles, so its defect meets the races only now and then, and each burst begins at a new phase. Its harmonics are
then humps, not lines, and lie under the sharp lines that the races give even when sound.
"""

from collections.abc import Mapping

import numpy as np

from lifeleft.data.indicators import PARTS
from lifeleft.data.signals import Waveform
from lifeleft.dsp.demodulation import centred_fft, modulation_spectrum, squared_envelope
from lifeleft.features.families import Family
from lifeleft.features.shaft import SPEED_TOLERANCE, Shaft
from lifeleft.features.sightings import CLEAR, SLIP, Sighting
from lifeleft.features.spectra import LineSpectrum
from lifeleft.features.survey import View, used_part

# A hump's reach to each side, and that of its surroundings, as shares of the fault frequency: for long bursts, and for
# those that last only a pass through the load zone.
_WIDTHS = ((0.01, 0.2), (0.07, 0.5))
_LEAST_RISE = 0.4  # in the logarithm of the power; a floor that merely bends gives less
_FEWEST_BINS = 2  # to each side
_HUMPS = 2
_SURE = 5.0  # standard errors; at the best of the frequencies tried, noise reaches 3.5 about once in 2,000
_ELEMENT_ORDERS = np.geomspace(3.8, 8, 10).tolist()  # twice the spin frequency, over the proportions of ball bearings
_BLIND = 1.3  # times as sure, with all those to choose from
_MARGIN = 1.5  # over the races' humps, which a wandering speed gives


def element_bursts(waveform: Waveform, shaft: Shaft, orders: Mapping[str, float]) -> list[Sighting]:
    """A sighting for each channel whose whitened signal swells in humps at a rolling element's frequency.

    With no `orders`, any frequency that an element could have will do, if the shaft's line shows a steady speed.
    """
    if not ("rolling_element" in orders if orders else shaft.confirmed):
        return []
    used = used_part(waveform, shaft.hz)
    step_hz = waveform.rate_hz / used.shape[1]
    turn = shaft.hz / step_hz  # in bins
    if _WIDTHS[-1][0] * orders.get("rolling_element", _ELEMENT_ORDERS[0]) * turn < 2 * _FEWEST_BINS:
        return []
    spectra = centred_fft(used)
    seen, first = [], spectra.shape[1] // 16
    for channel, spectrum in zip(waveform.channels, spectra, strict=True):
        # With every bin at one amplitude, no tone or resonance outweighs the impacts.
        squared = squared_envelope(spectrum[first:] / np.maximum(np.abs(spectrum[first:]), np.float32(1e-20)))
        bins = int((_HUMPS + 2) * max(orders.values(), default=_ELEMENT_ORDERS[-1]) * turn)
        power = 2 * np.abs(modulation_spectrum(squared)[:bins]) ** 2  # untapered, so that every burst counts
        if orders:
            excess, place = _calculated_humps(power, orders, turn, SLIP / 2 if shaft.confirmed else SPEED_TOLERANCE)
        else:
            excess, place = max(_best_humps(power, order * turn, SLIP, *_WIDTHS[-1]) for order in _ELEMENT_ORDERS)
            excess /= _BLIND
        if excess >= _SURE:
            strength, lines = CLEAR * excess / _SURE, LineSpectrum.of(power, step_hz)
            depth = float(np.sqrt(power[round(place) - 2 : round(place) + 3].max(initial=0)))
            family = Family(place * step_hz, strength, _HUMPS, depth, 0, 0, 0, 0, 0, step_hz)
            view = View(channel, lines, np.zeros(0, int), (first * step_hz, waveform.rate_hz / 2), True, squared)
            seen.append(Sighting("rolling_element", strength, family, view, direct=False))
    return seen


def _calculated_humps(
    power: np.ndarray, orders: Mapping[str, float], turn: float, tolerance: float
) -> tuple[float, float]:
    """The element's `_best_humps` of either width, if they are well ahead of the races'."""
    best = 0.0, 0.0
    for widths in _WIDTHS:
        outer, inner, element = (_best_humps(power, orders[part] * turn, tolerance, *widths) for part in PARTS[:3])
        if element[0] >= _MARGIN * max(outer[0], inner[0]):
            best = max(best, element)
    return best


def _best_humps(
    power: np.ndarray, expected: float, tolerance: float, width: float, surroundings: float
) -> tuple[float, float]:
    """How many standard errors the humps stand above their surroundings, and the bin of the first.

    The logarithms of the bins are averaged, less the highest, so that one sharp line makes no hump.
    """
    places = expected * np.linspace(1 - tolerance, 1 + tolerance, 1 + 2 * round(4 * tolerance / width))
    near, far = max(_FEWEST_BINS, round(width * expected)), max(8, round(surroundings * expected))
    centres = np.rint(places[:, None] * np.arange(1, _HUMPS + 1)).astype(int)[..., None]
    if centres.max() + far >= len(power) or centres.min() <= far:
        return 0.0, expected
    logs = np.log(power + 1e-30, dtype=float)
    inner = np.sort(logs[centres + np.arange(-near, near + 1)])[..., :-1].mean(axis=-1)
    floor = sum(np.median(logs[centres + side * np.arange(near + 1, far + 1)], axis=-1) for side in (-1, 1)) / 2
    # The logarithm of noise's power has a variance of pi^2 / 6, and a mean that is 0.21 below its median.
    rise = inner - floor + 0.21
    errors = rise / np.sqrt(np.pi**2 / 6 * (1 / (2 * near) + 1 / (2 * (far - near)))) * (rise[:, :1] > _LEAST_RISE)
    excess = np.minimum(errors.sum(axis=1) / _HUMPS**0.5, 1.5 * errors[:, 0])  # the first must be among them
    return float(excess.max()), float(places[excess.argmax()])
