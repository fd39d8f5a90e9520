"""Universal files: the functions of data sets 58 and 58b, in the units of data set 164."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from lifeleft.data import units
from lifeleft.data.options import ReadOptions
from lifeleft.errors import DamagedFileError, InputError
from lifeleft.reading.formats.contents import Block, Column, labelled
from lifeleft.reading.formats.preamble import facts_in

_FUNCTION, _UNITS, _QUALIFIERS = 58, 164, 1858
_PEAKS_PER = {1: 2, 2: 1}  # by the amplitude units of data set 1858: half-peak and peak
_GENERAL, _TIME_RESPONSE, _AUTO_SPECTRUM, _DENSITY, _SPECTRUM = 0, 1, 2, 9, 12
_AXIS_UNITS = {17: "s", 18: "Hz", 19: "rpm", 20: "orders"}
_SI_UNITS = {11: "m/s", 12: "m/s2"}
_OTHER_ORDINATES = {
    2: "stress", 3: "strain", 5: "°C", 6: "heat flux", 8: "displacement", 9: "force", 13: "force", 15: "pressure",
    16: "mass", 19: "rpm", 21: "pressure",
}  # fmt: skip
_DIRECTIONS = {1: "x", 2: "y", 3: "z"}
_ROTATIONS = (4, 5, 6)


def read(path: Path, options: ReadOptions) -> list[Block]:
    """A block for each time response and spectrum."""
    import pyuff

    file = pyuff.UFF(str(path))
    per_metre, scaling, functions = None, 0, []
    for number, kind in enumerate(file.get_set_types()):
        if kind == _UNITS:
            per_metre = file.read_sets(number)["length"]
        elif kind == _QUALIFIERS:  # of the function that follows
            scaling = file.read_sets(number).get("amplitude_units", 0)
        elif kind == _FUNCTION:
            functions.append((file.read_sets(number) | {"peaks_per": _PEAKS_PER.get(scaling)}, per_metre))
            scaling = 0
    if not functions:
        raise DamagedFileError("it holds no data set 58")
    if not re.search(rb"-1\s*$", _tail(path)):
        raise DamagedFileError("it is cut off; copy it again")
    types = (_GENERAL, _TIME_RESPONSE, _AUTO_SPECTRUM, _DENSITY, _SPECTRUM)
    others = [_text(function["id1"]) for function, _ in functions if function["func_type"] not in types]
    if len(others) == len(functions):
        raise InputError(f"it holds no time response or spectrum, but {others[0]!r}; export one of those")
    notes = (f"{len(others)} functions are no time response or spectrum, and are left out",) if others else ()
    usable = [(function, own or per_metre) for function, own in functions if function["func_type"] in types]
    names = _names([function for function, _ in usable])
    return [_block(function, name, own, notes) for name, (function, own) in zip(names, usable, strict=True)]


def _tail(path: Path) -> bytes:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 512))
        return file.read().rstrip(b"\0\x1a")


def _text(field: str) -> str:
    return "" if field.strip().upper() == "NONE" else field.strip()


def _names(functions: list[Mapping[str, Any]]) -> list[str]:
    """Each function's title, if the titles and the measured points go together one to one; else its point."""
    titles = [_text(each["id1"]).split(" : ")[0] for each in functions]
    points = [
        f"{_text(each['rsp_ent_name'])} {each['rsp_node'] or ''} {_DIRECTIONS.get(abs(each['rsp_dir']), '')}".strip()
        for each in functions
    ]
    pairs = set(zip(titles, points, strict=True))
    if all(titles) and len(pairs) == len(set(titles)):
        dated = len({each["id3"] for each in functions}) == len(functions)
        if len(set(points)) == len(pairs) or not (dated and all(points)):
            return titles
    return [point or title or "1" for point, title in zip(points, titles, strict=True)]


def _block(function: Mapping[str, Any], name: str, per_metre: float | None, notes: tuple[str, ...]) -> Block:
    count, kind = function["num_pts"], function["func_type"]
    if len(function["data"]) < count:
        raise DamagedFileError("it is cut off; copy it again")
    positions, values = function["x"][:count], function["data"][:count]
    values = np.abs(values) if np.iscomplexobj(values) else values
    unit, ordinate = _text(function["ordinate_axis_units_lab"]), function["ordinate_spec_data_type"]
    axis_unit = _text(function["abscissa_axis_units_lab"])
    if not (units.in_seconds(axis_unit) or units.is_frequency(axis_unit)):
        axis_unit = _AXIS_UNITS.get(function["abscissa_spec_data_type"], "Hz" if kind > _TIME_RESPONSE else "s")
    power = 2 if kind in (_AUTO_SPECTRUM, _DENSITY) else 1
    if not unit and per_metre and ordinate in _SI_UNITS:
        values, unit = values / per_metre**power, _SI_UNITS[ordinate]
    if kind in (_AUTO_SPECTRUM, _DENSITY) and units.quantity_in(unit):  # these are squares, whatever the label
        unit = f"({unit})²" + "/Hz" * (kind == _DENSITY)
    unit = "rad" if abs(function["rsp_dir"]) in _ROTATIONS else unit or _OTHER_ORDINATES.get(ordinate, "")
    facts = facts_in([_text(function[f"id{line}"]) for line in range(1, 6)] + [function["ordinate_axis_lab"]])
    title = facts.title + " velocity" * (_SI_UNITS.get(ordinate) == "m/s")
    if function["peaks_per"] and kind > _TIME_RESPONSE:
        values, title = values * function["peaks_per"] ** power, f"{title} peak"
    columns, rate_hz, second = [labelled(name, values, unit)], None, units.in_seconds(axis_unit)
    if not second:
        columns.insert(0, Column("frequency", positions, axis_unit))
    elif function["abscissa_spacing"]:
        rate_hz = 1 / (function["abscissa_inc"] * second)
    else:
        columns.insert(0, Column("time", positions, axis_unit))
    start = facts_in([function["id3"]]).start or _text(function["id3"]) or facts.start
    return Block(columns, "", rate_hz, start, positions[0] * (second or 0), facts.rpm, title=title, notes=notes)
