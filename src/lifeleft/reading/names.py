"""What a file's name says: whose it is, and of what, apart from when."""

import re
from functools import lru_cache

from lifeleft.data.words import words_in
from lifeleft.reading.dates import date_in_name
from lifeleft.reading.formats import suffix_of

_MONTHS = (
    "jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|nov(ember)?|"
    "dec(ember)?"
)
_PERIOD = re.compile(
    rf"(?i)(?<![^\W_])((19|20)\d\d[-_.]?(w|q|kw)?[0-5]?\d|20[0-4]\d|{_MONTHS}|"
    r"(week|wk|kw|month|day|part|page|chunk|export)[-_ ]?\d+)(?![^\W_])|\(\d+\)"
)
_SPEED = re.compile(r"(?i)(?<![\d.])(\d+(?:\.\d+)?)[-_ ]?rpm")


def stem_of(name: str) -> str:
    return name[: len(name) - len(suffix_of(name))]


def undated(name: str) -> str:
    """What the files of one series share: "levels" of levels_2025-05-14.csv and of levels week 21.csv."""
    rest = date_in_name(date_in_name(stem_of(name))[1])[1]  # an export may name both ends of its period
    return re.sub(r"[\s_.-]*\s[\s_.-]*", " ", _PERIOD.sub(" ", _SPEED.sub(" ", rest))).strip(" _.-")


def title_of(name: str) -> str:
    """The words of a name that say what was measured and in which direction, such as "H vel"."""
    return _title(re.sub(r"\d", "0", date_in_name(stem_of(name))[1]))  # files that differ in their figures share one


@lru_cache(maxsize=1024)
def _title(stem: str) -> str:
    words = words_in(stem)
    senses = ("envelope", "velocity", *(("direction",) if stem.lower() != "a" else ()))
    return " ".join(word.text for word in words if word.sense in senses)
