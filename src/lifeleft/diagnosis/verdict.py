"""Naming the damaged part, or saying that the evidence does not."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from lifeleft.data.indicators import PARTS, Quantity
from lifeleft.data.signals import Signal, Spectrum, Waveform
from lifeleft.diagnosis.bursts import element_bursts
from lifeleft.diagnosis.combs import Comb, Envelope
from lifeleft.diagnosis.evidence import MARGIN, BearingSign, bearing_evidence
from lifeleft.diagnosis.watching import same_frequency
from lifeleft.dsp.speed import turns_from_signal
from lifeleft.features.sightings import CLEAR, Sighting, sightings
from lifeleft.features.signatures import Values, family_strengths, machine_levels
from lifeleft.features.survey import FEWEST_TURNS, MOST_TURNS, Survey, at_steady_speed, by_tachometer, surveys, turns_of

FAULTS = PARTS
VOTERS = 5
"""A history is judged by up to this many of its latest recordings."""

_DOUBTFUL = 0.92 * CLEAR
_BEYOND_DOUBT = 2 * CLEAR  # a family's score; lines so sharp are not smeared by a changing speed
_FEWEST_TRACKED_TURNS = 6
_FINE = 6  # bins to an order; a coarser spectrum may show a fault, but cannot rule one out
_COARSE = "the spectrum's lines are too far apart for this speed; use more lines or a lower range"
_GROWN, _LEAST_GROWN = 3.0, CLEAR / 8  # a family in a plain spectrum that has tripled needs only this strength


@dataclass(frozen=True)
class Diagnosis:
    fault: str
    """One of `FAULTS`, "none" or "inconclusive"."""
    reason: str
    rpm: float
    """As refined; the mean, if it changed within the recording."""
    velocity_rms_mm_s: float | None = None
    """Over 10 to 1,000 Hz, in the channel where it is highest; None for a recording too short to tell."""
    channel: str | None = None
    evidence: dict[str, Comb] = field(default_factory=dict)
    """For each part with a calculated or a found frequency, and for a "bearing_family" that fits no part."""
    envelope: Envelope | None = field(default=None, repr=False)
    probable: bool = False
    """Whether the part was named from its sidebands alone, with no geometry or orders."""
    speed_from: str = "given"
    """Or "signal", or "tachometer"."""
    speed_change: float = 0.0
    """Within the recording, as a share of the mean. The lines were tracked through it."""
    machine_evidence: dict[str, str] = field(default_factory=dict)
    """For each of `machine_faults`, what shows it."""
    row: int | None = None
    """Of the recording in its history."""

    @property
    def machine_faults(self) -> list[str]:
        """Of "unbalance", "misalignment", "looseness", "gear_mesh" and "flow"."""
        return list(self.machine_evidence)

    def to_dict(self) -> dict[str, Any]:
        names = ("fault", "probable", "reason", "machine_faults", "machine_evidence", "rpm", "speed_from")
        plain = {name: getattr(self, name) for name in (*names, "speed_change", "velocity_rms_mm_s", "channel")}
        band = {"band_hz": self.envelope.band_hz, "spectral_kurtosis": self.envelope.kurtosis} if self.envelope else {}
        return plain | band | {"evidence": {part: asdict(comb) for part, comb in self.evidence.items()}}


@dataclass(frozen=True)
class Background:
    """What other recordings of the bearing say."""

    fixed_hz: Sequence[float] = ()
    """Frequencies at which a family stayed while the speed changed."""
    first_strengths: Mapping[str, float] | None = None
    """Of each family in the first recordings, if those are not the ones being judged."""


def diagnose_recording(
    signals: Sequence[Signal], rpm: float, orders: Mapping[str, float], background: Background | None = None
) -> tuple[Diagnosis, Values]:
    """The bearing's diagnosis from one recording's live channels, and the machine's levels at the speed it found.

    `orders` are each part's impacts a turn; with none, the part is the probable one. A tachometer overrides `rpm`.
    """
    steady, speed = by_tachometer([signal for signal in signals if signal.channels])
    (turn_hz, change), source = speed or (rpm / 60, 0.0), "tachometer" if speed else "given"
    if obstacle := _obstacle(steady, turn_hz, orders):
        return Diagnosis("inconclusive", obstacle, rpm if source == "given" else 60 * turn_hz), {}
    (found,) = surveys([steady], [turn_hz], thorough=True)
    seen = sightings(found, orders)
    sharp = any(each.strength >= CLEAR and each.family.score >= _BEYOND_DOUBT for each in seen)
    if source == "given" and not sharp and (tracked := _tracked(steady, turn_hz)):
        (steady, turn_hz, change), source = tracked, "signal"
        (found,) = surveys([steady], [turn_hz], thorough=True)
        seen = sightings(found, orders)
    if not any(each.strength >= CLEAR for each in seen):
        for signal in steady:
            if isinstance(signal, Waveform) and signal.quantity == Quantity.ACCELERATION:
                seen += element_bursts(signal, found.shaft, orders)
    diagnosis = _verdict(found, _in_context(seen, background or Background()), orders)
    if diagnosis.fault == "none" and all(
        isinstance(each, Spectrum) and turns_of(each, turn_hz) < _FINE for each in steady
    ):
        diagnosis = replace(diagnosis, fault="inconclusive", reason=_COARSE)
    source = "signal" if source == "given" and found.shaft.confirmed else source
    return replace(diagnosis, speed_from=source, speed_change=round(change, 3)), machine_levels(found)


def _obstacle(signals: Sequence[Signal], turn_hz: float, orders: Mapping[str, float]) -> str | None:
    if not signals:
        return "the recording is flat or missing"
    if not turn_hz > 0:
        return "the speed is not known"
    spectra = all(isinstance(signal, Spectrum) for signal in signals)
    if max(turns_of(signal, turn_hz) for signal in signals) < (3.5 if spectra else FEWEST_TURNS):
        if spectra:
            return _COARSE
        return "the recording spans too few turns of the shaft; record for longer"
    top_hz = max(each.frequencies_hz[-1] if isinstance(each, Spectrum) else each.rate_hz / 2 for each in signals)
    if top_hz < 3 * max(orders.values(), default=5) * turn_hz:
        return f"the {'spectrum ends' if spectra else 'sample rate is'} too low for a bearing's fault frequencies"
    return None


def _tracked(signals: Sequence[Signal], turn_hz: float) -> tuple[list[Signal], float, float] | None:
    """The widest waveform at a steady speed, that speed and its change, if the signal shows that it changed."""
    waveforms = [each for each in signals if isinstance(each, Waveform) and each.quantity == Quantity.ACCELERATION]
    waveform = max(waveforms, key=lambda each: each.rate_hz, default=None)
    if waveform is None or turns_of(waveform, turn_hz) < _FEWEST_TRACKED_TURNS:
        return None
    waveform = waveform._replace(values=waveform.values[:, : int(MOST_TURNS * waveform.rate_hz / turn_hz)])
    turns = turns_from_signal(waveform.values, rate_hz=waveform.rate_hz, rpm=60 * turn_hz)
    steady, speed = at_steady_speed(waveform, turns)
    return ([steady], *speed) if speed and speed[1] else None


def _in_context(seen: Iterable[Sighting], background: Background) -> list[Sighting]:
    """Without the families that stay put, and with those of a plain spectrum judged by how they have grown."""
    kept = []
    for each in seen:
        if any(same_frequency(each.family.hz, hz) for hz in background.fixed_hz):
            continue
        if each.direct and background.first_strengths is not None:
            grown = each.strength >= max(_GROWN * background.first_strengths[each.part], _LEAST_GROWN)
            if grown and each.family.score >= 1.5 * CLEAR:
                each = each._replace(strength=min(each.family.score, each.strength * CLEAR / _LEAST_GROWN))
            elif each.doubtful:  # what has always been there is as likely another shaft's
                each = each._replace(strength=min(each.strength, 0.9 * _DOUBTFUL))
        kept.append(each._replace(doubtful=False))
    return kept


def _verdict(found: Survey, seen: list[Sighting], orders: Mapping[str, float]) -> Diagnosis:
    # An envelope is what an analyst would check, so it is the evidence wherever it is clear.
    ranked = sorted(seen, key=lambda each: (each.strength >= CLEAR and not each.direct, each.strength))
    best = {each.part: each for each in ranked}
    strengths = {name: np.array([value]) for name, value in family_strengths(found, seen).items()}
    sign = BearingSign(bearing_evidence(strengths, 1)[0])
    fault = FAULTS[sign - 1] if sign not in (BearingSign.NONE, BearingSign.UNNAMED) else "inconclusive"
    leading = best.get(fault) or max(seen, key=lambda each: each.strength, default=None)
    if sign == BearingSign.NONE and (leading is None or leading.strength < _DOUBTFUL):
        fault, leading = "none", None
    views = [*found.envelopes, *found.direct.values()]
    if not views:
        return Diagnosis("inconclusive", "the recording spans too few turns of the shaft", 60 * found.shaft.hz)
    view, turn_hz = leading.view if leading else views[0], found.shaft.hz
    evidence = {part: Comb.absent(order * turn_hz, view) for part, order in orders.items()}
    for part, each in best.items():
        if each.strength >= (CLEAR / 4 if part in orders else _DOUBTFUL):
            evidence[part] = Comb.of(each, orders[part] * turn_hz if part in orders else None, turn_hz)
    shown = (
        view
        if not (leading and leading.direct)
        else next((v for v in found.envelopes if v.channel == view.channel), None)
    )
    return Diagnosis(
        fault,
        _reason(fault, leading, evidence, turn_hz, bool(orders)),
        60 * turn_hz,
        channel=view.channel,
        evidence=evidence,
        envelope=Envelope.of(shown) if shown and found.envelopes else None,
        probable=fault in FAULTS and not orders,
    )


def _reason(fault: str, leading: Sighting | None, evidence: Mapping[str, Comb], turn_hz: float, known: bool) -> str:
    if leading is None:
        return "no fault frequency stands out from the noise floor"
    comb, family = evidence[leading.part], leading.family
    words, place = leading.part.replace("_", " "), f"{family.hz:.1f} Hz ({family.hz / turn_hz:.2f}x)"
    if leading.strength < CLEAR:
        return f"the lines at {place} are too weak to be sure of"
    if fault not in FAULTS:
        rivals = [p for p in FAULTS[:3] if p in evidence and MARGIN * evidence[p].score >= leading.strength]
        if len(rivals) > 1:
            return f"the {rivals[0]} and the {rivals[1]} both fit".replace("_", " ")
        why = "fit none of this bearing's frequencies" if known else "do not tell the part without --orders"
        return f"harmonics of {place} are not the shaft's, as a damaged bearing's are not, but they {why}"
    where = " in the plain spectrum" if leading.direct else ""
    if not family.prominence:
        return f"impacts come in bursts at {place}, as those of a tumbling ball do"
    sides = f", with {comb.sidebands} sidebands" if comb.sidebands else ""
    height = f"up to {max(comb.prominence_db):.0f} dB above the floor"
    reason = f"{family.harmonics:.0f} harmonics of {place} stand {height}{where}{sides}"
    return reason if known else f"{reason}; with no geometry, the {words} is probable"


def agreed(latest_first: Iterable[Diagnosis]) -> Diagnosis:
    """The verdict that most of the latest recordings share. No more are read than it takes to decide.

    A fault named twice outweighs recordings that show none clearly, as those of a wrecked bearing often do not.
    """
    found: list[Diagnosis] = []
    for each in latest_first:
        found.append(each)
        if len(found) == VOTERS or (
            len(found) > VOTERS / 2 and len({one.fault for one in found}) == 1 and each.fault in FAULTS
        ):
            break
    named = Counter(each.fault for each in found if each.fault in FAULTS).most_common()
    if len(named) > 1 and named[0][1] <= 2 * named[1][1]:
        return replace(
            found[0], fault="inconclusive", probable=False, reason="the latest recordings name different parts"
        )
    sure = named and (named[0][1] >= 2 or found[0].fault == named[0][0])
    fault = named[0][0] if sure else Counter(each.fault for each in found).most_common(1)[0][0]
    return next(each for each in found if each.fault == fault)
