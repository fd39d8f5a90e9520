"""A history's times as a reader sees them: dates with their zone, or else the time elapsed."""

from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
from markupsafe import Markup

from lifeleft.data.units import unit_for
from lifeleft.forecast.wording import tzinfo_of

_SECONDS_MATTER_S = 600  # recordings closer than this are told apart by their seconds
_FINER = 5  # than the unit of a duration, so that a recording is at "minute 70" and not at "hour 1.167"
# "Since day 43" cannot be taken for a duration, as "since 43 days" would be.
_COUNTED = {"years": "year", "days": "day", "h": "hour", "min": "minute", "s": "second"}


@dataclass(frozen=True)
class Clock:
    dated: bool = False
    zone: str | None = None
    """A name such as Europe/Berlin, or an offset. None for dates that are kept as their files wrote them."""
    end_s: float = 0.0
    """The last time, which sets the unit of elapsed times."""
    spacing_s: float = np.inf
    """The usual time between recordings."""

    @property
    def unit_s(self) -> float:
        """What its axis counts in."""
        return 86400 if self.dated else self._unit[0]

    @property
    def _unit(self) -> tuple[float, str]:
        return unit_for(self.end_s / _FINER)

    @property
    def title(self) -> str:
        """Of a chart's axis."""
        if not self.dated:
            return f"Time, {self._unit[1]}"
        return f"Date, {self._zone_name}" if self.zone else "Date, as in the files"

    @property
    def _zone_name(self) -> str:
        return f"UTC{self.zone}" if self.zone and self.zone[0] in "+-" else self.zone or ""

    def _local(self, time_s: float) -> datetime:
        return datetime.fromtimestamp(time_s, tzinfo_of(self.zone) if self.zone else UTC)

    def _date(self, time_s: float) -> str:
        precision = "seconds" if self.spacing_s < _SECONDS_MATTER_S else "minutes"
        return self._local(time_s).replace(tzinfo=None).isoformat(" ", precision)

    def place(self, time_s: float) -> str | float:
        """On a chart's axis. A date goes as text, since Plotly would move a number into the browser's zone."""
        return self._date(time_s) if self.dated else float(f"{time_s / self.unit_s:.7g}")

    def places(self, times_s: np.ndarray) -> list[str | float]:
        return [self.place(time_s) for time_s in times_s.tolist()]

    def text(self, time_s: float) -> str:
        if not self.dated:
            size, unit = self._unit
            return f"{_COUNTED[unit]} {time_s / size:.4g}"
        return f"{self._date(time_s)} {self._local(time_s).tzname()}" if self.zone else self._date(time_s)

    def html(self, time_s: float) -> Markup:
        """A <time> has a `datetime` only where the moment is known, so that a script may move it to another zone."""
        if not (self.dated and self.zone):
            return Markup("<time>{}</time>").format(self.text(time_s))
        moment = datetime.fromtimestamp(time_s, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        return Markup('<time datetime="{}">{}</time>').format(moment, self.text(time_s))
