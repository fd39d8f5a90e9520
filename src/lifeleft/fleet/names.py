"""The names of assets and models."""

import unicodedata
from functools import lru_cache

from lifeleft.errors import InputError

MAX_LENGTH = 200
ROUTES = ("recordings", "forecasts", "events", "lives", "journal", "name", "corrections", "acknowledgement", "shelf")
"""What may follow an asset's name in a URL, and so cannot end one."""
_UNSEEN = dict.fromkeys(map(ord, "\u00ad\u200b\u200e\u200f\u2060\ufeff"))  # soft hyphen, zero widths, direction marks


@lru_cache(maxsize=8192)
def plain(name: str) -> str:
    """One spelling for all that look alike: composed accents, single spaces, and none at the ends."""
    return " ".join(unicodedata.normalize("NFC", name.translate(_UNSEEN)).split())


@lru_cache(maxsize=8192)
def checked(name: str) -> str:
    """Its plain spelling, if that can stand in a URL."""
    name = plain(name)
    if not 0 < len(name) <= MAX_LENGTH or any(unicodedata.category(each) in ("Cc", "Cs") for each in name):
        raise InputError(f"a name is 1 to {MAX_LENGTH} characters, with no control characters")
    parts = name.split("/")
    if {"", ".", ".."} & set(parts) or (len(parts) > 1 and parts[-1] in ROUTES):
        raise InputError(
            f"{name!r} cannot stand in a URL; a slash needs a word on each side, and the last word cannot be one of "
            f"{', '.join(ROUTES)}"
        )
    return name
