"""Charts over time: indicators, the time left and the health."""

import numpy as np

from lifeleft.data.indicators import FAMILIES, Quantity
from lifeleft.data.units import unit_for
from lifeleft.features.sightings import CLEAR
from lifeleft.forecast.trends import Trend
from lifeleft.report import facts, plots
from lifeleft.report.plots import Chart
from lifeleft.report.sheet import Sheet
from lifeleft.report.timeline import Timeline

_MOST_BARS = 6
_VARYING_SPEED = 1.02  # the highest over the lowest; a motor's slip moves it less
_LIMIT_COLOURS = {"zone B": plots.GREEN, "zone C": "#8a6100", "zone D": "#7d1015"}


def trend(timeline: Timeline, of: Trend) -> Chart:
    """In its own unit, with what it was judged against. The axis starts at 0, so that a steady level looks steady."""
    traces = [
        timeline.series("measured", of.values, plots.BLUE, zorder=1),
        *timeline.steps("baseline", of.baseline, plots.GREY, "solid"),
        *timeline.steps("degrading level", of.degrading, plots.AMBER, "dash"),
        *timeline.steps("critical level", of.critical, plots.RED, "dash"),
        *timeline.left_out(of.values),
    ]
    highest = np.nanmax(of.values[timeline.sheet.usable], initial=0)
    next_zone = min(
        (value for name, value in of.limits.items() if name in _LIMIT_COLOURS and value > highest), default=0
    )
    for name, value in of.limits.items():
        if name not in _LIMIT_COLOURS or value <= max(highest, next_zone):  # a zone far above would flatten the trend
            traces.append(
                timeline.level(
                    f"{name} begins" if name in _LIMIT_COLOURS else name, value, _LIMIT_COLOURS.get(name, plots.INK)
                )
            )
    axis = {} if of.indicator.quantity == Quantity.TEMPERATURE else plots.FROM_ZERO
    return timeline.chart(traces, facts.unit_of(of.indicator), axis)


def fault_lines(timeline: Timeline) -> Chart | None:
    """Each part's strength, in the channel where it is highest. Lines come and go, so the points are not joined."""
    traces = []
    for part in reversed(FAMILIES):  # the races are drawn on top
        columns = [each.values for each in timeline.sheet.trends if each.indicator.statistic == part]
        if columns and (np.fmax.reduce(columns)[timeline.sheet.usable] > 0).any():
            traces.append(timeline.dots(facts.family_name(part), np.fmax.reduce(columns), plots.PART_COLOURS[part]))
    if not traces:
        return None
    return timeline.chart([*traces, timeline.level("stands out", CLEAR, plots.GREY)], "Strength", plots.FROM_ZERO)


def speed(timeline: Timeline) -> Chart | None:
    """Only where it varies, since the levels then vary with it."""
    rpm = timeline.sheet.rpm
    running = rpm[timeline.sheet.usable & (rpm > 0)]
    if not running.size or running.max() < _VARYING_SPEED * running.min():
        return None
    return timeline.chart([timeline.series("speed", rpm, plots.BLUE), *timeline.left_out(rpm)], "rpm", plots.FROM_ZERO)


def health(timeline: Timeline) -> Chart | None:
    values = timeline.sheet.table["health"]
    if values.count() < 2:
        return None
    line = timeline.series("health", values.to_numpy(), plots.BLUE, showlegend=False)
    return timeline.chart([line], "Health, 1 as new", {"range": [-0.03, 1.05]})


def time_left(timeline: Timeline) -> Chart | None:
    """The median with its intervals: as bands, and as a bar at a forecast that has no neighbour to make a band with."""
    sheet = timeline.sheet
    made = np.flatnonzero(sheet.table["rul_s_p50"].is_not_null())
    if not made.size:
        return None
    rows = np.union1d(timeline.rows[sheet.usable[timeline.rows]], made[[0, -1]])
    rows = rows[rows >= made[0]]
    size, unit = unit_for(np.median(sheet.table["rul_s_p50"].to_numpy()[made]))
    left = {level: sheet.table[f"rul_s_p{level:02}"].to_numpy()[rows] / size for level in (5, 25, 50, 75, 95)}
    x, known = sheet.clock.places(sheet.times_s[rows]), np.isfinite(left[50])
    runs = [run for run in np.split(np.arange(len(rows)), np.flatnonzero(np.diff(known)) + 1) if known[run[0]]]
    traces = []
    for name, low, high, shade in (("90% interval", 5, 95, 0.13), ("50% interval", 25, 75, 0.25)):
        outline = [place for run in runs for place in (*(x[row] for row in (*run, *run[::-1])), None)]
        y = np.concatenate([np.r_[left[low][run], left[high][run][::-1], np.nan] for run in runs])
        fill: Chart = {"fill": "toself", "fillcolor": f"rgba(31,95,168,{shade})", "hoverinfo": "skip"}
        traces.append(plots.line(name, outline, y, None, 0, **fill))
    traces.append(plots.line("median", x, left[50], plots.BLUE, 2.2))
    if sheet.truth:
        ages_s = sheet.table["age_s"].to_numpy()
        true_left = (ages_s[sheet.usable][-1] - ages_s[rows]) / size
        true_left[true_left <= 0] = np.nan
        traces.append(plots.line("truth", x, true_left, plots.INK, line={"dash": "dash"}))
    bars = sorted({run[-1] for run in runs if len(run) == 1 or run is runs[-1]})
    middle = left[50][bars]
    reach = {"array": plots.plain(left[95][bars] - middle), "arrayminus": plots.plain(middle - left[5][bars])}
    dots: Chart = {"mode": "markers", "marker": {"size": 8, "color": plots.BLUE}, "showlegend": False}
    traces.append(plots.line("median", [x[row] for row in bars], middle, error_y=reach | {"thickness": 1.5}, **dots))
    return timeline.chart(traces, f"Time left, {unit}", plots.LOG_AXIS, sheet.times_s[made[0]])


def changes(sheet: Sheet) -> Chart | None:
    """The indicators that stand highest over their own baselines."""
    ratios = {
        sheet.label(indicator): ratio
        for indicator, reading in sheet.readings.items()
        if (ratio := facts.ratio(indicator, reading)) and reading.time_s == sheet.answer.time_s
    }
    if not ratios or sheet.answer.state == "learning":
        return None
    names = sorted(ratios, key=lambda name: -ratios[name])[:_MOST_BARS]
    values = np.array([ratios[name] for name in names])
    bars: Chart = {"type": "bar", "orientation": "h", "y": plots.plain(names), "x": plots.plain(values), "width": 0.3}
    # Each name stands over its bar, at one size: beside the bars, names would leave them no room on a phone.
    labels = [
        {"x": 0, "y": place, "text": f"<b>{value:.1f}x</b> {plots.text(name)}", "showarrow": False}
        | {"xanchor": "left", "yanchor": "bottom", "bgcolor": "white", "borderpad": 0}
        for place, (name, value) in enumerate(zip(names, values, strict=True))
    ]
    return plots.chart(
        [bars | {"offset": 0, "hoverinfo": "skip", "marker": {"color": plots.BLUE}}],
        "Times its baseline",
        "",
        x={"range": [0, max(2.0, 1.05 * float(values[0]))], "fixedrange": True},
        y={"type": "category", "range": [_MOST_BARS - 0.6, -0.75], "visible": False, "fixedrange": True},
        annotations=labels,
        shapes=[plots.upright(1, plots.GREY, layer="below")],
        margin={"l": 8, "r": 14, "t": 4, "b": 40},
    )
