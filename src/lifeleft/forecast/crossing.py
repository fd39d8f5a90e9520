"""The running time until one of the user's limits is reached."""

from collections.abc import Mapping, Sequence

import numpy as np

from lifeleft.condition.assessment import Assessment
from lifeleft.condition.limits import Limit, overall
from lifeleft.condition.rules import KELVIN, Kind
from lifeleft.condition.states import held
from lifeleft.data.indicators import Indicator, Quantity
from lifeleft.forecast.past import doubling

_LEAST_RISE = 0.6  # of the rise that would raise an alarm; a smaller one is as often the duty or the season


def time_to_limit(
    limits: Sequence[Limit],
    seen: Assessment,
    indicators: Mapping[Indicator, np.ndarray],
    passed_s: dict[str, list[float]],
    latest_s: dict[str, float],
) -> np.ndarray:
    """For each recording, until the first limit is reached: 0 at or over one, and NaN while none is approached.

    Each quantity is taken to go on as it has since its rise was half of what it is: an amplitude by the same factor
    in each hour, and a temperature by the same number of degrees. The two dicts are the memory, and are updated.
    """
    found = np.full(len(seen.mode), np.nan)
    for quantity in dict.fromkeys(each.quantity for each in limits):
        kinds = seen.panel.of_kind(Kind.OVERALL, Kind.PEAK, Kind.HEAT)
        if places := [place for place in kinds if seen.panel.indicators[place].quantity == quantity]:
            limit, key = min(each.value for each in limits if each.quantity == quantity), str(quantity)
            if quantity == Quantity.TEMPERATURE:
                headroom = limit / KELVIN - seen.values[places[0]]
            else:
                with np.errstate(divide="ignore"):
                    headroom = np.log(limit / overall(indicators, quantity, len(found)))
            left_s, read = _time_left(seen, places, headroom, passed_s.setdefault(key, []))
            left_s = held(left_s, read, latest_s.get(key, np.nan))
            found, latest_s[key] = np.fmin(found, left_s), float(left_s[-1])
    return found


def _time_left(
    seen: Assessment, places: list[int], headroom: np.ndarray, passed_s: list[float]
) -> tuple[np.ndarray, np.ndarray]:
    """By the one of these indicators that has risen most. Also gives where any of them was read."""
    leading = np.array(places)[np.nan_to_num(seen.risen.smooth[places], nan=-np.inf).argmax(axis=0)]
    at = leading, np.arange(len(leading))
    smooth = np.where(seen.usable, seen.risen.smooth[at], np.nan)
    doubling_s, gain = doubling(smooth, seen.times.watched_s, passed_s)
    steady_headroom = np.maximum(headroom + seen.risen.rise[at] - smooth, 0)  # one reading's scatter is taken out
    left_s = steady_headroom / gain * (doubling_s + seen.times.spacing_s)
    rising = (smooth > _LEAST_RISE * seen.risen.degrading[at]) & (seen.risen.rise[at] > smooth / 2)
    over = (headroom <= 0) & (steady_headroom == 0)
    return np.where(over, 0.0, np.where(rising, left_s, np.nan)), np.isfinite(smooth) & ~np.isnan(headroom)
