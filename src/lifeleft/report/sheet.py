"""All that is shown of one bearing."""

from dataclasses import dataclass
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
    table: pl.DataFrame
    validation: str
    diagnosis: Diagnosis | None
    waterfall: Waterfall | None
    changes: dict[str, float]
    """Each measure now, over its value at first."""
    truth: bool = False
    """Whether the last usable recording is known to be the failure."""
