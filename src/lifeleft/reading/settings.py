"""How some histories were read, as the lifeleft.toml that would read them the same way."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from lifeleft.data.history import History
from lifeleft.data.options import ReadOptions, settings_above
from lifeleft.reading.bearings import grouped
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
    entries = [f"{_toml(pattern)} = {name}" for pattern, name in tags.items()]
    guessed = (use for history in histories for use in history.columns if not use.why.startswith((BY_COLUMNS, BY_TAGS)))
    for uses in grouped(guessed, lambda use: use.column.lower()):
        use = uses[0]
        if use.column in tags or any(mark in use.column for mark in "*{"):
            continue
        # One line cannot say what differs from file to file.
        varies = len({each.taken_as for each in uses}) > 1
        why = "it differs from file to file" if varies else " ".join(use.why.split())
        entries.append(f"{'# ' * varies}{_toml(use.column)} = {_toml(use.taken_as or 'ignore')}  # {why}")
    return "\n".join([*lines, *entries]) + "\n"


def _toml(value: Any) -> str:
    """TOML's strings, numbers and arrays are written as JSON's are."""
    if isinstance(value, Mapping):
        return "{ " + ", ".join(f"{_toml(key)} = {_toml(item)}" for key, item in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False, default=str).replace("\x7f", "\\u007f")
