"""One `map`, over local cores or a Dask cluster."""

import os
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar, copy_context
from typing import Any, TypeVar

from lifeleft.errors import ClusterError, InputError, MissingExtraError

Item = TypeVar("Item")
Result = TypeVar("Result")

_ALONE_S = 0.05
_importing = threading.Lock()

# Threads and processes start with these defaults, so work that is already spread is not spread again.
_jobs: ContextVar[int] = ContextVar("jobs", default=1)
_client: ContextVar[Any] = ContextVar("client", default=None)


@contextmanager
def using(jobs: int | None = None, cluster: str | None = None) -> Iterator[None]:
    """Spread the work that is done inside this context. Outside it, calls use one core.

    Parameters
    ----------
    jobs : int, optional
        How many cores to use; by default all.
    cluster : str, optional
        The address of a Dask scheduler to run on instead.

    Examples
    --------
    >>> import lifeleft
    >>> with lifeleft.using(jobs=2):
    ...     forecasts = lifeleft.predict([lifeleft.simulate_log(seed, days=30) for seed in range(8)])
    """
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
        yield from _on_cluster(client, function, items)
    elif jobs <= 1:
        yield from (function(item) for item in items)
    elif processes:
        yield from _with_helpers(function, items, jobs - 1)
    else:
        with ThreadPoolExecutor(jobs) as pool:
            yield from pool.map(function, items)


def _on_cluster(client: Any, function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    from distributed import KilledWorker
    from distributed.client import ClosedClientError
    from distributed.comm import CommClosedError

    try:
        futures = deque(client.submit(function, item, pure=False) for item in items)
        while futures:
            yield futures.popleft().result()
    except KilledWorker:
        raise ClusterError("the Dask workers kept dying, as they do with too little memory; see their logs") from None
    except (CancelledError, ClosedClientError, CommClosedError):
        raise ClusterError("the Dask scheduler was lost; start it again, or run without --cluster") from None


def _with_helpers(function: Callable[[Item], Result], items: Sequence[Item], helpers: int) -> Iterator[Result]:
    """This process works too. A helper process takes about a second to start, so it joins in only once it is
    ready, and a short job starts none.
    """
    futures: list[Future[Result]] = [Future() for _ in items]
    waiting, finished = deque(zip(items, futures, strict=True)), threading.Event()
    size = _jobs.get() - 1  # the same for every job, so that the pool is kept

    def work(call: Callable[[Item], Result]) -> bool:
        try:
            item, future = waiting.popleft()
        except IndexError:
            return False
        try:
            future.set_result(call(item))
        except Exception as error:
            future.set_exception(error)
        return True

    def help_out(leave: int) -> None:
        if finished.wait(_ALONE_S) or not waiting:
            return
        with _importing:  # two threads that import joblib at once can each find it half loaded
            from joblib.externals.loky import get_reusable_executor

        # loky takes a helper's import of torch for a leak, and replaces the helper. No work is lost.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs")
        with suppress(RuntimeError):  # the interpreter is closing, or no process can start: the work is done here
            pool = get_reusable_executor(size, env={"OPENBLAS_NUM_THREADS": "1", "POLARS_MAX_THREADS": "1"})
            pool.submit(id, function).result()
            while len(waiting) > leave and work(lambda item: pool.submit(function, item).result()):
                pass

    # While plenty is left, each helper has a second item queued, so that it never waits for this busy process.
    for leave in (0, 4 * helpers) * helpers:
        threading.Thread(target=help_out, args=(leave,), daemon=True).start()
    alone = copy_context()
    alone.run(_jobs.set, 1)
    try:
        for future in futures:
            while not future.done() and alone.run(work, function):
                pass
            yield future.result()
    finally:
        waiting.clear()
        finished.set()
