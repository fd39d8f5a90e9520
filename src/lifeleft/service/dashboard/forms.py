"""What the forms offer, in a planner's words."""

import json
from dataclasses import fields
from typing import Any, NamedTuple

from lifeleft.data.options import MACHINE_CLASSES, ReadOptions
from lifeleft.service.bodies import Settings


class Setting(NamedTuple):
    key: str
    """As the API names it."""
    label: str
    hint: str = ""
    number: bool = False
    choices: tuple[str, ...] = ()
    parts: tuple[str, ...] = ()
    """The labels of a value that is several numbers with commas between."""


_MACHINE = (
    Setting("machine", "Machine", "Bearings of one machine are judged together."),
    Setting("rpm", "Speed (rpm)", "Used where a recording gives none.", number=True),
    Setting("machine-class", "Machine class", "Sets the velocity zones of ISO 20816-3.", choices=MACHINE_CLASSES),
    Setting("age", "Age at the first recording", "Running time, such as 0, 900h or unknown."),
)
_BEARING = (
    Setting("bearing", "Designation", "Such as 6205. One that is not in the catalogue needs its geometry below."),
    Setting("geometry", "Geometry", parts=("Rolling elements", "Element (mm)", "Pitch (mm)", "Angle (°)")),
    Setting(
        "orders", "Or its fault frequencies, in multiples of the shaft speed", parts=("BPFO", "BPFI", "BSF", "FTF")
    ),
    Setting("load", "Load (N)", "Equivalent dynamic load, for the L10 life.", number=True),
    Setting("rating", "Load rating (N)", "Basic dynamic load rating.", number=True),
)
_ALARMS = (
    Setting("limit", "Limits", "Such as 7.1mm/s; 5g; 90C."),
    Setting("model", "Model", "Forecasts the time left."),
    Setting("notice", "Notice needed", "The lead to replace it, such as 14d."),
    Setting("horizon", "Horizon", "Also give the chance of failing within this time, such as 30d."),
    Setting("failure_cost", "Cost of a failure", "In planned replacements.", number=True),
    Setting("silence", "Longest silence", "Alert when nothing arrives for this long, such as 6h."),
)
_FILES = (
    Setting("rate", "Sample rate (Hz)", "Of waveforms whose files do not say.", number=True),
    Setting("unit", "Unit", "Of files that name none, such as g, m/s2 or mm/s."),
    Setting("timezone", "Time zone of its files", "For times that name none. Empty is UTC."),
)


def _other_reading_options() -> list[Setting]:
    """With the command line's help, so that a new option is in the form at once."""
    worded = {each.key for each in (*_MACHINE, *_BEARING, *_ALARMS, *_FILES)}
    return [
        Setting(flag, flag.replace("-", " ").capitalize(), about["help"], choices=choices if len(choices) > 1 else ())
        for about in (each.metadata for each in fields(ReadOptions))
        for flag, choices in [(about["flag"], tuple(about["metavar"].split("|")))]
        if flag in Settings.model_fields and flag not in worded
    ]


SECTIONS = {
    "Machine": _MACHINE,
    "Bearing": _BEARING,
    "Limits and model": _ALARMS,
    "Reading its files": (*_FILES, *_other_reading_options()),
}
SETTINGS = {each.key: each for section in SECTIONS.values() for each in section}
AT_FIRST = [SETTINGS[key] for key in ("machine", "rpm", "bearing", "timezone")]
"""Those that the form for a new bearing asks for."""

EVENTS = {
    "replaced": ("Replaced", "Taken out before it failed. The next recording is of a new bearing."),
    "failed": ("Failed", "It failed, or was found about to. Models learn from these."),
    "installed": ("Installed", "A new bearing went in, at age 0."),
    "greased": ("Greased", "An alarm that fresh grease cures is lifted sooner."),
    "sensor_changed": ("Sensor changed", "Another sensor or mounting, whose levels may differ."),
    "cleared": ("Alarm cleared", "It was inspected and found sound. Lifts the alarm."),
    "rebaselined": ("New baseline", "The present levels are normal from now on. Lifts the alarm."),
}
ORDERS = {
    "urgency": "Most urgent",
    "time_left": "Least time left",
    "health": "Worst health",
    "received": "Longest unheard",
    "name": "Name",
    "machine": "Machine",
}
STATES = {each: each.capitalize() for each in ("critical", "degrading", "unusable", "learning", "healthy")}


def text_of(value: Any) -> str:
    """A setting as its field shows it."""
    if isinstance(value, list | tuple):
        return "; ".join(map(str, value))
    if isinstance(value, float):
        return f"{value:.12g}"
    return "" if value is None else str(value)


def parts_of(value: Any) -> tuple[list[str], bool]:
    """The four numbers of a geometry or of fault frequencies, and whether it says that the elements are rollers."""
    words = [word.strip() for word in text_of(value).split(",")]
    numbers = [word for word in words if not word.isalpha()]
    return [*numbers, "", "", "", ""][:4], words[-1].lower().startswith("roller")


def changes_of(note: str) -> str:
    """The journal's note of a change of settings, in words."""
    return ", ".join(f"{key} {text_of(value) or 'removed'}" for key, value in json.loads(note).items())
