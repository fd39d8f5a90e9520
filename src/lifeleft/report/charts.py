"""Figures as Plotly's plain dictionaries, which need no import of Plotly to build."""

import html
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from lifeleft.data.units import unit_for
from lifeleft.diagnosis import Diagnosis
from lifeleft.evaluation.findings import Picture
from lifeleft.forecast.wording import part_name
from lifeleft.report.sheet import Sheet, Waterfall

Chart = dict[str, Any]

MOST_POINTS = 1200
_BLUE, _GREY, _INK = "#1f5fa8", "#8a94a0", "#1c2430"
_STATE_COLOURS = {"degrading": "#b86e00", "critical": "#c0262d"}
_PART_COLOURS = {"outer_race": "#c0262d", "inner_race": "#7a3db8", "rolling_element": "#0b8065", "cage": "#b86e00"}


def _plain(values: ArrayLike) -> list[Any]:
    """Five figures, as JSON allows them."""
    array = np.asarray(values)
    if array.dtype.kind != "f":
        return [html.escape(each) if isinstance(each, str) else each for each in array.tolist()]
    if array.ndim > 1:
        return [_plain(row) for row in array]
    return [float(f"{value:.5g}") if abs(value) < np.inf else None for value in array.tolist()]


def _line(name: str, x: ArrayLike, y: ArrayLike, colour: str | None = None, width: float = 1.6, **more: Any) -> Chart:
    line = {"width": width, **({"color": colour} if colour else {}), **more.pop("line", {})}
    return {
        "type": "scatter",
        "mode": "lines",
        "name": html.escape(name),
        "x": _plain(x),
        "y": _plain(y),
        "line": line,
        **more,
    }


def _chart(
    traces: list[Chart], x_title: str, y_title: str, *, x: Chart | None = None, y: Chart | None = None, **layout: Any
) -> Chart:
    axis = {"gridcolor": "#e8ebef", "zeroline": False, "automargin": True}
    return {
        "data": traces,
        "layout": {
            "xaxis": {"title": {"text": x_title}, **axis, **(x or {})},
            "yaxis": {"title": {"text": y_title}, **axis, **(y or {})},
            "margin": {"l": 50, "r": 12, "t": 12, "b": 45},
            "legend": {"orientation": "h", "y": 1.01, "yanchor": "bottom", "x": 0, "traceorder": "normal"},
            "font": {"family": "system-ui, sans-serif", "size": 12, "color": _INK},
            "plot_bgcolor": "white",
            **layout,
        },
    }


def _log_axis(values: ArrayLike) -> Chart:
    """With ticks that read as plain numbers."""
    low, high = np.log10([np.nanmin(values), np.nanmax(values)])
    steps = (1,) if high - low > 2.5 else (1, 2, 5) if high - low > 0.8 else (1, 1.2, 1.5, 2, 3, 5, 7)
    ticks = [step * 10.0**power for power in range(int(np.floor(low)) - 1, int(high) + 2) for step in steps]
    return {"type": "log", "tickvals": ticks, "ticktext": [f"{tick:,g}" for tick in ticks]}


