"""Times as seconds: since 1970 on a calendar clock, else since some start."""

from datetime import UTC, datetime

CALENDAR_S = 6e8
"""A time past this, which is in 1989, is a date. Nothing is watched for 19 years on an elapsed clock."""
LATEST_S = 7e9
"""In 2191. A later time is a placeholder, such as 9999-12-31, or damage."""


def stamp(time_s: float, precision: str = "seconds") -> str:
    return datetime.fromtimestamp(time_s, UTC).replace(tzinfo=None).isoformat(" ", precision)
