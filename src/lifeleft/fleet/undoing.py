"""Taking back mistakes: recordings, events, names, whole assets, and a wrong rate or unit."""

import numpy as np

from lifeleft.data import units
from lifeleft.data.events import Event
from lifeleft.data.history import CONDITIONS
from lifeleft.data.indicators import SHAPES, UNITS, Indicator
from lifeleft.data.signals import Signal, Waveform
from lifeleft.errors import ConflictError, InputError, UnknownAssetError
from lifeleft.fleet import names
from lifeleft.fleet.changes import Fleet
from lifeleft.fleet.store import assets, messages, readings, recordings
from lifeleft.fleet.store.assets import Entry
from lifeleft.fleet.store.raw import StoredSource
from lifeleft.fleet.wording import count_of, time_in_words

_SAME_TIME_S = 1e-3  # a time that has been through a date's text may have lost its last digits


def _refuse_if_mirrored(fleet: Fleet, entry: Entry, last_s: float, fix: str) -> None:
    """The next look at the folder would only bring it back."""
    if last_s >= fleet.mirrored_s.get(entry.id, np.nan):
        raise ConflictError(f"{entry.name} follows its files in the watched folder; {fix}")


def recorded_times_s(fleet: Fleet, name: str, first_s: float = -np.inf, last_s: float = np.inf) -> np.ndarray:
    """Of all that `withdraw_recordings` would delete."""
    database, first_s, last_s = fleet.database, first_s - _SAME_TIME_S, last_s + _SAME_TIME_S
    with database.lock:
        asset = fleet.find(name).id
        ready = [readings.read(database, asset, first_s, last_s, watched=each).times_s for each in (False, True)]
        held = [each.time_s for each in recordings.read(database, asset, first_s, last_s)]
    return np.unique(np.concatenate([*ready, held]))


def withdraw_recordings(fleet: Fleet, name: str, first_s: float, last_s: float, *, by: str = "") -> int:
    """Delete all from one time to another, both included. Returns how many there were."""
    if first_s > last_s:
        raise InputError('"from" is after "to"')
    database, first_s, last_s = fleet.database, first_s - _SAME_TIME_S, last_s + _SAME_TIME_S
    with database.transaction():
        entry = fleet.find(name)
        gone = [readings.replace(database, entry.id, first_s, last_s, readings.NONE, watched=w) for w in (False, True)]
        times_s = np.unique(np.concatenate([*gone, recordings.withdraw(database, entry.id, first_s, last_s)]))
        if times_s.size:
            _refuse_if_mirrored(fleet, entry, times_s[-1], "delete those files or rows there")
            assets.write_journal(database, entry.id, "withdrew recordings", by, count_of(times_s.tolist()))
            fleet.rewind(entry.id, float(times_s[0]))
    return len(times_s)


def withdraw_event(fleet: Fleet, name: str, event: Event, *, by: str = "") -> None:
    with fleet.database.transaction():
        entry, words = fleet.find(name), f"{event.kind} at {time_in_words(event.time_s)}"
        listed = assets.noted_events(fleet.database, entry.id)
        near = (each for each in listed if each.kind == event.kind and abs(each.time_s - event.time_s) <= _SAME_TIME_S)
        if not (held := next(near, None)):
            raise UnknownAssetError(f"{entry.name} has no event {words}")
        if held.watched:
            _refuse_if_mirrored(fleet, entry, np.inf, "take the event out of its events.csv")
        assets.withdraw_events(fleet.database, entry.id, [Event(held.time_s, held.kind)])
        assets.write_journal(fleet.database, entry.id, "withdrew an event", by, words)
        fleet.rewind(entry.id, held.time_s)


def rename(fleet: Fleet, name: str, new_name: str, *, by: str = "") -> Entry:
    """An asset of the watched folder goes on following its files. A sender must be given the new name."""
    with fleet.database.transaction():
        before = fleet.find(name)
        assets.write_journal(fleet.database, before.id, "renamed", by, f"it was {before.name}")
        return fleet.save(before._replace(name=names.checked(new_name)))


def delete(fleet: Fleet, name: str) -> None:
    """With its recordings, events and journal."""
    with fleet.database.transaction():
        entry = fleet.find(name)
        _refuse_if_mirrored(fleet, entry, np.inf, "take them out of it first")
        assets.delete(fleet.database, entry.id)
        fleet.touched_s[entry.id] = -np.inf
        messages.unlist_problem(fleet.database, "folder", entry.name)


