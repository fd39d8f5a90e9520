"""Forecasts with their diagnosis, for one bearing or a fleet."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import polars as pl

from lifeleft import parallel, progress
from lifeleft.data.history import History
from lifeleft.diagnosis import FAULTS, Diagnosis
from lifeleft.errors import DamagedFileError
from lifeleft.features.extraction import unreadable
from lifeleft.forecast.alarm import Policy
from lifeleft.forecast.model import Model
from lifeleft.forecast.monitor import Monitor
from lifeleft.forecast.results import Answer, Forecast
from lifeleft.forecast.together import forecasts_together
from lifeleft.workflows.diagnosing import diagnosis_of
from lifeleft.workflows.inspection import changes_in

_FLEET = 8  # bearings, from which each worker takes whole ones
_BATCHES = 64  # at most, so that a cluster's scheduler is not kept busy with tiny tasks


def predict(
    histories: Sequence[History] | History,
    model: Model | None = None,
    *,
    notice: float | str | None = None,
    failure_cost: float = 10.0,
    horizon: float | str | None = None,
    limit: str | Sequence[str] | None = None,
) -> list[Forecast]:
    """Judge each bearing's current life, with the other bearings of its machine.

    Parameters
    ----------
    histories : History or sequence of History
        From `read`, `read_all` or `read_store`. Lives that have been followed by another are passed over.
    model : Model, optional
        From `train` or `load`. Without one, a time left is given only once there is an alarm.
    notice : float or str, optional
        The lead needed to replace a bearing, in seconds or as text such as "7d".
    failure_cost : float
        What a failure costs, in planned replacements. A higher cost brings `critical` forward.
    horizon : float or str, optional
        Also give the chance of failing within this running time.
    limit : str or sequence of str, optional
        Your own limits, such as "7.1mm/s", "5g" or "90C".

    Returns
    -------
    list of Forecast
        The most urgent first, each with its diagnosis if there are waveforms or spectra.

    Examples
    --------
    >>> import lifeleft
    >>> lifeleft.predict(lifeleft.simulate(0, samples=2048))[0].answer.action
    'replace'
    """
    current = [histories] if isinstance(histories, History) else [each for each in histories if each.current]
    judge = partial(_judged, model or Model(), Policy.parse(notice, failure_cost, horizon, limit), len(current) == 1)
    if len(current) < _FLEET or (model and model.network):  # the work within each bearing is spread instead
        forecasts = [judge(history) for history in current]
    else:
        size, forecasts = 1 + len(current) // _BATCHES, []
        batches = [current[first : first + size] for first in range(0, len(current), size)]
        with progress.task("Judging", len(current)) as advance:
            for batch in parallel.map(partial(_each, judge), batches):
                forecasts += batch
                advance(len(batch))
    return sorted(forecasts_together(forecasts), key=lambda each: each.answer.urgency)


def _each(judge: Callable[[History], Forecast], histories: Sequence[History]) -> list[Forecast]:
    return [judge(history) for history in histories]


def _judged(model: Model, policy: Policy, alone: bool, history: History) -> Forecast:
    monitor = Monitor(model, None, policy)
    try:
        forecast = monitor.update(history)
    except DamagedFileError as error:  # none of its files can be read, which must not stop the fleet's other bearings
        if alone:
            raise
        forecast = monitor.advance(history, unreadable(len(history), [str(error)]))
    if not history.sources:
        return forecast
    diagnosis = diagnosis_of(history, forecast.usable, forecast.measurements.indicators)
    answer = replace(forecast.answer, notes=[*forecast.answer.notes, *changes_in(history, forecast.measurements)])
    return replace(forecast, answer=with_fault(answer, diagnosis), diagnosis=diagnosis)


def with_fault(answer: Answer, diagnosis: Diagnosis | None) -> Answer:
    """With the part that a closer look at the latest recordings names, where the monitor has named none."""
    if not diagnosis or answer.fault in FAULTS or answer.age_s is None:
        return answer
    if diagnosis.fault in FAULTS:
        return replace(answer, fault=diagnosis.fault, action="remeasure" if answer.action == "none" else answer.action)
    doubted = answer.fault or answer.state in ("degrading", "critical")
    return replace(answer, fault="inconclusive" if doubted else diagnosis.fault)


def table_of(forecasts: Sequence[Forecast]) -> pl.DataFrame:
    """Their rows in one table. Several forecasts get a `history` column in front."""
    if len(forecasts) == 1:
        return forecasts[0].table
    return pl.concat([each.table.select(pl.lit(each.answer.name).alias("history"), pl.all()) for each in forecasts])
