"""Families of harmonics that are not the machine's, with their sidebands."""

from typing import NamedTuple

import numpy as np

from lifeleft.dsp.lines import follow_harmonics, line_at
from lifeleft.features.shaft import MAINS, OTHER, SPEED_TOLERANCE, Shaft
from lifeleft.features.spectra import MM_S_PER_G_HZ, LineSpectrum
from lifeleft.jit import inlined, kernel

HARMONICS = 5

_MOST_FAMILIES = 3
_LEAST_SEED = 9.0  # the prominence of a line from which a family is followed; most fainter ones are noise
_LEAST_SCORE = 5.0  # noise gives less
_SQUARING = 1.5  # how much it deepens a modulation, of the usual depths
_UNSURE = 0.3  # a share of sidebands that says neither race
_CAGE_ORDERS = (0.33, 0.48)  # (1 - d/D cos a) / 2, over the proportions in which bearings are made
_IMPACT_ORDERS = (1.7, 25.0)
LOWEST_OUTER_ORDER = 2.4  # with 7 elements; bearings with fewer are rare
_CANDIDATE = np.dtype([("seed", "i8"), ("hz", "f8"), ("error_hz", "f8"), ("members", "i8", HARMONICS)], align=True)


class Family(NamedTuple):
    """Harmonics of one frequency."""

    hz: float
    score: float
    """The sum of the logarithms of its lines' prominences."""
    harmonics: float
    """How many of the first `HARMONICS` show."""
    amplitude: float
    """Of the largest."""
    prominence: float
    """Of the largest."""
    velocity: float
    """Of those after the first, which another shaft's 1x has little of: their RMS in mm/s, if they are in g."""
    turn_sidebands: float
    """The amplitude of the lines a turn to each side of the first two harmonics, as a share of these."""
    cage_sidebands: float
    """The same for lines a turn of the cage to each side."""
    cage_hz: float
    step_hz: float
    """Of the spectrum."""


@inlined
def _sidebands(lines: np.ndarray, free: np.ndarray, members: np.ndarray, spacing_hz: float, error_hz: float) -> float:
    """Their mean amplitude over their carriers'. One alone is taken for chance."""
    carriers, sides, count = 0.0, 0.0, 0
    for member in members[:2]:
        if member >= 0:
            carrier = lines[member]
            carriers += 2 * carrier.amplitude
            for side in (-1, 1):
                found = line_at(lines, carrier.hz + side * spacing_hz, carrier.error_hz + error_hz, spacing_hz)
                if found >= 0 and free[found]:
                    sides, count = sides + lines[found].amplitude, count + 1
    return sides / carriers if count >= 2 else 0.0


@inlined
def _amplitude(lines: np.ndarray, member: int) -> float:
    return lines[member].amplitude if member >= 0 else 0.0


@kernel
def _score(lines: np.ndarray, free: np.ndarray, members: np.ndarray) -> float:
    """Of a family's harmonics. Those that are no longer free are struck from `members`."""
    score, count = 0.0, 0
    for number in range(HARMONICS):
        if members[number] >= 0 and free[members[number]]:
            score += np.log(lines[members[number]].prominence / 2) * (1.5 if number == 0 else 1.0)
            count += 1
        else:
            members[number] = -1
    # With only faint first and third harmonics, it is the family of twice the frequency.
    first, second, third = _amplitude(lines, members[0]), _amplitude(lines, members[1]), _amplitude(lines, members[2])
    return score if count >= 2 and 3 * max(first, third) > second else 0.0


@kernel
def _candidates(lines: np.ndarray, free: np.ndarray, shaft_hz: float) -> np.ndarray:
    """A `_CANDIDATE` for each family that a free line could begin. Its harmonics are followed once, for all rounds."""
    candidates, count = np.empty(2 * len(lines), _CANDIDATE), 0
    for seed in range(len(lines)):
        line = lines[seed]
        if line.prominence < _LEAST_SEED or not free[seed]:
            continue
        for harmonic in (1, 2):  # the first may be lost beside an order of the shaft
            order = line.hz / harmonic / shaft_hz
            if _IMPACT_ORDERS[0] <= order <= _IMPACT_ORDERS[1] or _CAGE_ORDERS[0] <= order <= _CAGE_ORDERS[1]:
                each, count = candidates[count], count + 1
                hz, error_hz = follow_harmonics(lines, line.hz / harmonic, line.error_hz / harmonic, each.members[:])
                each.seed, each.hz, each.error_hz = seed, hz, error_hz
    return candidates[:count]


