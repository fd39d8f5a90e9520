"""A fleet as its report lists it."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from lifeleft.forecast.results import Answer
from lifeleft.report import facts
from lifeleft.report.clock import Clock


class Row(NamedTuple):
    answer: Answer
    machine: str | None
    clock: Clock
    unit_assumed: bool


def counts(rows: Sequence[Row]) -> dict[str, int]:
    """Of the actions that occur, the most urgent first."""
    counted = Counter(row.answer.action for row in rows)
    return {action: counted[action] for action in facts.ACTIONS if action in counted}


def felt_by(rows: Sequence[Row]) -> dict[str, list[str]]:
    """For each bearing whose fault shakes others, their names."""
    found: dict[str, list[str]] = {}
    for row in rows:
        if source := facts.feels(row.answer):
            found.setdefault(source, []).append(row.answer.name)
    return found
