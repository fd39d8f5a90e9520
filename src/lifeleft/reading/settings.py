"""How some histories were read, as the lifeleft.toml that would read them the same way."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from lifeleft.data.history import History
from lifeleft.data.options import ReadOptions, settings_above
from lifeleft.reading.columns import BY_COLUMNS, BY_TAGS


def settings_text(histories: Sequence[History], folder: Path, given: Mapping[str, Any]) -> str:
    """The settings that hold in `folder` and the options `given`, then a line under [tags] for each column."""
    settings: dict[str, Any] = {}
    for each in (*reversed([*settings_above(folder)]), given):
        settings |= ReadOptions.by_flag(each)
    if "conditions" in settings:
        settings["conditions"] = Path(settings["conditions"]).absolute()
    declared = ReadOptions.parse({"tags": settings.pop("tags", None)}).tags or ()
    lines = [f"{key} = {_toml(value)}" for key, value in settings.items()]
    lines += [""] * bool(lines) + [
        '# COLUMN OR TAG = "BEARING: DIRECTION QUANTITY STATISTIC (UNIT)", or "ignore". Any part may be left out.',
        "[tags]",
    ]
    tags = {pattern: _toml(name) for pattern, _, name in (pair.rpartition("=") for pair in declared)}
    for use in (use for history in histories for use in history.columns):
        if use.column not in tags and not use.why.startswith((BY_COLUMNS, BY_TAGS)):
            tags[use.column] = f"{_toml(use.taken_as or 'ignore')}  # {' '.join(use.why.split())}"
    return "\n".join([*lines, *(f"{_toml(name)} = {text}" for name, text in tags.items())]) + "\n"


def _toml(value: Any) -> str:
    """TOML's strings, numbers and arrays are written as JSON's are."""
    if isinstance(value, Mapping):
        return "{ " + ", ".join(f"{_toml(key)} = {_toml(item)}" for key, item in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False, default=str).replace("\x7f", "\\u007f")
