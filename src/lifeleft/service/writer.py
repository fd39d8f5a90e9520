"""One thread writes all uploads, so that those that wait together share one wait for the disk."""

import queue
import threading
from collections.abc import Sequence
from concurrent.futures import Future

from lifeleft.errors import InputError
from lifeleft.store.recordings import Arrival
from lifeleft.workflows.fleet import Fleet

_MOST_TOGETHER = 256


class Writer:
    def __init__(self, fleet: Fleet) -> None:
        self.fleet = fleet
        self._waiting: queue.SimpleQueue[tuple[str, Sequence[Arrival], Future[int]]] = queue.SimpleQueue()

    def submit(self, name: str, arrivals: Sequence[Arrival]) -> Future[int]:
        """The result, how many were new, comes once they are on the disk."""
        future: Future[int] = Future()
        future.set_running_or_notify_cancel()
        self._waiting.put((name, arrivals, future))
        return future

    def run(self, stop: threading.Event) -> None:
        while not stop.is_set():
            try:
                batch = [self._waiting.get(timeout=0.2)]
            except queue.Empty:
                continue
            stored = []
            try:
                with self.fleet.database.transaction():
                    batch += [self._waiting.get() for _ in range(min(self._waiting.qsize(), _MOST_TOGETHER))]
                    for name, arrivals, future in batch:
                        try:
                            stored.append((future, self.fleet.add(name, arrivals)))
                        except InputError as error:
                            future.set_exception(error)
            except Exception as error:  # nothing was stored, and each sender must hear so
                for _, _, future in batch:
                    if not future.done():
                        future.set_exception(error)
            else:
                for future, count in stored:
                    future.set_result(count)
