"""Where every asset stands, held in memory so that a fleet of thousands is listed at once."""

import threading
import time
from collections.abc import Iterable
from dataclasses import fields, replace
from typing import Any, NamedTuple

import numpy as np

from lifeleft.data.units import spoken
from lifeleft.errors import ConflictError, InputError
from lifeleft.fleet.following import Follower
from lifeleft.fleet.rhythm import Deliveries, Rhythm
from lifeleft.fleet.store import assets, standings
from lifeleft.fleet.wording import with_settings_named
from lifeleft.forecast.results import ACTIONS, Answer
from lifeleft.forecast.together import judged_together

_DAMAGE = {"degrading": 1, "critical": 2}
_LONGEST_SHELF_S = 366 * 86_400
_ANSWER_FIELDS = {each.name for each in fields(Answer)}


class Handling(NamedTuple):
    """An acknowledgement, or a shelving until some time."""

    by: str
    note: str
    time_s: float
    until_s: float | None
    state: str
    action: str
    life_s: float | None
    """These three say which alarm it was of. Anything worse, or another bearing, is not covered."""

    def covers(self, answer: Answer, life_s: float | None, now_s: float) -> bool:
        worse = _DAMAGE.get(answer.state, 0) > _DAMAGE.get(self.state, 0)
        more_urgent = ACTIONS.index(answer.action) < ACTIONS.index(self.action)
        lasts = now_s < self.until_s if self.until_s else answer.action != "none"
        return lasts and life_s == self.life_s and not (worse or more_urgent)


class Standing(NamedTuple):
    answer: Answer
    """Judged with the other bearings of its machine. An overdue sensor makes its action at least `check_sensor`."""
    settings: dict[str, Any]
    machine: str | None
    received_s: float | None
    silent: bool
    """Nothing has arrived for three times its usual spacing."""
    overdue: bool
    """Nothing has arrived for longer than any stop explains."""
    behind: bool
    """Some of its recordings or changes are still to be forecast."""
    problem: str | None
    acknowledged: Handling | None
    shelved: Handling | None
    watched: bool
    """It came from the watched folder."""

    @property
    def needs_action(self) -> bool:
        return self.answer.action != "none" and not self.shelved

    @property
    def urgency(self) -> tuple[Any, ...]:
        """Sorts what needs action first, then what is shelved or silent, then the rest."""
        waiting = self.answer.action != "none" or self.silent
        return not self.needs_action, not waiting, self.answer.urgency, self.answer.name

    def to_dict(self) -> dict[str, Any]:
        own = {
            name: value._asdict() if isinstance(value, Handling) else value for name, value in self._asdict().items()
        }
        del own["answer"]
        return self.answer.to_dict() | own


class Held(NamedTuple):
    """An asset's row, parsed once."""

    row: standings.Row
    answer: Answer
    settings: dict[str, Any]
    machine: str | None
    life_s: float | None
    silent_after_s: float
    overdue_after_s: float


