"""Excel workbooks."""

import re
import zipfile
from dataclasses import replace
from datetime import datetime
from functools import reduce
from pathlib import Path
from xml.etree import ElementTree

import polars as pl

from lifeleft.data.options import ReadOptions
from lifeleft.errors import DamagedFileError, InputError
from lifeleft.reading.formats import text
from lifeleft.reading.formats.contents import Block, check_unpacked

MAX_CELLS = 2**24  # a sheet is unpacked as a full grid, at 32 bytes a cell even where it is empty
_FILLED_CELL = re.compile(rb"""\br\s*=\s*["']([A-Za-z]+)(\d+)["'][^<>]*(?<!/)>""")
_DAY_ZERO = datetime(1899, 12, 30)
_FALSE_LEAP_DAY = 60  # Excel counts a 29 February 1900


def read(path: Path, options: ReadOptions) -> list[Block]:
    """Each visible sheet that holds a table, read as text so that titles and units are found as in a CSV file."""
    import fastexcel

    with zipfile.ZipFile(path) as archive:
        check_unpacked(sum(entry.file_size for entry in archive.infolist()))
        sheets = _visible_sheets(archive)
        for name, member in sheets.items():
            _check_extent(name, archive.read(member))
    book, blocks, errors = fastexcel.read_excel(path), [], []
    for name in sheets:
        sheet = book.load_sheet(name, header_row=None, dtypes="string").to_polars()
        flat = sheet.select(_with_durations(cells.str.replace_all(r"\s", " ")) for cells in sheet)
        try:
            found = text.parse(flat.write_csv(include_header=False, separator="\t"), options)
            blocks += [replace(block, name=name, unterminated=False) for block in found]
        except DamagedFileError as error:
            errors.append(error)
    if not blocks:
        raise errors[0] if errors else DamagedFileError("it has no visible sheet")
    return blocks


def _with_durations(cells: pl.Series) -> pl.Series:
    """A time of day or a duration is read as a date just after 1899, and becomes hours:minutes:seconds again."""
    if not (early := cells.str.contains(r"^(1899|19[0-4]\d)-\d\d-\d\d \d\d:")).any():
        return cells
    days = (cells.str.slice(0, 10).str.to_datetime("%Y-%m-%d", strict=False) - _DAY_ZERO).dt.total_days()
    hours = 24 * (days - (days <= _FALSE_LEAP_DAY)) + cells.str.slice(11, 2).cast(pl.Int64, strict=False)
    durations = hours.cast(pl.String).str.zfill(2) + cells.str.slice(13)
    return durations.zip_with(early.fill_null(False), cells).alias(cells.name)


def _visible_sheets(archive: zipfile.ZipFile) -> dict[str, str]:
    """The name of each, and its member of the archive."""
    links = {
        link.get("Id"): link.get("Target", "")
        for link in ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        if link.get("Type", "").endswith("/worksheet")
    }
    sheets = {}
    for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
        target = links.get(next((value for key, value in sheet.items() if key.endswith("}id")), None))
        if target and sheet.get("state", "visible") == "visible":
            sheets[sheet.get("name", "")] = target[1:] if target.startswith("/") else f"xl/{target}"
    return sheets


def _check_extent(name: str, xml: bytes) -> None:
    """By the cells themselves, since the dimension that a sheet declares may be wrong."""
    letters, rows = b"A", 1
    for cell in _FILLED_CELL.finditer(xml):
        rows = max(rows, int(cell[2]))
        if (len(cell[1]), cell[1].upper()) > (len(letters), letters):
            letters = cell[1].upper()
    if rows * reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0) > MAX_CELLS:
        raise InputError(
            f"sheet {name!r} has cells out to {letters.decode()}{rows}, a grid over the limit of "
            f"{MAX_CELLS // 10**6} million; clear the stray cells, or save it as CSV"
        )
