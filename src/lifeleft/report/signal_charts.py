"""Charts of the recordings themselves: the waveform, spectra and waterfalls."""

from collections.abc import Sequence

import numpy as np

from lifeleft.diagnosis import Diagnosis
from lifeleft.report import facts, plots
from lifeleft.report.clock import Clock
from lifeleft.report.plots import Chart
from lifeleft.report.sheet import Amplitudes, Excerpt, Waterfall

_WAVEFORM_POINTS, _SPECTRUM_POINTS, _STACKED_POINTS = 4096, 1200, 400
_CHANNEL_COLOURS = (plots.BLUE, plots.AMBER, plots.GREEN)
_LABELLED_LINES = 5
_LABELS_ACROSS = 8  # on a phone
_LINE_OVER_FLOOR = 4  # a peak that is worth a label, over the median amplitude
_HARMONICS = 5
_USUAL_ORDERS = 30  # an envelope spectrum's range where no fault frequency is known
_QUIETEST_SHOWN = 0.02  # the share of a waterfall that its colour scale gives up, to spend it on the rest


def waveform(excerpt: Excerpt, rpm: float | None) -> Chart:
    """With a line at each turn of the shaft, so that impacts can be counted against it."""
    values, start_ms, step_ms = excerpt.values, 1000 * excerpt.start_s, 1000 / excerpt.rate_hz
    end_ms = start_ms + step_ms * len(values)
    if len(values) > _WAVEFORM_POINTS:
        places = plots.extremes(values, _WAVEFORM_POINTS // 2)
        trace = plots.line("", start_ms + step_ms * places, values[places], plots.BLUE, 0.8)
    else:
        trace = plots.line("", None, values, plots.BLUE, 0.8, x0=start_ms, dx=step_ms)
    turns_ms = np.arange(start_ms, end_ms, 60_000 / rpm)[1:] if rpm else np.empty(0)
    turns = [
        plots.upright(float(ms), plots.GREY, width=1, name="a turn of the shaft", layer="below") for ms in turns_ms
    ]
    return plots.chart(
        [trace | {"showlegend": False}],
        "Time, ms",
        excerpt.unit,
        x={"showgrid": not turns},
        shapes=plots.named_once(turns),
        showlegend=True,
    )


def _spectrum_line(name: str, spectrum: Amplitudes, colour: str, per_hz: float = 1.0) -> Chart:
    places = plots.peaks(spectrum.values, _SPECTRUM_POINTS)
    return plots.line(name, per_hz * spectrum.frequencies_hz[places], spectrum.values[places], colour, 1.1)


def velocity_spectrum(channels: Sequence[Amplitudes], rpm: float | None, diagnosis: Diagnosis | None) -> Chart:
    """Against orders of the shaft where its speed is known, with the frequency along the top."""
    per_hz, roughest = 60 / rpm if rpm else 1.0, channels[0]
    traces = [
        _spectrum_line(f"channel {each.channel}" if each.channel.isdigit() else each.channel, each, colour, per_hz)
        for each, colour in zip(channels, _CHANNEL_COLOURS, strict=False)
    ][::-1]
    top_hz, y_title = float(roughest.frequencies_hz[-1]), f"{roughest.unit} RMS"
    labels = [
        {"x": per_hz * hz, "y": value, "text": f"{per_hz * hz:.2f}x" if rpm else f"{hz:.4g}", "showarrow": False}
        | {"yanchor": "bottom", "font": {"size": 11}}
        for hz, value in _apart(strongest_lines(channels), top_hz / _LABELS_ACROSS)
    ]
    highest = max(float(each.values.max()) for each in channels)
    y: Chart = {"range": [0, 1.15 * highest or 1]}
    if not rpm:
        return plots.chart(traces, "Frequency, Hz", y_title, y=y, annotations=labels)
    hertz = {"overlaying": "x", "side": "top", "range": [0, top_hz], "ticksuffix": " Hz", "showgrid": False}
    shapes = []
    if diagnosis and diagnosis.rpm > 0:
        parts = [diagnosis.fault] if diagnosis.envelope else list(diagnosis.evidence)  # else the envelope has them all
        shapes = _calculated(diagnosis, parts, 60 / diagnosis.rpm, per_hz * top_hz)
    anchor = plots.line("", [0, top_hz], [np.nan, np.nan], xaxis="x2", showlegend=False)  # or the axis is not drawn
    return plots.chart(
        [*traces, anchor],
        "Orders of the shaft speed",
        y_title,
        x={"range": [0, per_hz * top_hz], "ticksuffix": "x", "hoverformat": ".2f"},
        y=y,
        xaxis2=hertz | {"zeroline": False, "tickfont": {"color": plots.GREY}, "tickangle": 0, "tickmode": "auto"},
        annotations=labels,
        shapes=shapes,
        margin={"l": 50, "r": 24, "t": 22, "b": 40},
    )


def strongest_lines(channels: Sequence[Amplitudes]) -> list[tuple[float, float]]:
    """Their frequencies and amplitudes, the highest first. The channels are of one spectrum."""
    hz, values = channels[0].frequencies_hz, np.max([each.values for each in channels], axis=0)
    least, inner = max(_LINE_OVER_FLOOR * np.median(values), values.max() / 10), values[1:-1]
    tops = 1 + np.flatnonzero((inner > least) & (inner > values[:-2]) & (inner >= values[2:]))
    lines = []
    for top in tops[np.argsort(-values[tops])[:_LABELLED_LINES]]:
        near = slice(max(top - 2, 0), top + 3)  # a tone shares its power among these, centred on its frequency
        lines.append((float(np.average(hz[near], weights=values[near] ** 2)), float(values[top])))
    return lines


def _apart(lines: list[tuple[float, float]], room_hz: float) -> list[tuple[float, float]]:
    """Those whose labels would not cover a stronger one's."""
    kept: list[tuple[float, float]] = []
    for hz, value in lines:
        if all(abs(hz - other_hz) >= room_hz for other_hz, _ in kept):
            kept.append((hz, value))
    return kept


def spectra(shown: Sequence[Amplitudes], clock: Clock) -> Chart:
    """The latest over the first, on a scale that shows the floor as well as the lines."""
    colours = (plots.GREY, plots.BLUE)[-len(shown) :]
    traces = [
        _spectrum_line(clock.text(each.time_s), each, colour) for each, colour in zip(shown, colours, strict=True)
    ]
    drawn = np.array([value for trace in traces for value in trace["y"] if value] or [1.0])
    span = {"range": np.log10([np.quantile(drawn, _QUIETEST_SHOWN) / 2, 1.5 * drawn.max()]).tolist()}
    axis = plots.LOG_AXIS | span | {"nticks": 6}
    return plots.chart(traces, "Frequency, Hz", f"{shown[-1].unit} RMS", y=axis, showlegend=True)


def stack_spacing(over_time: Sequence[Amplitudes]) -> float:
    """How far apart a waterfall's spectra stand: the highest line then reaches over a few of them."""
    return float(f"{max(each.values.max() for each in over_time) / 3:.1g}") or 1.0


def velocity_waterfall(over_time: Sequence[Amplitudes], clock: Clock) -> Chart:
    """Spectra on one scale, one above another, with the latest at the top."""
    spacing, traces = stack_spacing(over_time), []
    for number, each in enumerate(over_time):
        places = plots.peaks(each.values, _STACKED_POINTS)
        values, colour = each.values[places], plots.BLUE if each is over_time[-1] else "#66788c"
        hover = {"customdata": plots.plain(values, 3), "hovertemplate": "%{x:.4~r} Hz, %{customdata} mm/s"}
        raised = values + number * spacing
        traces.append(plots.line(clock.text(each.time_s), each.frequencies_hz[places], raised, colour, 1, **hover))
    ticks = {"tickvals": [number * spacing for number in range(len(over_time))], "tickfont": {"size": 11}}
    times = [clock.place(each.time_s) if clock.dated else clock.text(each.time_s) for each in over_time]
    days = [str(time)[:10] for time in times]
    by_day = clock.dated and len(set(days)) == len(days)
    y = ticks | {"ticktext": days if by_day else times, "fixedrange": True, "ticklabelstandoff": 6}
    return plots.chart(traces, "Frequency, Hz", clock.title if clock.dated else "", y=y, showlegend=False)


def waterfall(of: Waterfall, clock: Clock) -> Chart:
    low, high = np.nanquantile(of.level_db, [_QUIETEST_SHOWN, 1]).tolist()
    heat: Chart = {
        "type": "heatmap",
        "x": clock.places(of.times_s),
        "y": plots.plain(of.frequencies_hz),
        "z": [[None if np.isnan(level) else round(level) for level in row] for row in of.level_db.T.tolist()],
        "colorscale": "Viridis",
        "zmin": low,
        "zmax": high,
        "colorbar": {"title": {"text": "dB"}, "thickness": 10},
        "hovertemplate": "%{x}, %{y:.0f} Hz: %{z} dB<extra></extra>",
    }
    return plots.chart([heat], clock.title, "Frequency, Hz", x={"tickangle": 0, "nticks": 4})


def _calculated(diagnosis: Diagnosis, parts: Sequence[str], per_hz: float, top: float) -> list[Chart]:
    """A line at each part's calculated frequency, and at the damaged part's harmonics, up to `top`."""
    shapes = []
    for part, comb in diagnosis.evidence.items():
        if part in parts and comb.expected_hz:
            places = per_hz * comb.expected_hz * np.arange(1, _HARMONICS + 1 if part == diagnosis.fault else 2)
            name, colour = f"{facts.family_name(part)}, calculated", plots.PART_COLOURS[part]
            shapes += [plots.upright(x, colour, name=name, layer="below") for x in places[places <= top].tolist()]
    return plots.named_once(shapes)


def envelope(diagnosis: Diagnosis) -> Chart:
    """With each part's calculated frequency as a dotted line, and the harmonics that were found as marks."""
    assert diagnosis.envelope
    depth, combs = diagnosis.envelope.depth, diagnosis.evidence
    hz = np.arange(len(depth)) * diagnosis.envelope.step_hz
    fundamentals = [each for comb in combs.values() for each in (comb.expected_hz, comb.found_hz) if each]
    top_hz = min(hz[-1], 3.3 * max(fundamentals) if fundamentals else _USUAL_ORDERS * diagnosis.rpm / 60)
    places = plots.peaks(depth[hz <= top_hz], _SPECTRUM_POINTS)
    traces = [plots.line("envelope", hz[places], depth[places], plots.BLUE, 1.1, showlegend=False)]
    for part, comb in combs.items():
        name, colour = facts.family_name(part), plots.PART_COLOURS[part]
        if facts.is_found(diagnosis, part):
            found_hz = np.arange(1, _HARMONICS + 1) * (comb.found_hz or np.inf)
            found_hz = found_hz[found_hz <= top_hz]
            heights = [depth[np.abs(hz - each) <= 1.5 * hz[1]].max() for each in found_hz]
            marker = {"symbol": "circle-open", "size": 10, "color": colour, "line": {"width": 2}}
            traces.append(plots.line(f"{name}, found", found_hz, heights, mode="markers", marker=marker))
    return plots.chart(
        traces,
        "Frequency, Hz",
        "Modulation depth" if diagnosis.envelope.band_hz else "Relative amplitude",
        x={"range": [0, float(top_hz)]},
        y=plots.FROM_ZERO,
        shapes=_calculated(diagnosis, list(combs), 1, top_hz),
        showlegend=True,
    )
