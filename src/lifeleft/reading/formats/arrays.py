"""NumPy and MATLAB files: named arrays, some of them signals and some of them facts."""

import re
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from lifeleft.data.options import ReadOptions
from lifeleft.data.signals import MAX_CHANNELS
from lifeleft.errors import InputError
from lifeleft.reading.formats.contents import Column, Contents, check_size, labelled


def read_npy(path: Path, options: ReadOptions) -> Contents:
    array = np.load(path, mmap_mode="r")
    return _contents({name: array[name] for name in array.dtype.names} if array.dtype.names else {"": array})


def read_npz(path: Path, options: ReadOptions) -> Contents:
    with zipfile.ZipFile(path) as archive:
        check_size(sum(entry.file_size for entry in archive.infolist()) // 8)
    with np.load(path) as arrays:
        return _contents(dict(arrays))


def read_matlab(path: Path, options: ReadOptions) -> Contents:
    from pymatreader import read_mat

    return _contents(dict(_leaves("", read_mat(path))))


def _leaves(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, list) and not all(np.isscalar(item) for item in value):
        value = {str(number + 1): item for number, item in enumerate(value)}
    if isinstance(value, Mapping):
        for key, item in value.items():
            if not key.startswith("__"):
                yield from _leaves(f"{name}.{key}".lstrip("."), item)
    else:
        yield name, value


def _contents(variables: Mapping[str, Any]) -> Contents:
    arrays = {name: np.squeeze(value) for name, value in variables.items()}

    def fact(pattern: str, kinds: str) -> Any:
        found = (a for name, a in arrays.items() if re.search(pattern, name.lower()) and a.ndim == 0)
        return next((array.item() for array in found if array.dtype.kind in kinds), None)

    rate_hz = fact(r"(^|[._])(fs|sr|rate|sampl\w*(rate|freq\w*))(_?hz)?$", "fiu")
    step_s, unit = fact(r"(^|[._])dt$", "f"), fact(r"(^|[._])units?$", "U") or ""
    signals = {name: array for name, array in arrays.items() if array.ndim and array.dtype.kind in "fiu"}
    longest = max((max(array.shape) for array in signals.values()), default=0)
    columns = [
        column._replace(unit=column.unit or unit)
        for name, array in signals.items()
        if max(array.shape) == longest
        for column in _columns(name, array)
    ]
    start = fact(r"(^|[._])(start\w*|timestamp|date\w*)$", "U")
    return Contents(columns, rate_hz or (1 / step_s if step_s else None), start, fact("rpm$", "fiu"))


def _columns(name: str, array: np.ndarray) -> list[Column]:
    """The short axis is the channels. Two long axes, or three axes, begin with the recordings."""
    if array.ndim > 3:
        raise InputError(f"an array shaped {array.shape} is neither (sample, channel) nor (recording, sample, channel)")
    # CWRU's X105_DE_time is a signal, and its number differs from file to file.
    name = re.sub(r"^X\d+_(DE|FE|BA)_time$", r"\1", name)
    if array.ndim == 1 or (array.ndim == 2 and min(array.shape) > 16):
        return [labelled(name or "1", array)]
    channels = np.moveaxis(array, -2 if array.shape[-2] < array.shape[-1] else -1, 0)
    if len(channels) > MAX_CHANNELS:
        raise InputError(f"an array shaped {array.shape} has over {MAX_CHANNELS} channels")
    return [Column(f"{name} {number + 1}".strip(), values) for number, values in enumerate(channels)]
