"""How hot loops are compiled: on first use, cached on disk, and without the GIL so that threads scale."""

from collections.abc import Callable
from typing import Any

import numba
from numba.core import event

from lifeleft import progress

# Reordered sums vectorise. NaN and infinity keep their meaning, which plain ``fastmath=True`` gives up.
_REORDER = {"reassoc", "contract", "nsz"}


class _Announcer(event.Listener):
    def on_start(self, started: event.Event) -> None:
        if started.data["dispatcher"].py_func.__module__.startswith("lifeleft"):
            progress.announce("Compiling for this computer. That takes some seconds, once.")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())


def _compiled(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    """Numba caches beside the source, or if that is read-only, in the user's cache folder."""
    try:
        return numba.njit(cache=True, nogil=True, error_model="numpy", **options)(function)
    except RuntimeError:  # neither can be written
        return numba.njit(nogil=True, error_model="numpy", **options)(function)


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a loop whose sums may be reordered."""
    return _compiled(function, fastmath=_REORDER)


def exact_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a loop that must round exactly as written."""
    return _compiled(function)


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a helper into each kernel that calls it."""
    return numba.njit(forceinline=True, error_model="numpy")(function)
