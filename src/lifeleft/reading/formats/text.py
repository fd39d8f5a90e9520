"""CSV, TSV and plain text."""

import os
import re
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from lifeleft.data.options import ReadOptions
from lifeleft.errors import DamagedFileError
from lifeleft.reading.formats.cells import as_iso_dates, as_numbers
from lifeleft.reading.formats.contents import MAX_VALUES, Block, Column, check_size, labelled
from lifeleft.reading.formats.layout import HEAD_LINES, Layout, find_layout
from lifeleft.reading.formats.preamble import facts_in

_LARGE_BYTES = 2**22
_HEAD_BYTES = 2**16  # the layout is found in no more than this, unless it is under ten lines
_FIGURES = re.compile(rb"\d+")
_QUOTED = re.compile(rb'(?<![^,;\t\n])"(?:[^"]|""){0,4096}+"(?![^,;\t\r\n])')


class _Template(NamedTuple):
    """How the file before this one was laid out. A folder's files are nearly always alike, so it is tried first."""

    head: bytes
    layout: Layout
    block: Block


_templates: dict[tuple[Path, str | None], _Template] = {}


def decode(data: bytes) -> str:
    from charset_normalizer import from_bytes

    found = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if found is None:
        raise DamagedFileError("it is not text in UTF-8, UTF-16 or Windows-1252")
    return str(found)


def read(path: Path, options: ReadOptions) -> list[Block]:
    if path.stat().st_size > _LARGE_BYTES and (block := _streamed(path, options)):
        return [block]
    return _read(path.read_bytes(), path.parent, options)


def read_beginning(path: Path, options: ReadOptions) -> list[Block]:
    """The lines above the table, and some hundred rows."""
    with path.open("rb") as file:
        data = b"".join(islice(file, HEAD_LINES))
    return _read(data, path.parent, options) if data.isascii() and b"\0" not in data else read(path, options)


def _read(data: bytes, folder: Path, options: ReadOptions) -> list[Block]:
    key = (folder, options.decimal)
    if (template := _templates.get(key)) and (block := _like(template, data)):
        return [block]
    blocks, layout = _parse(data if data.isascii() else decode(data).encode(), options)
    first = blocks[0]
    if set(layout.kinds) == {"number"} and len(blocks) == 1 and not any(c.unreadable for c in first.columns):
        if len(_templates) > 64:
            _templates.clear()
        empty = replace(first, columns=[column._replace(values=None) for column in first.columns], cut_off=False)
        _templates[key] = _Template(_head(data, layout.first_row), layout, empty)
    return blocks


def parse(text: str, options: ReadOptions) -> list[Block]:
    return _parse(text.encode(), options)[0]


def _like(template: _Template, data: bytes) -> Block | None:
    """A clean file under the template's head, or under one that differs only in its figures, such as the date."""
    layout = template.layout
    head = template.head if data.startswith(template.head) else _head(data, layout.first_row)
    if head != template.head:
        named = head.splitlines()[layout.header_row :] == template.head.splitlines()[layout.header_row :]
        if not (named and head.isascii() and _FIGURES.sub(b"", head) == _FIGURES.sub(b"", template.head)):
            return None
    if (cells := _typed(data, layout, True)) is None:
        return None
    if head != template.head:
        return _block(head, cells, layout, unterminated=data[-1] != 10)
    columns = [c._replace(values=each.to_numpy()) for c, each in zip(template.block.columns, cells, strict=True)]
    return replace(template.block, columns=columns, unterminated=data[-1] != 10)


def _head(data: bytes, lines: int, most_bytes: int | None = None) -> bytes:
    end = 0
    for number in range(lines):
        end = data.find(b"\n", end) + 1 or len(data)
        if end == len(data) or (most_bytes and end > most_bytes and number >= 10):
            break
    return data[:end]


def _layout_of(data: bytes, options: ReadOptions) -> Layout:
    lines = _head(data, HEAD_LINES, _HEAD_BYTES).decode().split("\n")
    return find_layout([line.rstrip("\r") for line in lines], options.decimal)


