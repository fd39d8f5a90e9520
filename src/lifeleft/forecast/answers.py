"""From a batch's verdicts and forecasts to the rows of its table, and to the answer."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from lifeleft.condition import machine, pooling
from lifeleft.condition.assessment import Assessment
from lifeleft.condition.confirmation import Alarm
from lifeleft.condition.limits import NO_ZONE, ZONES, zones
from lifeleft.condition.rules import Kind
from lifeleft.condition.states import changes
from lifeleft.condition.verdict import ACTIONS, STATES, Action, State, Verdicts
from lifeleft.data.geometry import fault_orders, has_rollers
from lifeleft.data.history import Asset, Event, History
from lifeleft.data.times import stamp
from lifeleft.forecast import reasons
from lifeleft.forecast.alarm import Policy
from lifeleft.forecast.results import FORECAST_FIELDS, QUANTILES, Answer
from lifeleft.forecast.rows import Rows


class Outlook(NamedTuple):
    """The forecaster's output for each recording, NaN where it gives none."""

    quantiles_s: np.ndarray
    within_notice: np.ndarray
    within_horizon: np.ndarray
    """Chances of failing."""
    health: np.ndarray
    fraction: np.ndarray | None
    to_limit_s: np.ndarray | None = None


class Batch(NamedTuple):
    """All that is known of some recordings."""

    history: History
    seen: Assessment
    signs: np.ndarray
    verdicts: Verdicts
    outlook: Outlook


def l10_s(rating_n: float, load_n: float, rpm: float, *, rollers: bool) -> float:
    """The basic rating life of ISO 281: (C / P)^p million revolutions, with p = 3 for balls and 10/3 for rollers."""
    return (rating_n / load_n) ** (10 / 3 if rollers else 3) * 1e6 * 60 / rpm


def _compact(values: np.ndarray) -> np.ndarray:
    """Most columns of a sound fleet are empty, and need take no memory."""
    empty = np.isnan(values[-1]) and np.isnan(values).all()
    return np.broadcast_to(np.nan, values.shape) if empty else values


@dataclass
class Narrator:
    """Gives each change its reason, and remembers the last."""

    state: int = -1
    action: int = Action.NONE
    unusable_mode: int = 0
    reason: str = ""
    onset_time_s: float | None = None

    def rows(self, batch: Batch, asset: Asset, policy: Policy) -> Rows:
        pooled, outlook = batch.seen.pooled, batch.outlook
        in_g = pooled.rank == pooling.ACCELERATION
        numbers = {
            "time_s": batch.history.log["time_s"],
            "age_s": batch.signs["age_s"].copy(),
            "health": outlook.health,
            **dict(zip(QUANTILES, outlook.quantiles_s, strict=True)),
            "failure_chance": outlook.within_horizon if policy.horizon_s else None,
            "to_limit_s": outlook.to_limit_s,
            "level": pooled.level,
            "level_g": pooled.level if in_g.all() else np.where(in_g, pooled.level, np.nan),
            "baseline_g": batch.signs["baseline_g"].copy(),
            "rise": np.exp(pooled.rise),
            "fraction": outlook.fraction,
        }
        return Rows(
            np.where(batch.seen.usable, batch.verdicts.state, State.UNUSABLE.value),
            batch.verdicts.action,
            {name: _compact(values) for name, values in numbers.items() if values is not None},
            self._reasons(batch, asset, policy),
        )

    def _reasons(self, batch: Batch, asset: Asset, policy: Policy) -> dict[int, str]:
        seen, (states, actions, causes) = batch.seen, batch.verdicts
        modes = seen.mode * ~seen.usable
        switched = changes(modes, self.unusable_mode)
        told = {
            row: reasons.UNUSABLE.get(modes[row], reasons.USABLE_AGAIN) for row in np.flatnonzero(switched).tolist()
        }
        self.unusable_mode = int(modes[-1])
        changed = changes(states, self.state) | changes(actions, self.action)
        for row in np.flatnonzero(changed | (seen.usable & (seen.readings == 1))).tolist():
            state, action = int(states[row]), int(actions[row])
            if seen.readings[row] and (state != self.state or (seen.readings[row] == 1 and seen.usable[row])):
                chance, notice_s = batch.outlook.within_notice[row], policy.notice_s or 0
                told[row] = self.reason = reasons.of_state(seen, row, state, self.state, causes[row], chance, notice_s)
                if state < State.DEGRADING:
                    self.onset_time_s = None
                elif self.onset_time_s is None:
                    self.onset_time_s = float(batch.history.log["time_s"][row])
            elif action == Action.CHECK_SENSOR:
                told[row] = reasons.trouble(seen, row, batch.history) or ""
            elif seen.usable[row]:
                told[row] = reasons.concern(seen, row, asset.machine_class) or "the readings are back to normal"
            self.state, self.action = state, action
        return told

    def answer(self, before: Answer, batch: Batch, rows: Rows, asset: Asset, policy: Policy) -> Answer:
        """The bearing as at the last usable recording, with the action and the sensor as at the very last."""
        seen, dated = batch.seen, batch.history.clock == "calendar"
        found: dict[str, Any] = {}
        if (usable := np.flatnonzero(seen.usable)).size:
            row = int(usable[-1])
            found = _at(batch, rows.at(row), row, asset) | {"horizon_s": policy.horizon_s}
        if found or before.age_s is not None:
            found |= {"state": STATES[self.state], "reason": self.reason, "onset_time_s": self.onset_time_s}
            found["onset_time"] = stamp(self.onset_time_s) if dated and self.onset_time_s is not None else None
        if not found and not seen.checked.trouble[-1]:
            found["concern"] = reasons.UNUSABLE[seen.mode[-1]]
        return replace(
            before,
            **found,
            name=batch.history.name,
            action=ACTIONS[self.action],
            sensor=reasons.trouble(seen, -1, batch.history),
            timezone=batch.history.timezone,
        )


