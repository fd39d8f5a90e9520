"""The exact speed of the shaft, and the lines that are the machine's and not a bearing's."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lifeleft.dsp.lines import LINE, follow_harmonics, lies_at, line_at
from lifeleft.features.spectra import MM_S_PER_G_HZ, LineSpectrum
from lifeleft.jit import inlined, kernel

SPEED_TOLERANCE = 0.06  # a nameplate's speed may be 5% off, and the sample clock a little more
OTHER, WHOLE_ORDER, HALF_ORDER, MAINS, MESH, MESH_SIDEBAND = range(6)
"""Whose a line is."""

_CLEAR = 15.0  # the prominence of a line that is surely not noise
_SPEED_ORDERS = 10
_NOMINAL_ERROR = 0.0005  # where nothing confirms the given speed, only lines at its very orders are the shaft's
_MAINS_HZ = (50.0, 60.0)
_MAINS_HARMONICS = 12
_FEWEST_TEETH = 11.5  # orders; pumps and fans mostly have fewer vanes than this, and gears more teeth
_SIDEBAND_ORDERS = 4.3  # how far a mesh's sidebands reach
_MESH_CONTRAST = 2.5  # a mesh stands alone, where the high harmonics of a bearing's family are all alike
_LOOSE_ORDERS, _MOST_VANES = 10, 11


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
    lines = lines[lines["prominence"] >= _CLEAR]
    return Shaft(*_best_speed(lines[lines["hz"].argsort()], nominal_hz))


@inlined
def _is_mains(line: np.record) -> bool:
    for mains_hz in _MAINS_HZ:
        harmonic = round(line.hz / mains_hz)
        # Magnetic forces come at twice the mains frequency. Hum in a cable has the low odd harmonics too.
        possible = 0 < harmonic <= (5 if harmonic % 2 else _MAINS_HARMONICS)
        if possible and lies_at(line, harmonic * mains_hz, 0.0, mains_hz):
            return True
    return False


@kernel
def _best_speed(lines: np.ndarray, nominal_hz: float) -> tuple[float, float, bool]:
    members = np.empty(_SPEED_ORDERS, np.int64)
    best, best_hz, best_error = 0.0, nominal_hz, _NOMINAL_ERROR * nominal_hz
    for line in lines:
        order = round(line.hz / nominal_hz)
        if not 1 <= order <= 2 or abs(line.hz - order * nominal_hz) > SPEED_TOLERANCE * line.hz + 2 * line.error_hz:
            continue
        hz, error_hz = follow_harmonics(lines, line.hz / order, line.error_hz / order, members)
        score, odd = 0.0, 0
        for number in range(_SPEED_ORDERS):
            if members[number] >= 0:
                member = lines[members[number]]
                score += np.log(member.prominence) / (number + 1) * (0.2 if _is_mains(member) else 1.0)
                odd += number % 2 == 0
        # Without 1x it takes odd and even orders, so that no bearing's family can pass for the shaft's.
        if (members[0] >= 0 or odd >= 2) and score > best:
            best, best_hz, best_error = score, hz, error_hz
    if best > 0:
        best_hz, best_error = follow_harmonics(
            lines, best_hz, best_error, np.empty(int(lines[-1].hz / best_hz) + 1, np.int64)
        )
    return best_hz, best_error, best > 0


@kernel
def sources_of(lines: np.ndarray, shaft_hz: float, error_hz: float) -> np.ndarray:
    """For each line, `WHOLE_ORDER`, `HALF_ORDER`, `MAINS` or `OTHER`."""
    sources, loose = np.full(len(lines), OTHER), False
    for order in (0.5, 1.5):
        found = line_at(lines, order * shaft_hz, order * error_hz, shaft_hz / 2)
        loose |= found >= 0 and lines[found].prominence >= _CLEAR
    for number, line in enumerate(lines):
        whole, half = max(1, round(line.hz / shaft_hz)), np.floor(line.hz / shaft_hz) + 0.5
        # Twice the mains frequency lies only the slip away from a motor's own orders.
        if lies_at(line, whole * shaft_hz, whole * error_hz, shaft_hz):
            sources[number] = WHOLE_ORDER
        elif _is_mains(line):
            sources[number] = MAINS
        elif loose and lies_at(line, half * shaft_hz, half * error_hz, shaft_hz):
            sources[number] = HALF_ORDER
    return sources


@kernel
def mark_meshes(lines: np.ndarray, sources: np.ndarray, shaft_hz: float, error_hz: float) -> None:
    """Mark each gear mesh: a high whole order that stands alone but for its sidebands, which may be either shaft's."""
    for number, line in enumerate(lines):
        order = line.hz / shaft_hz
        slack_hz = 3 * (order * error_hz + line.error_hz) + 0.002 * line.hz
        if order < _FEWEST_TEETH or line.prominence < 3 * _CLEAR or sources[number] == MAINS:
            continue
        if abs(order - round(order)) * shaft_hz > slack_hz:
            continue
        alone = True
        for other in lines:
            apart = abs(other.hz - line.hz) / shaft_hz
            if apart <= _SIDEBAND_ORDERS:
                alone = other.amplitude <= line.amplitude
            elif apart <= min(0.4 * order, 15.0):
                alone = _MESH_CONTRAST * other.amplitude <= line.amplitude
            if not alone:
                break
        if alone:
            for near, other in enumerate(lines):
                apart_hz = abs(other.hz - line.hz)
                if apart_hz <= _SIDEBAND_ORDERS * shaft_hz and other.prominence >= _CLEAR:
                    mirrored = line_at(lines, 2 * line.hz - other.hz, other.error_hz + line.error_hz, shaft_hz) >= 0
                    if mirrored or sources[near] == WHOLE_ORDER:
                        sources[near] = MESH_SIDEBAND
            sources[number] = MESH


@kernel
def without_machine(power: np.ndarray, floor: np.ndarray, lines: np.ndarray, sources: np.ndarray) -> np.ndarray:
    """The power with the machine's lines cut down to the floor, as far out as their skirts stand above it."""
    left = power.copy()
    for number, line in enumerate(lines):
        if sources[number] == OTHER or line.prominence < _CLEAR:
            continue
        # A Hann taper's skirt falls with the cube of the distance, and a wandering speed widens the line.
        reach = int(1.5 + (line.prominence / np.pi**2) ** (1 / 6) + 0.003 * line.bin)
        for side in (-1, 1):
            for distance in range(reach + 1):
                k = line.bin + side * distance
                if not 0 <= k < len(power):
                    break
                if distance > 1 + 0.003 * line.bin and power[k] > 4 * power[k - side] + _CLEAR * floor[k]:
                    break  # another line begins
                left[k] = min(power[k], floor[k])
    return left


@kernel
def order_levels(lines: np.ndarray, sources: np.ndarray, shaft_hz: float) -> np.ndarray:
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
    for vanes in range(3, _MOST_VANES + 1):
        if whole[vanes] > max(2 * whole[vanes + 1], whole[vanes - 1]):
            vane = max(vane, whole[vanes])
    # Misalignment reaches 3x or 4x, and vanes add an order and its double: only a row of harmonics outlasts losing 3.
    row = whole[3 : _LOOSE_ORDERS + 1]
    for _ in range(3):
        row[row.argmax()] = 0
    return np.array([whole[1], whole[2], np.sqrt((row**2).sum()), halves, vane, mesh, sidebands])
