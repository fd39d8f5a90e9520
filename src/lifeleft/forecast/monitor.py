"""Following one bearing, a recording or a batch at a time."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from lifeleft.data.geometry import Geometry
from lifeleft.data.history import Asset, History
from lifeleft.data.recording import Recording
from lifeleft.diagnosis import FAULTS, diagnose_waveform
from lifeleft.errors import InputError
from lifeleft.features.extraction import Measurements, measure
from lifeleft.forecast import answers, wording
from lifeleft.forecast.alarm import Policy
from lifeleft.forecast.evidence import Moment
from lifeleft.forecast.laws import Belief
from lifeleft.forecast.model import Model
from lifeleft.forecast.results import QUANTILES, Answer, Forecast
from lifeleft.health import tracker
from lifeleft.health.tracker import BASELINE_RECORDINGS, CRITICAL, STATES, UNUSABLE, Tracker

_STATE_TYPE = pl.Enum(STATES)


@dataclass
class _Memory:
    """With the tracker's, all that a monitor keeps. None of it grows."""

    time_s: float | None = None
    state: int = -1
    usable_state: int = -1
    reason: str = ""
    critical: bool = False
    onset_time_s: float | None = None
    first_faults: list[str] = field(default_factory=list)
    inputs: list[list[float]] = field(default_factory=list)
    fraction: float | None = None


def check_timed(history: History) -> None:
    if history.clock == "order" and len(history) > 1:
        raise InputError(
            f"{history.name}: the time between recordings is not known; give it with --interval, such as 10min"
        )


