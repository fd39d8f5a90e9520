"""A monitor's state as JSON."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from typing import Any

from pydantic import TypeAdapter

from lifeleft.condition.assessment import Assessor
from lifeleft.condition.verdict import Verdict
from lifeleft.data.history import Asset
from lifeleft.errors import InputError
from lifeleft.forecast import first_dumps
from lifeleft.forecast.alarm import Policy
from lifeleft.forecast.answers import Narrator
from lifeleft.forecast.notes import DataNotes
from lifeleft.forecast.prognosis import Prognosis
from lifeleft.forecast.results import Answer
from lifeleft.forecast.signs import SignReader

FORMAT = 2
"""The first format has no number."""
_DETECTORS, _PLAIN_PARTS = ("assessor", "verdict"), ("signs", "forecaster", "narrator", "notes", "answer")
_ASSET, _POLICY = TypeAdapter(Asset), TypeAdapter(Policy)


@dataclass
class Memory:
    """All that a monitor keeps. None of it grows."""

    assessor: Assessor
    signs: SignReader
    forecaster: Prognosis
    verdict: Verdict
    narrator: Narrator
    notes: DataNotes
    answer: Answer
    time_s: float = float("-inf")


def write(asset: Asset | None, policy: Policy, memory: Memory | None) -> str:
    kept = None
    if memory:
        kept = {name: getattr(memory, name).dump() for name in _DETECTORS}
        kept |= {name: vars(getattr(memory, name)) for name in _PLAIN_PARTS} | {"time_s": memory.time_s}
    whole = {"format": FORMAT, "asset": asset and asdict(asset), "policy": asdict(policy), "memory": kept}
    return json.dumps(whole, separators=(",", ":"))


class Saved:
    def __init__(self, whole: dict[str, Any]) -> None:
        self.asset: Asset | None = whole["asset"] and _ASSET.validate_python(whole["asset"])
        self.policy, self._whole = _POLICY.validate_python(whole["policy"]), whole
        self.begun = bool(whole["memory"]) and whole["memory"]["time_s"] is not None

    def filled(self, memory: Memory) -> Memory:
        kept = self._whole["memory"]
        memory.time_s = float(kept["time_s"])
        if "format" in self._whole:
            for name in _DETECTORS:
                getattr(memory, name).restore(kept[name])
        else:
            kept = first_dumps.migrate(self._whole, memory.assessor, memory.verdict, memory.signs.first_age_s)
        for name in _PLAIN_PARTS:
            setattr(memory, name, type(getattr(memory, name))(**kept[name]))
        return memory


@contextmanager
def opened(dumped: str) -> Iterator[Saved]:
    try:
        whole = json.loads(dumped)
        if whole.get("format", 1) > FORMAT:
            raise InputError(
                f"this monitor has format {whole['format']} and this release reads {FORMAT}; upgrade lifeleft"
            )
        yield Saved(whole)
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError, IndexError):
        raise InputError("this is not a monitor's state; replay the recordings into a new monitor") from None