class Board:
    def __init__(self, follower: Follower) -> None:
        self.follower, self.fleet, self.database = follower, follower.fleet, follower.database
        self._lock, self._started_s = threading.RLock(), time.time()
        self.database.take_touched()
        self._held = {row.entry.id: self._parsed(row) for row in standings.rows(self.database)}
        self._judged: dict[int, tuple[Held, Standing]] = {}
        self._ranked: list[Standing] = []
        self._expires_s = dict.fromkeys(self._held, -np.inf)
        """For each asset, when its standing must be looked at again though nothing has changed."""
        self._next_expiry_s, self._unsorted = -np.inf, True
        self._untold: set[int] = set()
        self._version = int(self._started_s * 1000)

    def _parsed(self, row: standings.Row) -> Held:
        setup, rhythm = self.fleet.setup(row.entry), row.rhythm and Rhythm(*row.rhythm)
        stored = {name: value for name, value in (row.answer or {}).items() if name in _ANSWER_FIELDS}
        stored |= {"name": row.entry.name, "notes": [with_settings_named(note) for note in stored.get("notes", ())]}
        answer = Answer(**stored) if row.answer else Answer(row.entry.name, "learning")
        if not rhythm:
            return Held(row, answer, row.entry.settings, setup.machine, None, np.inf, np.inf)
        batched_s = Deliveries(*row.deliveries).patience_s if row.deliveries else 0.0
        overdue_s = setup.silence_s or max(rhythm.overdue_after_s(setup.options.interval_s), batched_s)
        silent_s = min(overdue_s, rhythm.silent_after_s(setup.options.interval_s))
        return Held(row, answer, row.entry.settings, setup.machine, rhythm.first_s, silent_s, overdue_s)

    def _refresh(self) -> None:
        """Judge again the assets that have changed or whose time has come, with the others of their machines."""
        now_s, touched = time.time(), self.database.take_touched()
        if not touched and now_s < self._next_expiry_s:
            return
        machines = {held.machine for asset in touched if (held := self._held.pop(asset, None))}
        self._held |= {row.entry.id: self._parsed(row) for row in standings.rows(self.database, touched)}
        for asset in set(touched) - self._held.keys():
            self._judged.pop(asset, None)
            self._expires_s.pop(asset, None)
        changed = {*touched, *(asset for asset, at_s in self._expires_s.items() if at_s <= now_s)} & self._held.keys()
        machines = (machines | {self._held[asset].machine for asset in changed}) - {None}
        chosen = [held for asset, held in self._held.items() if asset in changed or held.machine in machines]
        answers = judged_together([held.answer for held in chosen], [held.machine for held in chosen])
        for held, answer in zip(chosen, answers, strict=True):
            asset = held.row.entry.id
            standing, self._expires_s[asset] = self._standing(held, answer, now_s)
            self._judged[asset] = held, standing
            self._untold.add(asset)
        self._next_expiry_s = min(self._expires_s.values(), default=np.inf)
        self._unsorted, self._version = True, self._version + 1

    def _standing(self, held: Held, answer: Answer, now_s: float) -> tuple[Standing, float]:
        """And when time alone will change it."""
        row, heard_s = held.row, held.row.received_s or np.inf
        silent_s, overdue_s = heard_s + held.silent_after_s, heard_s + held.overdue_after_s
        if not (row.told or {}).get("overdue"):  # nothing could arrive while the service was down
            overdue_s = max(overdue_s, self._started_s + min(held.silent_after_s, 86_400))
        problem = row.problem and with_settings_named(row.problem)
        cause = problem or (now_s > overdue_s and f"nothing has arrived for over {spoken(held.overdue_after_s)}")
        if cause:
            answer = replace(answer, notes=[*answer.notes, cause])
            if ACTIONS.index(answer.action) > ACTIONS.index("check_sensor"):
                answer = replace(answer, action="check_sensor", sensor=cause)
        acknowledged, shelved = (
            handling if stored and (handling := Handling(**stored)).covers(answer, held.life_s, now_s) else None
            for stored in (row.acknowledged, row.shelved)
        )
        standing = Standing(
            *(answer, held.settings, held.machine, row.received_s, now_s > silent_s, now_s > overdue_s, row.due),
            *(problem, acknowledged, shelved, row.entry.place is not None),
        )
        deadlines_s = silent_s, overdue_s, shelved and shelved.until_s
        return standing, min((each for each in deadlines_s if each and each >= now_s), default=np.inf)

    @property
    def version(self) -> int:
        """Changes whenever any standing may have."""
        with self._lock:
            self._refresh()
            return self._version

    def standings(self) -> list[Standing]:
        """Of every asset as last forecast, the most urgent first."""
        with self._lock:
            self._refresh()
            if self._unsorted:
                self._ranked = sorted((each for _, each in self._judged.values()), key=lambda each: each.urgency)
                self._unsorted = False
            return self._ranked

    def standing(self, name: str) -> Standing:
        """Brought up to date first, with the other bearings of its machine."""
        return self._current(name)[1]

    def _current(self, name: str) -> tuple[Held, Standing]:
        entry = self.fleet.find(name)
        for asset in [entry.id, *self.mates(self.fleet.setup(entry).machine)]:
            self.follower.catch_up(asset)
        with self._lock:
            self._refresh()
            return self._judged.get(entry.id) or self._judged[self.fleet.find(name).id]

    def mates(self, machine: str | None) -> list[int]:
        """The assets of a machine."""
        if not machine:
            return []
        with self._lock:
            self._refresh()
            return [asset for asset, held in self._held.items() if held.machine == machine]

    def take_untold(self) -> list[tuple[Held, Standing]]:
        """Those that have been judged again since the last call."""
        with self._lock:
            self._refresh()
            taken, self._untold = self._untold, set()
            return [self._judged[asset] for asset in sorted(taken) if asset in self._judged]

    def give_back(self, untold: Iterable[tuple[Held, Standing]]) -> None:
        with self._lock:
            self._untold.update(held.row.entry.id for held, _ in untold)

    def acknowledge(self, name: str, *, by: str = "", note: str = "", seen: str | None = None) -> None:
        """Say that someone has seen its alarm, with the action `seen`. That holds until it ends or gets worse."""
        self._handle(name, "acknowledged", None, by, note, seen)

    def shelve(self, name: str, until_s: float, *, by: str = "", note: str = "", seen: str | None = None) -> None:
        """Send no alert of it, and rank it below what needs action, until a time or until it gets worse."""
        if not 0 < until_s - time.time() <= _LONGEST_SHELF_S:
            raise InputError('"until" is a date within the next year')
        self._handle(name, "shelved", until_s, by, note, seen)

    def _handle(self, name: str, how: str, until_s: float | None, by: str, note: str, seen: str | None) -> None:
        held, standing = self._current(name)
        if (answer := standing.answer).action == "none":
            raise ConflictError(f"{answer.name} has no alarm")
        if seen and ACTIONS.index(answer.action) < ACTIONS.index(seen):
            raise ConflictError(f"{answer.name} has got worse since you looked. {answer.sentence}")
        handling = Handling(by, note, time.time(), until_s, answer.state, answer.action, held.life_s)
        with self.database.transaction():
            standings.put(self.database, held.row.entry.id, **{how: handling._asdict()})
            assets.write_journal(self.database, held.row.entry.id, how, by, note)

    def release(self, name: str, how: str, *, by: str = "") -> None:
        """Take back what was `acknowledged` or `shelved`."""
        with self.database.transaction():
            asset = self.fleet.find(name).id
            if standings.get(self.database, asset, how):
                standings.put(self.database, asset, **{how: None})
                assets.write_journal(self.database, asset, f"no longer {how}", by)
