"""One `map`, over local cores or a Dask cluster."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from lifeleft.errors import InputError, MissingExtraError

Item = TypeVar("Item")
Result = TypeVar("Result")

# Threads and processes start with these defaults, so work that is already spread is not spread again.
_jobs: ContextVar[int] = ContextVar("jobs", default=1)
_client: ContextVar[Any] = ContextVar("client", default=None)


@contextmanager
def using(jobs: int | None = None, cluster: str | None = None) -> Iterator[None]:
    """Inside this context, work is spread over `jobs` cores (all, if None) or the Dask scheduler at `cluster`."""
    if jobs is not None and jobs < 1:
        raise InputError(f"--jobs must be at least 1, not {jobs}")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with ExitStack() as stack:
        stack.callback(_jobs.reset, _jobs.set(jobs or cores))
        if cluster:
            stack.callback(_client.reset, _client.set(stack.enter_context(_connect(cluster))))
        yield


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise MissingExtraError("--cluster", "cluster") from None
    try:
        return Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address} ({error}); start one with: dask scheduler") from None


def map(function: Callable[[Item], Result], items: Sequence[Item], *, processes: bool = False) -> Iterator[Result]:
    """Results in the order of `items`. Locally it uses threads, or `processes` for work that holds the GIL."""
    jobs, client = min(_jobs.get(), len(items)), _client.get()
    if client is not None:
        futures = deque(client.submit(function, item, pure=False) for item in items)
        while futures:
            yield futures.popleft().result()
    elif jobs <= 1:
        yield from (function(item) for item in items)
    elif processes:
        from joblib import Parallel, delayed

        yield from Parallel(jobs, return_as="generator")(delayed(function)(item) for item in items)
    else:
        with ThreadPoolExecutor(jobs) as pool:
            yield from pool.map(function, items)
