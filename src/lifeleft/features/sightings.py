"""Which part of a bearing each family of lines is of, and how strong it is."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from lifeleft.data.indicators import FAMILIES
from lifeleft.dsp.lines import line_at
from lifeleft.features.families import LOWEST_OUTER_ORDER, Family, find_families
from lifeleft.features.shaft import SPEED_TOLERANCE, Shaft
from lifeleft.features.spectra import MM_S_PER_G_HZ
from lifeleft.features.survey import Survey, View

CLEAR = 8.0
"""The strength from which a family of lines counts as a fault."""
SEEN = 6.0
"""The score of a family that noise seldom gives."""
UNNAMED = FAMILIES[-1]
SLIP = 0.04
"""How far a fault frequency may lie from the calculated one, through slip and a contact angle that load changes."""

# Faint lines of every part show in sound bearings. Those of the inner race and the cage are the deepest of them, and
# deepen when any other part is damaged.
_LEAST_DEPTH = {"inner_race": 0.6, "cage": 0.8}
_USUAL_LEAST_DEPTH = 0.3
_NARROW_BAND = 2.0  # times as deep: in a narrow band, the faint lines of a sound bearing can be all that there is
# In the plain spectrum, a sound bearing's harmonics stay under a fifth of the machine's 1x, within these bounds.
_SOUND_SHARE, _SOUND_MM_S = 0.2, (0.2, 1.0)
_FAINTEST_MM_S = 0.02  # that is worth naming
_SECONDED = 1.25  # times its score, for a family that another channel or the plain spectrum shows too
_SAME = 0.01  # families closer than this share are one
_LOWEST_INNER_ORDER, _LOWEST_ELEMENT_ORDER = 4.25, 3.7  # with 7 elements
_HIGHEST_OUTER_ORDER = 14.0  # with 30 elements; a family above it is more likely some harmonics of a lower one
# Sidebands over their carrier. They are a weak sign: real inner races give 0.15 to 0.9, and outer races that run
# loose or out of balance as much. So between none and plain, no race is named.
_NONE, _FAINT, _PLAIN, _DEEP = 0.12, 0.2, 0.35, 0.7
_RESOLVES_SIDEBANDS = 7.0  # bins to an order, for a cage's to part from their carrier
_SHOWS_SIDEBANDS = 35.0  # the prominence that a carrier needs for plain sidebands to stand above the floor


class Sighting(NamedTuple):
    """A family of lines in one spectrum, and what it says."""

    part: str
    """One of `FAMILIES`."""
    strength: float
    family: Family
    view: View
    direct: bool
    """Whether it is in the plain spectrum, not an envelope's."""
    doubtful: bool = False
    """Whether it could as well be another shaft's: it is in no envelope, and at no calculated frequency."""


class _Found(NamedTuple):
    family: Family
    view: View
    direct: bool


def sightings(found: Survey, orders: Mapping[str, float]) -> list[Sighting]:
    """Every family in the survey. With no `orders`, a part is the probable one.

    A family's strength is its score over the noise, or its size against a sound bearing's, whichever is less: a long
    recording makes the faintest lines prominent. The size is scaled so that both are `CLEAR` at their thresholds.
    """
    shaft = found.shaft
    everywhere = [
        _Found(family, view, direct)
        for direct, views in ((False, found.envelopes), (True, found.direct.values()))
        for view in views
        for family in find_families(view.spectrum, view.sources, shaft, squared=view.squared is not None)
    ]
    if not everywhere:
        return []
    everywhere.sort(key=lambda each: (each.direct, -each.family.score))
    plain = [each for each in everywhere if each.family.score >= SEEN]
    cage = next((each.family for each in plain if not each.direct and each.family.hz < shaft.hz), None)
    seen: list[Sighting] = []
    leaders: list[Sighting] = []
    for family, view, direct in everywhere:
        hz = family.hz
        if direct and (family.velocity < _FAINTEST_MM_S or hz < shaft.hz):
            continue
        # A family is named where it shows best, and has that name wherever else it shows.
        leader = next((each for each in leaders if abs(each.family.hz / hz - 1) < _SAME), None)
        if not leader and any(e.strength >= CLEAR / 2 and _stems_from(family, e.family, shaft) for e in leaders):
            continue
        alike = [each for each in plain if abs(each.family.hz / hz - 1) < _SAME]
        if leader:
            part = leader.part
        else:
            deepest = max([family.turn_sidebands, *(e.family.turn_sidebands for e in alike if e.direct == direct)])
            pooled = family._replace(turn_sidebands=deepest) if deepest > family.cage_sidebands else family
            part = matching_part(pooled, shaft, orders) if orders else probable_part(pooled, shaft, cage)
        if hz < shaft.hz and part != "cage":
            continue  # a belt, or a slower shaft
        seconded = any((each.direct, each.view.channel) != (direct, view.channel) for each in alike)
        strength = min(family.score * (_SECONDED if seconded else 1), CLEAR * _size(part, family, view, direct, shaft))
        doubtful = direct and (not orders or part == UNNAMED) and (not leader or leader.doubtful)
        seen.append(Sighting(part, strength, family, view, direct, doubtful))
        if family.score >= SEEN and (not leader or strength >= CLEAR / 2 > leader.strength):
            leaders.append(seen[-1])
    return seen


