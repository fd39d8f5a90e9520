"""A recording's waveforms and spectra as bytes: the length of a JSON header, the header, then the arrays."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from pydantic_core import to_json

from lifeleft.data.indicators import Quantity
from lifeleft.data.signals import Signal, Spectrum, Waveform
from lifeleft.errors import DamagedFileError
from lifeleft.fleet.store.database import Database

_KINDS: dict[str, Any] = {"Waveform": Waveform, "Spectrum": Spectrum}
_ALIGNMENT = 8  # bytes, so that the arrays can be used where they lie


def encode(signals: Sequence[Signal]) -> bytes:
    header, arrays = [], []
    for signal in signals:
        fields, shapes = {}, {}
        for name, value in signal._asdict().items():
            if isinstance(value, np.ndarray):
                arrays.append(np.ascontiguousarray(value).data)
                shapes[name] = value.dtype.str, value.shape
            else:
                fields[name] = value
        header.append((type(signal).__name__, fields, shapes))
    text = to_json(header, inf_nan_mode="constants")
    text += b" " * (-len(text) % _ALIGNMENT)
    return b"".join([len(text).to_bytes(_ALIGNMENT, "little"), text, *arrays])


def decode(content: bytes) -> tuple[Signal, ...]:
    offset = _ALIGNMENT + int.from_bytes(content[:_ALIGNMENT], "little")
    signals = []
    for kind, fields, shapes in _header(content[_ALIGNMENT:offset]):
        arrays = {}
        for name, (dtype, shape) in shapes.items():
            arrays[name] = np.ndarray(shape, dtype, content, offset)
            offset += arrays[name].nbytes
        signals.append(_KINDS[kind](**fields, **arrays))
    return tuple(signals)


@lru_cache(maxsize=256)
def _header(text: bytes) -> list[Any]:
    header = json.loads(text)
    for _, fields, _ in header:
        fields.update(channels=tuple(fields["channels"]), quantity=Quantity(fields["quantity"]))
    return list(header)


def digest_of(signals: Sequence[Signal]) -> bytes:
    """Of the samples alone."""
    digest = hashlib.sha256()
    for signal in signals:
        digest.update(np.ascontiguousarray(signal.values).data)
    return digest.digest()[:16]


@dataclass(frozen=True)
class StoredSource:
    """Signals that stay in the store until they are called for. A worker opens the store for itself."""

    store: Database | Path
    number: int | None
    damage: str | None = None
    """Why its file could not be read."""

    def __call__(self) -> tuple[Signal, ...]:
        database = self.store if isinstance(self.store, Database) else _opened(self.store)
        if self.number is None or (content := database.read_raw(self.number)) is None:
            raise DamagedFileError(self.damage or "a recording that has just been withdrawn or thinned")
        return decode(content)

    def __reduce__(self) -> tuple[type, tuple[Path, int | None, str | None]]:
        folder = self.store.path.absolute().parent if isinstance(self.store, Database) else self.store
        return StoredSource, (folder, self.number, self.damage)


_opened = lru_cache(maxsize=1)(Database)
