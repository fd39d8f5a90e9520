"""Finding a published bearing under the user's data folder."""

import os
from dataclasses import replace
from pathlib import Path

from lifeleft.data.geometry import CATALOGUE
from lifeleft.data.history import History
from lifeleft.errors import InputError
from lifeleft.reading.datasets import is_cut_short
from lifeleft.reading.discovery import read

_BEARINGS = {"FEMTO-ST": "PRONOSTIA", "XJTU-SY": "UER204", "IMS": "ZA-2115"}


def folders_named(data: Path | None, name: str) -> list[Path]:
    if data is None or not data.is_dir():
        raise InputError(f"this experiment needs --data, the folder that holds {name}")
    return sorted(Path(top) for top, _, _ in os.walk(data.absolute(), followlinks=True) if Path(top).name == name)


def locate(data: Path | None, data_set: str, name: str) -> History:
    """The longest whole life of that name. FEMTO-ST and XJTU-SY use the same names, so the geometry decides."""
    folder, colon, column = name.partition(":")
    others = [CATALOGUE[bearing] for other, bearing in _BEARINGS.items() if other != data_set]
    found = [read(f"{path}{colon}{column}") for path in folders_named(data, folder) if not is_cut_short(path)]
    if not (found := [history for history in found if history.asset.geometry not in others]):
        raise InputError(f"{data}: {data_set} {name} is not under it; docs/results.md says where to get it")
    return replace(max(found, key=len), outcome="failed")
