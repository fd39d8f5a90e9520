"""What a forecast holds."""

import os
import pkgutil
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from lifeleft.condition import verdict
from lifeleft.data.history import History
from lifeleft.diagnosis import Diagnosis
from lifeleft.features.extraction import Measurements
from lifeleft.files import write_table
from lifeleft.forecast import wording
from lifeleft.forecast.alarm import Policy
from lifeleft.forecast.rows import Rows

ACTIONS = verdict.ACTIONS[::-1]
"""The most urgent first."""
QUANTILES = ("rul_s_p05", "rul_s_p25", "rul_s_p50", "rul_s_p75", "rul_s_p95")
FORECAST_FIELDS = (*QUANTILES, "failure_chance", "to_limit_s")


@dataclass(frozen=True)
class Answer:
    """The bearing as it was at its last usable recording, and what to do now. What is not known is None."""

    name: str = ""
    state: str = "unusable"
    """Whether it is learning, healthy, degrading or critical; unusable if no recording is."""
    action: str = "none"
    """What to do next, about anything. It is one of `ACTIONS`."""
    reason: str = ""
    """Why the state last changed."""
    concern: str | None = None
    """What calls for `remeasure` or `inspect_machine`, or stands beside an alarm."""
    sensor: str | None = None
    """What is wrong with a sensor, and since when."""
    time_s: float | None = None
    time: str | None = None
    """`time_s` as a date, if there are dates. It is in UTC if there is a `timezone`, and else as it was written."""
    timezone: str | None = None
    age_s: float | None = None
    age_from: str = "assumed"
    """`declared`, `assumed` (new at the first recording) or `unknown`."""
    left_out_s: float = 0.0
    watched_s: float = 0.0
    onset_time_s: float | None = None
    onset_time: str | None = None
    """When the standing alarm began."""
    health: float | None = None
    indicator: str | None = None
    """The one that the alarm rests on; with no alarm, the main level."""
    level: float | None = None
    baseline: float | None = None
    unit: str | None = None
    """Of `level` and `baseline`, which are that indicator's."""
    rise: float | None = None
    """The main level over its baseline, smoothed."""
    iso_zone: str | None = None
    velocity_mm_s: float | None = None
    machine_class: str | None = None
    """As declared. Without one, the zone is that of the most lenient class."""
    rul_s_p05: float | None = None
    rul_s_p25: float | None = None
    rul_s_p50: float | None = None
    rul_s_p75: float | None = None
    rul_s_p95: float | None = None
    horizon_s: float | None = None
    failure_chance: float | None = None
    to_limit_s: float | None = None
    """The running time until the first of the user's limits is reached, at the present pace."""
    l10_s: float | None = None
    fault: str | None = None
    """The damaged part; "inconclusive" if it cannot be told, and "none" if a search found no damage."""
    probable: bool = False
    """Whether the part was named from its sidebands alone, with no geometry or orders."""
    machine_faults: list[str] = field(default_factory=list)
    likely_source: str | None = None
    """Of several alarms on one machine, the bearing that the others feel."""
    notes: list[str] = field(default_factory=list)
    evidence: dict[str, Any] | None = field(default=None, repr=False)
    """What `judged_together` sets against the other bearings of its machine. It is no part of `to_dict`."""

    @property
    def sentence(self) -> str:
        return wording.sentence(vars(self))

    @property
    def urgency(self) -> tuple[int, float]:
        """Sorts the most urgent first: by action, then by the least time that may be left."""
        return ACTIONS.index(self.action), np.inf if self.rul_s_p05 is None else self.rul_s_p05

    def to_dict(self) -> dict[str, Any]:
        """Its fields and its sentence, as `--json` prints them."""
        return {name: value for name, value in vars(self).items() if name != "evidence"} | {"sentence": self.sentence}


@dataclass(frozen=True, eq=False, repr=False)
class Forecast:
    """What is said of one bearing: the `answer` now, and the `table` of what was said at each recording."""

    rows: Rows
    answer: Answer
    history: History
    measurements: Measurements
    validation: str
    policy: Policy = field(default_factory=Policy)
    evidence: np.ndarray | None = None
    """`Answer.evidence` at each recording, if the bearing is part of a machine."""
    diagnosis: Diagnosis | None = None
    """Of the latest usable recordings; `predict` adds it where there are waveforms or spectra, and a speed."""

    def __repr__(self) -> str:
        return f"Forecast({self.answer.name!r}: {self.answer.sentence})"

    def _repr_html_(self) -> str:
        """For notebooks. The page is built above this package, so it is reached through the public name."""
        return str(pkgutil.resolve_name("lifeleft:summary_html")(self))

    @cached_property
    def table(self) -> pl.DataFrame:
        """A row for each recording."""
        return self.rows.table()

    @property
    def usable(self) -> np.ndarray:
        return self.rows.state != verdict.State.UNUSABLE.value

    @property
    def changes(self) -> pl.DataFrame:
        """The rows that carry a reason."""
        return self.table.filter(pl.col("reason").is_not_null())

    def write(self, path: str | os.PathLike[str]) -> None:
        """Write the table.

        Parameters
        ----------
        path : path
            Ending in .csv or .parquet.
        """
        write_table(path, self.table)
