"""Which trends are one bearing's, across the tables of a folder."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations, pairwise
from pathlib import Path

from lifeleft.data.quantities import LEVELS, meaning_of
from lifeleft.data.words import is_anywhere, is_position, place_key
from lifeleft.reading.joining import Readings, disagree
from lifeleft.reading.names import undated
from lifeleft.reading.trends import Table, Trend

Key = tuple[str, ...]
_MOST_WORDS = 8  # of a bearing's name, in matching its speed or temperature to it


@dataclass
class Bearing:
    key: Key
    """The words of its place, after those of its file's name if every machine has such a place."""
    place: str
    vibration: list[Trend] = field(default_factory=list)
    conditions: list[tuple[int, Trend]] = field(default_factory=list)
    """Each that could be its own, after how many words of their names agree."""


def place_of(trend: Trend) -> str:
    return f"{trend.owner} {trend.meaning.place}".strip()


def _own_key(trend: Trend) -> Key:
    return place_key(trend.owner) + place_key(trend.meaning.place)


def bearings_in(tables: Sequence[Table]) -> list[Bearing]:
    """A place such as P101_DE is the same bearing in every file. A place such as DE, or none, is so only in the
    files of one series, such as fan_2025-05.csv and fan_2025-06.csv. Trends that contradict each other are never one.
    """
    origins = {table.path: _origin(table) for table in tables}
    undatable = {table.path for table in tables if table.clock != "calendar"}

    def key_of(trend: Trend) -> Key:
        local = trend.path in undatable or is_anywhere(place_of(trend))
        return (origins[trend.path] if local else ()) + _own_key(trend)

    by_key: dict[Key, list[Trend]] = {}
    for trend in (each for table in tables for each in table.trends if each.meaning.is_vibration):
        by_key.setdefault(key_of(trend), []).append(trend)
    bearings = [
        Bearing(key, place_of(own[0]), own)
        for key, trends in by_key.items()
        for own in _consistent(trends)
        if any(trend.meaning.kind in (*LEVELS, "vibration") for trend in own)
    ]
    _give_conditions(bearings, tables, {id(t): key_of(t) for table in tables for t in table.trends})
    return bearings


def _origin(table: Table) -> Key:
    """Whose file it is: fan_velocity_2025.csv and fan_temperature.csv are both the fan's."""
    if table.path is None:
        return ()
    if table.clock != "calendar":
        return (table.path.name,)
    name = undated(table.path.name)
    return place_key(meaning_of(name or "value").place) or (name.lower(),)


def _consistent(trends: list[Trend]) -> list[list[Trend]]:
    """All together; or, where files give one indicator different values at once, by series or else by file."""
    if len({trend.path for trend in trends}) == 1:
        return [trends]
    if len({undated(trend.path.name) for trend in trends if trend.path}) > 1:
        trends = [_with_file_direction(trend) for trend in trends]
    for part_of in (lambda path: "", lambda path: undated(path.name), str):
        parts: dict[str, list[Trend]] = {}
        for trend in trends:
            parts.setdefault(part_of(trend.path or Path()), []).append(trend)
        if not any(map(_contradicts, parts.values())):
            break
    return list(parts.values())


def _with_file_direction(trend: Trend) -> Trend:
    said = meaning_of(undated(trend.path.name) or "value") if trend.path else trend.meaning
    own = trend.meaning
    quantity = own.quantity or (None if own.unit else said.quantity)
    return trend._replace(meaning=own._replace(direction=own.direction or said.direction, quantity=quantity))


def _contradicts(trends: list[Trend]) -> bool:
    alike: dict[tuple[object, ...], list[Trend]] = {}
    for trend in sorted(trends, key=lambda each: each.times[0]):
        meaning = trend.meaning
        alike.setdefault((meaning.kind, meaning.quantity, meaning.direction, meaning.unit), []).append(trend)
    return any(
        one.path != other.path and disagree(Readings(one.times, one.values), Readings(other.times, other.values))
        for own in alike.values()
        for one, other in pairwise(own)
    )


def _give_conditions(bearings: list[Bearing], tables: Sequence[Table], keys: dict[int, Key]) -> None:
    """P101_SPEED is that of P101_DE and of P101_NDE, and a plain "speed" is that of every bearing in its rows."""
    words = {word for bearing in bearings for word in bearing.key}
    beside: dict[tuple[Path | None, str], list[Bearing]] = {}
    by_words: dict[frozenset[str], list[Bearing]] = {}
    for bearing in bearings:
        for rows in dict.fromkeys((trend.path, trend.owner) for trend in bearing.vibration):
            beside.setdefault(rows, []).append(bearing)
        for subset in _subsets(bearing.key):
            by_words.setdefault(subset, []).append(bearing)
    for table in tables:
        has_levels = any(trend.meaning.is_vibration for trend in table.trends)
        for trend in (each for each in table.trends if not each.meaning.is_vibration):
            own, key = place_key(trend.meaning.place), keys[id(trend)]
            neighbours = beside.get((trend.path, trend.owner), [])
            foreign = not trend.meaning.declared and any(_identifies(word) and word not in words for word in own)
            named = frozenset(word for word in key if word in words)
            if len(neighbours) == 1 and not neighbours[0].vibration[0].meaning.place:
                owners = neighbours
            elif foreign or (trend.owner and not words.issuperset(place_key(trend.owner)) and not neighbours):
                owners = []
            elif neighbours and words.isdisjoint(own):
                # One thermometer is not that of several bearings.
                owners = neighbours if len(neighbours) == 1 or trend.meaning.kind != "temperature_c" else []
            else:
                owners = by_words.get(named, [])
                if not owners and neighbours:
                    owners = [each for each in neighbours if set(each.key) >= words.intersection(own)]
                if has_levels and is_anywhere(place_of(trend)):
                    owners = [each for each in owners if any(each is other for other in neighbours)]
            for bearing in owners:
                bearing.conditions.append((len(set(bearing.key).intersection(own)), trend))


def _identifies(word: str) -> bool:
    return is_position(word) or bool(re.search(r"\d", word))


def _subsets(key: Key) -> Iterator[frozenset[str]]:
    words = list(dict.fromkeys(key))
    yield frozenset(words)
    for size in range(1, min(len(words), _MOST_WORDS + 1)):
        yield from map(frozenset, combinations(words[:_MOST_WORDS], size))