@kernel
def _best_family(
    lines: np.ndarray, free: np.ndarray, candidates: np.ndarray, shaft_hz: float, members: np.ndarray
) -> tuple[float, float, float]:
    """Its score, fundamental and error, counting only lines that are still free."""
    best, best_hz, best_error = 0.0, 0.0, 0.0
    for each in candidates:
        score = _score(lines, free, each.members[:]) if free[each.seed] else 0.0
        if score > best:
            best, best_hz, best_error = score, each.hz, each.error_hz
    if best < _LEAST_SCORE:
        return 0.0, 0.0, 0.0
    # Every second or third harmonic of a long family may outscore its first five.
    for divisor in (3, 2):
        hz, error_hz = follow_harmonics(lines, best_hz / divisor, best_error / divisor, members)
        score = _score(lines, free, members)
        first, shared, own = members[0], members[divisor - 1], members[4 - divisor]
        whole = min(first, shared, own) >= 0 and 3 * lines[first].amplitude > lines[shared].amplitude
        if whole and hz >= LOWEST_OUTER_ORDER * shaft_hz and score > best / 2:
            return max(score, best), hz, error_hz
    hz, error_hz = follow_harmonics(lines, best_hz, best_error, members)
    return _score(lines, free, members), hz, error_hz


@kernel
def _cage_sidebands(lines: np.ndarray, others: np.ndarray, members: np.ndarray, shaft_hz: float) -> tuple[float, float]:
    """The share and spacing of the strongest sidebands that could be a cage's."""
    carrier, best, best_hz = lines[members[0] if members[0] >= 0 else members[1]], 0.0, 0.0
    for line in lines:
        spacing_hz = abs(line.hz - carrier.hz)
        if _CAGE_ORDERS[0] <= spacing_hz / shaft_hz <= _CAGE_ORDERS[1]:
            share = _sidebands(lines, others, members, spacing_hz, line.error_hz)
            if share > best:
                best, best_hz = share, spacing_hz
    return best, best_hz


@kernel
def _families(
    lines: np.ndarray, sources: np.ndarray, shaft_hz: float, shaft_error_hz: float, gain: float
) -> np.ndarray:
    """A row of `Family`'s fields for each."""
    end = len(lines)
    while end and lines[end - 1].hz >= HARMONICS * _IMPACT_ORDERS[1] * shaft_hz:
        end -= 1
    lines, sources = lines[:end], sources[:end]
    found, members = np.zeros((_MOST_FAMILIES, 9)), np.empty(HARMONICS, np.int64)
    others, free = sources == OTHER, sources == OTHER
    candidates = _candidates(lines, free, shaft_hz)
    for number in range(_MOST_FAMILIES):
        score, hz, error_hz = _best_family(lines, free, candidates, shaft_hz, members)
        if score < _LEAST_SCORE:
            return found[:number]
        count, amplitude, prominence, velocity = 0.0, 0.0, 0.0, 0.0
        for place, member in enumerate(members):
            if member >= 0:
                line, free[member] = lines[member], False
                count, amplitude = count + 1, max(amplitude, line.amplitude)
                prominence = max(prominence, line.prominence)
                velocity = np.hypot(velocity, line.amplitude * MM_S_PER_G_HZ / line.hz if place else 0.0)
        # Sidebands that fall on the shaft's orders may be either's, and leave it open whether there are any.
        turn = gain * _sidebands(lines, others, members, shaft_hz, shaft_error_hz)
        turn = max(turn, min(gain * _sidebands(lines, sources != MAINS, members, shaft_hz, shaft_error_hz), _UNSURE))
        cage, cage_hz = _cage_sidebands(lines, others, members, shaft_hz)
        cage *= gain
        for column, value in enumerate((hz, score, count, amplitude, prominence, velocity, turn, cage, cage_hz)):
            found[number, column] = value
        if number == _MOST_FAMILIES - 1:
            break
        # Its further harmonics and its sidebands would otherwise be found as families of their own.
        sides, spacing_hz = (3, cage_hz) if cage > turn else (4, shaft_hz) if turn else (0, 0.0)
        orders, sides = (3 * HARMONICS, sides) if hz > shaft_hz else (HARMONICS, 0)
        for order in range(1, orders + 1):
            for side in range(-sides, sides + 1):
                doubt_hz = order * error_hz + abs(side) * shaft_error_hz
                taken = line_at(lines, order * hz + side * spacing_hz, doubt_hz, min(hz, shaft_hz))
                if taken >= 0:
                    free[taken] = False
    return found


def find_families(spectrum: LineSpectrum, sources: np.ndarray, shaft: Shaft, *, squared: bool) -> list[Family]:
    """The strongest families among the lines that are not the machine's, each with lines of its own.

    Sidebands are given as a `squared` envelope would show them.
    """
    lines, step_hz = spectrum.lines, spectrum.step_hz
    if len(lines) < 2:
        return []
    # A given speed that nothing confirms still says roughly where sidebands lie.
    error_hz = shaft.error_hz if shaft.confirmed else SPEED_TOLERANCE * shaft.hz
    rows = _families(lines, sources, shaft.hz, error_hz, 1.0 if squared else _SQUARING)
    return [Family._make([*row, step_hz]) for row in rows.tolist()]
