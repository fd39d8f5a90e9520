"""Forecasts with their diagnosis, for one bearing or a fleet."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from lifeleft.data.history import History
from lifeleft.diagnosis import FAULTS, Diagnosis
from lifeleft.forecast.model import Model
from lifeleft.forecast.results import Answer, Forecast
from lifeleft.workflows.diagnosing import diagnosis_of


def predict(histories: Sequence[History] | History, model: Model | None = None, **policy: Any) -> list[Forecast]:
    """The forecast of each bearing's current life, most urgent first. The options are those of `Model.monitor`."""
    current = [histories] if isinstance(histories, History) else [each for each in histories if each.current]
    forecasts = [(model or Model()).forecast(history, **policy) for history in current]
    diagnoses = [diagnosis_of(each.history, each.usable) for each in forecasts]
    answers = [with_fault(each.answer, found) for each, found in zip(forecasts, diagnoses, strict=True)]
    answers = judged_together(answers, [history.machine for history in current])
    done = [replace(each, answer=a, diagnosis=d) for each, a, d in zip(forecasts, answers, diagnoses, strict=True)]
    return sorted(done, key=lambda each: each.answer.urgency)


def with_fault(answer: Answer, diagnosis: Diagnosis | None) -> Answer:
    """With the part that a closer look at the latest recordings names, where the monitor has named none."""
    if not diagnosis or answer.fault in FAULTS or answer.age_s is None:
        return answer
    if diagnosis.fault in FAULTS:
        return replace(answer, fault=diagnosis.fault, action="remeasure" if answer.action == "none" else answer.action)
    doubted = answer.fault or answer.state in ("degrading", "critical")
    return replace(answer, fault="inconclusive" if doubted else diagnosis.fault)


def judged_together(answers: Sequence[Answer], machines: Sequence[str | None]) -> list[Answer]:
    """Where several bearings of a machine alarm, each names the one that changed first."""
    alarmed: dict[str | None, list[Answer]] = {}
    for answer, machine in zip(answers, machines, strict=True):
        if machine and answer.onset_time_s is not None:
            alarmed.setdefault(machine, []).append(answer)
    sources: dict[str, str] = {}
    for together in alarmed.values():
        if len(together) > 1:
            first = min(together, key=lambda each: (each.onset_time_s, each.health))
            sources |= {each.name: first.name for each in together}
    return [replace(each, likely_source=sources[each.name]) if each.name in sources else each for each in answers]


def table_of(forecasts: Sequence[Forecast]) -> pl.DataFrame:
    """Their rows in one table. Several forecasts get a `history` column in front."""
    if len(forecasts) == 1:
        return forecasts[0].table
    return pl.concat([each.table.select(pl.lit(each.answer.name).alias("history"), pl.all()) for each in forecasts])


with_likely_sources = judged_together
