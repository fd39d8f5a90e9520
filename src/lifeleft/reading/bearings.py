"""One bearing's trends as its history: choosing among rivals, checking units, and joining them on time."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace
from statistics import median
from typing import TypeVar

import numpy as np

from lifeleft.data import units
from lifeleft.data.history import Asset, ColumnUse, History, new_log
from lifeleft.data.indicators import SHAPES, UNITS, Indicator
from lifeleft.data.options import SPEEDS_RPM, ReadOptions
from lifeleft.data.quantities import CONDITION_UNITS, as_indicator, split_unit
from lifeleft.errors import InputError
from lifeleft.reading.columns import MOST_STEADY, listed, use_of
from lifeleft.reading.joining import Readings, carried_forward, disagree, known, merged, on_shared_rows
from lifeleft.reading.owners import Bearing, place_of
from lifeleft.reading.trends import Trend

Item = TypeVar("Item")

_STEADY = ("rms", "std", "vibration")  # beside only a peak, a mean level is the better measure
_FIRST_READINGS = 20  # units are judged by these, so that a later fault cannot pass for another unit
_HOTTEST_C = {
    False: 250,
    True: 1000,
}  # by whether a unit is stated: no grease lasts at the first, no steel at the second
_STOPPED_LEVEL = 0.3  # of the running level: a status whose 0 is louder than this is no run status
_CLASHING = 0.25  # of the rows: more of them at the same time as another are another series, not slips


def grouped(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    groups: dict[Hashable, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())


@dataclass
class Assembly:
    """Makes one history, and notes what became of each trend."""

    bearing: Bearing
    options: ReadOptions
    notes: list[str] = field(default_factory=list)
    uses: dict[str, ColumnUse] = field(default_factory=dict)
    repeats: int = 0

    def history(self, clock: str, timezone: str | None) -> History | None:
        """None if no level is left."""
        indicators = self._indicators()
        if all(each.statistic in SHAPES for each in indicators):
            return None
        times, columns = on_shared_rows(list(indicators.values()))
        level = next(column for each, column in zip(indicators, columns, strict=True) if each.statistic not in SHAPES)
        log = new_log(times, **self.conditions(times, level))
        if self.repeats:
            self.notes.append(f"left out {self.repeats} of its rows, for repeating an earlier time")
        asset = Asset.of(
            self.options, unit_known=any(units.quantity_in(t.meaning.unit) for t in self.bearing.vibration)
        )
        # An elapsed time that is already well under way shows that the table does not begin with the bearing.
        if asset.age_s is None and clock == "elapsed" and len(times) > 1 and times[0] > 5 * (times[1] - times[0]):
            asset = replace(asset, age_s=np.nan)
        trends = [*self.bearing.vibration, *(trend for _, trend in self.bearing.conditions)]
        history = History(
            f":{self.bearing.place}" if self.bearing.place else "",
            log,
            table=dict(zip(indicators, columns, strict=True)),
            asset=asset,
            machine=self.bearing.vibration[0].meaning.machine or None,
            clock=clock,
            timezone=timezone,
            notes=tuple(dict.fromkeys(self.notes)),
            columns=tuple(self.uses.values()),
            files=tuple(dict.fromkeys(trend.path for trend in trends if trend.path)),
        )
        # In a table of several, one that was fitted later has empty cells until then.
        first = 0
        if self.bearing.place and np.isnan(level[0]):
            first = min(int(np.isfinite(column).argmax()) for column in columns)
        return replace(history[first:], asset=asset, outcome=None) if first else history

    def _leave_out(self, trends: Iterable[Trend], why: str, *, tell: bool = False) -> None:
        for trend in trends:
            self.uses.setdefault(trend.label, ColumnUse(trend.label, None, why))
            self.notes += [f"{trend.label} is left out: {why}"] if tell else []

    def _take(self, trends: Iterable[Trend], more: str = "") -> None:
        for trend in trends:
            said = trend.said or trend.meaning
            use = use_of(trend.label, said._replace(why=said.why + more))
            # One tag, such as "rms", may come in g in some rows and in mm/s in others.
            if said.unit and self.uses.get(trend.label, use).taken_as not in (None, use.taken_as):
                use = use._replace(column=f"{split_unit(trend.label)[0]} ({said.unit})")
            self.uses[use.column] = use

    def _indicators(self) -> dict[Indicator, Readings]:
        trends = []
        for trend in self._in_channels():
            if _first_readings(trend.values).size:
                trends.append(trend)
            else:
                self._leave_out([trend], "it is empty")
        firm = {trend.meaning.quantity for trend in trends if not trend.meaning.weak and trend.meaning.kind in _STEADY}
        converted = []
        for trend in trends:
            if trend.meaning.weak and not trend.meaning.declared and firm & {trend.meaning.quantity, None}:
                self._leave_out([trend], "it is worked out from a level that is given too")
            else:
                indicator, values = as_indicator(trend.meaning, trend.values)
                converted.append((indicator, trend._replace(values=values)))
        found = {}
        for rivals in grouped(converted, lambda each: each[0]):
            indicator, trends = rivals[0][0], [trend for _, trend in rivals]
            chosen = self._best(trends, lambda each: (each.meaning.declared, each.meaning.kind != "vibration"))
            readings = self._joined(chosen, indicator.name)
            assumed = indicator.unit and not chosen[0].meaning.unit
            if checked := self._possible(indicator, readings, chosen):
                self._take(chosen, f"; taken to be in {indicator.unit}" if assumed and checked.unit else "")
                found[checked] = readings
        return found

    def _in_channels(self) -> list[Trend]:
        trends, wanted = self.bearing.vibration, [each.lower() for each in self.options.channels or ()]
        if not wanted:
            return trends
        directions = list(dict.fromkeys(trend.meaning.direction for trend in trends))

        def is_wanted(trend: Trend) -> bool:
            number = str(directions.index(trend.meaning.direction) + 1)
            names = (split_unit(trend.label)[0], trend.meaning.direction, place_of(trend), number)
            return any(name.lower() in wanted for name in names)

        self._leave_out([trend for trend in trends if not is_wanted(trend)], "it is not in --channels")
        return list(filter(is_wanted, trends))

    def _possible(self, indicator: Indicator, readings: Readings, trends: list[Trend]) -> Indicator | None:
        """A level that no machine could have from the start is not in the unit that it was taken to be in."""
        most = MOST_STEADY.get(indicator.quantity, np.inf) * (1 if indicator.statistic in ("rms", "std") else 10)
        level, meaning = median(_first_readings(readings.values).tolist() or [0]), trends[0].meaning
        given = meaning.unit and (meaning.declared or self.options.unit)
        if level <= most or given or indicator.statistic in SHAPES or (meaning.unit and not indicator.unit):
            return indicator
        unit = UNITS[indicator.quantity]
        why = (
            f"a steady {level:.0f} {unit} is impossible; give its true unit, as in "
            f'--columns "{indicator.statistic} ({"mg" if unit == "g" else "um/s"})={trends[0].label}"'
        )
        if meaning.unit:
            self._leave_out(trends, why, tell=True)
            return None
        self.notes.append(f"{trends[0].label} is used with no unit: {why}")
        return indicator._replace(unit="")

    def _best(self, trends: list[Trend], rank: Callable[[Trend], tuple[object, ...]]) -> list[Trend]:
        best = max(map(rank, trends))
        chosen = [trend for trend in trends if rank(trend) == best]
        self._leave_out([t for t in trends if rank(t) != best], f"{chosen[0].label} is taken for that instead")
        return chosen

    def _joined(self, trends: list[Trend], name: str) -> Readings:
        """Trends of one thing as one. Those under two names that differ at the same times are a refusal."""
        by_label = grouped(trends, lambda trend: trend.label)
        parts = []
        for own in by_label:
            readings, repeats, clashes = merged([Readings(trend.times, trend.values) for trend in own])
            if name not in CONDITION_UNITS and clashes > max(2, _CLASHING * (len(readings.times) + repeats)):
                raise InputError(
                    f"{clashes} rows of {own[0].label} have the time of another row but another value. If a column "
                    "tells their series apart, name it with --columns bearing=NAME; else give the times more closely"
                )
            if name not in CONDITION_UNITS:  # exports that overlap repeat each other's rows, and that is no news
                self.repeats = max(self.repeats, repeats if len(own) == 1 else clashes)
            parts.append(readings)
        if len(parts) == 1:
            return parts[0]
        if any(disagree(parts[0], other) for other in parts[1:]):
            labels = [own[0].label for own in by_label]
            raise InputError(
                f"each of {listed(labels)} could be the {name} of {self.bearing.place or 'the bearing'}; "
                f'say which, as in --columns "{name}={labels[0]}"'
            )
        return merged(parts)[0]

    def conditions(self, times: np.ndarray, level: np.ndarray) -> dict[str, np.ndarray]:
        found = {}
        for kind, readings in self.readings().items():
            values = carried_forward(readings, times, on_change=kind == "running")
            statuses = [trend for _, trend in self.bearing.conditions if trend.meaning.kind == "running"]
            doubtful = all(trend.meaning.weak and not trend.meaning.declared for trend in statuses)
            if kind == "running" and doubtful and not _is_run_status(values, level):
                for trend in statuses:
                    self.uses[trend.label] = ColumnUse(trend.label, None, "the level does not fall where it is 0")
                continue
            found[kind] = values
        return found

    def readings(self) -> dict[str, Readings]:
        """Of each condition, from the trend whose name fits the bearing best."""
        found = {}
        for rivals in grouped(self.bearing.conditions, lambda each: each[1].meaning.kind):
            fit = {id(trend): words for words, trend in rivals}
            kind = rivals[0][1].meaning.kind or ""
            if not (trends := [trend for _, trend in rivals if self._is_condition(trend, kind)]):
                continue

            def rank(trend: Trend, fit: dict[int, int] = fit) -> tuple[object, ...]:
                return trend.meaning.declared, not trend.meaning.weak, fit[id(trend)], "bearing" in trend.label.lower()

            chosen = self._best(trends, rank)
            try:
                found[kind] = self._joined([trend._replace(values=_converted(trend, kind)) for trend in chosen], kind)
                self._take(chosen)
            except InputError:
                if not chosen[0].meaning.weak:
                    raise
                self._leave_out(chosen, "there are several like it")
        return found

    def _is_condition(self, trend: Trend, kind: str) -> bool:
        meaning, first = trend.meaning, _converted(trend._replace(values=_first_readings(trend.values)), kind)
        if not first.size:
            why, tell = "it is empty", False
        elif (
            kind == "running"
            and not meaning.declared
            and not np.isin(known(Readings(trend.times, trend.values)).values, (0, 1)).all()
        ):
            why, tell = "it holds more than 0 and 1", False
        elif kind == "load_n" and meaning.unit and not units.converts(kind, meaning.unit) and self.options.rating_n:
            why, tell = "a rating takes the load in newtons", False
        # A thermometer that is broken gives one value over and over. That is the sensor's fault, and is passed on.
        elif (
            kind == "temperature_c"
            and first.min() > _HOTTEST_C[bool(meaning.unit)]
            and len(set(first)) > 2
            and not (meaning.declared and meaning.unit)
        ):
            unit = (
                "mC"
                if first.min() > 10_000
                else "0.01C"
                if first.min() > 1500
                else "0.1C"
                if first.min() > 450
                else "K"
            )
            why, tell = (
                f'{first[0]:.0f} °C is impossible; give its unit, as in --columns "temperature ({unit})={trend.label}"',
                True,
            )
        elif kind == "rpm" and first.min() > SPEEDS_RPM[1]:
            why, tell = f"{np.median(first):.0f} rpm is impossible", True
        else:
            return True
        self._leave_out([trend], why, tell=tell)
        return False


def _first_readings(values: np.ndarray) -> np.ndarray:
    first = values[:_FIRST_READINGS]
    return first if np.isfinite(first).all() else values[np.isfinite(values)][:_FIRST_READINGS]


def _converted(trend: Trend, kind: str) -> np.ndarray:
    values = units.as_condition(kind, trend.meaning.unit or CONDITION_UNITS[kind], trend.values)
    if kind == "running":
        return np.sign(np.abs(values))
    return np.abs(values) if kind == "rpm" and (values < 0).any() else values  # a drive that reverses


def _is_run_status(status: np.ndarray, level: np.ndarray) -> bool:
    """A plain "status" of 0 and 1 may as well be an alarm, whose 0 would stop a running machine's clock."""
    on, off = (level[(status == value) & np.isfinite(level)] for value in (1, 0))
    if not on.size or not off.size:
        return bool(on.size)
    changes = np.count_nonzero(np.diff(status[np.isfinite(status)]))
    rose_once = changes == 1 and status[np.isfinite(status)][0] == 0
    return bool(np.median(off) < _STOPPED_LEVEL * np.median(on) and not rose_once)
