"""Families of harmonics that are not the machine's, and the part of a bearing that each is of."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from lifeleft.dsp.lines import follow_harmonics, line_at
from lifeleft.features.shaft import OTHER, SPEED_TOLERANCE, Shaft
from lifeleft.jit import inlined, kernel

HARMONICS = 5

_MOST_FAMILIES = 4
_CAGE_ORDERS = (0.33, 0.48)  # (1 - d/D cos a) / 2, over the proportions in which bearings are made
_IMPACT_ORDERS = (1.7, 25.0)
_SLIP = 0.04  # how far a fault frequency lies from the calculated one, through slip and the contact angle
_LOWEST_OUTER_ORDER, _LOWEST_INNER_ORDER = 2.4, 4.25  # with 7 elements; bearings with fewer are rare


class Family(NamedTuple):
    """Harmonics of one frequency."""

    hz: float
    score: float
    """The sum of the logarithms of its lines' prominences."""
    harmonics: int
    """How many of the first `HARMONICS` show."""
    amplitude: float
    """Of the largest."""
    velocity: float
    """The root of the sum of the squares of each line's amplitude over its frequency."""
    fundamental: float
    """The amplitude of the first, or 0."""
    turn_sidebands: float
    """The amplitude of the lines a turn to each side of the first two harmonics, as a share of these."""
    cage_sidebands: float
    """The same for lines a turn of the cage to each side."""
    cage_hz: float


@inlined
def _sidebands(
    lines: np.ndarray, free: np.ndarray, members: np.ndarray, spacing_hz: float, error_hz: float
) -> tuple[float, int]:
    """Their mean amplitude over their carriers', and their number."""
    carriers, sides, count = 0.0, 0.0, 0
    for member in members[:2]:
        if member >= 0:
            carrier = lines[member]
            carriers += 2 * carrier.amplitude
            for side in (-1, 1):
                found = line_at(lines, carrier.hz + side * spacing_hz, carrier.error_hz + error_hz, spacing_hz)
                if found >= 0 and free[found]:
                    sides, count = sides + lines[found].amplitude, count + 1
    return sides / carriers if carriers else 0.0, count


@kernel
def _follow(
    lines: np.ndarray, free: np.ndarray, hz: float, error_hz: float, members: np.ndarray
) -> tuple[float, float, float]:
    """The score, fundamental and error of the family near `hz`, counting only lines that are still free."""
    hz, error_hz = follow_harmonics(lines, hz, error_hz, members)
    score, count = 0.0, 0
    for number in range(HARMONICS):
        if members[number] >= 0 and free[members[number]]:
            score += np.log(lines[members[number]].prominence / 2) * (1.5 if number == 0 else 1.0)
            count += 1
        else:
            members[number] = -1
    # Without its first or third harmonic, it is the family of twice the frequency.
    return score if count >= 2 and (members[0] >= 0 or members[2] >= 0) else 0.0, hz, error_hz


@kernel
def _best_family(
    lines: np.ndarray, free: np.ndarray, shaft_hz: float, members: np.ndarray
) -> tuple[float, float, float]:
    best, best_hz, best_error = 0.0, 0.0, 0.0
    for seed in range(len(lines)):
        for harmonic in (1, 2):  # the first may be lost beside an order of the shaft
            order = lines[seed].hz / harmonic / shaft_hz
            if free[seed] and (
                _IMPACT_ORDERS[0] <= order <= _IMPACT_ORDERS[1] or _CAGE_ORDERS[0] <= order <= _CAGE_ORDERS[1]
            ):
                score, hz, error_hz = _follow(
                    lines, free, lines[seed].hz / harmonic, lines[seed].error_hz / harmonic, members
                )
                if score > best:
                    best, best_hz, best_error = score, hz, error_hz
    if best == 0:
        return 0.0, 0.0, 0.0
    # Every second or third harmonic of a long family may outscore its first five.
    for divisor in (3, 2):
        score, hz, error_hz = _follow(lines, free, best_hz / divisor, best_error / divisor, members)
        if hz >= _LOWEST_OUTER_ORDER * shaft_hz and score > best / 2 and members[0] >= 0 and members[4 - divisor] >= 0:
            return max(score, best), hz, error_hz
    return _follow(lines, free, best_hz, best_error, members)


