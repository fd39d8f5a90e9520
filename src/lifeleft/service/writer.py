"""Uploads that arrive together share one transaction, and so one wait for the disk."""

import asyncio
from collections.abc import Callable, Sequence
from typing import NamedTuple

from lifeleft.errors import InputError
from lifeleft.fleet.arrivals import Arrival, Receipt
from lifeleft.fleet.changes import Fleet


class _Upload(NamedTuple):
    name: str
    arrival: Callable[[], Arrival]
    small: bool
    receipt: asyncio.Future[Receipt]


class Writer:
    def __init__(self, fleet: Fleet) -> None:
        self.fleet = fleet
        self._waiting: list[_Upload] = []
        self._writing: asyncio.Task[None] | None = None

    async def add(self, name: str, arrival: Callable[[], Arrival], *, small: bool) -> Receipt:
        """Returns once it is on the disk."""
        self._waiting.append(upload := _Upload(name, arrival, small, asyncio.get_running_loop().create_future()))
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
            if len(batch) == 1:
                return [self._store_one(batch[0])]
            with self.fleet.database.transaction():
                return [self._store_one(upload) for upload in batch]
        except Exception as error:  # nothing was stored, and each sender must hear so
            return [error] * len(batch)

    def _store_one(self, upload: _Upload) -> Receipt | InputError:
        try:
            return self.fleet.accept(upload.name, upload.arrival())
        except InputError as error:
            return error
