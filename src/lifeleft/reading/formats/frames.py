"""Parquet, Excel workbooks and data frames."""

import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from lifeleft.data.options import ReadOptions
from lifeleft.reading.formats import text
from lifeleft.reading.formats.contents import Contents, check_size, labelled


def from_frame(frame: Any) -> Contents:
    if not isinstance(frame, pl.DataFrame):
        if getattr(getattr(getattr(frame, "index", None), "dtype", None), "kind", None) == "M":
            frame = frame.reset_index(names="time")
        arrays = {str(name): np.asarray(frame[name]) for name in frame}
        frame = pl.DataFrame({name: _for_polars(values) for name, values in arrays.items()})
    columns = []
    for series in frame.get_columns():
        if series.dtype == pl.Duration:
            columns.append(labelled(series.name, series.dt.total_nanoseconds().to_numpy() / 1e9, "s"))
        elif series.dtype.is_nested():
            columns.append(labelled(series.name, np.stack(series.to_numpy())))
        elif series.dtype.is_numeric():
            columns.append(labelled(series.name, series.cast(pl.Float64).to_numpy()))
        else:
            columns.append(labelled(series.name, series.cast(pl.String)))
    return Contents(columns)


def _for_polars(values: np.ndarray) -> np.ndarray:
    return values.astype(
        {"O": "U", "M": "datetime64[us]", "m": "timedelta64[us]"}.get(values.dtype.kind, values.dtype.str)
    )


def read_parquet(path: Path, options: ReadOptions) -> Contents:
    scan = pl.scan_parquet(path, glob=False)
    check_size(scan.select(pl.len()).collect().item() * len(scan.collect_schema()))
    return from_frame(scan.collect())


def read_workbook(path: Path, options: ReadOptions) -> Contents:
    """The fullest sheet, read as text so that titles, units and blank rows are found as they are in a CSV file."""
    import fastexcel

    with zipfile.ZipFile(path) as archive:
        check_size(sum(entry.file_size for entry in archive.infolist()) // 8)
    book = fastexcel.read_excel(path)
    sheets = (book.load_sheet(name, header_row=None, dtypes="string").to_polars() for name in book.sheet_names)
    fullest = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    flat = fullest.select(pl.all().str.replace_all(r"\s", " "))
    return text.parse(flat.write_csv(include_header=False, separator="\t"), options)
