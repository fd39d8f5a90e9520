"""NumPy and MATLAB files: named arrays, some of them signals and some of them facts."""

import math
import re
import struct
import warnings
import zipfile
import zlib
from collections import ChainMap
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from lifeleft.data.options import RATES_HZ, ReadOptions
from lifeleft.data.quantities import FEATURES, meaning_of
from lifeleft.data.signals import MAX_CHANNELS, MIN_SAMPLES
from lifeleft.data.times import CALENDAR_S, stamp
from lifeleft.errors import DamagedFileError, InputError
from lifeleft.reading.formats.contents import Block, Column, check_size, check_unpacked, labelled

_MOST_CHANNELS_IN_A_MATRIX = 16  # any more rows than this are recordings
_MAT_HEADER_BYTES, _MAT_COMPRESSED = 128, 15
_VALUES_FIELD = r"data|values?|y|y_values|signal|samples"


def read_npy(path: Path, options: ReadOptions) -> list[Block]:
    array = np.load(path, mmap_mode="r")
    check_size(array.size * len(array.dtype.names or "1"))
    return _blocks({name: array[name] for name in array.dtype.names} if array.dtype.names else {"": array})


def read_npz(path: Path, options: ReadOptions) -> list[Block]:
    with zipfile.ZipFile(path) as archive:
        headers = [_npy_header(archive, name) for name in archive.namelist() if name.endswith(".npy")]
    check_size(sum(math.prod(shape) for shape, _, _ in headers))
    check_unpacked(sum(math.prod(shape) * kind.itemsize for shape, _, kind in headers))
    with np.load(path) as arrays:
        names = [name for name, (_, _, kind) in zip(arrays, headers, strict=False) if not kind.hasobject]
        return _blocks({name: arrays[name] for name in names})


def _npy_header(archive: zipfile.ZipFile, name: str) -> tuple[tuple[int, ...], bool, np.dtype]:
    with archive.open(name) as member:
        first = np.lib.format.read_magic(member) == (1, 0)
        return (np.lib.format.read_array_header_1_0 if first else np.lib.format.read_array_header_2_0)(member)


def read_matlab(path: Path, options: ReadOptions) -> list[Block]:
    import h5py
    from pymatreader import read_mat

    hdf5 = h5py.is_hdf5(path)
    (_check_v73 if hdf5 else _check_v5)(path)
    with warnings.catch_warnings(action="ignore"):  # of classes that it cannot read, which are no signals
        variables = read_mat(path)
    return _blocks(_sorted(variables) if hdf5 else variables)


def _check_v73(path: Path) -> None:
    import h5py

    arrays: list[Any] = []
    with h5py.File(path) as file:
        file.visititems(lambda _, item: arrays.append(item) if isinstance(item, h5py.Dataset) else None)
        check_size(sum(array.size or 0 for array in arrays))
        check_unpacked(sum(array.nbytes for array in arrays))


def _check_v5(path: Path) -> None:
    """Each variable is a tag of type and size and then its bytes, and a compressed one begins with such a tag."""
    from scipy.io import whosmat

    check_size(sum(math.prod(shape) for _, shape, kind in whosmat(path) if kind != "sparse"))
    with path.open("rb") as file:
        order, total = {b"IM": "<", b"MI": ">"}.get(file.read(_MAT_HEADER_BYTES)[-2:]), 0
        while order and len(tag := file.read(8)) == 8:
            kind, size = struct.unpack(f"{order}II", tag)
            following = file.tell() + size
            if kind == _MAT_COMPRESSED:
                _, size = struct.unpack(f"{order}II", zlib.decompressobj().decompress(file.read(1024), 8))
            check_unpacked(total := total + size)
            file.seek(following)


def _sorted(value: Any) -> Any:
    """A version 7.3 file keeps no order, and its reader gives another in each run."""
    if isinstance(value, Mapping):
        names = sorted(value, key=lambda name: re.sub(r"\d+", lambda number: number[0].zfill(20), name))
        return {name: _sorted(value[name]) for name in names}
    return [_sorted(item) for item in value] if isinstance(value, list) else value


