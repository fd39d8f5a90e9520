"""Finding the table in delimited text: its separator, decimal mark, header and first row."""

import csv
import re
from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from lifeleft.data.units import is_unit
from lifeleft.errors import DamagedFileError, InputError
from lifeleft.reading.formats.cells import MISSING, WITH_UNIT

HEAD_LINES = 400
_NUMBER = re.compile(r"'?[-+\u2212]?(\d[\d.,' \u00a0\u202f]*|[.,]\d+)([eE][-+]?\d+)?|[-+]?inf")
_DATE = re.compile(
    r"'?(\w+,? )?(\d{1,4}[-/. ]+\w{1,9}[-/., ]+\d{2,4}|[A-Za-z]{3,9}\.? \d\d?\w*,? \d{4}|"
    r"\d+:\d\d(?!:\w\w:\w\w:)|\d{8}T)"
)
_NO_UNITS = ("", "-", "[-]", "unit", "units", "uom", "ts", "rn")  # the last two are a Campbell logger's first columns'
_SUMMARIES = re.compile("(Smp|Avg|Max|Min|Std|Tot|TMx|TMn)+")  # the row below the units in a Campbell logger's file


class Layout(NamedTuple):
    separator: str
    """A space stands for any run of blanks."""
    decimal_comma: bool
    first_row: int
    kinds: list[str]
    """For each column: number, date, text or missing."""
    names: list[str]
    units: list[str]
    examples: list[str]
    """A row."""
    header_row: int
    """Where the names begin, or `first_row` if there are none."""
    padded: bool
    """Whether blanks stand between a separator and a quote."""


@lru_cache(maxsize=4096)
def kind_of(cell: str) -> str:
    if cell.lower() in MISSING:
        return "missing"
    number = _NUMBER.fullmatch(cell)
    if _DATE.match(cell) and not (number and not re.match(r"\d\d?\.\d\d?\.|\d{4}\.\d\d\.", cell)):
        return "date"
    # "0.2 mm/s" is a reading, but "2H", "101A" and "1 (g)" are names.
    with_unit = (
        not number and re.search(r"\d[ .,]|\d[°%]", cell) and cell[-1] not in ")]" and re.fullmatch(WITH_UNIT, cell)
    )
    return "number" if number or (with_unit and is_unit(with_unit[2])) else "text"


