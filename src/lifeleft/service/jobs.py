"""The service's background threads."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress

from lifeleft.errors import InputError, LifeleftError
from lifeleft.fleet import thinning
from lifeleft.fleet.alerts import Herald
from lifeleft.fleet.changes import Fleet
from lifeleft.fleet.store import assets

Job = Callable[[threading.Event], None]
"""Runs until the event is set."""

FOLLOW_EVERY_S = 1.0  # what arrives within it is forecast as one batch
RETRY_S = 5.0
_PROVEN_S = 6.0  # longer than a connection takes to time out
_THIN_EVERY_S, _FIRST_THINNING_S = 86_400.0, 5.0
_LOG = logging.getLogger("lifeleft")


class Crew:
    def __init__(self, jobs: Mapping[str, Job]) -> None:
        self.jobs = jobs
        self._failed_s: dict[str, float] = {}

    @property
    def failing(self) -> list[str]:
        """The jobs that have failed, and have not run for a while since."""
        now_s = time.monotonic()
        return [name for name, at_s in list(self._failed_s.items()) if now_s - at_s < RETRY_S + _PROVEN_S]

    @contextmanager
    def running(self) -> Iterator[None]:
        stop = threading.Event()
        threads = [threading.Thread(target=self._keep, args=(name, stop), name=name, daemon=True) for name in self.jobs]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            stop.set()
            for thread in threads:
                thread.join()

    def _keep(self, name: str, stop: threading.Event) -> None:
        """A full disk, a lost folder or a lost broker must not end a job for good."""
        said = None
        while not stop.is_set():
            try:
                return self.jobs[name](stop)
            except Exception as error:
                if str(error) != said or name not in self.failing:
                    expected = isinstance(error, LifeleftError | OSError)
                    _LOG.error("%s; trying again every %g s", error, RETRY_S, exc_info=not expected)
                said, self._failed_s[name] = str(error), time.monotonic()
                stop.wait(RETRY_S)
        return None


def follow(herald: Herald, stop: threading.Event) -> None:
    """A batch for each asset in turn, so that one long replay holds up no other."""
    follower, busy = herald.board.follower, False
    while not stop.wait(0 if busy else FOLLOW_EVERY_S):
        busy, announced_s = False, time.monotonic()
        for asset in follower.due():
            if stop.is_set():
                return
            busy |= follower.step(asset)
            if time.monotonic() - announced_s > FOLLOW_EVERY_S:
                herald.announce()
                announced_s = time.monotonic()
        herald.announce()
        busy |= follower.database.sweep()


def thin(fleet: Fleet, keep_s: float, stop: threading.Event) -> None:
    """Daily, or more often if less than a day is kept."""
    wait_s = _FIRST_THINNING_S
    while not stop.wait(wait_s):
        for entry in assets.everyone(fleet.database):
            if stop.is_set():
                return
            with suppress(InputError):  # its standing says why it cannot be forecast, and its raw stays
                thinning.thin(fleet, entry.id, keep_s, time.time())
        wait_s = min(_THIN_EVERY_S, max(keep_s, _FIRST_THINNING_S))