def _blocks(variables: Mapping[str, Any]) -> list[Block]:
    blocks = list(_struct_blocks("", variables, ChainMap()))
    if not blocks:
        raise DamagedFileError("it holds no signal")
    # A short vector beside a long one is a setting, such as a filter's coefficients.
    signals = [block for block in blocks if _is_signal(block)]
    return signals or [max(blocks, key=lambda block: len(block.columns[0].values))]


def _is_signal(block: Block) -> bool:
    named = any(c.stacked or meaning_of(c.name).kind in (*FEATURES, "rpm", "temperature_c") for c in block.columns)
    return named or len(block.columns[0].values) >= MIN_SAMPLES


def _struct_blocks(path: str, fields: Mapping[str, Any], outer: ChainMap[str, Any]) -> Iterator[Block]:
    """The blocks of one struct, and of those within it. Its scalars are facts about them all."""
    arrays: dict[str, Any] = {}
    scalars: dict[str, Any] = {}
    inner = {}
    for name, value in _with_named_channels(fields).items():
        if isinstance(value, Mapping):
            inner[name] = value
        elif not name.startswith("__") and (array := _array(value)) is not None:
            (arrays if array.ndim else scalars)[name] = array
    # A struct of scalars alone, such as `header`, describes its neighbours.
    described = [_scalars(each) for each in inner.values() if len(_scalars(each)) == len(each)]
    facts = ChainMap({name.lower(): array.item() for name, array in scalars.items()}, *described, outer)
    check_size(sum(part.size for array in arrays.values() for part in (array if array.dtype == object else [array])))
    by_length: dict[int, list[Column]] = {}
    counts = {len(array) for name, array in arrays.items() if _is_of_recordings(name, array)}
    for name, array in arrays.items():
        for column in _columns(name, array, counts):
            by_length.setdefault(len(column.values), []).append(column)
    for columns in by_length.values():
        if shapes := [column.values.shape for column in columns if column.stacked and column.values.ndim == 2]:
            axes = [c for c in by_length.get(shapes[0][1], []) if meaning_of(c.name).kind in ("time", "frequency")]
            columns += [c._replace(values=np.broadcast_to(c.values, shapes[0])) for c in axes if c.numeric]
        if any(column.numeric for column in columns):
            yield _block(path, columns, facts)
    for name, value in inner.items():
        if _is_struct_array(value):
            for number, cells in enumerate(zip(*value.values(), strict=True), 1):
                yield from _struct_blocks(
                    f"{path} {name} {number}".strip(), dict(zip(value, cells, strict=True)), facts
                )
        else:
            yield from _struct_blocks(f"{path} {name}".strip(), value, facts)


def _is_of_recordings(name: str, array: np.ndarray) -> bool:
    """Whether a vector has a rate, speed or date for each recording, rather than a value for each sample."""
    kind = meaning_of(name).kind
    if array.ndim != 1 or array.dtype == object or kind not in ("rate", "rpm", "time"):
        return False
    return kind != "time" or array.dtype.kind in "UM" or bool(array[1] - array[0] >= 1)


def _scalars(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name.lower(): value for name, value in fields.items() if np.isscalar(value)}


def _is_struct_array(value: Any) -> bool:
    """pymatreader gives one as a list for each field."""
    fields = list(value.values()) if isinstance(value, Mapping) else []
    alike = bool(fields) and all(isinstance(each, list) and len(each) == len(fields[0]) for each in fields)
    return alike and any(np.ndim(item) for each in fields for item in each if isinstance(item, np.ndarray))


