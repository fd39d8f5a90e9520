"""Naming the fault, or saying that the evidence does not."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import permutations
from typing import Any

import numpy as np

from lifeleft.data.geometry import Geometry
from lifeleft.data.signals import Waveform
from lifeleft.data.units import GRAVITY
from lifeleft.diagnosis.combs import HARMONICS, Comb, find_comb, shaft_hz
from lifeleft.diagnosis.demodulation import Envelope, envelopes, taper_of
from lifeleft.features import quality

FAULTS = ("outer_race", "inner_race", "rolling_element", "cage")
_SURE, _DOUBTFUL, _MARGIN = 8.0, 7.5, 1.3
_USUAL_DEPTH = 0.4
# Faint lines of either race show in most bearings, and those of the inner race also when an element is damaged.
_LEAST_DEPTH = {"outer_race": 0.3, "inner_race": 0.65, "rolling_element": 0.3, "cage": 0.3}
_LEAST_TURNS, _MOST_TURNS = 2.4, 400


@dataclass(frozen=True)
class Diagnosis:
    fault: str
    """One of `FAULTS`, "none" or "inconclusive"."""
    reason: str
    rpm: float
    velocity_rms_mm_s: float | None
    """Over 10 to 1,000 Hz, in the channel where it is highest."""
    channel: str | None = None
    evidence: dict[str, Comb] = field(default_factory=dict)
    envelope: Envelope | None = field(default=None, repr=False)

    def to_dict(self) -> dict[str, Any]:
        plain = {name: getattr(self, name) for name in ("fault", "reason", "rpm", "velocity_rms_mm_s", "channel")}
        band = {"band_hz": self.envelope.band_hz, "spectral_kurtosis": self.envelope.kurtosis} if self.envelope else {}
        return plain | band | {"evidence": {part: asdict(comb) for part, comb in self.evidence.items()}}


def velocity_rms_mm_s(acceleration_g: np.ndarray, rate_hz: float) -> np.ndarray:
    """Integrated in the spectrum, under a Hann taper so that what lies below 10 Hz does not leak in."""
    taper = taper_of(acceleration_g.shape[-1])
    frequencies = np.fft.rfftfreq(len(taper), 1 / rate_hz)
    band = (frequencies >= 10) & (frequencies <= 1000)
    spectrum = np.fft.rfft((acceleration_g - acceleration_g.mean(axis=-1, keepdims=True)) * taper)[..., band]
    power = 2 * (np.abs(spectrum / (2 * np.pi * frequencies[band])) ** 2).sum(axis=-1) / (len(taper) * (taper**2).sum())
    return np.sqrt(power) * GRAVITY * 1000


def diagnose_waveform(waveform: Waveform, rpm: float, geometry: Geometry) -> Diagnosis:
    rate_hz, turn_hz, expected = waveform.rate_hz, rpm / 60, geometry.fault_frequencies_hz(rpm)
    values = waveform.values[:, : int(_MOST_TURNS * rate_hz / turn_hz)]  # over more turns, the speed wanders
    grain = 1 << max(0, values.shape[1].bit_length() - 5)
    values = values[None, :, : values.shape[1] // grain * grain].copy()
    alive = np.flatnonzero(quality.checked(values)[1][0])
    if not alive.size:
        return Diagnosis("inconclusive", "the recording is flat or missing", rpm, None)
    signals = values[0].astype(np.float64)
    unknown = Diagnosis("inconclusive", "", rpm, float(velocity_rms_mm_s(signals[alive], rate_hz).max()))
    if signals.shape[1] / rate_hz * turn_hz < _LEAST_TURNS:
        return replace(unknown, reason="the recording spans too few turns of the shaft; record for longer")
    if rate_hz < 8 * max(expected.values()):
        return replace(unknown, reason="the sample rate is too low for this bearing's fault frequencies")
    sidebands = {"inner_race": turn_hz, "rolling_element": expected["cage"]}
    found = []
    for channel in alive:
        unit = ((signals[channel] - signals[channel].mean()) / signals[channel].std()).astype(np.float32)
        highest_hz = max(expected.values())
        for envelope in envelopes(
            unit, rate_hz, narrowest_hz=4 * highest_hz, highest_hz=(HARMONICS + 0.6) * highest_hz
        ):
            shaft = shaft_hz(envelope, turn_hz)
            combs = {part: find_comb(envelope, hz, sidebands.get(part), shaft) for part, hz in expected.items()}
            found.append(replace(unknown, channel=waveform.channels[channel], evidence=combs, envelope=envelope))
    return _verdict(found)


def _strength(part: str, comb: Comb) -> float:
    """The score, weighed by how much of the envelope the comb is. It counts in full only with its fundamental and
    another harmonic. Damage to any other part also shakes the cage, so the cage needs twice the evidence.
    """
    strength = comb.score * min(1, comb.depth / _USUAL_DEPTH) ** 0.5 / (2 if part == "cage" else 1)
    return strength if comb.whole else min(strength / 1.5, _DOUBTFUL)


def _is_sideband(comb: Comb, of: Comb, turn_hz: float) -> bool:
    """Two combs a turn apart measure the speed by their distance. Only one of them then fits its fault frequency."""
    speed = abs(comb.found_hz - of.found_hz) / turn_hz
    return abs(of.found_hz / of.expected_hz - speed) < 0.012 < abs(comb.found_hz / comb.expected_hz - speed)


def _verdict(found: list[Diagnosis]) -> Diagnosis:
    best = {part: max(found, key=lambda each: _strength(part, each.evidence[part])) for part in FAULTS}
    combs = {part: best[part].evidence[part] for part in FAULTS}
    strength = {part: _strength(part, comb) for part, comb in combs.items()}
    for part in FAULTS:
        # Impacts ring over a broad band. Faint lines in one narrow band are found in sound bearings too.
        broad = [each.evidence[part] for each in found if each.envelope and each.envelope.broad]
        if not any(comb.whole and comb.depth >= _LEAST_DEPTH["outer_race"] for comb in broad):
            strength[part] = min(0.75 * strength[part], max(_DOUBTFUL, 0.6 * strength[part]))
    for part, other in permutations(FAULTS, 2):
        if strength[other] > max(_SURE, strength[part] / 2) and _is_sideband(
            combs[part], combs[other], found[0].rpm / 60
        ):
            strength[part] = 0
    ranked = sorted(FAULTS, key=lambda part: -strength[part])
    part, rival = ranked[0], next(each for each in ranked[1:] if each != "cage")
    comb, words = combs[part], part.replace("_", " ")
    if strength[part] < _DOUBTFUL:
        return replace(best[part], fault="none", reason="no fault frequency stands out from the noise floor")
    if strength[part] < _SURE or comb.depth < _LEAST_DEPTH[part]:
        return replace(best[part], reason=f"the lines of the {words} are too weak to be sure of")
    if strength[part] < _MARGIN * strength[rival]:
        return replace(best[part], reason=f"the {words} and the {rival.replace('_', ' ')} both fit")
    sides = f", with {comb.sidebands} sidebands" if comb.sidebands else ""
    reason = (
        f"{comb.harmonics} harmonics of {comb.found_hz:.1f} Hz stand up to {max(comb.prominence_db):.0f} dB above the "
        f"floor{sides}"
    )
    return replace(best[part], fault=part, reason=reason)


def diagnose_waveforms(waveforms: Sequence[tuple[Waveform, float]], geometry: Geometry) -> Diagnosis:
    """From the latest recordings, oldest first, each at its own speed: the verdict that most of them share.

    A fault named twice outweighs recordings that show none clearly, as those of a wrecked bearing often do not.
    """
    found = [diagnose_waveform(waveform, rpm, geometry) for waveform, rpm in reversed(waveforms)]
    named = Counter(each.fault for each in found if each.fault in FAULTS).most_common()
    if len(named) > 1 and named[0][1] <= 2 * named[1][1]:
        return replace(found[0], fault="inconclusive", reason="the latest recordings name different parts")
    sure = named and (named[0][1] >= 2 or found[0].fault == named[0][0])
    fault = named[0][0] if sure else Counter(each.fault for each in found).most_common(1)[0][0]
    return next(each for each in found if each.fault == fault)
