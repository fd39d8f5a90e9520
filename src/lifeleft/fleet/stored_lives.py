"""From a stored asset's settings and events to the histories of its bearings."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lifeleft.data import events
from lifeleft.data.history import Asset, History
from lifeleft.data.options import ReadOptions
from lifeleft.fleet import assets, recordings
from lifeleft.fleet.database import Database
from lifeleft.forecast.alarm import Policy

_POLICY = ("notice", "failure_cost", "horizon")


class Setup(NamedTuple):
    """An asset's settings, checked, over the service's defaults."""

    options: ReadOptions
    policy: Policy
    model: str | None

    @classmethod
    def parse(cls, settings: Mapping[str, Any], defaults: Mapping[str, Any]) -> "Setup":
        own, usual = (
            ReadOptions.parse({k: v for k, v in each.items() if k not in (*_POLICY, "model")})
            for each in (settings, defaults)
        )
        policy = Policy.parse(**{key: value for key, value in {**defaults, **settings}.items() if key in _POLICY})
        return cls(own.over(usual), policy, settings.get("model"))

    def applied(self, history: History, *, first_life: bool = True) -> History:
        """A recording's own speed and load stand; the settings fill in the rest. The age is the first bearing's."""
        log = history.log.copy()
        for name in ("rpm", "load_n"):
            log[name][np.isnan(log[name])] = getattr(self.options, name) or np.nan
        asset = Asset.of(self.options, unit_known=True)
        return replace(
            history, log=log, asset=asset if first_life else replace(asset, age_s=None), machine=self.options.machine
        )


def life_part(
    database: Database,
    entry: assets.Entry,
    setup: Setup,
    life: events.Life,
    marks: Sequence[events.Event],
    after_s: float = -np.inf,
    most: int = -1,
) -> History | None:
    """The recordings of one life that come after a time."""
    found = recordings.history(database, entry.id, entry.name, max(after_s, life.after_s), life.until_s, most)
    earlier = database.value("SELECT 1 FROM recordings WHERE asset = ? AND time_s <= ?", entry.id, life.after_s)
    return found and events.life_history(
        setup.applied(found, first_life=not earlier), life, [each for each in marks if each.time_s > after_s]
    )


def read_store(folder: str | os.PathLike[str], **defaults: Any) -> list[History]:
    """Every life in a service's store, with the outcome that its events give. The service may be running."""
    database, histories = Database(Path(folder)), []
    for entry in assets.everyone(database):
        setup, marks = Setup.parse(entry.settings, defaults), assets.events(database, entry.id)
        parts = [part for life in events.lives_of(marks) if (part := life_part(database, entry, setup, life, marks))]
        histories += events.numbered(parts)
    return histories