def find_layout(lines: list[str], decimal: str | None) -> Layout:
    """Work from the last of the file's first lines, which are surely data, up to the header."""
    sample = [line for line in lines if re.search(r"\d", line) and not line.lstrip().startswith("#")]
    sample = sample[len(sample) // 2 :][-40:]
    if not sample:
        raise DamagedFileError("it holds no numbers")
    separator = _separator(sample, lines, decimal)
    rows, tail = _split(lines, separator), _split(sample, separator)
    width = Counter(map(len, tail)).most_common(1)[0][0]
    tail = [row for row in tail if len(row) == width][-max(4, 2000 // width) :]
    counted = [
        Counter(kind for cell in cells if (kind := kind_of(cell)) != "missing") for cells in zip(*tail, strict=True)
    ]
    # A column of numbers in an unknown spelling must be refused by name, not dropped as text.
    kinds = [
        "number"
        if 4 * count["number"] > count.total() > count["date"] * 2
        else count.most_common(1)[0][0]
        if count
        else "missing"
        for count in counted
    ]
    valued = [column for column, kind in enumerate(kinds) if kind in ("number", "date")]
    if not valued:
        raise DamagedFileError("it holds no table of numbers")

    def is_data(row: list[str]) -> bool:
        matches = [kind_of(row[c]) == kinds[c] for c in valued if c < len(row) and kind_of(row[c]) != "missing"]
        dated = "date" in kinds and len(row) == width and kind_of(row[kinds.index("date")]) == "date"
        return len(row) > width / 2 and (dated or (bool(matches) and all(matches)))

    def is_header(row: list[str]) -> bool:
        if separator == " " and len(row) != width:  # a sentence
            return False
        cells = (row + [""] * width)[:width]
        # Over a column of dates, a word settles it, though the other names be frequencies or sensors' numbers.
        if "date" in kinds and len(row) == width and kind_of(row[kinds.index("date")]) == "text":
            return sum(map(bool, row)) > width / 2
        words = [kind_of(cells[column]) not in (kinds[column], "missing") for column in valued]
        return any(words) and all(
            word or ((column == 0 or kinds[column] == "date") and not cells[column])
            for word, column in zip(words, valued, strict=True)
        )

    first = next((number for number, row in enumerate(rows) if is_data(row)), None)
    if first is None:
        raise DamagedFileError("it holds no table of numbers")
    if not any(map(is_header, rows[:first])) and len(valued) > 1:
        # A line of metadata can pass for data, but then the header is still to come.
        late = next((number for number, row in enumerate(rows[: first + 8]) if is_header(row)), None)
        first = (
            next((n for n, row in enumerate(rows) if n > late and is_data(row)), first) if late is not None else first
        )
    if first > 1 and is_header(rows[first - 2]) and len(rows[first - 1]) == width == len(rows[first - 2]):
        first -= any(kind_of(rows[first - 1][column]) == kinds[column] for column in valued)  # a row with a bad cell
    above = [number for number in range(first) if any(rows[number])]
    names, units, header = [], [], first
    if len(above) > 2 and _is_units(rows[above[-2]]) and _SUMMARIES.fullmatch("".join(rows[above[-1]])):
        above.pop()
    if len(above) > 1 and _is_units(rows[above[-1]]):
        units = [cell if cell.lower() not in _NO_UNITS else "" for cell in rows[above.pop()]]
    if above and not (width == 1 and re.search(r"[:=]", rows[above[-1]][0])):
        last, upper = rows[above[-1]], rows[above[-2]] if len(above) > 1 else []
        if grouped := _under_groups(upper, last, width):
            names, header = grouped, above[-2]
        elif is_header(last):
            names, header = [last[0].lstrip("#% "), *last[1:]], above[-1]
    if not names and _is_default_header(rows[first]) and any("." in cell for row in tail for cell in row):
        names, first = [cell and str(int(cell) + 1) for cell in rows[first]], first + 1
    return Layout(
        separator,
        _decimal_comma(_numbers(rows[first:], is_data), separator) if not decimal else decimal == "comma",
        first,
        kinds,
        (names + [""] * width)[:width] if names else [],
        (units + [""] * width)[:width],
        tail[-1],
        header,
        any(f'{separator} "' in line for line in sample),
    )


def _numbers(rows: list[list[str]], is_data: Callable[[list[str]], bool]) -> list[str]:
    """The cells that are numbers, without their units, if any of them has a comma."""
    if not any("," in "".join(row) for row in rows):
        return []
    cells = (cell for row in rows if is_data(row) for cell in row if kind_of(cell) == "number")
    return [re.sub(WITH_UNIT, r"\1", cell) if not _NUMBER.fullmatch(cell) else cell for cell in cells]


def _is_units(row: list[str]) -> bool:
    named = [cell for cell in row if cell.lower() not in _NO_UNITS and cell[0] not in "([" and "yy" not in cell.lower()]
    return all(map(is_unit, named))


def _under_groups(upper: list[str], lower: list[str], width: int) -> list[str]:
    """Names that repeat for each sensor, each with its sensor from the row above; none if they are not such."""
    named = [cell for cell in lower if cell]
    if len(set(named)) == len(named) or any(kind_of(cell) != "text" for cell in named) or len(lower) != width:
        return []
    upper = (upper + [""] * width)[:width]
    # A merged cell is saved with its text in its first column.
    groups = [upper[0]]
    for cell in upper[1:]:
        groups.append(cell or groups[-1])
    names = [
        f"{group} {name}".strip() if lower.count(name) > 1 or not name else name
        for group, name in zip(groups, lower, strict=True)
    ]
    return names if len(set(names)) > len(set(lower)) else []


def _is_default_header(row: list[str]) -> bool:
    """pandas heads unnamed columns 0, 1, 2 and so on."""
    cells = row[1:] if not row[0] else row
    return cells == [str(number) for number in range(len(cells))] and len(row) > 1


def _split(lines: list[str], separator: str) -> list[list[str]]:
    if separator == " ":
        # A unit in brackets belongs to the name before it.
        return [re.split(r"(?<![)\]\s])\s+(?![\s(\[])|(?<=[)\]])\s+", line.lstrip("#% \t").rstrip()) for line in lines]
    return [
        [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]
        for line in lines
    ]


def _separator(sample: list[str], lines: list[str], decimal: str | None) -> str:
    def mostly(pattern: str) -> bool:
        return sum(bool(re.search(pattern, re.sub(r'"[^"]*"', "0", line))) for line in sample) > len(sample) / 2

    # A mark may be part of every tag, as in "Pump 1|Speed". The header then has commas, and not that mark.
    headers = [
        line
        for line, below in pairwise(lines)
        if 1 < line.count(",") == below.count(",") and not re.search(r"\d", line) and re.search(r"\d", below)
    ]
    for separator in ";\t|":
        if mostly(re.escape(separator)) and not (headers and separator not in headers[-1]):
            return separator
    number = r"[-+]?[\d.]+(,\d+)?([eE][-+]?\d+)?"
    if mostly(rf"^\s*{number}( +{number})+\s*$") or (mostly(r"\S +\S") and not mostly(",")):
        return " "
    if all(re.fullmatch(r"\s*[-+]?\d+(,\d+)?([eE][-+]?\d+)?\s*", line) for line in sample) and mostly(","):
        return ";" if _one_column(sample, lines, decimal) else ","
    return ","


def _one_column(sample: list[str], lines: list[str], decimal: str | None) -> bool:
    """Whether 12,345 is one number or two."""
    headers = [line for line in lines if re.search(r"[^\W\deE]", line)]
    if decimal:
        return decimal == "comma"
    if any(re.search(r",0\d|^\s*-0,|\d[eE]", line) or "," not in line for line in sample):
        return True
    if headers:
        return "," not in headers[-1]
    raise InputError(
        f"{sample[0].strip()!r} could be one number or two columns; say which with --decimal comma or point"
    )


def _decimal_comma(numbers: list[str], separator: str) -> bool:
    def is_decimal(mark: str, other: str) -> bool:
        sure = re.compile(
            rf"[{mark}](\d\d?|\d{{4,}})$|^\W?0?[{mark}]|\d{{4}}[{mark}]|[{other}].*[{mark}]|[{mark}]\d*[eE]"
        )
        return any(map(sure.search, numbers))

    doubtful = next((number for number in numbers if "," in number), None)
    if doubtful is None or is_decimal(".", ","):
        return False
    if is_decimal(",", ".") or separator == ";":
        return True
    raise InputError(
        f"the comma in {doubtful!r} could mark decimals or thousands; say which with --decimal comma or point"
    )
