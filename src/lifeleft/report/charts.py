"""Which figures a bearing gets, with their titles and captions; and the figures of an experiment."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from lifeleft.data.indicators import FAMILIES, Indicator, Quantity
from lifeleft.evaluation.findings import Picture
from lifeleft.forecast.trends import Trend
from lifeleft.report import facts, plots, signal_charts, trend_charts
from lifeleft.report.plots import Chart
from lifeleft.report.sheet import OVERALL, Sheet, Signals
from lifeleft.report.timeline import LATEST_POINTS, Timeline

MOST_TRENDS = 100
"""Three directions give about 70 indicators. Past this many, the calmest are listed without a chart."""


class Figure(NamedTuple):
    title: str
    chart: Chart
    caption: str = ""
    wide: bool = False


def _without_gaps(figures: dict[str, Figure]) -> dict[str, Figure]:
    """Figures stand in pairs, so one that would have no partner takes the whole width."""
    widened = dict(figures)
    for wide, run in groupby(figures, lambda name: figures[name].wide):
        names = list(run)
        if not wide and len(names) % 2:
            widened[names[-1]] = figures[names[-1]]._replace(wide=True)
    return widened


class Drawing:
    """The figures of one bearing. One that its data does not allow is left out."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet, self.timeline = sheet, Timeline(sheet)
        self.featured: dict[Indicator, str] = {}
        """The name in `over_time` of each indicator that has a figure there."""
        self.over_time = _without_gaps(dict(self._over_time() if len(sheet.table) > 1 else self._forecast()))
        self.of_signals = _without_gaps(dict(self._of_signals()))
        listed = [
            each for each in facts.by_concern(sheet) if each.indicator not in self.featured and len(sheet.table) > 1
        ]
        self.trends = {each.indicator: trend_charts.trend(self.timeline, each) for each in listed[:MOST_TRENDS]}

    @property
    def by_name(self) -> dict[str, Chart]:
        found = {name: figure.chart for name, figure in (self.over_time | self.of_signals).items()}
        return found | {f"trend_{indicator.name}": chart for indicator, chart in self.trends.items()}

    def _feature(self, name: str, trend: Trend, caption: str = "") -> tuple[str, Figure]:
        self.featured[trend.indicator] = name
        title = plots.capital(self.sheet.label(trend.indicator))
        return name, Figure(title, trend_charts.trend(self.timeline, trend), caption, wide=name == "level")

    def _forecast(self) -> Iterator[tuple[str, Figure]]:
        """The one figure over time that a single recording can give."""
        if len(self.sheet.table) and (chart := trend_charts.time_left(self.timeline)):
            yield (
                "forecast",
                Figure("Running time left", chart, "Each forecast used only the recordings up to its time."),
            )

    def _over_time(self) -> Iterator[tuple[str, Figure]]:
        sheet, timeline = self.sheet, self.timeline
        if sheet.main:
            outline = (
                f"Before the latest {LATEST_POINTS} recordings, each stretch shows its lowest and highest reading."
            )
            yield self._feature("level", sheet.main, outline if timeline.thinned else "")
        yield from self._forecast()
        for quantity in (Quantity.VELOCITY, Quantity.ACCELERATION, Quantity.ENVELOPE, Quantity.TEMPERATURE):
            shown = any(each.quantity == quantity and each.statistic in OVERALL for each in self.featured)
            if not shown and (trend := sheet.highest(quantity)):
                yield self._feature(f"{quantity}_level", trend)
        if chart := trend_charts.fault_lines(timeline):
            self.featured |= {e.indicator: "fault_lines" for e in sheet.trends if e.indicator.statistic in FAMILIES}
            yield "fault_lines", Figure("Fault frequencies", chart, "Each in the channel where it is strongest.")
        if chart := trend_charts.speed(timeline):
            yield "speed", Figure("Shaft speed", chart)
        if chart := trend_charts.health(timeline):
            yield "health", Figure("Health", chart)
        if chart := trend_charts.changes(sheet):
            yield "changes", Figure("What has risen most", chart, f"At {sheet.clock.text(sheet.answer.time_s or 0)}.")

    def _of_signals(self) -> Iterator[tuple[str, Figure]]:
        signals, diagnosis, clock = self.sheet.signals, self.sheet.diagnosis, self.sheet.clock
        if diagnosis and diagnosis.envelope:
            chart = signal_charts.envelope(diagnosis)
            yield "envelope", Figure("Envelope spectrum", chart, self._of_envelope(), wide=True)
        if not signals:
            return
        when = f"at {clock.text(signals.time_s)}"
        if signals.velocity:
            chart = signal_charts.velocity_spectrum(signals.velocity, signals.rpm, diagnosis)
            caption = f"{plots.capital(when)}. {_of_velocity(signals)}"
            yield "velocity_spectrum", Figure("Velocity spectrum", chart, caption, wide=True)
        if excerpt := signals.waveform:
            shown_s = len(excerpt.values) / excerpt.rate_hz
            part = f"{shown_s:.3g} s of {excerpt.recorded_s:.3g} s, around the highest peak"
            length = part if shown_s < excerpt.recorded_s else f"all {shown_s:.3g} s"
            caption = f"Channel {excerpt.channel} {when}: {length}, sampled at {excerpt.rate_hz:,.0f} Hz."
            title = f"{excerpt.quantity.capitalize()} waveform"
            yield "waveform", Figure(title, signal_charts.waveform(excerpt, signals.rpm), caption)
        if signals.spectra:
            latest, compared = signals.spectra[-1], ", now and at first" * (len(signals.spectra) > 1)
            title = f"{latest.quantity.capitalize()} spectrum, whole range{compared}"
            yield "spectrum", Figure(title, signal_charts.spectra(signals.spectra, clock), f"Channel {latest.channel}.")
        if heat := signals.waterfall:
            band = f"the RMS in each {heat.frequencies_hz[1] - heat.frequencies_hz[0]:.3g} Hz over all channels"
            caption = f"Of {len(heat.times_s)} recordings: {band}, in dB relative to 1 {heat.unit}."
            title = f"{heat.quantity.capitalize()} over time and frequency"
            yield "waterfall", Figure(title, signal_charts.waterfall(heat, clock), caption)
        if len(stack := signals.velocity_over_time) > 1:
            apart = f"{signal_charts.stack_spacing(stack):g} {stack[0].unit} RMS"
            caption = f"Channel {stack[0].channel}. The spectra stand {apart} apart."
            chart = signal_charts.velocity_waterfall(stack, clock)
            yield "velocity_waterfall", Figure("Velocity waterfall", chart, caption)

    def _of_envelope(self) -> str:
        diagnosis = self.sheet.diagnosis
        assert diagnosis and diagnosis.envelope
        made = "as the instrument made it"
        if band_hz := diagnosis.envelope.band_hz:
            made = "the squared envelope of {:,.0f} to {:,.0f} Hz".format(*band_hz)
        row = diagnosis.row
        when = "" if row is None else f" at {self.sheet.clock.text(self.sheet.times_s[row])}"
        return f"Channel {diagnosis.channel}{when}: {made}."