def correct(
    fleet: Fleet,
    name: str,
    *,
    rate_hz: float | None = None,
    unit: str | None = None,
    was: str | None = None,
    first_s: float = -np.inf,
    last_s: float = np.inf,
    by: str = "",
) -> int:
    """Put right the recordings that were stored with a wrong sample rate or unit. Returns how many changed.

    `unit` is the one that the numbers were really in, and `was` the one that they were taken for: by default the
    asset's setting, or else g. With no `last_s`, the asset's settings change too, for what is still to come.
    """
    if not (rate_hz or unit):
        raise InputError('give the right "rate" or "unit"')
    database, first_s, last_s = fleet.database, first_s - _SAME_TIME_S, last_s + _SAME_TIME_S
    with database.transaction():
        entry = fleet.find(name)
        _refuse_if_mirrored(fleet, entry, last_s, "change its settings or lifeleft.toml, and they are read again")
        was = was or fleet.setup(entry).options.unit or "g"
        change = _Change(rate_hz, was, unit or was)
        times_s = [_correct_recordings(fleet, entry, change, first_s, last_s)]
        for watched in (False, True) if unit else ():
            rows = change.of_readings(readings.read(database, entry.id, first_s, last_s, watched=watched))
            times_s.append(readings.replace(database, entry.id, first_s, last_s, rows, watched=watched))
        if (changed := np.unique(np.concatenate(times_s))).size:
            said = [f"rate {rate_hz:g} Hz"] if rate_hz else []
            said += [f"unit {unit}, not {was}"] if unit else []
            assets.write_journal(
                database, entry.id, "corrected", by, f"{count_of(changed.tolist())}: {'; '.join(said)}"
            )
            fleet.rewind(entry.id, float(changed[0]))
        if last_s == np.inf:
            fleet.describe(name, {key: value for key, value in (("rate", rate_hz), ("unit", unit)) if value}, by=by)
    return len(changed)


class _Change:
    def __init__(self, rate_hz: float | None, was: str, unit: str) -> None:
        (self.was, old_factor), (self.quantity, factor) = units.vibration_unit(was), units.vibration_unit(unit)
        self.rate_hz, self.factor = rate_hz, factor / old_factor

    def of_signal(self, signal: Signal) -> Signal:
        """The same object if it stays as it is."""
        if signal.quantity == self.was and (self.factor != 1 or self.quantity != self.was):
            values = (signal.values.astype(float) * self.factor).astype(np.float32)
            signal = signal._replace(values=values, quantity=self.quantity)
        if isinstance(signal, Waveform) and self.rate_hz and self.rate_hz != signal.rate_hz:
            pulses_s = None if signal.pulses_s is None else signal.pulses_s * signal.rate_hz / self.rate_hz
            signal = signal._replace(rate_hz=self.rate_hz, pulses_s=pulses_s)
        return signal

    def of_readings(self, rows: readings.Readings) -> readings.Readings:
        parts = []
        for key, values in rows.columns.items():
            if key not in CONDITIONS and (indicator := Indicator.from_key(key)).quantity == self.was:
                key, values = self._of_column(indicator, values)
            parts.append(readings.Readings(rows.times_s, {key: values}))
        return readings.joined(parts)

    def _of_column(self, indicator: Indicator, values: np.ndarray) -> tuple[str, np.ndarray]:
        if indicator.statistic in SHAPES:
            return indicator._replace(quantity=self.quantity).key, values
        return indicator._replace(quantity=self.quantity, unit=UNITS[self.quantity]).key, values * self.factor


def _correct_recordings(fleet: Fleet, entry: Entry, change: _Change, first_s: float, last_s: float) -> np.ndarray:
    held = [each for each in recordings.read(fleet.database, entry.id, first_s, last_s) if not each.damage]
    if thinned := [each.time_s for each in held if not each.raw]:
        raise ConflictError(
            f"the waveforms up to {time_in_words(thinned[-1])} have been thinned, and cannot be measured again; "
            'give a later "from", and withdraw those or record a sensor_changed event after them'
        )
    changed = []
    for each in held:
        signals = StoredSource(fleet.database, each.raw)()
        corrected = [change.of_signal(signal) for signal in signals]
        if any(new is not old for new, old in zip(corrected, signals, strict=True)):
            recordings.rewrite_raw(fleet.database, entry.id, each.time_s, corrected)
            changed.append(each.time_s)
    return np.array(changed)
