"""How often an asset reports, and so how long a silence is too long."""

from typing import NamedTuple

import numpy as np

_DAY_S = 86_400.0
SILENT_SPACINGS = 3
_LEAST_SILENCE_S = 60.0
_STEPS_KEPT, _FEWEST_STEPS = 11, 5
# Many loggers record only while their machine runs, so a pause that the asset has made before alerts nobody.
_WEEKEND_S = 3 * _DAY_S  # allowed until it has been watched for a week, and has shown whether it pauses
_LONGEST_HABIT_S = 16 * _DAY_S  # a fortnight on standby; a longer pause was an outage
_HABIT_REMEMBERED_S = 35 * _DAY_S
_HABIT_MARGIN = 1.25
_SAME_DELIVERY_S, _DELIVERY_MARGIN, _LONGEST_GUESS_S = 60.0, 1.5, 7 * _DAY_S


class Rhythm(NamedTuple):
    """Of the recordings of one life so far."""

    first_s: float
    last_s: float
    steps_s: list[float]
    """Between the latest recordings."""
    pause_s: float = 0.0
    """The longest of late."""
    pause_ended_s: float = 0.0

    @classmethod
    def after(cls, before: "Rhythm | None", times_s: np.ndarray) -> "Rhythm":
        before = before or cls(float(times_s[0]), float(times_s[0]), [])
        steps_s, last_s = np.diff(times_s, prepend=before.last_s), float(times_s[-1])
        pauses_s = steps_s * ((steps_s <= _LONGEST_HABIT_S) & (times_s > last_s - _HABIT_REMEMBERED_S))
        longest = int(pauses_s.argmax())
        remembered_s = before.pause_s if before.pause_ended_s > last_s - _HABIT_REMEMBERED_S else 0.0
        if pauses_s[longest] * _HABIT_MARGIN >= remembered_s:  # the same pause again renews the habit
            pause = max(float(pauses_s[longest]), remembered_s), float(times_s[longest])
        else:
            pause = before.pause_s, before.pause_ended_s
        latest = [step for step in steps_s[-_STEPS_KEPT:].tolist() if step]
        return cls(before.first_s, last_s, [*before.steps_s, *latest][-_STEPS_KEPT:], *pause)

    def silent_after_s(self, interval_s: float | None) -> float:
        """When it is shown as silent: after three times its usual spacing."""
        usual_s = sorted(self.steps_s)[len(self.steps_s) // 2] if self.steps_s else _DAY_S
        return max(SILENT_SPACINGS * (interval_s or usual_s), _LEAST_SILENCE_S)

    def overdue_after_s(self, interval_s: float | None) -> float:
        """When its sensor is taken to be at fault."""
        if len(self.steps_s) < _FEWEST_STEPS and not interval_s:
            return np.inf  # a few readings do not tell a route's first visit from an online sensor
        visits_s = sorted(step for step in self.steps_s if step > _LONGEST_HABIT_S)
        route_s = SILENT_SPACINGS * visits_s[-2] if len(visits_s) > 1 else 0.0  # a visit may give several readings
        unknown_s = _WEEKEND_S if self.last_s - self.first_s < 7 * _DAY_S and not interval_s else 0.0
        return max(self.silent_after_s(interval_s), _HABIT_MARGIN * self.pause_s, unknown_s, route_s)


class Deliveries(NamedTuple):
    """When an asset's recordings reach the service. A gateway or an export may bring a day's or a week's at once."""

    latest_s: float
    lull_s: float
    """The longest wait for one of late."""
    lull_ended_s: float | None
    """None while `lull_s` is only a guess, from the time that the first delivery covers."""

    @classmethod
    def after(cls, before: "Deliveries | None", received_s: float, rhythm: Rhythm) -> "Deliveries":
        if not before or (before.lull_ended_s is None and received_s - before.latest_s < _SAME_DELIVERY_S):
            covered_s = min(rhythm.last_s - rhythm.first_s, _LONGEST_GUESS_S)
            return cls(before.latest_s if before else received_s, covered_s, None)
        gap_s = received_s - before.latest_s
        unrepeated = before.lull_ended_s is None or received_s - before.lull_ended_s > before.patience_s
        if unrepeated or gap_s * _HABIT_MARGIN >= before.lull_s:
            return cls(received_s, gap_s, received_s)
        return before._replace(latest_s=received_s)

    @property
    def patience_s(self) -> float:
        return _DELIVERY_MARGIN * self.lull_s
