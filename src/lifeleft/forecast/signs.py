"""What the forecasters read of an assessment."""

from dataclasses import dataclass

import numpy as np

from lifeleft.condition import pooling
from lifeleft.condition.assessment import Assessment
from lifeleft.condition.confirmation import Alarm
from lifeleft.condition.rules import Kind
from lifeleft.condition.states import held
from lifeleft.data.indicators import Quantity

SIGNS = np.dtype(
    [(name, "f8") for name in ("age_s", "spacing_s", "onset_s", "step_s", "severity", "baseline_g", "rpm", "load_n")]
)
"""For each recording. `onset_s` and `step_s` are the ages at the first faint change and at the last sudden one, NaN
if there is none. `severity` is the logarithm of the rise in vibration, and `rpm` and `load_n` are means so far."""

_ALARMED_SEVERITY = np.log(1.3)  # of a bearing whose heat shows damage while its level does not


@dataclass
class SignReader:
    """With what it must remember between batches."""

    first_age_s: float = 0.0
    alarm_age_s: float = np.nan
    baseline_g: float = np.nan
    log_rpm_sum: float = 0.0
    rpm_count: float = 0.0
    log_load_n_sum: float = 0.0
    load_n_count: float = 0.0

    def read(self, seen: Assessment, log: np.ndarray) -> np.ndarray:
        signs, wear = np.empty(len(log), SIGNS), seen.wear
        age_s, alarmed = seen.times.watched_s + self.first_age_s, seen.level_alarmed | seen.hot
        signs["age_s"], signs["spacing_s"], signs["step_s"] = (
            age_s,
            seen.times.spacing_s,
            wear.step_s + self.first_age_s,
        )
        onset_s, severity = wear.onset_s + self.first_age_s, np.maximum(0, (wear.level + wear.breadth) / 2)
        if alarmed.any():
            began = alarmed & ~np.append(np.isfinite(self.alarm_age_s), alarmed[:-1])
            alarm_age_s = np.where(alarmed, held(age_s, began, self.alarm_age_s), np.nan)
            onset_s = np.where(np.isnan(onset_s), alarm_age_s, onset_s)
            severity = np.maximum(severity, self._other_severity(seen) * alarmed)
        self.alarm_age_s = float(alarm_age_s[-1]) if alarmed[-1] else np.nan
        signs["onset_s"], signs["severity"] = onset_s, severity
        if (excused := seen.excused & (seen.alarm < Alarm.DEGRADING)).any():
            signs["onset_s"][excused], signs["step_s"][excused], signs["severity"][excused] = np.nan, np.nan, 0
        in_g = (seen.pooled.rank == pooling.ACCELERATION) & ~np.isnan(seen.pooled.baseline)
        signs["baseline_g"] = held(seen.pooled.baseline, in_g, self.baseline_g)
        self.baseline_g = float(signs["baseline_g"][-1])
        for name in ("rpm", "load_n"):
            signs[name] = self._mean_so_far(name, np.abs(log[name]), seen.usable)
        return signs

    def _other_severity(self, seen: Assessment) -> np.ndarray:
        """What an alarmed envelope says, as the rise in level that is as far towards critical."""
        panel, alarmed = seen.panel, seen.bearing_alarms >= Alarm.DEGRADING
        severity = np.full(len(seen.mode), _ALARMED_SEVERITY)
        for place in panel.of_kind(Kind.OVERALL, Kind.PEAK):
            if panel.indicators[place].quantity == Quantity.ENVELOPE:
                rise = seen.risen.smooth[place] * np.log(3) / panel.rules["critical"][place]
                severity = np.fmax(severity, rise * alarmed[place])
        return severity

    def _mean_so_far(self, name: str, values: np.ndarray, usable: np.ndarray) -> np.ndarray | float:
        known, total, count = usable & (values > 0), getattr(self, f"log_{name}_sum"), getattr(self, f"{name}_count")
        if not known.any():
            return np.exp(total / count) if count else np.nan
        totals, counts = total + np.log(np.where(known, values, 1)).cumsum(), count + known.cumsum()
        setattr(self, f"log_{name}_sum", float(totals[-1]))
        setattr(self, f"{name}_count", float(counts[-1]))
        return np.exp(totals / np.where(counts > 0, counts, np.nan))
