"""The exact speed of the shaft, and the lines that are the machine's and not a bearing's."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lifeleft.dsp.lines import LINE, follow_harmonics, is_foreseen, lies_at, line_at
from lifeleft.features.spectra import MM_S_PER_G_HZ, LineSpectrum
from lifeleft.jit import inlined, kernel

SPEED_TOLERANCE = 0.07  # a nameplate's speed may be 5% off, and a motor slips further under load
OTHER, WHOLE_ORDER, HALF_ORDER, MAINS, MESH, MESH_SIDEBAND, TONE = range(7)
"""Whose a line is."""

_CLEAR = 15.0  # the prominence of a line that is surely not noise
_SPEED_ORDERS = 10
_NOMINAL_ERROR = 0.0005  # where nothing confirms the given speed, only lines at its very orders are the shaft's
_MAINS_HZ = (50.0, 60.0)
_MAINS_HARMONICS = 12
_FEWEST_TEETH = 11.5  # orders; pumps and fans mostly have fewer vanes than this, and gears more teeth
_NEAREST_SIDEBAND, _SIDEBAND_ORDERS = 0.15, 4.3  # where the other shaft's sidebands of a mesh can lie
# A mesh stands alone, where a bearing's high harmonics are smeared, or have the next of the family beside them.
_MESH_CONTRAST, _MESH_SURROUNDINGS = 6.0, 15.0
_HIGHEST_LONE_ORDER = 30.0  # below it, a large bearing's first harmonics stand alone too
_LOOSE_ORDERS = 10
_FEWEST_VANES, _MOST_VANES = 4, 11  # 3x is as often a coupling's
_LEAST_VANE_PASS_MM_S = 0.05  # any shaft has fainter orders


class Shaft(NamedTuple):
    hz: float
    error_hz: float
    confirmed: bool
    """Whether the signal shows this speed. If not, it is the one given."""


def given_shaft(nominal_hz: float) -> Shaft:
    return Shaft(nominal_hz, _NOMINAL_ERROR * nominal_hz, False)


def find_shaft(spectra: Sequence[LineSpectrum], nominal_hz: float) -> Shaft:
    """The speed within `SPEED_TOLERANCE` of the nominal one whose harmonics stand out most in all the spectra."""
    lines = np.frombuffer(b"".join([each.lines.tobytes() for each in spectra]), LINE)  # concatenate is slow on records
    lines = lines.take(lines["hz"].argsort())  # and so is indexing
    return Shaft(*_best_speed(lines.compress(_telling(lines, nominal_hz)), nominal_hz))


@inlined
def _is_mains(line: np.record) -> bool:
    for mains_hz in _MAINS_HZ:
        harmonic = round(line.hz / mains_hz)
        # Magnetic forces come at twice the mains frequency. Hum in a cable has the low odd harmonics too.
        possible = 0 < harmonic <= (5 if harmonic % 2 else _MAINS_HARMONICS)
        if possible and lies_at(line, harmonic * mains_hz, 0.0, mains_hz):
            return True
    return False


@inlined
def _has_rival(lines: np.ndarray, once: np.record) -> bool:
    """Whether a line of another speed nearby is about as prominent, so that neither says which is the shaft's."""
    for line in lines:
        apart_hz = abs(line.hz - once.hz)
        if (
            max(0.02 * once.hz, once.hz / once.bin) < apart_hz < 0.25 * once.hz
            and 3 * line.prominence > once.prominence
            and not _is_mains(line)
        ):
            return True
    return False


@kernel
def _telling(lines: np.ndarray, nominal_hz: float) -> np.ndarray:
    """Which lines may tell the speed: those that are clear, or that two spectra share, but not the mains'.

    A motor's orders lie only its slip from the mains' lines, and would be drawn to them.
    """
    telling = np.empty(len(lines), np.bool_)
    for number, line in enumerate(lines):
        half_bin = 0.5 * line.hz / line.bin
        shared = number > 0 and line.hz - lines[number - 1].hz < half_bin
        shared |= number + 1 < len(lines) and lines[number + 1].hz - line.hz < half_bin
        sure = line.prominence >= _CLEAR or (shared and line.hz < _SPEED_ORDERS * nominal_hz)
        telling[number] = sure and (not _is_mains(line) or abs(line.hz / nominal_hz - 1) < SPEED_TOLERANCE)
    return telling


