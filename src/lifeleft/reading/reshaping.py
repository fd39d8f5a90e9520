"""Giving a time column to a table that has its times elsewhere: in its header, in several columns, or in its name."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from lifeleft.data.options import ReadOptions
from lifeleft.reading.columns import is_date, meanings_of
from lifeleft.reading.dates import date_in_name
from lifeleft.reading.formats.contents import Block, Column
from lifeleft.reading.names import dated_name

_DATE_PARTS = ("year", "month", "day", "hour", "minute", "second")


def with_time_column(block: Block, path: Path | None, options: ReadOptions) -> Block:
    """A lone row with no time was taken when the file, or its name, says."""
    if dated := dated_columns(block):
        return _unpivoted(block, dated)
    if any(meaning.kind == "time" for meaning in meanings_of(block, options)):
        return block
    parts = {column.name.lower(): column for column in block.columns if column.numeric}
    if parts.keys() >= set(_DATE_PARTS[:3]):
        return _from_parts(block, [parts.get(name) for name in _DATE_PARTS])
    start = block.start or (date_in_name(dated_name(path))[0] if path else None)
    if start and len(block.columns[0].values) == 1:
        return replace(block, columns=[Column("time", pl.Series([start])), *block.columns])
    return block


def dated_columns(block: Block) -> list[Column]:
    """Those of a route's sheet, which has a row for each point and a column for each round."""
    if all(column.numeric for column in block.columns):
        return []
    return [column for column in block.columns if column.numeric and is_date(column.name)]


def _unpivoted(block: Block, dated: list[Column]) -> Block:
    count = len(dated[0].values)
    rows = np.tile(np.arange(count), len(dated))
    keys = [column._replace(values=column.values[rows]) for column in block.columns if not column.numeric]
    times = Column("time", pl.Series(np.repeat([column.name for column in dated], count)))
    values = Column("value", np.concatenate([column.values for column in dated]), dated[0].unit)
    return replace(block, columns=[*keys, times, values], cut_off=False)


def _from_parts(block: Block, parts: list[Column | None]) -> Block:
    numbers = (pl.lit(pl.Series(each.values)).cast(pl.Int32, strict=False) if each else pl.lit(0) for each in parts)
    times = pl.select(pl.format("{}-{}-{} {}:{}:{}", *(each.cast(pl.String).str.zfill(2) for each in numbers)))
    others = [column for column in block.columns if not any(column is each for each in parts)]
    return replace(block, columns=[Column("time", times.to_series()), *others])