def _size(part: str, family: Family, view: View, direct: bool, shaft: Shaft) -> float:
    """As a multiple of the most that a sound bearing gives."""
    if direct:
        if family.harmonics < 3:
            return 0.0
        lines = view.spectrum.lines
        once = line_at(lines, shaft.hz, shaft.error_hz, shaft.hz) if shaft.confirmed else -1
        once_mm_s = lines["amplitude"][once] * MM_S_PER_G_HZ / shaft.hz if once >= 0 else np.inf
        sound_mm_s = min(max(_SOUND_SHARE * once_mm_s, _SOUND_MM_S[0]), _SOUND_MM_S[1])
        return family.velocity / sound_mm_s
    if part == UNNAMED and family.turn_sidebands >= _FAINT:  # it may be the inner race's
        part = "inner_race"
    return family.amplitude / _LEAST_DEPTH.get(part, _USUAL_LEAST_DEPTH) / (1 if view.broad else _NARROW_BAND)


def _stems_from(family: Family, of: Family, shaft: Shaft) -> bool:
    """Whether it begins at a harmonic of the other, or at a sideband of one."""
    spacing_hz = of.cage_hz if of.cage_sidebands > of.turn_sidebands else shaft.hz
    sides = 4 if max(of.cage_sidebands, of.turn_sidebands) >= _FAINT else 0
    for harmonic in (1, 2, 3) if of.hz > shaft.hz else ():
        side = min(max(round((family.hz - harmonic * of.hz) / spacing_hz), -sides), sides)
        if abs(family.hz - harmonic * of.hz - side * spacing_hz) < (0.04 if shaft.confirmed else 0.08) * shaft.hz:
            return True
    return False


def matching_part(family: Family, shaft: Shaft, orders: Mapping[str, float]) -> str:
    """The part whose calculated frequency the family has, or `UNNAMED`."""
    order = family.hz / shaft.hz
    # With such sidebands it may itself be one, that has outgrown its carrier.
    if family.turn_sidebands >= _DEEP and shaft.confirmed and abs(order / orders["outer_race"] - 1) > SLIP / 2:
        inner = orders["inner_race"]
        if abs(inner - order) < 3.5 and abs(inner - order - round(inner - order)) < 0.015 * inner:
            return "inner_race"
    misses = {part: abs(order / expected - 1) for part, expected in orders.items()}
    if "rolling_element" in orders:  # an element that strikes one race harder shows its spin frequency too
        spin_miss = 2 * abs(2 * order / orders["rolling_element"] - 1)
        misses["rolling_element"] = min(misses["rolling_element"], spin_miss)
    tolerance = SLIP + 2 * shaft.error_hz / shaft.hz if shaft.confirmed else SPEED_TOLERANCE + SLIP / 4
    fitting = sorted((part for part in misses if misses[part] <= tolerance), key=misses.__getitem__)
    # Where two parts' frequencies are about as near, the sidebands decide.
    if len(fitting) > 1 and (not shaft.confirmed or misses[fitting[1]] < misses[fitting[0]] + SLIP / 2):
        probable = probable_part(family, shaft, None)
        return probable if probable in fitting else UNNAMED
    if not fitting and shaft.confirmed and abs(order / 2 - round(order / 2)) < 0.05:  # its first hides at a whole order
        fitting = [part for part, expected in orders.items() if abs(order / 2 / expected - 1) < SLIP / 2]
    return fitting[0] if fitting else UNNAMED


def probable_part(family: Family, shaft: Shaft, cage: Family | None) -> str:
    """From the sidebands alone: a defect's impacts swell each time that it passes through the load zone.

    On the inner race it does so once a turn, on an element once a turn of the cage, and on the outer race never.
    `cage` is the cage's own family, if it shows.
    """
    order, turn = family.hz / shaft.hz, family.turn_sidebands
    caged = family.cage_sidebands > max(turn, _FAINT)
    if caged or (cage and turn < _FAINT and cage.score >= SEEN and cage.amplitude > 0.6 * family.amplitude):
        # The outer race is struck once by each element: a whole number of times a turn of the cage.
        elements = family.hz / (cage.hz if cage and (not caged or cage.score >= SEEN) else family.cage_hz)
        whole = abs(elements - round(elements)) < (0.1 if order >= _LOWEST_ELEMENT_ORDER else 0.3) and elements > 6.5
        if not whole and (order >= _LOWEST_ELEMENT_ORDER or turn < _FAINT):
            return "rolling_element" if caged and order >= _LOWEST_ELEMENT_ORDER else UNNAMED
        if caged and order >= _LOWEST_ELEMENT_ORDER:
            return UNNAMED
    if order < _LOWEST_ELEMENT_ORDER:  # too low for any other part
        return "outer_race" if order >= LOWEST_OUTER_ORDER else UNNAMED
    if order >= _LOWEST_INNER_ORDER and turn >= _NONE:
        return "inner_race" if turn >= _PLAIN else UNNAMED
    would_show = family.prominence >= _SHOWS_SIDEBANDS and shaft.hz >= _RESOLVES_SIDEBANDS * family.step_hz
    return "outer_race" if would_show and turn < _DEEP and order < _HIGHEST_OUTER_ORDER else UNNAMED