@kernel
def _best_speed(lines: np.ndarray, nominal_hz: float) -> tuple[float, float, bool]:
    members = np.empty(_SPEED_ORDERS, np.int64)
    best, best_hz, best_error = 0.0, nominal_hz, _NOMINAL_ERROR * nominal_hz
    for line in lines:
        order = round(line.hz / nominal_hz)
        if not 1 <= order <= 2 or abs(line.hz - order * nominal_hz) > SPEED_TOLERANCE * line.hz + line.error_hz:
            continue
        hz, error_hz = follow_harmonics(lines, line.hz / order, line.error_hz / order, members)
        score, count, odd = 0.0, 0, 0
        for number in range(_SPEED_ORDERS):
            if members[number] >= 0:
                member = lines[members[number]]
                score += np.log(member.prominence) / (number + 1) * (0.2 if _is_mains(member) else 1.0)
                count, odd = count + 1, odd + (number % 2 == 0)
        # Without a plain 1x it takes odd and even orders, so that no bearing's family can pass for the shaft's.
        plain = members[0] >= 0 and not _has_rival(lines, lines[members[0]])
        if (plain or (odd >= 2 and count >= 4)) and score > best:
            best, best_hz, best_error = score, hz, error_hz
    if best > 0:
        every_order = np.empty(int(lines[-1].hz / best_hz) + 1, np.int64)
        best_hz, best_error = follow_harmonics(lines, best_hz, best_error, every_order)
    return best_hz, best_error, best > 0


@kernel
def sources_of(lines: np.ndarray, shaft_hz: float, error_hz: float) -> np.ndarray:
    """For each line, `WHOLE_ORDER`, `HALF_ORDER`, `MAINS` or `OTHER`."""
    sources, loose = np.full(len(lines), OTHER), False
    for order in (0.5, 1.5):
        found = line_at(lines, order * shaft_hz, order * error_hz, shaft_hz / 2)
        loose |= found >= 0 and lines[found].prominence >= _CLEAR
    buzz_hz = 0.0  # a loose lamination strikes at twice the mains frequency, with harmonics without end
    for mains_hz in _MAINS_HZ:
        if min(line_at(lines, 2 * mains_hz, 0.0, mains_hz), line_at(lines, 4 * mains_hz, 0.0, mains_hz)) >= 0:
            buzz_hz = 2 * mains_hz
    for number, line in enumerate(lines):
        whole, half = max(1, round(line.hz / shaft_hz)), np.floor(line.hz / shaft_hz) + 0.5
        sure = whole <= 3 or is_foreseen(line, whole * error_hz, shaft_hz)
        if sure and lies_at(line, whole * shaft_hz, whole * error_hz, shaft_hz):
            sources[number] = WHOLE_ORDER
        elif _is_mains(line) or (buzz_hz and lies_at(line, round(line.hz / buzz_hz) * buzz_hz, 0.0, buzz_hz)):
            sources[number] = MAINS
        elif loose and lies_at(line, half * shaft_hz, half * error_hz, shaft_hz):
            sources[number] = HALF_ORDER
    return sources


@kernel
def unmark_chance_orders(lines: np.ndarray, sources: np.ndarray, shaft_hz: float) -> None:
    """Of a damaged bearing's many high harmonics, some lie at orders by chance. The machine's own stand out of them."""
    others = sources == OTHER
    for number, line in enumerate(lines):
        if others[number] or line.hz < _FEWEST_TEETH * shaft_hz:
            continue
        for side in (-1, 1):
            near = number + side
            while 0 <= near < len(lines) and abs(lines[near].hz - line.hz) < _FEWEST_TEETH / 2 * shaft_hz:
                if others[near] and lines[near].prominence >= _CLEAR and 2 * lines[near].amplitude > line.amplitude:
                    sources[number] = OTHER
                near += side


@inlined
def _whole_orders_apart(line: np.record, other: np.record, shaft_hz: float) -> bool:
    apart_hz = abs(other.hz - line.hz)
    orders = round(apart_hz / shaft_hz)
    return abs(apart_hz - orders * shaft_hz) < 3 * (line.error_hz + other.error_hz) + 0.03 * shaft_hz


@inlined
def _is_mirrored(lines: np.ndarray, line: np.record, other: np.record, shaft_hz: float) -> bool:
    """Whether `other` is one of a pair of sidebands of `line`, at the speed of either shaft."""
    near = _NEAREST_SIDEBAND * shaft_hz < abs(other.hz - line.hz) <= _SIDEBAND_ORDERS * shaft_hz
    return near and line_at(lines, 2 * line.hz - other.hz, other.error_hz + line.error_hz, shaft_hz) >= 0