def _with_named_channels(fields: Mapping[str, Any]) -> dict[str, Any]:
    """A struct array of Name and Data, as dSPACE writes one, becomes an array for each name. Cells become structs."""
    found: dict[str, Any] = {}
    for name, value in fields.items():
        if isinstance(value, list) and value and all(isinstance(item, Mapping) for item in value):
            found |= {f"{name} {number}": item for number, item in enumerate(value, 1)}
            continue
        by_key = {key.lower(): each for key, each in value.items()} if _is_struct_array(value) else {}
        data = next((each for key, each in by_key.items() if re.fullmatch(_VALUES_FIELD, key)), None)
        names = [each if isinstance(each, str) else "" for each in by_key.get("name", ())]
        own_facts = any(re.search("rate|fs|time|date|dt", key) for key in by_key)
        if data is None or not names or own_facts:
            found[name] = value
            continue
        for number, (label, values) in enumerate(zip(names, data, strict=True)):
            unit = by_key.get("unit", by_key.get("units", names))[number]
            unit = f" ({unit})" if isinstance(unit, str) and unit and unit != label else ""
            found[(label or f"{'time' if name == 'X' else name} {number + 1}") + unit] = values
    return found


def _array(value: Any) -> np.ndarray | None:
    if isinstance(value, list) and value and all(isinstance(item, np.ndarray) and item.ndim == 1 for item in value):
        return np.fromiter(value, object) if all(item.dtype.kind in "fiu" for item in value) else None
    if isinstance(value, list) and not all(map(np.isscalar, value)):
        return None
    array = np.squeeze(value)
    return (
        array if array.size and array.dtype.kind in "fiuUM" and (array.ndim < 2 or array.dtype.kind in "fiu") else None
    )


def _block(path: str, columns: list[Column], facts: Mapping[str, Any]) -> Block:
    def fact(pattern: str, kind: Any = int | float) -> Any:
        return next((v for name, v in facts.items() if re.fullmatch(pattern, name) and isinstance(v, kind)), None)

    # In the MFPT files `sr` is the sample rate, and `rate` the shaft's turns a second.
    rate_hz, bare = fact(r"(\w*_)?(fs|sr|sampl\w*(rate|freq\w*))(_?hz)?"), fact(r"rate(_?hz)?")
    rpm = fact(r"\w*rpm|(shaft_?)?speed") or (60 * bare if rate_hz and bare and bare < 2 * RATES_HZ[0] else None)
    step_s = fact(r"dt|delta_?[tx]|increment|sampl\w*(interval|period)")
    start_names = r"start\w*|time\w*|date\w*"
    start = fact(start_names, str)
    if (epoch_s := fact(start_names)) and CALENDAR_S < epoch_s < 4e9:
        start = start or f"{stamp(epoch_s, 'milliseconds')}Z"
    if len(columns) == 1 and re.fullmatch(_VALUES_FIELD, columns[0].name.lower()) and fact("name", str):
        columns = [columns[0]._replace(name=fact("name", str))]
    rate_hz = rate_hz or (1 / step_s if step_s else bare)
    return Block(columns, path, rate_hz, start, rpm=rpm, unit=fact(r"(y_?)?units?", str) or "")


def _columns(name: str, array: np.ndarray, counts: set[int]) -> list[Column]:
    """The short axis is the channels. It is the recordings if it is long, or a vector has a fact for each."""
    if array.dtype.kind in "UM":
        return [Column(name, pl.Series(array.astype("datetime64[us]") if array.dtype.kind == "M" else array))]
    if array.ndim > 3:
        raise InputError(f"an array shaped {array.shape} is neither (sample, channel) nor (recording, sample, channel)")
    # CWRU's X105_DE_time is a signal, and its number differs from file to file.
    name = re.sub(r"^X\d+_(DE|FE|BA)_time$", r"\1", name)
    if array.ndim == 2 and (min(array.shape) in counts or min(array.shape) > _MOST_CHANNELS_IN_A_MATRIX):
        by_column = len(array) >= MIN_SAMPLES and (array.shape[1] < MIN_SAMPLES or counts == {array.shape[1]})
        return [labelled(name or "1", array.T if by_column else array)]
    if array.ndim == 1:
        return [labelled(name or "1", array)]
    channels = np.moveaxis(array, -2 if array.shape[-2] < array.shape[-1] else -1, 0)
    if len(channels) > MAX_CHANNELS:
        raise InputError(f"an array shaped {array.shape} has over {MAX_CHANNELS} channels")
    return [Column(f"{name} {number + 1}".strip(), values) for number, values in enumerate(channels)]
