"""From a file's blocks to takes: waveforms and spectra that were captured together, with their time and speed."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lifeleft.data import units
from lifeleft.data.history import ColumnUse
from lifeleft.data.options import SPEEDS_RPM, ReadOptions
from lifeleft.data.quantities import CONDITION_UNITS, Meaning
from lifeleft.data.signals import MIN_SAMPLES, Signal, Waveform
from lifeleft.data.times import CALENDAR_S
from lifeleft.errors import DamagedFileError, InputError
from lifeleft.reading import clocks, spectra, tachometers
from lifeleft.reading.channels import Channel, channel_of, is_candidate, strangers, with_direction
from lifeleft.reading.columns import choose, listed, meanings_of, use_of
from lifeleft.reading.dates import zone_of
from lifeleft.reading.formats.contents import Block, Column
from lifeleft.reading.splitting import frequency_axis, single_blocks

_MOST_TAKES = 10**6
_HOTTEST_C = 1000


class Take(NamedTuple):
    """Channels that share an axis, for the length of one recording."""

    place: str
    """The bearing that a column names."""
    name: str
    """Its block's."""
    start: str | None
    offset_s: float | None
    """Since `start`, or since 1970 if its samples have dates."""
    keys: frozenset[tuple[str, ...]]
    """What it holds. Two takes that hold the same thing are of two recordings."""
    signals: Callable[[], tuple[Signal, ...]]
    conditions: dict[str, float]
    pulses_s: np.ndarray | None = None


@dataclass
class Takes:
    """All that one file holds."""

    takes: list[Take] = field(default_factory=list)
    uses: dict[str, ColumnUse] = field(default_factory=dict)
    notes: dict[str, None] = field(default_factory=dict)
    """In order, and each once."""
    left_out: dict[str, str] = field(default_factory=dict)
    """The signals that are no vibration, and why."""
    unit_known: bool = True
    timezone: str | None = None


def takes_in(blocks: Sequence[Block], title: str, options: ReadOptions) -> Takes:
    """`title` is what the file's name says of its contents, such as their direction."""
    for block in blocks:
        if block.cut_off:
            raise DamagedFileError("it is cut off; copy it again")
    singles = [each for block in blocks for each in single_blocks(block, options) if each[1].columns]
    roles = [_with_unnamed_time(block, meanings_of(block, options)) for _, block in singles]
    candidates = (
        column.name
        for (_, block), meanings in zip(singles, roles, strict=True)
        for column, meaning in zip(block.columns, meanings, strict=True)
        if is_candidate(column, meaning)
    )
    names, found = list(dict.fromkeys(candidates)), Takes()
    wanted = choose(names, names, options.channels) if options.channels else None
    for (place, block), meanings in zip(singles, roles, strict=True):
        reader = _Reader(found, block, meanings, f"{title} {block.name}".strip(), len(names) == 1, options)
        found.takes += reader.takes(place, wanted)
    others = "; ".join(f"{label}: {why}" for label, why in list(found.left_out.items())[:6])
    if not any(key[0] != "condition" for take in found.takes for key in take.keys) or (others and wanted):
        if not others:
            raise DamagedFileError("it holds no signal")
        first = next(iter(found.left_out))
        raise InputError(
            f"it is not acceleration or velocity ({others}). "
            f'To overrule that, give --columns "acceleration (g)={first}"'
        )
    if others:
        found.notes[f"left out {others}"] = None
    return found


def _with_unnamed_time(block: Block, meanings: list[Meaning]) -> list[Meaning]:
    """In a spectrum, such a column numbers the lines."""
    kind = "time" if frequency_axis(block, meanings) is None else "index"
    return [
        Meaning(kind, "it only ever rises", meaning.unit, weak=True)
        if meaning.kind is None and column.numeric and len(meanings) > 1 and clocks.is_ramp(column.values)
        else meaning
        for column, meaning in zip(block.columns, meanings, strict=True)
    ]


