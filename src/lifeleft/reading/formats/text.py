"""CSV, TSV and plain text."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from lifeleft.data.options import ReadOptions
from lifeleft.errors import DamagedFileError
from lifeleft.reading.formats.contents import Column, Contents, is_unit, labelled
from lifeleft.reading.formats.layout import HEAD_LINES, MISSING, Layout, find_layout

_SEPARATED = r"[\s:=,;|\"]+"
_RATE = re.compile(
    r"(?i)\b(?:sampl\w*[ _]?(?:rate|freq\w*)|fs|rate)(?:[ _]?[(\[]?(k?)(?:hz|"
    rf"s/s)[)\]]?)?{_SEPARATED}(\d[\d.,]*(?:e\+?\d+)?) ?(k?)"
)
_UNIT = re.compile(rf"(?i)\bunits?{_SEPARATED}([^\s,;|\"]+)")
_START = re.compile(
    rf"(?i)\b(?:start\w*|date\w*|time\w*|recorded){_SEPARATED}(\d{{1,4}}[-/.]\w+[-/.]\d+[T ]\d\d?:[\d:.+Z]+)"
)


class _Template(NamedTuple):
    """How the file before this one was laid out. A folder's files are nearly always alike, so it is tried first."""

    head: bytes
    layout: Layout
    contents: Contents


_templates: dict[tuple[Path, str | None], _Template] = {}


def decode(data: bytes) -> str:
    from charset_normalizer import from_bytes

    found = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if found is None:
        raise DamagedFileError("it is not text in UTF-8, UTF-16 or Windows-1252")
    return str(found)


def read(path: Path, options: ReadOptions) -> Contents:
    data, key = path.read_bytes(), (path.parent, options.decimal)
    template = _templates.get(key)
    if template and data.startswith(template.head):
        arrays = _clean_numbers(data, template.layout)
        if arrays is not None:
            columns = zip(template.contents.columns, arrays, strict=True)
            return replace(
                template.contents,
                columns=[column._replace(values=values) for column, values in columns],
                unterminated=data[-1] != 10,
            )
    contents, layout, head = _parse(data.decode() if data.isascii() else decode(data), options)
    if set(layout.kinds) == {"number"} and not contents.cut_off and not any(c.unreadable for c in contents.columns):
        if len(_templates) > 64:
            _templates.clear()
        empty = replace(contents, columns=[column._replace(values=None) for column in contents.columns])
        _templates[key] = _Template(head.encode(), layout, empty)
    return contents


def parse(text: str, options: ReadOptions) -> Contents:
    return _parse(text, options)[0]


def _parse(text: str, options: ReadOptions) -> tuple[Contents, Layout, str]:
    if not text or text.isspace():
        raise DamagedFileError("it is empty")
    text = text if "\n" in text else text.replace("\r", "\n")
    lines = text.split("\n", HEAD_LINES)[:HEAD_LINES]
    layout = find_layout([line.rstrip("\r") for line in lines], options.decimal)
    head = "".join(line + "\n" for line in lines[: layout.first_row])
    arrays, cut_off = _clean_numbers(text.encode(), layout) if set(layout.kinds) == {"number"} else None, False
    if arrays is None:
        cells, cut_off = _cells(text[len(head) :], layout)
        found = [
            _numbers(s, layout) if kind == "number" else (s, "") for s, kind in zip(cells, layout.kinds, strict=True)
        ]
    else:
        found = [(values, "") for values in arrays]
    metadata = "\n".join(layout.preamble)
    unit = stated[1] if (stated := _UNIT.search(metadata)) and is_unit(stated[1]) else ""
    columns: list[Column] = []
    for number, (values, unreadable) in enumerate(found):
        if layout.kinds[number] != "missing" or values.null_count() < len(values):
            label = layout.names[number] if layout.names else str(number + 1)
            column = labelled(label, values, layout.units[number].strip("[-]") and layout.units[number], unreadable)
            columns.append(column._replace(unit=column.unit or unit))
    start = _START.search(metadata)
    return (
        Contents(
            columns, _rate_hz(metadata), start[1] if start else None, cut_off=cut_off, unterminated=text[-1] != "\n"
        ),
        layout,
        head,
    )


def _rate_hz(metadata: str) -> float | None:
    if not (match := _RATE.search(metadata)):
        return None
    number, kilo = match[2].rstrip(",."), bool(match[1] or match[3])
    grouped = not kilo and re.fullmatch(r"\d{1,3}[.,]\d00", number)  # no vibration is sampled at 25.6 Hz
    return float(re.sub("[.,]", "", number) if grouped else number.replace(",", ".")) * (1000 if kilo else 1)


def _clean_numbers(data: bytes, layout: Layout) -> list[np.ndarray] | None:
    """The columns, if there is nothing below the head but a full grid of numbers."""
    try:
        frame = pl.read_csv(
            data,
            skip_lines=layout.first_row,
            has_header=False,
            separator=layout.separator,
            decimal_comma=layout.decimal_comma,
            schema=dict.fromkeys(map(str, range(len(layout.kinds))), pl.Float64),
        )
    except pl.exceptions.PolarsError:
        return None
    columns = frame.get_columns()
    return None if not len(frame) or any(c.has_nulls() for c in columns) else [c.to_numpy() for c in columns]


def _cells(body: str, layout: Layout) -> tuple[list[pl.Series], bool]:
    """The columns as text, without blank rows, comments, repeated headers and footers; and if the last row is cut."""
    body = re.sub(r"(?m)^[ \t]*#(?!N/A).*\n?", "", body).rstrip("\x1a")
    if layout.separator == " ":
        body = re.sub(r"(?m)^ | $", "", re.sub(r"[ \t\r]+", " ", body))
    frame = pl.read_csv(
        re.sub(rf'(?<={re.escape(layout.separator)}) +"', '"', body).encode(),
        has_header=False,
        separator=layout.separator,
        schema=dict.fromkeys(map(str, range(len(layout.kinds))), pl.String),
        truncate_ragged_lines=True,
    ).select(pl.all().str.strip_chars().replace("", None))
    frame = frame.filter(pl.any_horizontal(pl.all().is_not_null()))
    valued = [number for number, kind in enumerate(layout.kinds) if kind in ("number", "date")]
    if layout.names:
        frame = frame.filter(pl.nth(valued[-1]).ne_missing(layout.names[valued[-1]]))
    leading = frame[:, valued[0]].tail(8).fill_null("0").str.contains(r"(?i)^(\W{0,2}\d|nan|\w+,? \d\d?\b.*\d\d)")
    footer = next((count for count, is_data in enumerate(leading.reverse()) if is_data), 0)
    last_line = body[body.rfind("\n") + 1 :]
    cut_off = not footer and bool(last_line.strip()) and last_line.count(layout.separator) < valued[-1]
    return frame.head(len(frame) - footer).get_columns(), cut_off


def _numbers(cells: pl.Series, layout: Layout) -> tuple[Any, str]:
    group = r"\." if layout.decimal_comma else ","
    text = cells.str.normalize("NFKC").str.replace_all("[' ]", "").str.replace("\u2212", "-")
    grouped = text.str.contains(rf"^[-+]?[1-9]\d{{0,2}}({group}\d{{3}})+([.,]\d*)?$").fill_null(False)
    text = text.str.replace_all(group, "").zip_with(grouped, text)
    values = (text.str.replace(",", ".") if layout.decimal_comma else text).cast(pl.Float64, strict=False)
    unreadable = cells.filter(values.is_null() & ~cells.str.to_lowercase().is_in(MISSING).fill_null(True))
    return values.to_numpy(), unreadable[0] if len(unreadable) else ""
