"""Arrays kept on disk under a hash of everything that they were computed from."""

import contextlib
import hashlib
import io
import os
from collections.abc import Callable
from pathlib import Path

import numpy as np

from lifeleft.errors import InputError
from lifeleft.files import write_atomically

MAX_BYTES = 2**30
_REVISION = 2  # raise it when a change to the signal processing changes any feature


def folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("LIFELEFT_CACHE") or user_cache_path("lifeleft")) / "features"


def key_of(settings: object, *arrays: np.ndarray) -> str:
    digest = hashlib.sha256(repr((_REVISION, settings, [(a.shape, a.dtype.str) for a in arrays])).encode())
    for array in arrays:
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()[:40]


def cached(path: Path, compute: Callable[[], np.ndarray]) -> np.ndarray:
    """The array at `path`, computed if it is missing or damaged. A place that cannot be written only costs time."""
    with contextlib.suppress(OSError, ValueError, EOFError):
        return np.load(path)
    array, buffer = compute(), io.BytesIO()
    np.save(buffer, array)
    with contextlib.suppress(InputError):
        write_atomically(path, buffer.getvalue(), durable=False)
    return array


def prune() -> None:
    """Drop the oldest feature rows past `MAX_BYTES`."""
    with contextlib.suppress(OSError):
        total = 0
        for status, path in sorted(((p.stat(), p) for p in folder().glob("*.npy")), key=lambda e: -e[0].st_mtime):
            if (total := total + status.st_size) > MAX_BYTES:
                path.unlink()