def _streamed(path: Path, options: ReadOptions) -> Block | None:
    """A large and clean file, without its text ever being in memory whole."""
    with path.open("rb") as file:
        first = file.read(_LARGE_BYTES).rpartition(b"\n")[0] + b"\n"
        file.seek(-1, os.SEEK_END)
        terminated = file.read() == b"\n"
    if b"\0" in first or first.count(b"\n") < 16:  # UTF-16, or long rows
        return None
    first = _head(first, HEAD_LINES)
    first = first if first.isascii() else decode(first).encode()
    if _without_breaks_in_cells(first) != first:
        return None
    layout = _layout_of(first, options)
    if path.stat().st_size * len(layout.kinds) > MAX_VALUES and len(layout.kinds) > 8:
        with path.open("rb") as file:
            lines = sum(
                np.count_nonzero(np.frombuffer(part, np.uint8) == 10) for part in iter(partial(file.read, 2**20), b"")
            )
        check_size(int(lines) * len(layout.kinds))
    cells = _typed(path, layout, terminated)
    return _block(_head(first, layout.first_row), cells, layout, unterminated=not terminated) if cells else None


def _parse(data: bytes, options: ReadOptions) -> tuple[list[Block], Layout]:
    if not data or data.isspace():
        raise DamagedFileError("it is empty")
    data = data if b"\n" in data else data.replace(b"\r", b"\n")
    data = _without_breaks_in_cells(data)
    if (tables := _annotated_tables(data)) not in ([], [data]):
        parsed = [_parse(table, options) for table in tables]
        return [block for blocks, _ in parsed for block in blocks], parsed[0][1]
    layout = _layout_of(data, options)
    if len(data) * len(layout.kinds) > MAX_VALUES:  # short rows are filled out to the full width
        check_size(data.count(b"\n") * len(layout.kinds))
    if (cells := _typed(data, layout, data[-1] == 10)) is not None:
        return [_block(_head(data, layout.first_row), cells, layout, unterminated=data[-1] != 10)], layout
    blocks = []
    for section in _sections(data, layout):
        head = _head(section, layout.first_row)
        cells, cut_off = _cells(section[len(head) :].decode(), layout)
        blocks.append(replace(_block(head, cells, layout, unterminated=section[-1] != 10), cut_off=cut_off))
    return blocks, layout


def _without_breaks_in_cells(data: bytes) -> bytes:
    """A spreadsheet saves a heading or a remark of two lines within quotes."""
    if not any(line.count(b'"') % 2 for line in _head(data, HEAD_LINES).split(b"\n")):
        return data
    return _QUOTED.sub(lambda cell: b" ".join(cell[0].splitlines()), data)


def _annotated_tables(data: bytes) -> list[bytes]:
    """InfluxDB begins again, after an empty line, wherever the columns or their types change."""
    if not data.startswith((b"#group", b"#datatype", b",result,table")):
        return [data]
    tables = re.split(rb"(?<=\n)\r?\n(?=#group|#datatype|,result,table)", data)
    return [table for table in tables if re.search(rb"\n,[^,]*,\d", table)]


def _sections(data: bytes, layout: Layout) -> list[bytes]:
    """A logger that appends to its file writes the lines above the table again before each burst."""
    above = _head(data, layout.header_row).split(b"\n")[:-1]
    if not any(line.strip(b" ,;\t\r#") for line in above):
        return [data]
    pattern = b"\n".join(re.sub(rb"\d+", rb"\\d+", re.escape(line)) for line in above)
    starts = [match.start() for match in re.finditer(b"(?m)^" + pattern + b"$", data)]
    return [data[start:stop] for start, stop in zip(starts, [*starts[1:], None], strict=True)]


def _block(head: bytes, cells: list[pl.Series], layout: Layout, *, unterminated: bool) -> Block:
    facts = facts_in(head.decode().splitlines()[: layout.header_row])
    columns: list[Column] = []
    for number, (kind, values) in enumerate(zip(layout.kinds, cells, strict=True)):
        if kind == "missing" and values.null_count() == len(values):
            continue
        column = labelled(layout.names[number] if layout.names else str(number + 1), values, layout.units[number])
        if not (columns or column.unit) and kind == "number":
            column = column._replace(unit=facts.x_unit)
        if values.dtype == pl.Float64:
            column = column._replace(values=values.to_numpy())
        elif kind == "number":
            column = as_numbers(column, layout.decimal_comma)
        elif kind != "date" and _turns_to_numbers(values):
            column = as_numbers(column, layout.decimal_comma or (layout.separator == ";" and _has_commas(values)))
        columns.append(column)
    return Block(
        columns,
        rate_hz=facts.rate_hz,
        start=facts.start,
        rpm=facts.rpm,
        unit=facts.unit,
        title=facts.title,
        unterminated=unterminated,
    )