@kernel
def mark_meshes(lines: np.ndarray, sources: np.ndarray, shaft_hz: float, error_hz: float) -> None:
    """Mark each gear mesh: a high whole order that stands alone but for its sidebands.

    Such a line at no whole order is a `TONE`, of a drive or of another shaft's gears.
    """
    for number, line in enumerate(lines):
        order = line.hz / shaft_hz
        if order < _FEWEST_TEETH or line.prominence < 3 * _CLEAR or sources[number] == MAINS:
            continue
        whole = abs(order - round(order)) * shaft_hz <= 4 * (order * error_hz + line.error_hz) + 0.001 * line.hz
        if not whole and order < _HIGHEST_LONE_ORDER:
            continue
        first, end = number, number + 1
        while first > 0 and lines[first - 1].hz > line.hz - min(0.4 * order, _MESH_SURROUNDINGS) * shaft_hz:
            first -= 1
        while end < len(lines) and lines[end].hz < line.hz + min(0.4 * order, _MESH_SURROUNDINGS) * shaft_hz:
            end += 1
        alone = True
        for other in lines[first:end]:
            if other.prominence >= _CLEAR and _MESH_CONTRAST * other.amplitude > line.amplitude:
                sideband = _whole_orders_apart(line, other, shaft_hz) or _is_mirrored(lines, line, other, shaft_hz)
                alone = sideband and other.amplitude <= line.amplitude
                if not alone:
                    break
        for near in range(first, end if alone else first):
            other = lines[near]
            if _whole_orders_apart(line, other, shaft_hz) or _is_mirrored(lines, line, other, shaft_hz):
                sources[near] = TONE if not whole else MESH if near == number else MESH_SIDEBAND


@kernel
def without_machine(power: np.ndarray, floor: np.ndarray, lines: np.ndarray, sources: np.ndarray) -> np.ndarray:
    """The power with the machine's lines cut down to the floor, as far out as their skirts stand above it."""
    left = power.copy()
    for number, line in enumerate(lines):
        if sources[number] == OTHER or line.prominence < _CLEAR:
            continue
        # A Hann taper's skirt falls with the cube of the distance. A wandering speed widens it further.
        reach = 1.5 + (line.prominence / np.pi**2) ** (1 / 6)
        left[line.bin] = floor[line.bin]
        for side in (-1, 1):
            k = line.bin + side
            while 0 <= k < len(power) and power[k] < 2 * power[k - side] + 4 * floor[k]:  # or another line begins
                if abs(k - line.bin) > reach and power[k] < 3 * floor[k]:
                    break
                left[k] = min(power[k], floor[k])
                k += side
    return left


@kernel
def order_levels(lines: np.ndarray, sources: np.ndarray, shaft_hz: float, error_hz: float) -> np.ndarray:
    """1x, 2x, the harmonics, the half orders and the vane pass in mm/s, then the mesh and its sidebands in g.

    Where no line stands clear of the floor, the level is 0.
    """
    whole, halves, mesh, sidebands = np.zeros(_MOST_VANES + 2), 0.0, 0.0, 0.0
    for number, line in enumerate(lines):
        order, velocity = line.hz / shaft_hz, line.amplitude * MM_S_PER_G_HZ / line.hz
        if line.prominence < _CLEAR:
            continue
        if sources[number] == MESH:
            mesh = np.hypot(mesh, line.amplitude)
        elif sources[number] == MESH_SIDEBAND:
            sidebands = np.hypot(sidebands, line.amplitude)
        elif sources[number] == HALF_ORDER and order < _LOOSE_ORDERS:
            halves = np.hypot(halves, velocity)
        elif sources[number] == WHOLE_ORDER and round(order) < len(whole):
            whole[round(order)] = max(whole[round(order)], velocity)
    vane = 0.0
    for vanes in range(_FEWEST_VANES, _MOST_VANES + 1):
        found = line_at(lines, vanes * shaft_hz, vanes * error_hz, shaft_hz)
        # Four times a four-pole motor's speed is all but twice the mains frequency.
        if found >= 0 and lines[found].prominence >= _CLEAR and not (vanes == 4 and _is_mains(lines[found])):
            velocity = lines[found].amplitude * MM_S_PER_G_HZ / lines[found].hz
            if velocity > max(2 * whole[vanes + 1], whole[vanes - 1], _LEAST_VANE_PASS_MM_S):
                vane = max(vane, velocity)
    # Misalignment reaches 3x or 4x, and vanes add an order and its double: only a row of harmonics outlasts losing 3.
    row = whole[3 : _LOOSE_ORDERS + 1]
    for _ in range(3):
        row[row.argmax()] = 0
    return np.array([whole[1], whole[2], np.sqrt((row**2).sum()), halves, vane, mesh, sidebands])
