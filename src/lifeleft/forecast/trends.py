"""Each indicator over time, with the baseline and the thresholds that it was judged by."""

from typing import NamedTuple

import numpy as np

from lifeleft.condition.assessment import Assessor
from lifeleft.condition.limits import USUAL_CLASS, ZONE_BOUNDS_MM_S
from lifeleft.condition.rules import TEMPERATURE
from lifeleft.data.history import History
from lifeleft.data.indicators import Indicator, Quantity
from lifeleft.features.extraction import Measurements
from lifeleft.forecast.alarm import Policy


class Trend(NamedTuple):
    """Arrays are by recording and in the indicator's own unit. They are NaN where it was not read, or not judged."""

    indicator: Indicator
    values: np.ndarray
    """As read, on a stopped machine too."""
    baseline: np.ndarray
    degrading: np.ndarray
    critical: np.ndarray
    """The levels that raise each alarm, if they last."""
    alarm: np.ndarray
    """`Alarm`s."""
    limits: dict[str, float]
    """The fixed levels that apply to it, by name: where each ISO zone begins, and the user's limit."""


def trends_of(history: History, measurements: Measurements, policy: Policy | None = None) -> list[Trend]:
    """Of a whole life so far: the indicators that are judged, then the others."""
    policy, log, count = policy or Policy(), history.log, len(history)
    seen = Assessor(history.asset, policy.limits, policy.caution).update(
        log, measurements.indicators, measurements.recordings["setup"]
    )
    read = {**measurements.indicators, TEMPERATURE: log["temperature_c"]}
    trends = []
    for place, indicator in enumerate(seen.panel.indicators):
        centre, risen = seen.values[place] - seen.risen.rise[place], seen.risen
        lines = (
            seen.panel.unscaled(place, centre + over) for over in (0, risen.degrading[place], risen.critical[place])
        )
        baseline, degrading, critical = (np.where(np.isfinite(line), line, np.nan) for line in lines)
        values = np.where(np.isnan(centre), read[indicator], seen.panel.unscaled(place, seen.values[place]))
        limits = _limits(indicator, history, policy)
        trends.append(Trend(indicator, values, baseline, degrading, critical, seen.alarms[place], limits))
    blank, calm = np.full(count, np.nan), np.zeros(count, np.int8)
    return trends + [
        Trend(indicator, values, blank, blank, blank, calm, _limits(indicator, history, policy))
        for indicator, values in measurements.indicators.items()
        if indicator not in seen.panel.indicators and not np.isnan(values).all()
    ]


def _limits(indicator: Indicator, history: History, policy: Policy) -> dict[str, float]:
    if indicator != TEMPERATURE and indicator.statistic not in ("rms", "std"):
        return {}
    limits = {f"limit of {each}": each.value for each in policy.limits if each.quantity == indicator.quantity}
    if indicator.quantity == Quantity.VELOCITY:
        bounds = ZONE_BOUNDS_MM_S[history.asset.machine_class or USUAL_CLASS]
        limits |= dict(zip(("zone B", "zone C", "zone D"), bounds, strict=True))
    return limits