def _turns_to_numbers(cells: pl.Series) -> bool:
    """Whether a column that is empty or holds words at first is mostly numbers further down."""
    sample = (cells.drop_nulls() if cells.has_nulls() else cells).gather_every(len(cells) // 512 + 1)
    return sample.cast(pl.String).str.contains(r"^\s*[-+]?[\d.,]+([eE][-+]?\d+)?\s*$").sum() > len(sample) / 4


def _has_commas(cells: pl.Series) -> bool:
    return bool(cells.cast(pl.String).str.contains(",", literal=True).any())


def _typed(source: bytes | Path, layout: Layout, terminated: bool) -> list[pl.Series] | None:
    """The columns in one pass, if there is nothing below the head but whole rows of plain numbers and text."""
    grid = set(layout.kinds) == {"number"}
    if not grid and (layout.separator == " " or layout.padded or "number" not in layout.kinds):
        return None
    # Polars would take 1.480 for a decimal fraction even where a comma marks those.
    number = pl.Float64 if grid or not layout.decimal_comma else pl.String
    settings: dict[str, Any] = {
        "skip_lines": layout.first_row,
        "has_header": False,
        "separator": layout.separator,
        "decimal_comma": layout.decimal_comma,
        "schema": {str(n): number if kind == "number" else pl.String for n, kind in enumerate(layout.kinds)},
    }
    try:
        if isinstance(source, bytes):
            cells = pl.read_csv(source, **settings).get_columns()
        else:
            cells = _compactly(pl.scan_csv(source, glob=False, **settings), layout)
    except pl.exceptions.PolarsError:
        return None
    if not len(cells[0]):
        return None
    if not any(each.has_nulls() for each in cells):
        return cells if number is pl.Float64 or not _repeats_header(cells, layout) else None
    if grid or not terminated:
        return None
    # A row with no number at all may be blank, a comment or a footer.
    numbers = pl.DataFrame([each for each, kind in zip(cells, layout.kinds, strict=True) if kind == "number"])
    empty = numbers.select(pl.all_horizontal(pl.all().is_null())).to_series()
    stamps = cells[layout.kinds.index("date") if "date" in layout.kinds else 0].filter(empty).cast(pl.String)
    is_plain = stamps.str.contains(r"^\W?\d").fill_null(False).all()
    return cells if is_plain and (number is pl.Float64 or not _repeats_header(cells, layout)) else None


def _compactly(scan: pl.LazyFrame, layout: Layout) -> list[pl.Series]:
    """With names as codes and ISO dates as numbers, a piece at a time. A date spelled otherwise is an error."""
    conversions = []
    for number, kind in enumerate(layout.kinds):
        if kind == "text":
            conversions.append(pl.col(str(number)).cast(pl.Categorical(pl.Categories.random())))
        elif kind == "date" and (dates := as_iso_dates(str(number), layout.examples[number], strict=True)) is not None:
            conversions.append(dates)
    return scan.with_columns(conversions).collect(engine="streaming").get_columns()


def _repeats_header(cells: list[pl.Series], layout: Layout) -> bool:
    place = layout.kinds.index("number")
    return bool(layout.names) and bool((cells[place] == layout.names[place]).any())


def _cells(body: str, layout: Layout) -> tuple[list[pl.Series], bool]:
    """The columns as text, without blank rows, comments, repeated headers and footers; and if the last row is cut."""
    body = (re.sub(r"(?m)^[ \t]*#(?!N/A).*\n?", "", body) if "#" in body else body).rstrip("\x1a")
    if layout.separator == " ":
        body = re.sub(r"(?m)^ | $", "", re.sub(r"[ \t\r]+", " ", body))
    if layout.padded:
        body = re.sub(rf'(?<={re.escape(layout.separator)}) +"', '"', body)
    frame = pl.read_csv(
        body.encode(),
        has_header=False,
        separator=layout.separator,
        schema=dict.fromkeys(map(str, range(len(layout.kinds))), pl.String),
        truncate_ragged_lines=True,
        raise_if_empty=False,
    ).select(pl.all().str.strip_chars().replace("", None))
    frame = frame.filter(pl.any_horizontal(pl.all().is_not_null()))
    valued = [number for number, kind in enumerate(layout.kinds) if kind in ("number", "date")]
    if layout.names:
        place = layout.kinds.index("date") if "date" in layout.kinds else valued[-1]
        frame = frame.filter(pl.nth(place).ne_missing(layout.names[place] or "\0"))
    leading = frame[:, valued[0]].tail(8).fill_null("0").str.contains(r"(?i)^(\W{0,2}\d|nan|\w+,? \d\d?\b.*\d\d)")
    footer = next((count for count, is_data in enumerate(leading.reverse()) if is_data), 0)
    last_line = body[body.rfind("\n") + 1 :]
    cut_off = not footer and bool(last_line.strip()) and last_line.count(layout.separator) < valued[-1]
    return frame.head(len(frame) - footer).get_columns(), cut_off
