"""The indicators pooled over channels, as the tracker reads them."""

from collections.abc import Mapping

import numpy as np

from lifeleft.data.indicators import BANDS as _BANDS
from lifeleft.data.indicators import Indicator

BANDS = tuple(_BANDS)
VITALS = ("level", "rms", "peak", "kurtosis", *BANDS)
LEVEL, RMS, PEAK, KURTOSIS, FIRST_BAND = range(5)


def vitals_of(indicators: Mapping[Indicator, np.ndarray], count: int) -> np.ndarray:
    vitals = np.full((count, len(VITALS)), np.nan)
    if any(each.quantity == "acceleration" and each.statistic == "level" for each in indicators):
        indicators = {each: values for each, values in indicators.items() if each.quantity == "acceleration"}
    choices = {"level": ("level", "std", "rms", "peak", "peak_to_peak"), "rms": ("std", "rms")}
    for column, name in enumerate(VITALS):
        for statistic in choices.get(name, (name,)):
            if found := [values for each, values in indicators.items() if each.statistic == statistic]:
                pooled = (
                    np.fmax.reduce(found) if column in (PEAK, KURTOSIS) else np.sqrt(np.nansum(np.square(found), 0))
                )
                vitals[:, column] = np.where(np.isfinite(found).any(axis=0), pooled, np.nan)
                break
    return vitals