def _thinned(table: pl.DataFrame) -> pl.DataFrame:
    """The usable rows; of a long history, each stretch's highest level, so that no peak is lost, and the last."""
    usable = table.filter(pl.col("state") != "unusable")
    if len(usable) <= MOST_POINTS:
        return usable
    row = pl.int_range(pl.len(), dtype=pl.Int64)
    stretches = usable.with_columns(stretch=row * MOST_POINTS // pl.len(), ends=(row == 0) | (row == pl.len() - 1))
    return stretches.filter((row == pl.col("level_g").arg_max()).over("stretch") | pl.col("ends"))


def of_sheet(sheet: Sheet) -> dict[str, Chart]:
    rows, found = _thinned(sheet.table), {}
    if len(rows) > 1:
        size, unit = unit_for(rows["age_s"][-1])
        age, title = rows["age_s"].to_numpy() / size, f"Age, {unit} of running"
        marks = _marks(sheet.table, size)
        if rows["rul_s_p50"].count():
            found["forecast"] = _forecast(rows, age, title, marks, sheet.truth)
        health = [_line("health", age, rows["health"].to_numpy(), _BLUE, showlegend=False)]
        found["health"] = _chart(health, title, "Health, 1 as new", y={"range": [-0.03, 1.05]}, shapes=marks)
        levels = [
            _line(name, age, rows[f"{name}_g"].to_numpy(), colour)
            for name, colour in (("level", _BLUE), ("baseline", _GREY))
        ]
        axis = _log_axis(rows["level_g"].to_numpy()) if rows["level_g"].count() else {}
        found["level"] = _chart(levels, title, "Vibration level, g", y=axis, shapes=marks)
        if sheet.waterfall:
            found["waterfall"] = _waterfall(sheet.waterfall, size, title)
    if sheet.diagnosis and sheet.diagnosis.envelope:
        found["envelope"] = _envelope(sheet.diagnosis)
    if sheet.changes:
        ratios = np.array([*sheet.changes.values()])
        bars = {"type": "bar", "orientation": "h", "y": list(sheet.changes), "x": _plain(ratios - 1), "base": 1}
        bars |= {"text": [f"{ratio:.1f}x" for ratio in ratios], "hoverinfo": "y+text", "marker": {"color": _BLUE}}
        found["changes"] = _chart(
            [bars], "Now, over its value at first", "", y={"autorange": "reversed", "ticksuffix": " "}
        )
    return found


def _marks(table: pl.DataFrame, size: float) -> list[Chart]:
    """A line at each onset and alarm."""
    changes = table.filter(pl.col("state") != "unusable").filter(pl.col("state").ne_missing(pl.col("state").shift()))
    marks: list[Chart] = []
    for age_s, state in changes.select("age_s", "state").tail(40).rows():
        if state in _STATE_COLOURS:
            place = {"type": "line", "x0": age_s / size, "x1": age_s / size, "y0": 0, "y1": 1, "yref": "paper"}
            named = {"name": state, "showlegend": all(mark["name"] != state for mark in marks)}
            marks.append(place | named | {"line": {"color": _STATE_COLOURS[state], "width": 1.5, "dash": "dot"}})
    return marks


def _forecast(rows: pl.DataFrame, age: np.ndarray, title: str, marks: list[Chart], truth: bool) -> Chart:
    size, unit = unit_for(np.nanmedian(rows["rul_s_p50"].to_numpy()))
    left = {level: rows[f"rul_s_p{level:02}"].to_numpy() / size for level in (5, 25, 50, 75, 95)}
    known, traces = np.isfinite(left[50]), []
    stretches = [
        each[known[each]]
        for each in np.split(np.arange(len(age)), np.flatnonzero(np.diff(known)) + 1)
        if known[each[0]]
    ]
    for name, low, high, shade in (("90% interval", 5, 95, 0.13), ("50% interval", 25, 75, 0.25)):
        x = np.concatenate([np.r_[age[each], age[each][::-1], np.nan] for each in stretches])
        y = np.concatenate([np.r_[left[low][each], left[high][each][::-1], np.nan] for each in stretches])
        traces.append(_line(name, x, y, width=0, fill="toself", fillcolor=f"rgba(31,95,168,{shade})", hoverinfo="skip"))
    traces.append(_line("median", age, left[50], _BLUE, 2.2))
    if truth:
        true_left = (rows["age_s"][-1] - rows["age_s"].to_numpy()[:-1]) / size
        traces.append(_line("truth", age[:-1], true_left, _INK, line={"dash": "dash"}))
    return _chart(
        traces,
        title,
        f"Running time left, {unit}",
        y=_log_axis([left[5], left[95]]),
        shapes=marks,
        hovermode="x unified",
    )


def _waterfall(waterfall: Waterfall, size: float, title: str) -> Chart:
    low, high = np.quantile(waterfall.level_db, [0.02, 1])
    heat: Chart = {
        "type": "heatmap",
        "x": _plain(waterfall.age_s / size),
        "y": _plain(waterfall.frequency_hz),
        "z": _plain(waterfall.level_db.T.round(1)),
    }
    heat |= {
        "colorscale": "Viridis",
        "zmin": float(low),
        "zmax": float(high),
        "colorbar": {"title": {"text": "dB"}, "thickness": 10},
    }
    return _chart([heat], title, "Frequency, Hz")


def _envelope(diagnosis: Diagnosis) -> Chart:
    assert diagnosis.envelope
    depth = diagnosis.envelope.depth
    hz = np.arange(len(depth)) * diagnosis.envelope.step_hz
    shown = np.flatnonzero(
        hz <= 3.3 * max([diagnosis.rpm / 12, *(c.expected_hz or c.found_hz or 0 for c in diagnosis.evidence.values())])
    )
    peaks = [part[depth[part].argmax()] for part in np.array_split(shown, min(len(shown), MOST_POINTS))]
    traces, top = [_line("envelope", hz[peaks], depth[peaks], _BLUE, 1.2, showlegend=False)], 1.05 * depth[shown].max()
    for part, comb in diagnosis.evidence.items():
        named = part == diagnosis.fault
        lines = ((comb.found_hz if named else comb.expected_hz) or 0) * np.arange(1, 6 if named else 2)
        lines = lines[lines <= hz[shown[-1]]]
        x, y = np.repeat(lines, 3), np.tile([0, top, np.nan], len(lines))
        traces.append(
            _line(part_name(part), x, y, _PART_COLOURS.get(part, _BLUE), 1.5 if named else 1, line={"dash": "dot"})
        )
    return _chart(traces, "Frequency, Hz", "Modulation depth")


def of_picture(picture: Picture) -> Chart:
    traces = []
    for name, x, y, style in picture.curves:
        if style == "matrix":
            traces.append(
                {
                    "type": "heatmap",
                    "x": _plain(x),
                    "y0": 1,
                    "z": _plain(y.T),
                    "colorscale": "Viridis",
                    "colorbar": {"title": {"text": name}},
                }
            )
        elif style == "bars":
            traces.append({"type": "bar", "name": html.escape(name), "x": _plain(x), "y": _plain(y)})
        else:
            traces.append(
                _line(
                    name,
                    x,
                    y,
                    _INK if name == "truth" else None,
                    1.2,
                    mode="markers" if style == "points" else "lines",
                    marker={"size": 3},
                )
            )
    return _chart(traces, picture.x_label, picture.y_label)
