"""What an asset's settings, its files and the service's defaults come to."""

import json
from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any, NamedTuple

import numpy as np
from pydantic import TypeAdapter

from lifeleft.data import units
from lifeleft.data.history import Asset, History
from lifeleft.data.options import EACH_FOLDER, ReadOptions
from lifeleft.errors import InputError, about
from lifeleft.fleet.wording import POLICY_SETTINGS, storable
from lifeleft.forecast.alarm import Policy

_OWN_SETTINGS = (*POLICY_SETTINGS, "model", "silence")
_ASSET = TypeAdapter(Asset)


class Setup(NamedTuple):
    options: ReadOptions
    """For reading its files: its settings over the defaults."""
    asset: Asset
    machine: str | None
    policy: Policy
    model: str | None
    silence_s: float | None
    """After how long with nothing from it an alert goes out."""
    timezone: str | None
    """The one that its dates are shown in. None if the watched folder's are kept as written."""
    notes: tuple[str, ...]
    """What was said of its files when they were read."""

    @classmethod
    def parse(cls, settings_json: str, found_json: str, defaults: Mapping[str, Any]) -> "Setup":
        settings, found = json.loads(settings_json), json.loads(found_json)
        own, usual = (
            ReadOptions.parse({key: value for key, value in each.items() if key not in _OWN_SETTINGS})
            for each in (settings, defaults)
        )
        options, merged = own.over(usual), {**defaults, **settings}
        # The files' word fills what the settings leave open.
        declared = _differences(Asset.of(own), Asset.of(ReadOptions()))
        asset = _ASSET.validate_python(_plain(Asset.of(options, unit_known=True)) | found.get("asset", {}) | declared)
        with about("silence"):
            silence_s = units.seconds(merged["silence"]) if "silence" in merged else None
            if silence_s == 0:
                raise InputError("it must be above 0")
        return cls(
            options,
            asset,
            next(
                (each for each in (own.machine, found.get("machine"), usual.machine) if each and each != EACH_FOLDER),
                None,
            ),
            Policy.parse(**{key: value for key, value in merged.items() if key in POLICY_SETTINGS}),
            settings.get("model"),
            silence_s,
            own.timezone or found.get("timezone", usual.timezone or "UTC"),
            tuple(found.get("notes", ())),
        )

    def applied(self, history: History, *, first_life: bool = True) -> History:
        """A recording's own speed and load stand; the settings fill in the rest. The age is the first bearing's."""
        log = history.log.copy()
        for name in ("rpm", "load_n"):
            if value := getattr(self.options, name):
                log[name][np.isnan(log[name])] = value
        asset = self.asset if first_life else replace(self.asset, age_s=np.nan)
        return replace(history, log=log, asset=asset, machine=self.machine, timezone=self.timezone, notes=self.notes)


def _plain(asset: Asset) -> dict[str, Any]:
    return dict(_ASSET.dump_python(asset))


def _differences(asset: Asset, usual: Asset) -> dict[str, Any]:
    changed = [each.name for each in fields(Asset) if getattr(asset, each.name) != getattr(usual, each.name)]
    return {name: value for name, value in _plain(asset).items() if name in changed} if changed else {}


def found_in_folder(history: History) -> dict[str, Any]:
    """All that `predict` knows of a bearing in the watched folder, apart from its recordings and events."""
    machine = history.machine and storable(history.machine)
    return {
        "asset": _plain(history.asset),
        "machine": machine,
        "timezone": history.timezone,
        "notes": [storable(note) for note in history.notes],
    }


def found_in_upload(history: History, options: ReadOptions) -> dict[str, Any]:
    """What a file says of the bearing itself. Its age and unit are of that one file, and are left out."""
    said = _differences(history.asset, Asset.of(options))
    asset = {name: value for name, value in said.items() if name not in ("age_s", "unit_known")}
    machine = history.machine if history.machine != options.machine else None
    return {name: value for name, value in (("asset", asset), ("machine", machine)) if value}