@kernel
def _families(lines: np.ndarray, sources: np.ndarray, shaft_hz: float, shaft_error_hz: float) -> np.ndarray:
    found, members = np.zeros((_MOST_FAMILIES, 9)), np.empty(HARMONICS, np.int64)
    others, free = sources == OTHER, sources == OTHER
    for number in range(_MOST_FAMILIES):
        score, hz, error_hz = _best_family(lines, free, shaft_hz, members)
        if score == 0:
            return found[:number]
        row = found[number]
        row[0], row[1] = hz, score
        for member in members:
            if member >= 0:
                row[2], row[3] = row[2] + 1, max(row[3], lines[member].amplitude)
                row[4] = np.hypot(row[4], lines[member].amplitude / lines[member].hz)
        row[5] = lines[members[0]].amplitude if members[0] >= 0 else 0.0
        row[6] = _sidebands(lines, others, members, shaft_hz, shaft_error_hz)[0]
        carrier = lines[members[0] if members[0] >= 0 else members[1]]
        for line in lines:
            spacing_hz = abs(line.hz - carrier.hz)
            if _CAGE_ORDERS[0] <= spacing_hz / shaft_hz <= _CAGE_ORDERS[1]:
                share, count = _sidebands(lines, others, members, spacing_hz, line.error_hz)
                if count >= 2 and share > row[7]:
                    row[7], row[8] = share, spacing_hz
        # Its further harmonics and its sidebands would otherwise be found as families of their own.
        is_cage, turns = hz < shaft_hz, 3 if row[6] > 0 else 0
        for order in range(1, (1 if is_cage else 3) * HARMONICS + 1):
            for side in range(-turns, turns + 1):
                for spacing_hz in (shaft_hz, row[8]):
                    place_hz = order * hz + (0 if is_cage else side * spacing_hz)
                    taken = line_at(lines, place_hz, order * error_hz + abs(side) * shaft_error_hz, min(hz, shaft_hz))
                    if taken >= 0:
                        free[taken] = False
        for member in members:
            if member >= 0:
                free[member] = False
    return found


def find_families(lines: np.ndarray, sources: np.ndarray, shaft: Shaft) -> list[Family]:
    """The strongest families among the lines that are not the machine's, each with lines of its own."""
    if len(lines) < 2:
        return []
    lines = lines[: lines["hz"].searchsorted(HARMONICS * _IMPACT_ORDERS[1] * shaft.hz)]
    # A given speed that nothing confirms still says roughly where sidebands lie.
    error_hz = shaft.error_hz if shaft.confirmed else SPEED_TOLERANCE * shaft.hz
    return [Family(*row) for row in _families(lines, sources[: len(lines)], shaft.hz, error_hz).tolist()]


def matching_part(family: Family, shaft: Shaft, orders: Mapping[str, float]) -> str | None:
    """The part whose calculated frequency the family has."""
    order = family.hz / shaft.hz
    misses = {part: abs(order / expected - 1) for part, expected in orders.items()}
    if "rolling_element" in orders:  # an element that strikes one race harder shows its spin frequency too
        misses["rolling_element"] = min(
            misses["rolling_element"], abs(2 * order / orders["rolling_element"] - 1) + 0.01
        )
    tolerance = _SLIP + 2 * shaft.error_hz / shaft.hz if shaft.confirmed else SPEED_TOLERANCE + 0.01
    part = min(misses, key=misses.__getitem__)
    return part if misses[part] <= tolerance else None


def probable_part(family: Family, shaft: Shaft) -> str | None:
    """From the sidebands alone: a defect's impacts swell each time that it passes through the load zone.

    On the inner race it does so once a turn, on an element once a turn of the cage, and on the outer race never.
    """
    order = family.hz / shaft.hz
    if family.cage_sidebands >= 0.2 and family.cage_sidebands > family.turn_sidebands:
        elements = family.hz / family.cage_hz  # the outer race is struck a whole number of times a turn of the cage
        return "rolling_element" if abs(elements - round(elements)) > 0.12 or elements < 6.5 else None
    if order < _LOWEST_INNER_ORDER:
        return "outer_race" if order > _LOWEST_OUTER_ORDER else None
    if family.turn_sidebands >= 0.27:
        return "inner_race"
    return "outer_race" if family.turn_sidebands < 0.15 else None
