"""Delivering the outbox to one channel, in order, without letting one message hold up the rest for good."""

import enum
import logging
import threading
import time
from typing import Any, NamedTuple, Protocol

from lifeleft.fleet.store import messages
from lifeleft.fleet.store.database import Database

FIRST_WAIT_S, LONGEST_WAIT_S = 0.5, 300.0
_LOOK_EVERY_S = 0.2
_TRIES_ALONE = 3  # before those behind a message are tried
_OTHERS_TRIED, _OTHERS_KNOWN = 3, 100
_LOG = logging.getLogger("lifeleft")


class Failure(enum.Enum):
    DOWN = "the receiver takes nothing at present"
    UNCLEAR = "the cause may be the receiver or the message"
    REFUSED = "the receiver will never take this message"


class Undelivered(NamedTuple):
    failure: Failure
    cause: str
    """Without the URL, which often holds a secret."""


class Channel(Protocol):
    name: str
    """Its messages wait in the outbox under this name."""

    def send(self, message: dict[str, Any]) -> Undelivered | None: ...


def deliver(database: Database, channel: Channel, stop: threading.Event) -> None:
    """A message is given up, and listed, only if it is refused outright or goes on failing while another is taken."""
    tries = 0
    while not stop.is_set():
        if not (waiting := messages.waiting(database, channel.name, _OTHERS_KNOWN if tries else 1)):
            stop.wait(_LOOK_EVERY_S)
            continue
        first, *others = waiting
        failed = channel.send(first)
        if failed and failed.failure is Failure.UNCLEAR and tries >= _TRIES_ALONE:
            start = (tries - _TRIES_ALONE) * _OTHERS_TRIED % max(1, len(others))
            tried = [*others[-1:], *others[start : start + _OTHERS_TRIED]] if start else others[:_OTHERS_TRIED]
            if taken := next((each for each in tried if not channel.send(each)), None):
                messages.remove(database, taken["id"])
                failed = (again := channel.send(first)) and again._replace(failure=Failure.REFUSED)
        if failed and failed.failure is not Failure.REFUSED:
            wait_s = min(FIRST_WAIT_S * 2 ** min(tries, 20), LONGEST_WAIT_S)
            _LOG.warning("An alert was not delivered (%s); trying again in %.0f s", failed.cause, wait_s)
            _wait(database, channel, wait_s, stop)
            tries += 1
            continue
        if failed:
            _LOG.error("An alert about %s was given up (%s)", first["asset"], failed.cause)
            subject = f"message {first['id']} about {first['asset']}"
            messages.list_problem(database, "alerts", subject, f"it was refused for good ({failed.cause})")
        messages.remove(database, first["id"])
        tries = 0


def _wait(database: Database, channel: Channel, wait_s: float, stop: threading.Event) -> None:
    """A new message ends the wait, since it may well be taken."""
    until_s, count = time.monotonic() + wait_s, messages.count_waiting(database, [channel.name])
    while not stop.wait(min(wait_s, 1.0)) and time.monotonic() < until_s:
        if messages.count_waiting(database, [channel.name]) > count:
            return
