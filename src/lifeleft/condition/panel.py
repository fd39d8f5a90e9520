"""A bearing's indicators side by side, on the scale of `rules`, each keeping its place from batch to batch."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from lifeleft.condition.rules import KELVIN, NOISE_KURTOSIS, RULE, TEMPERATURE, Kind, rule_of
from lifeleft.condition.states import Detector
from lifeleft.data.indicators import Indicator, Quantity
from lifeleft.errors import InputError

MAX_INDICATORS = 2048
# A waveform gives these twice: as they stand, and in a form that a lone spike does not move.
_STEADIER = {"rms": "level", "peak": "level", "kurtosis": "impulsiveness"}
_LEAST_PEARSON_KURTOSIS = 1.4  # a pure tone has 1.5, so a column with less gives the excess over 3


class Panel(Detector):
    def __init__(self) -> None:
        self.indicators: list[Indicator] = []
        self.excess: set[Indicator] = set()
        """Those that have shown themselves to be excess kurtosis."""
        self.rules = np.zeros(0, RULE)

    def update(self, columns: Mapping[Indicator, np.ndarray], temperature_c: np.ndarray) -> np.ndarray:
        """(indicator, recording). A reading of zero gives -inf, and no reading NaN."""
        given = {each: self._own(each, columns) for each in columns if rule_of(each)} | {TEMPERATURE: temperature_c}
        first_rows = {
            each: known.argmax()
            for each, values in given.items()
            if each not in self.indicators and (known := ~np.isnan(values)).any()
        }
        self._add(sorted(first_rows, key=lambda each: (first_rows[each], each)))
        scaled = np.full((len(self.indicators), len(temperature_c)), np.nan)
        with np.errstate(divide="ignore", invalid="ignore"):
            for place, indicator in enumerate(self.indicators):
                if indicator in given:
                    scaled[place] = self._scaled(indicator, np.asarray(given[indicator], float))
        scaled[scaled == np.inf] = np.nan
        return scaled

    @staticmethod
    def _own(indicator: Indicator, columns: Mapping[Indicator, np.ndarray]) -> np.ndarray:
        """Its values, but for the recordings that give it in a steadier form."""
        steadier = indicator._replace(statistic=_STEADIER.get(indicator.statistic, ""))
        if indicator.quantity == Quantity.VELOCITY:  # the standards' RMS is the one to judge
            steadier = indicator._replace(statistic="rms" if indicator.statistic == "level" else "")
        if steadier not in columns:
            return columns[indicator]
        return np.where(np.isnan(columns[steadier]), columns[indicator], np.nan)

    def _add(self, new: list[Indicator]) -> None:
        if len(self.indicators) + len(new) > MAX_INDICATORS:
            raise InputError(f"a bearing has at most {MAX_INDICATORS} indicators; choose some with --channels")
        if new:
            self.indicators += new
            self.rules = np.array([tuple(rule_of(each) or ()) for each in self.indicators], RULE)

    def _scaled(self, indicator: Indicator, values: np.ndarray) -> np.ndarray:
        if indicator == TEMPERATURE:
            return values / KELVIN
        if indicator.statistic == "kurtosis":
            excess = np.maximum.accumulate(values < _LEAST_PEARSON_KURTOSIS) | (indicator in self.excess)
            if excess[-1]:
                self.excess.add(indicator)
            values = values + NOISE_KURTOSIS * excess
        if indicator.statistic in ("kurtosis", "impulsiveness"):
            values = np.maximum(values, NOISE_KURTOSIS)  # less only means that tones outweigh the noise
        # A peak may be given with its sign. Any other negative value is a logger's code for no reading, and gives NaN.
        return np.log(np.abs(values) if indicator.statistic == "peak" else values)

    def of_kind(self, *kinds: Kind) -> np.ndarray:
        """The places of the indicators of these kinds."""
        return np.array([place for place, kind in enumerate(self.rules["kind"].tolist()) if kind in kinds], int)

    def unscaled(self, place: int, scaled: np.ndarray) -> np.ndarray:
        """In the indicator's own unit."""
        return scaled * KELVIN if self.indicators[place] == TEMPERATURE else np.exp(scaled)

    def dump(self) -> dict[str, Any]:
        return {"indicators": [each.key for each in self.indicators], "excess": sorted(e.key for e in self.excess)}

    def restore(self, dumped: dict[str, Any]) -> None:
        self._add([Indicator.from_key(key) for key in dumped["indicators"]])
        self.excess = {Indicator.from_key(key) for key in dumped["excess"]}
