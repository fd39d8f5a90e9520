"""A bearing's indicators through every detector in turn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from lifeleft.condition import pooling
from lifeleft.condition.baseline import Baseline, Duty, Risen
from lifeleft.condition.clock import Clock, Times
from lifeleft.condition.confirmation import Alarm, Confirmation, Pace
from lifeleft.condition.damage import Damage, Lines
from lifeleft.condition.findings import Findings, Found
from lifeleft.condition.gate import Gate, Mode
from lifeleft.condition.limits import Limit, with_zone_limit
from lifeleft.condition.onset import Onset, Wear
from lifeleft.condition.panel import Panel
from lifeleft.condition.pooling import Pooled, Pooling
from lifeleft.condition.rules import KELVIN, Kind
from lifeleft.condition.sensors import Checked, Sensors
from lifeleft.condition.states import DAY_S, HOUR_S, changes, held
from lifeleft.data.history import Asset
from lifeleft.data.indicators import Indicator

_WARM_UP_S = 3 * HOUR_S  # a housing's temperature settles within this time of a start
_CHURNING_S = DAY_S  # fresh grease runs hot until it has spread


@dataclass(frozen=True)
class Assessment:
    """What some recordings show. Arrays are by recording, or by (indicator, recording) in the panel's order."""

    panel: Panel
    mode: np.ndarray
    times: Times
    checked: Checked
    readings: np.ndarray
    """Usable recordings since the baseline began."""
    dismissed: np.ndarray
    """Where an event or a new baseline has lifted all alarms."""
    values: np.ndarray
    risen: Risen
    alarms: np.ndarray
    pooled: Pooled
    wear: Wear
    lines: Lines
    excused: np.ndarray
    """Where a machine fault explains a rise in acceleration."""
    found: Found
    limits: list[Limit]

    @cached_property
    def usable(self) -> np.ndarray:
        return self.mode <= Mode.RISEN

    @cached_property
    def of_the_bearing(self) -> np.ndarray:
        """Whether each indicator speaks for the bearing. Velocity does only for want of anything better."""
        return ~(self.panel.rules["is_velocity"][:, None] & (self.pooled.rank > pooling.VELOCITY))

    @cached_property
    def bearing_alarms(self) -> np.ndarray:
        return self.alarms * self.of_the_bearing

    @cached_property
    def alarm(self) -> np.ndarray:
        """The bearing's highest."""
        return np.maximum(self.bearing_alarms.max(axis=0, initial=Alarm.NONE), self.lines.alarm)

    @cached_property
    def level_alarmed(self) -> np.ndarray:
        return self.highest(Kind.OVERALL, Kind.PEAK, Kind.BAND) >= Alarm.DEGRADING

    @cached_property
    def hot(self) -> np.ndarray:
        return self.highest(Kind.HEAT) >= Alarm.DEGRADING

    @cached_property
    def impacts(self) -> np.ndarray:
        """Where repeated impacts are confirmed."""
        return np.maximum(self.highest(Kind.SHAPE), self.lines.alarm) >= Alarm.DEGRADING

    def highest(self, *kinds: Kind) -> np.ndarray:
        return self.bearing_alarms[self.panel.of_kind(*kinds)].max(axis=0, initial=Alarm.NONE)


