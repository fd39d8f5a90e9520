"""How hot loops are compiled: on first use, cached on disk, and without the GIL so that threads scale."""

from collections.abc import Callable
from typing import Any

import numba

# Reordered sums vectorise. NaN and infinity keep their meaning, which plain ``fastmath=True`` gives up.
_REORDER = {"reassoc", "contract", "nsz"}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a loop whose sums may be reordered."""
    return numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=_REORDER)(function)


def exact_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a loop that must round exactly as written."""
    return numba.njit(cache=True, nogil=True, error_model="numpy")(function)


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a helper into each kernel that calls it."""
    return numba.njit(forceinline=True, error_model="numpy")(function)
