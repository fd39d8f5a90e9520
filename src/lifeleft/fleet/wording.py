"""Messages as the service says them."""

import re
from collections.abc import Sequence
from dataclasses import fields

from lifeleft.data.options import ReadOptions
from lifeleft.data.times import CALENDAR_S, stamp

POLICY_SETTINGS = ("notice", "failure_cost", "horizon", "limit")
_SETTING_OF_FLAG = {each.metadata["flag"]: each.metadata["flag"] for each in fields(ReadOptions)} | {
    name.replace("_", "-"): name for name in POLICY_SETTINGS
}
_LAST_DATE_S = 2.5e11  # in the year 9892
_FLAG = re.compile(rf"(its )?(?<![\w-])--({'|'.join(_SETTING_OF_FLAG)})(?![\w-])")


def with_settings_named(text: str) -> str:
    """The library's messages name command-line options, where a user of the service has an asset's settings."""
    text = _FLAG.sub(lambda match: f'the setting "{_SETTING_OF_FLAG[match[2]]}"', text)
    return re.sub(r" \(\w+ in Python\)", "", text).replace("record it in events.csv", "record that as an event")


def time_in_words(time_s: float) -> str:
    return f"{stamp(time_s)} UTC" if CALENDAR_S < time_s < _LAST_DATE_S else f"{time_s:.10g} s"


def count_of(times_s: Sequence[float]) -> str:
    if len(times_s) == 1:
        return f"1 recording, at {time_in_words(times_s[0])}"
    return f"{len(times_s)} recordings, {time_in_words(times_s[0])} to {time_in_words(times_s[-1])}"


def storable(text: str) -> str:
    """A file's name need not be UTF-8, and the store's text must be."""
    return text.encode(errors="backslashreplace").decode()