class Assessor:
    """Gives the same whether it is fed a recording at a time or all at once.

    Parameters
    ----------
    asset : Asset
        What is known of the bearing and its machine.
    limits : sequence of Limit
        The user's own.
    caution : float
        Scales the logarithm of every critical threshold; below 1, alarms come sooner.
    """

    def __init__(self, asset: Asset, limits: Sequence[Limit] = (), caution: float = 1.0) -> None:
        self.asset, self.limits, self.caution = asset, with_zone_limit(limits, asset.machine_class), caution
        self.panel, self.gate, self.sensors = Panel(), Gate(), Sensors()
        self.clock, self.pace, self.baseline = Clock(gaps_running=asset.gaps_running), Pace(), Baseline()
        self.confirmation, self.pooling, self.onset = Confirmation(), Pooling(), Onset()
        self.damage, self.findings = Damage(), Findings(self.limits)
        self.latest = {"rpm": np.nan, "load_n": np.nan, "greased_s": -np.inf}
        self.latest |= dict.fromkeys(("readings", "rank", "accepted", "resolved"), 0)

    def update(self, log: np.ndarray, indicators: Mapping[Indicator, np.ndarray], setup: np.ndarray) -> Assessment:
        log = np.ascontiguousarray(log)
        values, rules = self.panel.update(indicators, log["temperature_c"]), self.panel.rules

        # Which recordings are of a running machine, and which readings can be believed.
        speed_is_nominal = self.asset.nominal_rpm is not None
        gated = self.gate.update(values, rules, log, speed_is_nominal)
        checked = self.sensors.update(values, rules, gated, log, speed_is_nominal)
        times, mode = self.clock.update(log, gated.mode), gated.mode
        usable, anew = mode <= Mode.RISEN, log["rebaselined"] | (mode == Mode.FIRST) | (mode == Mode.STARTED)
        dismissed, readings = anew | log["cleared"], self._readings(usable, anew)
        temperature_c = self._set_aside_warm_up(values, log, times)
        values[:, mode == Mode.RISEN] = np.nan

        # How far each has risen, and whether that is confirmed as the bearing's.
        lines = self.damage.update(indicators, log, usable, times.watched_s, anew, dismissed)
        steps = self.pace.update(values, times.watched_s)
        risen = self.baseline.update(values, rules, steps, self._duty(log, gated.turning, lines, setup, times, anew))
        if self.caution != 1:
            np.maximum(risen.critical * self.caution, risen.degrading, out=risen.critical)
        excused = (lines.excuse > 0) & (risen.rise > risen.degrading) & self._can_be_excused()[:, None]
        alarms = self.confirmation.update(
            risen.rise, risen.degrading, risen.critical, steps.share * ~excused, dismissed, log["greased"].copy()
        )
        excused = excused.any(axis=0)
        faults = np.where(excused, lines.machine | lines.excuse, lines.machine)
        found = self.findings.update(indicators, temperature_c, faults, usable, times.watched_s, readings, dismissed)

        # What the forecaster counts from.
        pooled = self.pooling.update(self.panel.indicators, values, risen)
        other_quantity = changes(pooled.rank, self.latest["rank"] or pooled.rank[0])
        self.latest["rank"] = int(pooled.rank[-1])
        wear = self.onset.update(pooled.measures, pooled.doubt, times.watched_s, times.restarted, anew | other_quantity)
        return Assessment(
            panel=self.panel,
            mode=mode,
            times=times,
            checked=checked,
            readings=readings,
            dismissed=dismissed,
            values=values,
            risen=risen,
            alarms=alarms,
            pooled=pooled,
            wear=wear,
            lines=lines,
            excused=excused,
            found=found,
            limits=self.limits,
        )

    def _can_be_excused(self) -> np.ndarray:
        return ~self.panel.rules["is_velocity"] & (self.panel.rules["kind"] != Kind.HEAT)

    def _held(self, name: str, values: np.ndarray, known: np.ndarray) -> np.ndarray:
        found = held(values, known, self.latest[name])
        self.latest[name] = found[-1].item()
        return found

    def _readings(self, usable: np.ndarray, anew: np.ndarray) -> np.ndarray:
        counted = usable.cumsum()
        readings = counted - held(counted - usable, anew, -self.latest["readings"])
        self.latest["readings"] = int(readings[-1])
        return readings

    def _set_aside_warm_up(self, values: np.ndarray, log: np.ndarray, times: Times) -> np.ndarray:
        """Blanks the temperatures that say nothing of the bearing. Returns them all, for the limits."""
        greased_s, heat = self._held("greased_s", log["time_s"], log["greased"]), self.panel.of_kind(Kind.HEAT)
        if not heat.size:
            return np.full(len(log), np.nan)
        temperature_c = values[heat[0]] * KELVIN
        values[heat[0], (times.since_start_s < _WARM_UP_S) | (log["time_s"] - greased_s < _CHURNING_S)] = np.nan
        return temperature_c

    def _duty(
        self, log: np.ndarray, turning: np.ndarray, lines: Lines, setup: np.ndarray, times: Times, anew: np.ndarray
    ) -> Duty:
        covariates = np.full((len(log), 3), np.nan)
        for column, name in enumerate(("rpm", "load_n")):
            values = np.abs(log[name])
            covariates[:, column] = np.log(self._held(name, values, values > 0))
        accepted = self._held("accepted", log["rebaselined"], log["rebaselined"]).astype(bool)
        resolved = self._held("resolved", lines.machine >= 0, lines.machine >= 0).astype(bool)
        return Duty(
            covariates,
            turning,
            resolved,
            setup.copy(),
            times.watched_s,
            anew,
            log["sensor_changed"].copy(),
            accepted,
        )

    def _parts(self) -> dict[str, Any]:
        return {name: part for name, part in vars(self).items() if hasattr(part, "dump")}

    def dump(self) -> dict[str, Any]:
        return {name: part.dump() for name, part in self._parts().items()} | {"latest": self.latest}

    def restore(self, dumped: dict[str, Any]) -> None:
        for name, part in self._parts().items():
            part.restore(dumped[name])
        self.latest = {name: dumped["latest"][name] for name in self.latest}
