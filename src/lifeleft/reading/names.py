"""What a file's name says: whose it is, and of what, apart from when."""

import re
from functools import lru_cache
from pathlib import Path

from lifeleft.data.words import spelled, words_in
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
# Files that differ only in their figures share the work. The first number of V-101_5.csv stays, as part of a tag.
_FIGURES = re.compile(r"(?<!^[A-Za-z]-)(?<!\d)\d+|(?<!\d)\d+(?=\D*$)")
_OF_MEASUREMENTS = ("direction", "envelope", "velocity", "acceleration", "vibration", "signal", "filler", "unit")
_SPEED = re.compile(r"(?i)(?<![\d.])(\d+(?:\.\d+)?)[-_ ]?rpm")
_WEEK = re.compile(r"(?i)(20\d\d[-_ ]?)?(week|wk|kw|(?<=\d-)w)[-_ ]?[0-5]?\d")


def stem_of(name: str) -> str:
    return name[: len(name) - len(suffix_of(name))]


def undated(name: str) -> str:
    """What the files of one series share: "levels" of levels_2025-05-14.csv and of levels week 21.csv."""
    return _without_period(date_in_name(stem_of(name))[1])


@lru_cache(maxsize=1024)
def _without_period(name: str) -> str:
    rest = date_in_name(name)[1]  # an export may name both ends of its period
    return re.sub(r"[\s_.-]*\s[\s_.-]*", " ", _PERIOD.sub(" ", _SPEED.sub(" ", rest))).strip(" _.-")


@lru_cache(maxsize=1024)
def period_of(folder: Path) -> str | None:
    """The time that a folder is named for, if it is named for nothing else: 2025-05, 2025/05/14 or "week 23"."""
    for text in ("-".join(folder.parts[-depth:]) for depth in (3, 2, 1)):
        date, rest = date_in_name(text)
        if (date and not rest.strip(" _-")) or _WEEK.fullmatch(text):
            return text
    return None


def has_clock(name: str) -> bool:
    """Whether it begins with a time of day, as 14-30.csv does."""
    return bool(re.match(r"[0-2]\d[-_.h][0-5]\d(?!\d)", name))


def dated_name(path: Path) -> str:
    """A file's name, with the date of its folder or of the one above if it has none of its own."""
    period = period_of(path.parent) or period_of(path.parent.parent)
    if not period or date_in_name(path.name)[0]:
        return path.name
    if has_clock(path.name):
        return f"{period} {path.name}"
    return f"{stem_of(path.name)} {period}{suffix_of(path.name)}"


def place_in(name: str) -> str:
    """All of a file's or a group's name but the words that say what was measured and in which direction."""
    return spelled([word for word in words_in(name) if word.sense not in _OF_MEASUREMENTS])


def title_of(name: str) -> str:
    """The words of a name that say what was measured and in which direction, such as "H vel"."""
    return _words_of(_FIGURES.sub("0", name), ("direction", "envelope", "velocity"))


def variant_of(name: str) -> str:
    """What tells the files of one recording apart."""
    senses = ("direction", "envelope", "velocity", "acceleration", "signal")
    return f"{_words_of(_FIGURES.sub('0', name), senses)} {suffix_of(name)}".lower()


@lru_cache(maxsize=1024)
def _words_of(name: str, senses: tuple[str, ...]) -> str:
    stem = stem_of(name)
    return "" if stem.lower() == "a" else " ".join(word.text for word in words_in(stem) if word.sense in senses)
