"""How many values a Parquet file declares. Polars tells only the rows, and a row can hold a list of any length.

The footer is a FileMetaData struct of parquet.thrift, in Thrift's compact protocol.
"""

import io
import os
from pathlib import Path
from typing import Any

from lifeleft.errors import DamagedFileError

_ROW_GROUPS, _COLUMNS, _META_DATA, _NUM_VALUES = 4, 1, 3, 5  # the fields that lead to the counts
_TRUE, _FALSE, _BYTE, _I16, _I32, _I64, _DOUBLE, _BINARY, _LIST, _SET, _, _STRUCT = range(1, 13)


def value_count(path: Path) -> int:
    with path.open("rb") as file:
        file.seek(-8, os.SEEK_END)
        size, magic = int.from_bytes(file.read(4), "little"), file.read()
        if magic != b"PAR1":
            raise DamagedFileError("it is cut off, or is no Parquet file; export it again")
        file.seek(-8 - size, os.SEEK_END)
        footer = _value(io.BytesIO(file.read(size)), _STRUCT)
    return sum(column[_META_DATA][_NUM_VALUES] for group in footer[_ROW_GROUPS] for column in group[_COLUMNS])


def _varint(stream: io.BytesIO) -> int:
    number = shift = 0
    while (byte := stream.read(1)[0]) & 0x80:
        number, shift = number | (byte & 0x7F) << shift, shift + 7
    return number | byte << shift


def _value(stream: io.BytesIO, kind: int) -> Any:
    if kind in (_I16, _I32, _I64):
        zigzag = _varint(stream)
        return (zigzag >> 1) ^ -(zigzag & 1)
    if kind in (_LIST, _SET):
        count, inner = divmod(stream.read(1)[0], 16)
        return [_value(stream, inner) for _ in range(_varint(stream) if count == 15 else count)]
    if kind == _STRUCT:
        fields, number = {}, 0
        while header := stream.read(1)[0]:
            step, inner = divmod(header, 16)
            number = number + step if step else _value(stream, _I16)
            fields[number] = inner == _TRUE if inner in (_TRUE, _FALSE) else _value(stream, inner)
        return fields
    size = _varint(stream) if kind == _BINARY else {_TRUE: 1, _FALSE: 1, _BYTE: 1, _DOUBLE: 8}[kind]
    if len(data := stream.read(size)) < size:
        raise DamagedFileError("its footer is cut off; export it again")
    return data
