"""All that is shown of one bearing."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import polars as pl

from lifeleft.diagnosis import Diagnosis
from lifeleft.forecast.results import Answer


class Waterfall(NamedTuple):
    age_s: np.ndarray
    frequency_hz: np.ndarray
    level_db: np.ndarray
    """(age, frequency), relative to 1 g²/Hz."""


@dataclass(frozen=True)
class Sheet:
    answer: Answer
    table: pl.DataFrame = field(
        default_factory=lambda: pl.DataFrame(schema={"state": pl.String, "reason": pl.String, "health": pl.Float64})
    )
    validation: str = ""
    diagnosis: Diagnosis | None = None
    waterfall: Waterfall | None = None
    changes: dict[str, float] = field(default_factory=dict)
    """Each measure now, over its value at first."""
    truth: bool = False
    """Whether the last usable recording is known to be the failure."""
