"""Deciding what people and programs are told, and putting it in the outbox."""

import time
from collections.abc import Iterator, Sequence
from typing import Any

from lifeleft.fleet.board import Board, Held, Standing
from lifeleft.fleet.store import messages, standings

WEBHOOK = "webhook"
"""The channel for programs, which hears of each change of state or action. People hear only of actions."""

_MOST_WAITED_S = 30.0  # for the other bearings of a machine, whose forecasts may change the verdict
_TOLD_AT_ONCE = 500


class Herald:
    def __init__(self, board: Board, channels: Sequence[str]) -> None:
        self.board, self.database, self.channels = board, board.database, channels
        self._waiting_since_s: dict[str, float] = {}

    def announce(self) -> None:
        """Tell of each standing that differs from what was last told of it."""
        untold, now_s = self.board.take_untold(), time.monotonic()
        behind = {each.machine for _, each in untold if each.behind and each.machine}
        self._waiting_since_s = {machine: self._waiting_since_s.get(machine, now_s) for machine in behind}
        waiting = {machine for machine, since_s in self._waiting_since_s.items() if now_s - since_s < _MOST_WAITED_S}
        self.board.give_back(pair for pair in untold if pair[1].machine in waiting)
        ready = [pair for pair in untold if pair[1].machine not in waiting and _has_news(*pair)]
        try:
            for start in range(0, len(ready), _TOLD_AT_ONCE):
                with self.database.transaction():
                    for held, standing in ready[start : start + _TOLD_AT_ONCE]:
                        self._tell(held, standing)
        except Exception:
            self.board.give_back(ready)
            raise

    def _tell(self, held: Held, standing: Standing) -> None:
        row, asset = held.row, held.row.entry.id
        if any(standings.get(self.database, asset, name) != getattr(row, name) for name in _WRITTEN):
            return  # it has changed since, and will come round again
        told, answer = row.told or {}, standing.answer
        if not standing.shelved:
            if WEBHOOK in self.channels:
                for change in _changes(held, standing):
                    messages.post(self.database, WEBHOOK, change)
            if answer.action != told.get("action", "none") or (row.shelved and answer.action != "none"):
                for channel in set(self.channels) - {WEBHOOK}:
                    messages.post(self.database, channel, _message(standing, told, answer.time_s))
        standings.put(
            self.database,
            asset,
            told=_to_remember(standing, told),
            passed=None,
            acknowledged=standing.acknowledged and row.acknowledged,
            shelved=standing.shelved and row.shelved,
        )


_WRITTEN = ("told", "passed", "acknowledged", "shelved")


def _to_remember(standing: Standing, told: dict[str, Any]) -> dict[str, Any]:
    """While it is shelved nothing is told, so that whatever differs afterwards is news."""
    now = {} if standing.shelved else {"state": standing.answer.state, "action": standing.answer.action}
    return told | now | {"overdue": standing.overdue}


def _has_news(held: Held, standing: Standing) -> bool:
    row = held.row
    if (row.answer is None and not row.problem) or row.received_s is None:
        return False
    ended = bool(row.acknowledged and not standing.acknowledged) or bool(row.shelved and not standing.shelved)
    return ended or bool(row.passed and not row.due) or _to_remember(standing, row.told or {}) != row.told


def _changes(held: Held, standing: Standing) -> Iterator[dict[str, Any]]:
    """A bearing on its own also tells of the states that it passed on the way, which no other bearing overrules."""
    told, answer = held.row.told or {}, standing.answer
    passed = list(held.row.passed or [])
    arrived = passed.pop() if passed and passed[-1][1] == answer.state else None
    for time_s, state, action, reason in [] if standing.machine else passed:
        if state != told.get("state"):
            now = {"state": state, "action": action}
            yield _message(standing, told, time_s) | now | {"reason": reason or answer.reason}
            told = now
    if answer.state != told.get("state"):
        yield _message(standing, told, arrived[0] if arrived else answer.time_s)
    elif answer.action != told.get("action"):
        yield _message(standing, told, answer.time_s)


def _message(standing: Standing, told: dict[str, Any], time_s: float | None) -> dict[str, Any]:
    answer = standing.answer
    return {
        "asset": answer.name,
        "machine": standing.machine,
        "state": answer.state,
        "previous": told.get("state"),
        "action": answer.action,
        "previous_action": told.get("action"),
        "time_s": time_s,
        "reason": answer.reason,
        "answer": answer.to_dict(),
    }