@dataclass
class _Reader:
    """Reads one block, and adds what it learns of the columns to `found`."""

    found: Takes
    block: Block
    meanings: list[Meaning]
    title: str
    alone: bool
    """Whether the file has one channel."""
    options: ReadOptions

    def takes(self, place: str, wanted: list[str] | None) -> Iterator[Take]:
        block = self.block
        self.found.notes |= dict.fromkeys(block.notes)
        if block.start:
            self.found.timezone = zone_of(block.start, self.options.timezone)
        axis = frequency_axis(block, self.meanings)
        channels = self._channels(axis, wanted)
        kind = "waveform" if axis is None else "spectrum"
        keys: frozenset[tuple[str, ...]] = frozenset((kind, each.quantity, each.name) for each in channels)
        keys = keys or frozenset(("condition", column.name) for column in block.columns)
        take = Take(place, block.name, block.start, block.offset_s or None, keys, tuple, {})
        if axis is None:
            yield from self._waveforms(take, channels)
        elif channels:
            conditions = self._conditions(slice(None), skipped=axis)
            rpm = conditions.get("rpm") or self.options.rpm
            frequencies_hz = spectra.frequencies_of(block.columns[axis], self.meanings[axis], rpm)
            made = tuple(spectra.spectrum_of(each, frequencies_hz, block.title) for each in _by_quantity(channels))
            yield take._replace(signals=lambda: made, conditions=conditions)

    def _channels(self, axis: int | None, wanted: list[str] | None) -> list[Channel]:
        block, found = self.block, self.found
        title = f"{self.title} {block.title}".strip()
        taken: list[tuple[Column, Meaning, Channel]] = []
        for number, (column, meaning) in enumerate(zip(block.columns, self.meanings, strict=True)):
            if number == axis:
                meaning = meaning._replace(kind="frequency", unit=meaning.unit or "Hz")
            elif is_candidate(column, meaning) and wanted and column.name not in wanted:
                meaning = Meaning("ignore", "it is not in --channels")
            elif is_candidate(column, meaning):
                channel = channel_of(column, meaning, block, title, self.options)
                if isinstance(channel, Channel):
                    taken.append((column, meaning, channel))
                    continue
                meaning = channel
                if not (meaning.declared or (axis is not None and "phase" in column.name.lower())):
                    found.left_out[column.label] = meaning.why
            elif not column.numeric and meaning.kind != "time":
                meaning = Meaning("ignore", "it is text")
            found.uses.setdefault(column.label, use_of(column.label, meaning))
        if wanted:
            taken.sort(key=lambda each: wanted.index(each[0].name))
        odd = {} if wanted else strangers([each[2] for each in taken], [each[1] for each in taken])
        for number, (column, _, channel) in enumerate(taken):
            meaning = Meaning("ignore", odd[number]) if number in odd else channel.meaning._replace(place="")
            if number in odd:
                found.left_out[column.label] = odd[number]
            elif column.unreadable:
                raise DamagedFileError(f"{column.unreadable[:40]!r} is not a number")
            else:
                found.unit_known &= bool(meaning.unit) and not units.is_decibel(meaning.unit)
                meaning = meaning._replace(
                    kind="vibration" if axis is None else spectra.scaling_of(channel, block.title)
                )
            found.uses.setdefault(column.label, use_of(column.label, meaning))
        channels = [each[2] for number, each in enumerate(taken) if number not in odd]
        if channels and block.full_scale and not (self.options.sensitivity or self.options.unit):
            found.notes["the samples are integers with no --sensitivity, so levels are shares of full scale, not g"] = (
                None
            )
        return with_direction(channels, self.title, alone=self.alone)

    def _columns(self, *kinds: str) -> list[tuple[Column, Meaning]]:
        """The best first."""
        pairs = zip(self.block.columns, self.meanings, strict=True)
        return sorted(
            (pair for pair in pairs if pair[1].kind in kinds), key=lambda pair: (not pair[1].declared, pair[1].weak)
        )

    def _waveforms(self, take: Take, channels: list[Channel]) -> Iterator[Take]:
        length, timed = len(self.block.columns[0].values), self._columns("time")
        if any(len(channel.values) != length for channel in channels):
            raise InputError("its channels differ in length; choose those that belong together with --channels")
        if unreadable := next((column.unreadable for column, _ in timed if column.unreadable), None):
            raise DamagedFileError(f"{unreadable[:40]!r} is not a number")
        spans = (clocks.sample_times(column, meaning, self.options) for column, meaning in timed)
        times = max((each for each in spans if each is not None), key=_fineness, default=None)
        if times is not None and times[0] > CALENDAR_S:
            self.found.timezone = clocks.zone_in([column for column, _ in timed], self.options)
        bounds = [0, *(clocks.breaks_in(times) if times is not None else ()), length]
        if (
            times is not None
            and not self.options.rate_hz
            and len(bounds) == 2
            and (turn := clocks.change_of_rate(times))
        ):
            self.found.notes[f"its sample rate changes at sample {turn + 1}, which begins another recording"] = None
            bounds.insert(1, turn)
        rising = times is not None and (np.diff(times[bounds[:-1]]) > 0).all()
        for first, stop in pairwise(bounds):
            rate_hz = self._rate_hz(None if times is None else times[first:stop], timed, needed=bool(channels))
            offset_s = take.offset_s
            if times is not None and rising and (len(bounds) > 2 or times[0] > CALENDAR_S or not self.block.name):
                offset_s = float(times[first] - (times[0] if take.start and times[0] < CALENDAR_S else 0))
            for part, later_s in self._cuts(first, stop, rate_hz):
                conditions, pulses_s = self._turning(part, rate_hz)
                yield take._replace(
                    offset_s=offset_s if later_s is None else (offset_s or 0) + later_s,
                    signals=partial(_waveforms_of, channels, part, rate_hz),
                    conditions=conditions,
                    pulses_s=pulses_s,
                )

    def _rate_hz(self, times: np.ndarray | None, timed: list[tuple[Column, Meaning]], *, needed: bool) -> float | None:
        """As declared; else that of a time column, unless the header's is the same but for rounding."""
        if self.options.rate_hz:
            return self.options.rate_hz
        stated = self.block.rate_hz or next((float(c.values[0]) for c, _ in self._columns("rate") if c.numeric), None)
        measured = None if times is None else clocks.rate_of(times)
        if stated and clocks.is_sample_rate(stated):
            rounded = measured and 1e-4 < abs(measured / stated - 1) < 0.05 and stated != round(stated)
            return measured if rounded else _roundest(stated)
        if clocks.is_sample_rate(measured) or not needed:
            return measured or stated
        if (rows := len(self.block.columns[0].values)) < MIN_SAMPLES:
            raise DamagedFileError(
                f"its {rows} rows are too few for a waveform, and it lacks the time and level columns of a table"
            )
        if stated:
            cause = f"it gives a sample rate of {stated:g} Hz, which is impossible for a bearing's waveform"
        elif measured and timed[0][1].unit:
            cause = f"its times give a sample rate of {measured:.3g} Hz, which is impossible for a bearing's waveform"
        elif times is not None and not measured:
            cause = "its times are too uneven or coarse to give a sample rate"
        else:
            cause = "the sample rate is not known"
        signal = next(c for c, m in zip(self.block.columns, self.meanings, strict=True) if is_candidate(c, m))
        fixes = "give it with --rate (rate_hz in Python)"
        if np.nanmin(signal.values) >= 0:
            fixes += f'; if its rows are levels, give --columns "rms={signal.name}"'
            if timed and timed[0][1].weak:
                fixes += f', and if they are a spectrum, --columns "frequency (Hz)={timed[0][0].name}"'
        raise InputError(f"{cause}; {fixes}")

    def _cuts(self, first: int, stop: int, rate_hz: float | None) -> list[tuple[slice, float | None]]:
        """The pieces that --cut asks for, and how long after `first` each begins."""
        cut_s = self.options.cut_s
        if not (cut_s and rate_hz):
            return [(slice(first, stop), None)]
        size, step = max(1, round(cut_s * rate_hz)), max(1, round((self.options.interval_s or cut_s) * rate_hz))
        starts = range(first, max(first + 1, stop - size + 1), step)
        if len(starts) > _MOST_TAKES:
            raise InputError(f"--cut would make {len(starts):,} recordings of it; give a longer one, or --interval")
        if left := max(0, stop - starts[-1] - max(size, step)):
            self.found.notes[f"the last {left} samples do not fill a recording and are left out"] = None
        return [(slice(start, min(stop, start + size)), (start - first) / rate_hz) for start in starts]

    def _conditions(self, part: slice, skipped: int | None = None) -> dict[str, float]:
        conditions = {"rpm": self.block.rpm} if self.block.rpm else {}
        for column, meaning in reversed(self._columns(*CONDITION_UNITS)):
            if not column.numeric or meaning.weak or (skipped is not None and column is self.block.columns[skipped]):
                continue
            values = column.values[part]
            if (known := values[np.isfinite(values)]).size:
                kind = meaning.kind or ""
                mean = units.as_condition(kind, meaning.unit or CONDITION_UNITS[kind], float(known.mean()))
                conditions[kind] = round(mean) if kind == "running" else mean
        for kind, most in (("rpm", SPEEDS_RPM[1]), ("temperature_c", _HOTTEST_C)):
            if abs(conditions.get(kind, 0)) > most and not any(m.unit for _, m in self._columns(kind)):
                names = listed([column.name for column, _ in self._columns(kind)]) or kind
                self.found.notes[f"{names} is impossibly high, so its unit is not known, and it is left out"] = None
                del conditions[kind]
        return conditions | ({"rpm": abs(conditions["rpm"])} if "rpm" in conditions else {})

    def _turning(self, part: slice, rate_hz: float | None) -> tuple[dict[str, float], np.ndarray | None]:
        """The conditions, and when the shaft turned if a tachometer or a changing speed tells."""
        conditions = self._conditions(part)
        for column, meaning in self._columns("tachometer", "rpm") if rate_hz else ():
            if not column.numeric or not rate_hz:
                continue
            values = column.values[part]
            if meaning.kind == "rpm":
                pulses_s = tachometers.turns_of(units.as_condition("rpm", meaning.unit, values), rate_hz)
            elif (pulses_s := tachometers.pulse_times(values, rate_hz)) is not None:
                pulses_s = tachometers.once_a_turn(pulses_s, self.options.rpm or conditions.get("rpm"))
                if len(pulses_s) > 1:
                    conditions.setdefault("rpm", tachometers.speed_of(pulses_s))
            if pulses_s is not None and len(pulses_s) > 2:
                return conditions, pulses_s
        return conditions, None


def _fineness(times: np.ndarray) -> int:
    return int(np.count_nonzero(np.diff(times[:64])))


def _roundest(rate_hz: float) -> float:
    """A step written to six figures, such as 1.95313E-5 s, is of 51,200 Hz."""
    return float(round(rate_hz)) if abs(rate_hz - round(rate_hz)) < 1e-5 * rate_hz else rate_hz


def _by_quantity(channels: list[Channel]) -> list[list[Channel]]:
    quantities = dict.fromkeys(channel.quantity for channel in channels)
    return [[channel for channel in channels if channel.quantity == quantity] for quantity in quantities]


def _waveforms_of(channels: list[Channel], part: slice, rate_hz: float | None) -> tuple[Signal, ...]:
    return tuple(
        Waveform.of(
            [channel.values[part] for channel in alike],
            rate_hz,
            [channel.factor for channel in alike],
            tuple(channel.name for channel in alike),
            alike[0].quantity,
        )
        for alike in _by_quantity(channels)
    )
