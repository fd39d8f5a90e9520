"""The time axis that a bearing's charts share: which recordings are drawn, and its alarms and events."""

from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from lifeleft.report import plots
from lifeleft.report.plots import Chart
from lifeleft.report.sheet import Sheet

MOST_POINTS = 1000
LATEST_POINTS = 200
"""Of a longer history, these latest recordings are all drawn, and the earlier ones as an outline."""
EVENTS = {
    "sensor_changed": "sensor changed",
    "rebaselined": "new baseline",
    "cleared": "alarm cleared",
    "greased": "greased",
    "failed": "failed",
    "replaced": "replaced",
}

_STRETCHES = (MOST_POINTS - LATEST_POINTS) // 2
_MOST_MARKS = 40  # of alarms, and of events: more would hide the trend
_GRAIN = 0.005  # a threshold is drawn anew when it has moved by this share, which is about a pixel
_FEW_POINTS = 80  # up to here, each recording gets a dot
_ENDINGS = ("failed", "replaced", "cleared", "rebaselined")  # of an alarm
_SHADES = {"degrading": "rgba(230,150,0,0.13)", "critical": "rgba(192,38,45,0.13)"}
_EVENT_STYLES = {"greased": (plots.GREEN, "dot"), "failed": (plots.RED, "solid"), "replaced": (plots.INK, "solid")}


class Timeline:
    def __init__(self, sheet: Sheet) -> None:
        self.sheet, self.clock = sheet, sheet.clock
        self.thinned = len(sheet.times_s) > MOST_POINTS
        self.rows = self.rows_of(self._usable(sheet.main.values if sheet.main else np.zeros(len(sheet.times_s))))
        self.x = self.clock.places(sheet.times_s[self.rows])
        """One list for all traces, so that a page need hold it only once."""

    def _usable(self, values: np.ndarray) -> np.ndarray:
        return np.where(self.sheet.usable, values, np.nan)

    def rows_of(self, values: np.ndarray) -> np.ndarray:
        """Those that outline the values. They are as many for any values, and lie in the same stretches."""
        if not self.thinned:
            return np.arange(len(values))
        earlier = len(values) - LATEST_POINTS
        return np.append(plots.extremes(values[:earlier], _STRETCHES), np.arange(earlier, len(values)))

    def series(self, name: str, values: np.ndarray, colour: str, **more: Any) -> Chart:
        """A line through the usable recordings. It bridges stops, and readings that come at different times."""
        values = self._usable(values)
        values = values[self.rows_of(values)]
        dots: Chart = (
            {"mode": "lines+markers", "marker": {"size": 5}} if np.isfinite(values).sum() <= _FEW_POINTS else {}
        )
        return plots.line(name, self.x, values, colour, 1.4, connectgaps=True, **dots, **more)

    def dots(self, name: str, values: np.ndarray, colour: str) -> Chart:
        """At the usable recordings where it is above 0."""
        values = self._usable(np.where(values > 0, values, np.nan))
        marker = {"size": 6 if len(self.rows) <= _FEW_POINTS else 3.5, "color": colour}
        return plots.line(name, self.x, values[self.rows_of(values)], mode="markers", marker=marker)

    def left_out(self, values: np.ndarray) -> list[Chart]:
        """Dots for the recordings of a stopped machine or a faulty sensor, if there are any."""
        values = np.where(self.sheet.usable, np.nan, values)
        if not np.isfinite(values).any():
            return []
        dots: Chart = {"mode": "markers", "marker": {"size": 4, "color": "#b9c0c9"}}
        return [plots.line("stopped or faulty", self.x, values[self.rows_of(values)], **dots)]

    def steps(self, name: str, values: np.ndarray, colour: str, dash: str) -> list[Chart]:
        """A baseline or a threshold, if there is one. Where it seldom changes, it is given by its changes alone."""
        values = self._usable(values)
        known = np.flatnonzero(np.isfinite(values))
        if not known.size:
            return []
        if known.size == 1:
            return [self.level(name, values[known[0]], colour)]
        grains = np.rint(values[known] / (_GRAIN * np.median(np.abs(values[known])) or 1))
        changes = np.union1d(known[np.flatnonzero(np.diff(grains)) + 1], known[[0, -1]])
        style: Chart = {"line": {"dash": dash, "shape": "hv"}, "connectgaps": True}
        if len(changes) > len(self.rows) / 4 + 2:
            if self.thinned:  # it follows the speed or the duty, and its outline would hide the trend
                style = {"opacity": 0.45, "connectgaps": True}
            return [plots.line(name, self.x, values[self.rows_of(values)], colour, 1.2, **style)]
        return [plots.line(name, self.clock.places(self.sheet.times_s[changes]), values[changes], colour, 1.2, **style)]

    def level(self, name: str, value: float, colour: str) -> Chart:
        """A fixed level over the whole width."""
        ends = [self.clock.place(time_s) for time_s in self.span_s()]
        return plots.line(name, ends, [value, value], colour, 1.2, line={"dash": "dashdot"}, hoverinfo="skip")

    def span_s(self, first_s: float | None = None) -> tuple[float, float]:
        """From the first recording to the last recording or event, with a margin that a lone one has too."""
        times_s = self.sheet.times_s
        first_s = times_s[0] if first_s is None else first_s
        last_s = max([times_s[-1], *(event.time_s for event in self.sheet.events)])
        margin_s = 0.02 * (last_s - first_s) or min(self.clock.spacing_s, self.clock.unit_s)
        return float(first_s - margin_s), float(last_s + margin_s)

    @cached_property
    def marks(self) -> list[Chart]:
        """A shade over each alarm, and a line at each event."""
        place, states = self.clock.place, self.sheet.table.filter(pl.col("state") != "unusable")
        starts = states.filter(pl.col("state").ne_missing(pl.col("state").shift()))
        later_s = [time_s for time_s, kind in self.sheet.events if time_s > self.sheet.times_s[-1] and kind in _ENDINGS]
        end_s = min(later_s, default=self.span_s()[1])
        spans = starts.select("state", "time_s", until_s=pl.col("time_s").shift(-1, fill_value=end_s))
        shades = [
            {"type": "rect", "name": state, "x0": place(from_s), "x1": place(until_s), "y0": 0, "y1": 1}
            | {"yref": "paper", "fillcolor": _SHADES[state], "line": {"width": 0}, "layer": "below"}
            for state, from_s, until_s in spans.rows()
            if state in _SHADES
        ]
        lines = [
            plots.upright(place(time_s), *_EVENT_STYLES.get(kind, (plots.PURPLE, "dash")), name=EVENTS.get(kind, kind))
            for time_s, kind in self.sheet.events[-_MOST_MARKS:]
        ]
        return plots.named_once(shades[-_MOST_MARKS:] + lines)

    def chart(self, traces: list[Chart], y_title: str, y: Chart, first_s: float | None = None) -> Chart:
        axis = {"type": "date" if self.clock.dated else "linear", "tickangle": 0}
        span = {"range": [self.clock.place(time_s) for time_s in self.span_s(first_s)]}
        return plots.chart(
            traces, self.clock.title, y_title, x=axis | span, y=y, shapes=self.marks, hovermode="closest"
        )
