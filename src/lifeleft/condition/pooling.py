"""One level for the whole bearing: the length of the vector of its directions, in the quantity that tells most."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from lifeleft.condition.baseline import Risen
from lifeleft.condition.onset import BREADTH, LEVEL, MEASURES
from lifeleft.condition.states import Detector, grown
from lifeleft.data.indicators import AMPLITUDES, BANDS, Indicator, Quantity
from lifeleft.jit import exact_kernel, inlined

_RANKS = {Quantity.ACCELERATION: 3, Quantity.ENVELOPE: 2, Quantity.VELOCITY: 1}
ACCELERATION = _RANKS[Quantity.ACCELERATION]
VELOCITY = _RANKS[Quantity.VELOCITY]
_ROUNDING_ERROR = 7.0  # a band this far below the level, in the logarithm, holds nothing else
_MEMBER = np.dtype([("place", "i8"), ("first_of_direction", "i8"), ("rank", "i8"), ("measure", "i8")])
_STATE = np.dtype([("rank", "f8"), ("offset", "f8"), ("level", "f8")])
_POWER = np.dtype([("power", "f8")])


class Pooled(NamedTuple):
    """For each recording, NaN where it has no reading."""

    rank: np.ndarray
    """Of the most telling quantity seen so far."""
    level: np.ndarray
    baseline: np.ndarray
    """In that quantity's unit."""
    rise: np.ndarray
    """Of the direction that has risen most, smoothed."""
    doubt: np.ndarray
    measures: np.ndarray
    """For `Onset`: corrected for the duty, and with no jump where a channel comes or goes."""


@lru_cache(maxsize=256)
def _members(indicators: tuple[Indicator, ...]) -> np.ndarray:
    """The amplitudes, by quantity and direction with the steadiest statistic first; then the bands."""
    amplitudes = [each for each in indicators if each.statistic in AMPLITUDES]
    amplitudes.sort(key=lambda each: (each.quantity, each.direction, AMPLITUDES.index(each.statistic)))
    members, firsts = [], {}
    for each in amplitudes:
        firsts[each.quantity, each.direction] = next(
            place
            for place, other in enumerate(indicators)
            if other in amplitudes and (other.quantity, other.direction) == (each.quantity, each.direction)
        )
        members.append((indicators.index(each), firsts[each.quantity, each.direction], _RANKS[each.quantity], LEVEL))
    for place, each in enumerate(indicators):
        if each.statistic in BANDS:
            members.append((place, place, ACCELERATION, BREADTH + 1 + list(BANDS).index(each.statistic)))
    return np.array(members, _MEMBER)


class Pooling(Detector):
    MEMORY = ("state", "directions")

    def __init__(self) -> None:
        self.state, self.directions = np.zeros(1, _STATE), np.zeros(0, _POWER)

    def update(self, indicators: list[Indicator], values: np.ndarray, risen: Risen) -> Pooled:
        self.directions, members, count = (
            grown(self.directions, len(values)),
            _members(tuple(indicators)),
            values.shape[1],
        )
        measures = np.full((MEASURES if members["measure"].any() else 1, count), np.nan)
        level, baseline, rise, doubt = (np.full(count, np.nan) for _ in range(4))
        found = Pooled(np.empty(count, np.int8), level, baseline, rise, doubt, measures)
        _pool(self.state, self.directions["power"], members, values, risen, found)
        return found


@exact_kernel
def _pool(
    states: np.ndarray, powers: np.ndarray, members: np.ndarray, values: np.ndarray, risen: Risen, found: Pooled
) -> None:
    state = states[0]
    for row in range(values.shape[1]):
        for member in members:
            if member["rank"] > state["rank"] and np.isfinite(values[member["place"], row]):
                state["rank"], state["offset"], powers[:] = member["rank"], 0, 0
        found.rank[row] = state["rank"]
        level = baseline = joined = 0.0
        taken = -1
        for member in members:
            place, direction = member["place"], member["first_of_direction"]
            wanted = member["measure"] == LEVEL and member["rank"] == state["rank"] and direction != taken
            if wanted and np.isfinite(values[place, row]):
                power, taken = np.exp(2 * risen.corrected[place, row]), direction
                joined += 0.0 if powers[direction] else power
                powers[direction], found.doubt[row] = power, risen.doubt[place, row]
                found.rise[row] = np.fmax(found.rise[row], risen.smooth[place, row])
                level += np.exp(2 * values[place, row])
                baseline += np.exp(2 * (values[place, row] - risen.rise[place, row]))
        if level:
            total = powers.sum()
            if 0 < joined < total * (1 - 1e-9):
                state["offset"] -= np.log(total / (total - joined)) / 2
            found.level[row], found.baseline[row] = np.sqrt(level), np.sqrt(baseline)
            found.measures[LEVEL, row] = np.log(total) / 2 + state["offset"]
            if len(found.measures) > BREADTH:
                _pool_bands(members, risen.corrected[:, row], found.measures[:, row])


@inlined
def _pool_bands(members: np.ndarray, corrected: np.ndarray, measures: np.ndarray) -> None:
    total, count = 0.0, 0
    for measure in range(BREADTH + 1, len(measures)):
        power = 0.0
        for member in members:
            if member["measure"] == measure and np.isfinite(corrected[member["place"]]):
                power += np.exp(2 * corrected[member["place"]])
        if power:
            measures[measure] = max(np.log(power) / 2, measures[LEVEL] - _ROUNDING_ERROR)
            total, count = total + measures[measure], count + 1
    measures[BREADTH] = total / count if count else np.nan
