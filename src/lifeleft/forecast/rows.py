"""A forecast's rows as arrays. They become a table only when one is asked for, which a fleet's answers never do."""

import math
from typing import NamedTuple

import numpy as np
import polars as pl

from lifeleft.condition.verdict import ACTIONS, STATES

_BEFORE_THE_STATE = ("time_s", "age_s", "health")


class Rows(NamedTuple):
    state: np.ndarray
    action: np.ndarray
    """`State` and `Action` codes."""
    numbers: dict[str, np.ndarray]
    """By column; NaN where there is none."""
    reasons: dict[int, str]
    """By row."""

    def at(self, row: int) -> dict[str, float | None]:
        found = {name: float(values[row]) for name, values in self.numbers.items()}
        return {name: None if math.isnan(value) else value for name, value in found.items()}

    def table(self) -> pl.DataFrame:
        numbers = {name: pl.Series(name, values, nan_to_null=True) for name, values in self.numbers.items()}
        reasons, told = pl.Series("reason", dtype=pl.String).clear(len(self.state)), sorted(self.reasons)
        return pl.DataFrame(
            [
                *(numbers.pop(name) for name in _BEFORE_THE_STATE),
                pl.Series("state", STATES, pl.Enum(STATES)).gather(self.state),
                pl.Series("action", ACTIONS, pl.Enum(ACTIONS)).gather(self.action),
                *numbers.values(),
                reasons.scatter(told, [self.reasons[row] for row in told]) if told else reasons,
            ]
        )
