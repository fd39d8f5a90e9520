"""Columns of text cells: as numbers, and as codes."""

import re

import numpy as np
import polars as pl

from lifeleft.data import units
from lifeleft.reading.formats.contents import Column

MISSING = ("", "nan", "na", "n/a", "#n/a", "null", "none", "-", "--", "?", "unavailable", "unknown", "no data")
SWITCH = dict.fromkeys(("on", "true", "yes", "run", "running", "started", "ein", "an"), 1.0) | dict.fromkeys(
    ("off", "false", "no", "stop", "stopped", "standby", "idle", "not running", "aus"), 0.0
)
WITH_UNIT = r"^([-+]?[\d.,]*\d(?:[eE][-+]?\d+)?)\s*([^\d\s.,:/+-].{0,11})$"
_ISO = re.compile(r"\d{4}-\d\d-\d\d([ T])\d\d:\d\d(:\d\d(\.\d+)?)?(Z?)")


def as_iso_dates(column: str, like: str, *, strict: bool = False) -> pl.Expr | None:
    """The quick way with cells that are all spelled as this one, if it is of ISO 8601."""
    if not (iso := _ISO.fullmatch(like)):
        return None
    layout = f"%Y-%m-%d{iso[1]}%H:%M{':%S' * bool(iso[2])}{'%.f' * bool(iso[3])}{iso[4]}"
    dates = pl.col(column).str.to_datetime(layout, time_unit="us", strict=strict)
    return dates.dt.replace_time_zone("UTC") if iso[4] else dates


def coded(cells: pl.Series) -> tuple[np.ndarray, pl.Series]:
    """A code for each cell, and the text for each code. Work on the few distinct texts then serves every row."""
    if isinstance(cells.dtype, pl.Categorical) and not cells.dtype.categories.is_global():
        distinct = cells.dtype.categories.to_series()
        return cells.to_physical().fill_null(len(distinct)).to_numpy(), distinct.extend(pl.Series([""]))
    text = cells.cast(pl.String).fill_null("")
    distinct = text.unique(maintain_order=True)
    return text.cast(pl.Enum(distinct)).to_physical().to_numpy(), distinct


def as_numbers(column: Column, decimal_comma: bool = False) -> Column:
    """Numbers in any spelling, with units after them or not, and words such as ON and OFF as 1 and 0."""
    cells = column.values.cast(pl.String)
    if decimal_comma:  # a point then groups thousands, so such a cell must not pass
        values = cells.str.replace(".", "_", literal=True).str.replace(",", ".", literal=True).cast(float, strict=False)
    else:
        values = cells.cast(float, strict=False)
    if values.null_count() == cells.null_count():
        return column._replace(values=values.to_numpy())
    rows = (values.is_null() & cells.is_not_null()).arg_true().to_numpy()
    codes, odd = coded(cells.gather(rows))
    found, named = _spelled_otherwise(odd, decimal_comma)
    numbers = values.to_numpy(writable=True)
    numbers[rows] = found.to_numpy()[codes]
    unreadable = odd.filter(found.is_null() & ~odd.str.strip_chars().str.to_lowercase().is_in(MISSING))
    column = column._replace(values=numbers, unreadable=unreadable[0] if len(unreadable) else "")
    if not len(distinct := named.drop_nulls().unique()):
        return column
    if len(distinct) == 1 and values.null_count() == len(values):
        return column._replace(unit=distinct[0])
    return column._replace(cell_units=cells.clear(len(cells)).scatter(rows, named.gather(codes)))


def _spelled_otherwise(cells: pl.Series, decimal_comma: bool) -> tuple[pl.Series, pl.Series]:
    """Each cell's number and unit."""
    text = cells.str.normalize("NFKC").str.replace_all("'", "").str.replace("\u2212", "-").str.strip_chars()
    switch = text.str.to_lowercase().replace_strict(SWITCH, default=None, return_dtype=pl.Float64)
    number, unit = text.str.extract_groups(WITH_UNIT).struct.unnest()
    known = unit.is_in([each for each in unit.drop_nulls().unique().head(64) if units.is_unit(each)]).fill_null(False)
    text = number.zip_with(known, text).str.replace_all(" ", "")
    group = r"\." if decimal_comma else ","
    grouped = text.str.contains(rf"^[-+]?[1-9]\d{{0,2}}({group}\d{{3}})+([.,]\d*)?$").fill_null(False)
    text = text.str.replace_all(group, "").zip_with(grouped, text)
    values = (text.str.replace(",", ".") if decimal_comma else text).cast(float, strict=False)
    return values.fill_null(switch), unit.zip_with(known, unit.clear(len(unit)))
