"""Gathering what a report shows."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from lifeleft.data.history import MARKS, Event, History
from lifeleft.data.indicators import UNITS, Indicator, Quantity
from lifeleft.errors import InputError
from lifeleft.files import write_atomically
from lifeleft.forecast.results import Forecast
from lifeleft.forecast.trends import trends_of
from lifeleft.report import pages
from lifeleft.report.charts import Drawing
from lifeleft.report.clock import Clock
from lifeleft.report.ranking import Row
from lifeleft.report.sheet import Sheet, Signals
from lifeleft.workflows.signal_views import signals_of

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

MOST_SHEETS = 20
"""Each takes up to about 1 MB and some printed pages, and nobody checks more at a sitting."""


def write_report(
    forecasts: Forecast | Sequence[Forecast], path: str | os.PathLike[str], *, truth: bool = False
) -> None:
    """Write one HTML file that opens offline and prints.

    Parameters
    ----------
    forecasts : Forecast or sequence of Forecast
        From `predict`. Several get a table ranked by action, and the 20 most urgent their evidence.
    path : str or path
        The file to write.
    truth : bool
        Take each last usable recording for the failure, and draw the true time left.
    """
    ranked = sorted([forecasts] if isinstance(forecasts, Forecast) else forecasts, key=lambda each: each.answer.urgency)
    if not ranked:
        raise InputError("there is no forecast to report")
    rows = [
        Row(each.answer, each.history.machine, _clock(each.history), _unit_assumed(each.history)) for each in ranked
    ]
    sheets = [sheet_of(each, truth=truth) for each in ranked[:MOST_SHEETS]]
    write_atomically(path, pages.report_page(rows, sheets))


def figures(forecast: Forecast, *, truth: bool = False) -> dict[str, "Figure"]:
    """The report's figures of one bearing.

    Parameters
    ----------
    forecast : Forecast
        From `predict`.
    truth : bool
        Take the last usable recording for the failure, and draw the true time left.

    Returns
    -------
    dict of str to plotly.graph_objects.Figure
        Those that the data allows, of: level, forecast, QUANTITY_level (such as velocity_level), fault_lines, speed,
        health, changes, envelope, velocity_spectrum, waveform, spectrum, waterfall and velocity_waterfall; and
        trend_NAME for each other indicator.

    Examples
    --------
    >>> import lifeleft
    >>> forecast = lifeleft.predict(lifeleft.simulate(0, samples=2048))[0]
    >>> lifeleft.figures(forecast)["waveform"].layout.yaxis.title.text
    'g'
    """
    from plotly.graph_objects import Figure

    return {name: Figure(chart) for name, chart in Drawing(sheet_of(forecast, truth=truth)).by_name.items()}


def summary_html(forecast: Forecast) -> str:
    """The first screen of a bearing's report as a fragment with no scripts, which is how a notebook shows a forecast.

    Parameters
    ----------
    forecast : Forecast
        From `predict`.

    Returns
    -------
    str
    """
    return pages.summary(sheet_of(forecast))


def sheet_of(forecast: Forecast, *, truth: bool = False) -> Sheet:
    """All that the page of one bearing shows. Recordings whose sources are None still give their trends."""
    history = forecast.history
    trends = trends_of(history, forecast.measurements, forecast.policy)
    return Sheet(
        forecast.answer,
        forecast.table,
        _clock(history),
        history.machine,
        [each for each in trends if _is_shown(each.indicator)],
        history.log["rpm"],
        _events(history),
        _signals(forecast),
        forecast.diagnosis,
        forecast.validation,
        unit_assumed=_unit_assumed(history),
        truth=truth,
    )


def _is_shown(indicator: Indicator) -> bool:
    """A few indicators serve only to tell one fault from another, and their trends mean nothing."""
    return indicator.statistic not in ("family_frequency", "haystack") and indicator[:2] != (Quantity.ENVELOPE, "1x")


def _unit_assumed(history: History) -> bool:
    """A table's levels stay without a unit if it names none, but signals are taken to be in g."""
    return bool(history.sources) and not history.asset.unit_known


def _clock(history: History) -> Clock:
    times_s = history.log["time_s"]
    spacing_s = float(times_s[-1] - times_s[0]) / (len(times_s) - 1) if len(times_s) > 1 else np.inf
    return Clock(history.clock == "calendar", history.timezone, float(times_s[-1]), spacing_s)


def _events(history: History) -> list[Event]:
    """A mark stands at the first recording after its event."""
    log = history.log
    marked = [Event(time_s, kind) for kind in MARKS for time_s in log["time_s"][log[kind]].tolist()]
    return sorted([*marked, *history.events_since])


def _signals(forecast: Forecast) -> Signals | None:
    envelopes = [each for each in forecast.measurements.indicators if each[:2] == (Quantity.ENVELOPE, "rms")]
    units = UNITS | {each.quantity: each.unit for each in envelopes if each.unit}  # an envelope keeps its maker's unit
    return signals_of(forecast.history, forecast.usable, units, forecast.diagnosis)
