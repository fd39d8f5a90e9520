"""Gathering what a report shows."""

import contextlib
import os
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from lifeleft.data.history import History
from lifeleft.errors import DamagedFileError
from lifeleft.features.extraction import measure
from lifeleft.files import write_atomically
from lifeleft.forecast.results import Forecast
from lifeleft.report import charts, pages
from lifeleft.report.sheet import Sheet, Waterfall

MOST_SHEETS = 20
_WATERFALL_RECORDINGS, _WATERFALL_LINES = 80, 128
_COMPARED = 9


def write_report(
    forecasts: Forecast | Sequence[Forecast], path: str | os.PathLike[str], *, truth: bool = False
) -> None:
    """One self-contained HTML file. Several forecasts get a ranked table, and the 20 most urgent their details.

    `truth` takes each last usable recording for the failure, and draws the true time left.
    """
    ranked = sorted([forecasts] if isinstance(forecasts, Forecast) else forecasts, key=lambda each: each.answer.urgency)
    sheets = [sheet_of(each, truth=truth) for each in ranked[:MOST_SHEETS]]
    write_atomically(path, pages.report_page([each.answer for each in ranked], sheets))


def figures(forecast: Forecast, *, truth: bool = False) -> dict[str, Any]:
    """The report's figures by name, as Plotly figures."""
    from plotly.graph_objects import Figure

    return {name: Figure(chart) for name, chart in charts.of_sheet(sheet_of(forecast, truth=truth)).items()}


def sheet_of(forecast: Forecast, *, truth: bool = False) -> Sheet:
    """All that the page of one bearing shows."""
    history, table, usable = forecast.history, forecast.table, np.flatnonzero(forecast.usable)
    waterfall, changes = _waterfall(history, usable, table), _changes(history, usable)
    return Sheet(forecast.answer, table, forecast.validation, forecast.diagnosis, waterfall, changes, truth)


def _waterfall(history: History, usable: np.ndarray, table: pl.DataFrame) -> Waterfall | None:
    """Spectra of recordings spread over the life, summed over channels. Those at another rate are left out."""
    if not history.sources or len(usable) < 2:
        return None
    taper, spectra, rate_hz = np.hanning(2 * _WATERFALL_LINES), {}, history.waveform(usable[-1]).rate_hz
    for row in np.unique(usable[np.linspace(0, len(usable) - 1, _WATERFALL_RECORDINGS).astype(int)]):
        with contextlib.suppress(DamagedFileError):
            values, own_rate_hz = history.waveform(row)[:2]
            if own_rate_hz == rate_hz and (count := min(256, values.shape[1] // len(taper))):
                frames = (
                    np.nan_to_num(values[:, : count * len(taper)], posinf=0, neginf=0)
                    .astype(float)
                    .reshape(len(values), count, -1)
                )
                lines = np.abs(np.fft.rfft((frames - frames.mean(axis=2, keepdims=True)) * taper)) ** 2
                spectra[row] = 10 * np.log10(2 * lines.mean(axis=1).sum(axis=0) / (rate_hz * taper @ taper) + 1e-30)
    if len(spectra) < 2:
        return None
    return Waterfall(
        table["age_s"].to_numpy()[list(spectra)],
        np.fft.rfftfreq(len(taper), 1 / rate_hz),
        np.array([*spectra.values()]),
    )


def _changes(history: History, usable: np.ndarray) -> dict[str, float]:
    """Each indicator in the latest recordings over its value in the first."""
    if len(usable) < 2 * _COMPARED:
        return {}
    first, latest = (measure(history[rows[0] : rows[-1] + 1]).indicators for rows in (usable[:_COMPARED], usable[-3:]))
    with np.errstate(all="ignore"):
        ratios = {each.label: np.median(latest[each]) / np.median(first[each]) for each in first if each in latest}
    return {name: float(ratio) for name, ratio in ratios.items() if 0 < ratio < np.inf}
