"""The main trend as a small picture that needs no script, for notebooks."""

from typing import NamedTuple

import numpy as np

from lifeleft.report import plots
from lifeleft.report.sheet import Sheet
from lifeleft.report.timeline import Timeline

_WIDTH, _HEIGHT = 560, 110


class Sparkline(NamedTuple):
    lines: list[tuple[str, str, str]]
    """Each one's name, colour and SVG points."""
    low: float
    high: float
    """The values at its foot and its top."""
    width: int = _WIDTH
    height: int = _HEIGHT


def of_sheet(sheet: Sheet) -> Sparkline | None:
    """None with fewer than two readings."""
    if not (trend := sheet.main):
        return None
    rows = Timeline(sheet).rows
    rows = rows[sheet.usable[rows] & np.isfinite(trend.values[rows])]
    if len(rows) < 2:
        return None
    drawn = {
        "baseline": (plots.GREY, trend.baseline[rows]),
        "degrading level": (plots.AMBER, trend.degrading[rows]),
        "critical level": (plots.RED, trend.critical[rows]),
        "measured": (plots.BLUE, trend.values[rows]),
    }
    columns = [values for _, values in drawn.values()]
    low, high = float(np.nanmin(columns, initial=0)), float(np.nanmax(columns))
    x = np.interp(sheet.times_s[rows], sheet.times_s[[0, -1]], [0, _WIDTH])
    lines = []
    for name, (colour, values) in drawn.items():
        known = np.isfinite(values)
        y = np.interp(values[known], [low, high], [_HEIGHT, 0])
        if known.any():
            lines.append((name, colour, " ".join(map("{:.1f},{:.1f}".format, x[known], y))))
    return Sparkline(lines, low, high)