def _of_velocity(signals: Signals) -> str:
    rpm = signals.rpm
    lines = [
        f"{60 * hz / rpm:.2f}x at {value:.2g}" if rpm else f"{hz:.4g} Hz at {value:.2g}"
        for hz, value in signal_charts.strongest_lines(signals.velocity)
    ]
    speed = f"1x is {rpm / 60:.4g} Hz." if rpm else "Give --rpm to see orders."
    return f"{speed} Strongest lines: {', '.join(lines)} mm/s." if lines else speed


def of_picture(picture: Picture) -> Chart:
    traces: list[Chart] = []
    for name, x, y, style in picture.curves:
        if style == "matrix":
            scale = {"colorscale": "Viridis", "colorbar": {"title": {"text": name}}}
            traces.append({"type": "heatmap", "x": plots.plain(x), "y0": 1, "z": plots.plain(y.T), **scale})
        elif style == "bars":
            traces.append({"type": "bar", "name": plots.text(name), "x": plots.plain(x), "y": plots.plain(y)})
        else:
            colour, mode = plots.INK if name == "truth" else None, "markers" if style == "points" else "lines"
            traces.append(plots.line(name, x, y, colour, 1.2, mode=mode, marker={"size": 3}))
    return plots.chart(traces, picture.x_label, picture.y_label)