class Monitor:
    """Gives the same output whether it is fed a recording at a time or a whole history."""

    def __init__(self, model: Model, asset: Asset | None = None, policy: Policy | None = None) -> None:
        self.model, self.asset, self.policy = model, asset, policy or Policy()
        self.answer = Answer()
        self._memory, self._tracker = _Memory(), Tracker()

    def update(self, recordings: Recording | Sequence[Recording] | History) -> Forecast:
        """Take what was recorded since the last call. The forecast has a row for each of these recordings."""
        if not isinstance(recordings, History):
            recordings = History.from_recordings([recordings] if isinstance(recordings, Recording) else recordings)
        check_timed(recordings)
        network = self.model.network
        return self.advance(recordings, measure(recordings, network.recipe.features if network else None))

    def track(self, history: History, measurements: Measurements) -> np.ndarray:
        """Each recording against the baseline. The baseline's own recordings are also searched for a fault."""
        memory, log, measured = self._memory, history.log, measurements.recordings
        if memory.time_s is None:
            self.asset = self.asset or history.asset
            self._tracker = Tracker(age_s=np.nan_to_num(self.asset.age_s or 0.0), gaps_running=self.asset.gaps_running)
        elif log["time_s"][0] <= memory.time_s:
            raise InputError("a monitor takes recordings in time order, and this one is not after the last")
        memory.time_s = float(log["time_s"][-1])
        parts, done, geometry = [], 0, self.asset and self.asset.geometry
        while geometry and history.sources and done < len(log) and len(memory.first_faults) < BASELINE_RECORDINGS - 1:
            parts.append(
                self._tracker.update(
                    log[done : done + 1], measured[done : done + 1], measurements.vitals[done : done + 1]
                )
            )
            if parts[-1]["phase"][0] != UNUSABLE:
                rpm = log["rpm"][done]
                memory.first_faults.append(
                    diagnose_waveform(history.waveform(done), rpm, geometry).fault if rpm > 0 else "none"
                )
                if self._first_fault():
                    self._tracker.mark_damaged()
            done += 1
        return np.concatenate([*parts, self._tracker.update(log[done:], measured[done:], measurements.vitals[done:])])

    def _first_fault(self) -> str | None:
        counted = Counter(fault for fault in self._memory.first_faults if fault in FAULTS).most_common(1)
        return counted[0][0] if counted and counted[0][1] >= 3 else None

    def advance(self, history: History, measurements: Measurements) -> Forecast:
        """`update`, for recordings that have been measured already."""
        model, policy, experience = self.model, self.policy, self.model.knowledge.experience
        signs = self.track(history, measurements)
        asset, usable = self.asset or history.asset, signs["phase"] != UNUSABLE
        answers.check_unit(model, asset, history.name, signs)
        spacing_s = np.where(signs["spacing_s"] > 0, signs["spacing_s"], experience.spacing_s)
        moment = Moment(signs, spacing_s, self._fractions(measurements, usable), experience.final_severity)
        strangeness = experience.strangeness(signs)
        strange = np.any([np.zeros(len(signs), bool), *strangeness.values()], axis=0)
        horizons_s = np.tile([policy.notice_s or 1.0, policy.horizon_s or 1.0], (len(signs), 1))
        quantiles, chances = np.full((len(signs), len(QUANTILES)), np.nan), np.full(horizons_s.shape, np.nan)
        if (told := moment.degrading | model.trained).any():
            belief = model.belief(moment, asset, strange)
            quantiles[told], chances[told] = Belief(*(column[told] for column in belief)).summary(horizons_s[told])
        causes = policy.causes(moment, chances[:, 0], experience, strange) * usable
        states = self._latch(signs["phase"], causes > 0, history.log["cleared"] | history.log["sensor_changed"])
        reasons = self._reasons(history.log["time_s"], signs, states, causes, chances[:, 0])
        health = np.where(usable, (1 - signs["severity"] / experience.final_severity).clip(0, 1), np.nan)
        columns = {
            "time_s": history.log["time_s"],
            "age_s": signs["age_s"],
            "health": health,
            "state": pl.Series(STATES, dtype=_STATE_TYPE).gather(states),
            "action": pl.Series(["none", "none", "plan_replacement", "replace", "check_sensor"]).gather(states),
            **dict(zip(QUANTILES, quantiles.T, strict=True)),
            **({"failure_chance": chances[:, 1]} if policy.horizon_s else {}),
            "level_g": measurements.vitals[:, 0],
            "baseline_g": signs["baseline_g"],
            **({"fraction": moment.fraction} if model.network else {}),
            "reason": pl.Series(reasons, dtype=pl.String),
        }
        table = pl.DataFrame(columns, nan_to_null=True)
        if usable.any():
            last = int(np.flatnonzero(usable)[-1])
            unlike = [words for words, rows in strangeness.items() if rows[last]]
            self.answer = replace(
                answers.answer_at(table.row(last, named=True), signs[last], history, asset, model, unlike),
                reason=self._memory.reason,
                onset_time_s=self._memory.onset_time_s,
                horizon_s=policy.horizon_s,
                fault=self._first_fault(),
            )
        notes = [*self.answer.notes, *answers.data_notes(history, measurements, signs)]
        answer = replace(self.answer, name=history.name, notes=notes)
        return Forecast(table, answer, history, measurements, model.knowledge.validation)

    def _fractions(self, measurements: Measurements, usable: np.ndarray) -> np.ndarray:
        """The network's output at each recording's last row. An unusable recording repeats the one before."""
        network, memory = self.model.network, self._memory
        outputs = np.array([np.nan if memory.fraction is None else memory.fraction])
        if network and usable.any():
            past = np.reshape(memory.inputs, (-1, network.width))
            inputs = np.concatenate([past, network.recipe.inputs.live(measurements.rows_of(usable))])
            outputs = np.append(outputs, network(inputs, known=len(past)))
            memory.inputs, memory.fraction = inputs[-network.recipe.steps :].tolist(), float(outputs[-1])
        return outputs[
            (measurements.recordings["windows"] * usable).cumsum() if network else np.zeros(len(usable), int)
        ]

    def _latch(self, phases: np.ndarray, alarms: np.ndarray, events: np.ndarray) -> np.ndarray:
        """`critical` holds from an alarm until an event."""
        order = np.arange(len(phases))
        alarmed = np.maximum.accumulate(np.where(alarms, order, -1 if self._memory.critical else -3))
        critical = alarmed > np.maximum.accumulate(np.where(events, order, -2))
        self._memory.critical = bool(critical[-1])
        return np.where(critical & (phases != UNUSABLE), CRITICAL, phases)

    def _reasons(
        self,
        times_s: np.ndarray,
        signs: np.ndarray,
        states: np.ndarray,
        causes: np.ndarray,
        chances: np.ndarray,
    ) -> list[str | None]:
        memory = self._memory
        reasons: list[str | None] = [None] * len(states)
        changed = states != np.append(memory.state, states[:-1])
        for row in np.flatnonzero(changed | ((signs["event"] != tracker.NOTHING) & (states != UNUSABLE))).tolist():
            state, reason = int(states[row]), wording.event_reason(signs[row], self._first_fault())
            if signs["event"][row] in (tracker.SUSTAINED, tracker.SUDDEN, tracker.DAMAGED):
                memory.onset_time_s = memory.onset_time_s if memory.usable_state == CRITICAL else float(times_s[row])
            if state not in (UNUSABLE, memory.usable_state):
                if state == CRITICAL:
                    reason = wording.alarm_reason(signs[row], causes[row], chances[row], self.policy.notice_s or 0)
                memory.usable_state, memory.reason = state, reason
                memory.onset_time_s = memory.onset_time_s if state >= tracker.DEGRADING else None
            elif signs["event"][row] == tracker.NOTHING:
                reason = "the recordings are usable again"
            reasons[row] = reason
        memory.state = int(states[-1])
        return reasons

    def dump(self) -> str:
        """The monitor's state as JSON, of a bounded size. The model is not part of it."""
        parts = {"asset": self.asset, "policy": self.policy, "answer": self.answer, "memory": self._memory}
        return json.dumps(
            {name: part and asdict(part) for name, part in parts.items()} | {"tracker": self._tracker.dump()}
        )

    @classmethod
    def restore(cls, model: Model, dumped: str) -> "Monitor":
        try:
            saved: dict[str, Any] = json.loads(dumped)
            asset = saved["asset"] and Asset(
                **saved["asset"] | {"geometry": (shape := saved["asset"]["geometry"]) and Geometry(**shape)}
            )
            monitor = cls(model, asset, Policy(**saved["policy"]))
            monitor.answer, monitor._memory = Answer(**saved["answer"]), _Memory(**saved["memory"])
            monitor._tracker = Tracker(gaps_running=bool(asset and asset.gaps_running))
            monitor._tracker.restore(saved["tracker"])
        except (ValueError, KeyError, TypeError):
            raise InputError("this is not a monitor's state; replay the recordings into a new monitor") from None
        return monitor
