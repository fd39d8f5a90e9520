"""Uploads that arrive together share one transaction, and so one wait for the disk."""

import asyncio
from collections.abc import Callable, Sequence
from typing import NamedTuple

from lifeleft.errors import InputError
from lifeleft.fleet.changes import Fleet
from lifeleft.fleet.recordings import Arrival

Receipt = dict[str, float]


class _Upload(NamedTuple):
    name: str
    arrivals: Callable[[], Sequence[Arrival]]
    small: bool
    receipt: asyncio.Future[Receipt]


class Writer:
    def __init__(self, fleet: Fleet) -> None:
        self.fleet = fleet
        self._waiting: list[_Upload] = []
        self._writing: asyncio.Task[None] | None = None

    async def add(self, name: str, arrivals: Callable[[], Sequence[Arrival]], *, small: bool) -> Receipt:
        """Returns once they are on the disk."""
        self._waiting.append(upload := _Upload(name, arrivals, small, asyncio.get_running_loop().create_future()))
        if self._writing is None or self._writing.done():
            self._writing = asyncio.create_task(self._write())
        return await asyncio.shield(upload.receipt)

    async def _write(self) -> None:
        lock = self.fleet.database.lock
        while self._waiting:
            batch, self._waiting = self._waiting, []
            # Handing a small batch to a thread takes longer than writing it.
            if all(upload.small for upload in batch) and lock.acquire(blocking=False):
                try:
                    outcomes = self._store(batch)
                finally:
                    lock.release()
            else:
                outcomes = await asyncio.to_thread(self._store, batch)
            for upload, outcome in zip(batch, outcomes, strict=True):
                if isinstance(outcome, Exception):
                    upload.receipt.set_exception(outcome)
                else:
                    upload.receipt.set_result(outcome)

    def _store(self, batch: list[_Upload]) -> Sequence[Receipt | Exception]:
        try:
            with self.fleet.database.transaction():
                return [self._store_one(upload) for upload in batch]
        except Exception as error:  # nothing was stored, and each sender must hear so
            return [error] * len(batch)

    def _store_one(self, upload: _Upload) -> Receipt | InputError:
        try:
            stored = self.fleet.add(upload.name, arrivals := upload.arrivals())
        except InputError as error:
            return error
        return {"stored": stored, "duplicates": len(arrivals) - stored, "time_s": arrivals[-1].recording.time_s}
