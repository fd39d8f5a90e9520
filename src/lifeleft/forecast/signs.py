"""What the forecasters read of an assessment."""

from dataclasses import dataclass

import numpy as np

from lifeleft.condition import pooling
from lifeleft.condition.assessment import Assessment
from lifeleft.condition.confirmation import HOLD_S, Alarm
from lifeleft.condition.rules import Kind
from lifeleft.condition.states import held
from lifeleft.data.indicators import Quantity
from lifeleft.forecast.past import doubling, even_climb

_TIMES = ("age_s", "spacing_s", "onset_s", "step_s", "alarm_s", "doubling_s")
SIGNS = np.dtype(
    [(name, "f8") for name in (*_TIMES, "reading", "level", "breadth", "severity", "baseline_g", "rpm", "load_n")]
)
"""For each recording.

- `onset_s`, `step_s`, `alarm_s`: the ages at the first faint change, at the last sudden one, and at the start of the
  standing alarm; NaN if there is none.
- `doubling_s`: since the severity was half of what it is; NaN until it has risen.
- `reading`: its number among the usable recordings since the baseline began; 0 if it is unusable.
- `level`, `breadth`: the logarithms of the rise in the whole signal, and in the mean band.
- `severity`: their mean, or more where heat or an envelope shows more.
- `rpm`, `load_n`: geometric means so far.
"""

_ALARMED_SEVERITY = np.log(1.3)  # of a bearing whose heat shows damage while its level does not


@dataclass
class SignReader:
    """With what it must remember between batches."""

    first_age_s: float = 0.0
    alarm_age_s: float = np.nan
    """At the start of the standing alarm of the level or of heat."""
    any_alarm_age_s: float = np.nan
    passed_s: list[float] | None = None
    baseline_g: float = np.nan
    log_rpm_sum: float = 0.0
    rpm_count: float = 0.0
    log_load_n_sum: float = 0.0
    load_n_count: float = 0.0

    def read(self, seen: Assessment, log: np.ndarray) -> np.ndarray:
        signs, wear = np.empty(len(log), SIGNS), seen.wear
        age_s, alarmed = seen.times.watched_s + self.first_age_s, seen.level_alarmed | seen.hot
        signs["age_s"], signs["spacing_s"] = age_s, seen.times.spacing_s
        signs["step_s"] = wear.step_s + self.first_age_s
        onset_s, severity = wear.onset_s + self.first_age_s, np.maximum(0, (wear.level + wear.breadth) / 2)
        if alarmed.any():
            onset_s = np.where(np.isnan(onset_s), self._began_s("alarm_age_s", alarmed, age_s), onset_s)
            severity = np.maximum(severity, self._other_severity(seen) * alarmed)
        else:
            self.alarm_age_s = np.nan
        signs["onset_s"], signs["severity"] = onset_s, severity
        signs["alarm_s"] = self._began_s("any_alarm_age_s", seen.alarm >= Alarm.DEGRADING, age_s)
        signs["reading"], signs["level"], signs["breadth"] = seen.readings * seen.usable, wear.level, wear.breadth
        # Past the first day of running, a change too faint for an alarm is as often the machine's duty.
        if (faint := np.isnan(signs["alarm_s"]) & (seen.times.watched_s >= HOLD_S) & np.isfinite(onset_s)).any():
            signs["onset_s"][faint] = signs["step_s"][faint] = np.nan
        if (excused := seen.excused & (seen.alarm < Alarm.DEGRADING)).any():
            signs["onset_s"][excused], signs["step_s"][excused], signs["severity"][excused] = np.nan, np.nan, 0
            signs["level"][excused] = signs["breadth"][excused] = 0
        if self.passed_s is None:  # a monitor from the first format of dump may begin with a rise already
            self.passed_s = even_climb(signs["severity"][0], signs["onset_s"][0], age_s[0])
        signs["doubling_s"] = doubling(signs["severity"], age_s, self.passed_s)[0]
        in_g = (seen.pooled.rank == pooling.ACCELERATION) & ~np.isnan(seen.pooled.baseline)
        signs["baseline_g"] = held(seen.pooled.baseline, in_g, self.baseline_g)
        self.baseline_g = float(signs["baseline_g"][-1])
        for name in ("rpm", "load_n"):
            signs[name] = self._mean_so_far(name, np.abs(log[name]), seen.usable)
        return signs

    def _began_s(self, name: str, standing: np.ndarray, age_s: np.ndarray) -> np.ndarray | float:
        """The age at which each run of `standing` began. The field `name` carries the last one over."""
        if not standing.any():
            setattr(self, name, np.nan)
            return np.nan
        before_s = getattr(self, name)
        began = standing & ~np.append(np.isfinite(before_s), standing[:-1])
        began_s = np.where(standing, held(age_s, began, before_s), np.nan)
        setattr(self, name, float(began_s[-1]))
        return began_s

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
