"""An answer as the short facts of a first screen and of a fleet's row."""

from lifeleft.data.indicators import PARTS
from lifeleft.forecast.results import Answer
from lifeleft.forecast.wording import amount, part_name

ACTIONS = {
    "replace": "Replace now",
    "plan_replacement": "Plan a replacement",
    "inspect_machine": "Inspect the machine",
    "check_sensor": "Check the sensor",
    "remeasure": "Measure again",
    "none": "No action",
}
"""As a badge or a heading has them."""
ORDER = "by action, then by the least time that may be left"
"""What `Answer.urgency` sorts by."""
ALARMS = ("degrading", "critical")


def part(answer: Answer) -> str | None:
    """The damaged part. A bearing in alarm always has one, if only "cannot tell"."""
    if answer.fault in PARTS:
        return part_name(answer.fault)
    return "cannot tell" if answer.state in ALARMS else None


def level(answer: Answer) -> str | None:
    """The main indicator at the last usable recording, in its own unit."""
    return None if answer.level is None else amount(answer.level, answer.unit)


def why(answer: Answer) -> str:
    """The evidence for the action, in a line."""
    return "; ".join(filter(None, (answer.reason if answer.state in ALARMS else None, answer.concern, answer.sensor)))