def _at(batch: Batch, told: dict[str, Any], row: int, asset: Asset) -> dict[str, Any]:
    seen, signs = batch.seen, batch.signs[row]
    velocity_mm_s = seen.found.velocity_mm_s[row]
    zone = int(zones(velocity_mm_s, asset.machine_class))
    rated = asset.rating_n and signs["load_n"] > 0 and signs["rpm"] > 0
    rollers = has_rollers(asset.geometry, asset.designation)
    return {
        **{name: told.get(name) for name in ("time_s", "age_s", "health", "rise", *FORECAST_FIELDS)},
        **_main_indicator(seen, row),
        "time": stamp(told["time_s"]) if batch.history.clock == "calendar" else None,
        "age_from": "assumed" if asset.age_s is None else "unknown" if np.isnan(asset.age_s) else "declared",
        "left_out_s": float(seen.times.left_out_s[row]),
        "watched_s": float(seen.times.watched_s[row]),
        "concern": reasons.concern(seen, row, asset.machine_class),
        "machine_faults": reasons.machine_faults(seen, row),
        "fault": seen.lines.part if seen.alarm[row] >= Alarm.DEGRADING or seen.lines.alarm[row] else None,
        "probable": bool(seen.lines.part) and not fault_orders(asset.geometry, asset.orders),
        "iso_zone": None if zone == NO_ZONE else ZONES[zone],
        "velocity_mm_s": None if zone == NO_ZONE else float(velocity_mm_s),
        "machine_class": asset.machine_class,
        "l10_s": float(l10_s(asset.rating_n or 0, signs["load_n"], signs["rpm"], rollers=rollers)) if rated else None,
    }


def _main_indicator(seen: Assessment, row: int) -> dict[str, Any]:
    of_the_bearing, alarmed = seen.of_the_bearing[:, row], seen.bearing_alarms[:, row] > Alarm.NONE
    for among in (
        alarmed,
        of_the_bearing & (seen.panel.rules["kind"] <= Kind.PEAK),
        seen.panel.rules["kind"] <= Kind.PEAK,
    ):
        if (place := reasons.leading(seen, row, among)) is not None:
            value = seen.values[place, row]
            level, baseline = seen.panel.unscaled(
                place, np.array([value, value - seen.risen.rise[place, row]])
            ).tolist()
            unit = seen.panel.indicators[place].unit or None
            return {"indicator": reasons.label_of(seen, place), "level": level, "baseline": baseline, "unit": unit}
    return dict.fromkeys(("indicator", "level", "baseline", "unit"))


def after_events(answer: Answer, events: tuple[Event, ...], trained: bool) -> Answer:
    """The answer, given what has happened since the last recording."""
    for time_s, kind in events:
        if kind in ("failed", "replaced"):
            reason = f"the last bearing {'failed' if kind == 'failed' else 'was replaced'}"
            return Answer(answer.name, "learning", reason=reason, evidence=machine.as_plain(machine.blank(time_s)[0]))
        alarmed = answer.state in ("degrading", "critical")
        if kind == "rebaselined" or (kind == "cleared" and alarmed):
            lifted: dict[str, Any] = dict.fromkeys(
                ["onset_time_s", "onset_time", "fault", "evidence", *(() if trained else FORECAST_FIELDS)]
            )
            if kind == "cleared":
                lifted |= {"state": "healthy", "reason": "the alarm was cleared"}
                lifted["concern"] = answer.concern or "the alarm was cleared, and no reading since shows it to be gone"
            else:
                lifted |= {"state": "learning", "reason": "a new baseline begins"}
            kept = "check_sensor" if answer.sensor else "remeasure" if alarmed else answer.action
            answer = replace(answer, action=kept, **lifted)
    return answer
