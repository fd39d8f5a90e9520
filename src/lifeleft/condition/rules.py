"""How far each kind of indicator must rise over its baseline before it means damage.

Every indicator is judged on a scale on which rises add: the natural logarithm of an amplitude or a shape, and the
temperature divided by `KELVIN`. The tolerances of the other parts are in that same scale.
"""

from enum import IntEnum
from functools import lru_cache
from math import inf, log
from typing import NamedTuple

import numpy as np

from lifeleft.data.indicators import BANDS, Indicator, Quantity

TEMPERATURE = Indicator(Quantity.TEMPERATURE, "", "", "°C")
KELVIN = 20 / log(1.6)
"""Running 20 °C hotter weighs as much as the smallest rise in level that counts."""
NOISE_KURTOSIS = 3.0
_LOWEST_BEARING_BAND_HZ = 500  # below it the machine's own lines outweigh a bearing's ringing


class Kind(IntEnum):
    OVERALL = 0
    """The size of the whole signal, which also shows whether the machine runs."""
    PEAK = 1
    BAND = 2
    SHAPE = 3
    HEAT = 4


class Rule(NamedTuple):
    """The thresholds of one indicator. A machine whose normal range is wide gets wider ones (see `baseline`)."""

    kind: int
    degrading: float
    critical: float
    is_velocity: bool = False
    ceiling: float = inf
    """A value that shows damage whatever the baseline."""
    least_critical: float = -inf
    """A value below which no rise is critical."""
    standing: float = -inf
    """No machine that turns at 1,500 rpm is this quiet."""
    shaken: float = -inf
    """A standing machine can be shaken this much by its neighbours."""


RULE = np.dtype(
    [(name, {int: "i8", float: "f8", bool: "?"}[kind]) for name, kind in Rule.__annotations__.items()], True
)

# Load, season and a new mounting move a sound bearing's level by up to half. Three times is past greasing's effect too.
_ACCELERATION = Rule(Kind.OVERALL, log(1.55), log(3), standing=log(0.02), shaken=log(0.15))
# Velocity follows the process more closely. Under 4.5 mm/s, ISO 20816-3 expects no damage on any class of machine,
# and a twin that runs there shakes a standing pump by up to 40% of it.
_VELOCITY = Rule(Kind.OVERALL, log(1.8), log(3), True, least_critical=log(4.5), standing=log(0.3), shaken=log(2))
# An envelope, a peak and a single band answer to faults sooner than the whole signal, and to lubrication too.
_ENVELOPE = Rule(Kind.OVERALL, log(2), log(5))
_PEAK = Rule(Kind.PEAK, log(2), log(5))
_BAND = Rule(Kind.BAND, log(2), log(8))
# Impacts come early and fade as the damage spreads, and heat has many causes, so neither is critical by itself.
# Noise has a kurtosis of 3, an envelope kurtosis of 3.2 and a crest factor of 3 to 5.
_KURTOSIS = Rule(Kind.SHAPE, log(1.5), inf, ceiling=log(5))
_ENVELOPE_KURTOSIS = Rule(Kind.SHAPE, log(1.8), inf, ceiling=log(7))
_CREST_FACTOR = Rule(Kind.SHAPE, log(1.6), inf, ceiling=log(8))
_HEAT = Rule(Kind.HEAT, log(1.6), inf)


@lru_cache(maxsize=4096)
def rule_of(indicator: Indicator) -> Rule | None:
    """None for an indicator that says nothing of the bearing by itself."""
    quantity, statistic = indicator.quantity, indicator.statistic
    if quantity == Quantity.TEMPERATURE:
        return _HEAT
    if statistic in ("level", "std", "rms"):
        return {Quantity.ACCELERATION: _ACCELERATION, Quantity.VELOCITY: _VELOCITY}.get(quantity, _ENVELOPE)
    if statistic in ("peak", "peak_to_peak"):
        return _VELOCITY._replace(kind=Kind.PEAK) if quantity == Quantity.VELOCITY else _PEAK
    if statistic in ("kurtosis", "impulsiveness"):
        return _ENVELOPE_KURTOSIS if quantity == Quantity.ENVELOPE else _KURTOSIS
    if statistic == "crest_factor":
        return _CREST_FACTOR
    if statistic in BANDS and quantity == Quantity.ACCELERATION:
        return _BAND if BANDS[statistic][0] >= _LOWEST_BEARING_BAND_HZ else Rule(Kind.BAND, inf, inf)
    return None
