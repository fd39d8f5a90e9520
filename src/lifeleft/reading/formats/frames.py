"""Parquet files and data frames."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from lifeleft.data.options import ReadOptions
from lifeleft.reading.formats.contents import Block, Column, check_size, labelled
from lifeleft.reading.formats.parquet_footer import value_count


def from_frame(frame: Any) -> Block:
    """A Polars or pandas data frame, or a dict of columns."""
    if not isinstance(frame, pl.DataFrame):
        if getattr(getattr(getattr(frame, "index", None), "dtype", None), "kind", None) == "M":
            frame = frame.reset_index(names="time")
        arrays = {str(name): np.asarray(frame[name]) for name in frame}
        frame = pl.DataFrame({name: _for_polars(values) for name, values in arrays.items()})
    return Block([column for series in frame.get_columns() for column in _columns(series.name, series)])


def _for_polars(values: np.ndarray) -> np.ndarray:
    return values.astype(
        {"O": "U", "M": "datetime64[us]", "m": "timedelta64[us]"}.get(values.dtype.kind, values.dtype.str)
    )


def _columns(name: str, series: pl.Series) -> Iterator[Column]:
    kind = series.dtype
    if kind == pl.Duration:
        yield labelled(name, series.dt.total_nanoseconds().to_numpy() / 1e9, "s")
    elif kind == pl.Struct:
        for field in series.struct.unnest():
            yield from _columns(f"{name} {field.name}", field)
    elif isinstance(kind, pl.List | pl.Array) and kind.inner.is_numeric():
        lists = series.cast(pl.List(kind.inner))
        ends = lists.list.len().fill_null(0).cum_sum().to_numpy()
        flat = lists.filter(lists.list.len() > 0).explode().to_numpy()
        yield labelled(name, np.fromiter(np.split(flat, ends[:-1]), object))
    elif kind.is_numeric() or kind == pl.Boolean:
        yield labelled(name, series.cast(pl.Float64).to_numpy())
    elif kind in (pl.Datetime, pl.Date):
        yield labelled(name, series)
    elif kind in (pl.String, pl.Categorical, pl.Enum, pl.Time):
        yield labelled(name, series.cast(pl.String))
    else:
        yield Column(name, pl.Series(dtype=pl.String).clear(len(series)))


def read_parquet(path: Path, options: ReadOptions) -> list[Block]:
    check_size(value_count(path))
    return [from_frame(pl.read_parquet(path, glob=False))]
