"""One bearing's life so far."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Unpack

import numpy as np
from numpy.typing import ArrayLike

from lifeleft.data.geometry import FaultOrders, Geometry
from lifeleft.data.indicators import Indicator
from lifeleft.data.keywords import ReadingOptions
from lifeleft.data.options import OUTCOMES, ReadOptions
from lifeleft.data.recording import Recording
from lifeleft.data.signals import Signal, Source, Waveform, acceleration_waveform
from lifeleft.errors import DamagedFileError, InputError

CONDITIONS = ("rpm", "load_n", "temperature_c", "meter_s", "running")
MARKS = ("sensor_changed", "rebaselined", "cleared", "greased")
LOG = np.dtype([(name, "f8") for name in ("time_s", *CONDITIONS)] + [(name, "?") for name in MARKS], align=True)


def new_log(times_s: ArrayLike, **conditions: ArrayLike) -> np.ndarray:
    log = np.zeros(np.shape(times_s), LOG)
    log["time_s"] = times_s
    for name in CONDITIONS:
        log[name] = conditions.get(name, np.nan)
    return log


class Event(NamedTuple):
    time_s: float
    kind: str


class ColumnUse(NamedTuple):
    """How a file's column was read."""

    column: str
    taken_as: str | None
    why: str


@dataclass(frozen=True)
class Asset:
    """What is known of a bearing apart from its recordings."""

    age_s: float | None = None
    """Running time before the first recording. None is taken for a new bearing; NaN says that it is unknown."""
    gaps_running: bool = False
    geometry: Geometry | None = None
    rating_n: float | None = None
    unit_known: bool = True
    orders: FaultOrders | None = None
    machine_class: str | None = None
    designation: str | None = None
    nominal_rpm: float | None = None
    """A speed that was declared, and so does not show that the machine runs."""

    @classmethod
    def of(cls, options: ReadOptions, *, unit_known: bool = False) -> "Asset":
        declared = unit_known or bool(options.unit or options.sensitivity)
        return cls(
            age_s=options.age_s,
            gaps_running=options.gaps == "running",
            geometry=options.geometry,
            rating_n=options.rating_n,
            unit_known=declared,
            orders=options.orders,
            machine_class=options.machine_class,
            designation=options.bearing,
            nominal_rpm=options.rpm,
        )


@dataclass(frozen=True, eq=False, repr=False)
class History:
    """One bearing's recordings, in time order.

    Get one from `read`, or build one with `from_arrays`, `from_frame` or `from_recordings`. Waveforms stay in their
    files until they are asked for. A slice is a shorter history, and iterating gives each `Recording`.
    """

    name: str
    log: np.ndarray
    """A `LOG` row for each recording."""
    sources: Sequence[Source | None] = ()
    """For each recording, what reads its waveforms and spectra; None if it has none, and empty if none has."""
    _: KW_ONLY
    table: Mapping[Indicator, np.ndarray] = field(default_factory=dict)
    """A column for each indicator that was given ready, NaN where a recording lacks it."""
    asset: Asset = Asset()
    outcome: str | None = None
    machine: str | None = None
    clock: str = "elapsed"
    """Whether `time_s` counts "calendar" seconds since 1970, "elapsed" seconds, or just the "order"."""
    timezone: str | None = None
    """The zone that its dates are shown in, if they are known to be UTC; None if they are kept as written."""
    named: bool = True
    """Whether the user named this history itself, rather than a folder of several."""
    current: bool = True
    """False for a life that a later one in the same place has followed."""
    notes: tuple[str, ...] = ()
    events_since: tuple[Event, ...] = ()
    """What has happened since the last recording. The answer heeds it without waiting for another."""
    columns: tuple[ColumnUse, ...] = ()
    files: tuple[Path, ...] = ()
    """What it was read from."""

    def __post_init__(self) -> None:
        times = self.log["time_s"]
        if not len(times):
            raise InputError(f"{self.name}: there are no recordings")
        if not (np.isfinite(times).all() and (np.diff(times) > 0).all()):
            raise InputError(f"{self.name}: the times must rise from recording to recording")
        if self.outcome not in (None, *OUTCOMES):
            raise InputError(f"{self.name}: the outcome is one of {', '.join(OUTCOMES)}, not {self.outcome!r}")

    def __len__(self) -> int:
        return len(self.log)

    def __repr__(self) -> str:
        return f"History({self.name!r}, {len(self)} recordings, outcome={self.outcome!r})"

    def __getitem__(self, part: slice) -> "History":
        """Fewer recordings. Without the first the age is unknown; without the last the bearing was still running."""
        kept = range(len(self))[part]
        return replace(
            self,
            log=self.log[part],
            sources=self.sources[part],
            table={name: values[part] for name, values in self.table.items()},
            asset=self.asset if 0 in kept else replace(self.asset, age_s=np.nan),
            outcome=self.outcome if len(self) - 1 in kept else "running",
            events_since=self.events_since if len(self) - 1 in kept else (),
        )

    def __iter__(self) -> Iterator[Recording]:
        for index, entry in enumerate(self.log):
            facts: dict[str, Any] = dict(zip(LOG.names or (), entry.item(), strict=True))
            features = {
                name: float(values[index]) for name, values in self.table.items() if not np.isnan(values[index])
            }
            signals = self.signals(index)
            if (main := acceleration_waveform(signals)) and main.pulses_s is None:
                facts |= {"waveform": main.values, "rate_hz": main.rate_hz, "channels": main.channels}
                signals = tuple(each for each in signals if each is not main)
            yield Recording(**facts, signals=signals, features=features or None)

    @property
    def group(self) -> str:
        """What it is held out with: its machine, or else itself alone."""
        return self.machine or self.name

    def signals(self, row: int) -> tuple[Signal, ...]:
        """Read one recording's waveforms and spectra.

        Parameters
        ----------
        row : int
            Its place, from 0.

        Returns
        -------
        tuple of Waveform and Spectrum
        """
        source = self.sources[row] if self.sources else None
        return source() if source else ()

    def first_signals(self) -> tuple[Signal, ...]:
        """Those of the first recording that has any and can be read."""
        sources = [source for source in self.sources if source]
        return first_readable(sources) if sources else ()

    def waveform(self, row: int) -> Waveform:
        """Read one recording's acceleration waveform.

        Parameters
        ----------
        row : int
            Its place, from 0.

        Returns
        -------
        Waveform
        """
        return self._waveform_of(self.signals(row))

    def first_waveform(self) -> Waveform:
        """The first one that can be read."""
        return self._waveform_of(self.first_signals())

    def _waveform_of(self, signals: Sequence[Signal]) -> Waveform:
        if (found := acceleration_waveform(signals)) is None:
            held = "spectra or velocity" if signals else "a feature table"
            raise InputError(f"{self.name} is {held}, and this needs waveforms of acceleration; use the default method")
        return found

    def with_options(self, options: ReadOptions) -> "History":
        """With what the options declare: outcome, machine, and a speed or load for every recording."""
        log = self.log.copy()
        for name in ("rpm", "load_n"):
            if (value := getattr(options, name)) is not None:
                log[name] = value
        return replace(self, log=log, outcome=options.outcome or self.outcome, machine=options.machine or self.machine)

    @classmethod
    def from_recordings(
        cls, recordings: Sequence[Recording], *, name: str = "bearing", **options: Unpack[ReadingOptions]
    ) -> "History":
        """From recordings that are in memory.

        Parameters
        ----------
        recordings : sequence of Recording
            In time order.
        name : str
            What answers call the bearing.
        **options
            Any of `ReadingOptions`.

        Returns
        -------
        History

        Examples
        --------
        >>> History.from_recordings([Recording(hour * 3600, features={"velocity_rms": 2.1}) for hour in range(3)])
        History('bearing', 3 recordings, outcome=None)
        """
        given = ReadOptions.parse(options)
        log = np.array([tuple(getattr(each, key) for key in LOG.names or ()) for each in recordings], LOG)
        sources = [each if each.waveform is not None or each.signals else None for each in recordings]
        rows = [each.indicators() for each in recordings]
        if unnamed := next((each.features for each, row in zip(recordings, rows, strict=True) if not row), None):
            raise InputError(f"none of the features ({', '.join(map(str, unnamed))}) is a level; name one rms or peak")
        table = {
            indicator: np.array([row.get(indicator, np.nan) for row in rows])
            for indicator in dict.fromkeys(indicator for row in rows for indicator in row)
        }
        asset = Asset.of(given, unit_known=True)
        return cls(name, log, sources if any(sources) else (), table=table, asset=asset).with_options(given)

    @classmethod
    def from_arrays(
        cls,
        waveforms: ArrayLike,
        *,
        times_s: ArrayLike | None = None,
        name: str = "bearing",
        **options: Unpack[ReadingOptions],
    ) -> "History":
        """From waveforms in an array. It needs `rate_hz`, and either `times_s` or `interval_s`.

        Parameters
        ----------
        waveforms : array_like
            Shaped (recording, sample) or (recording, channel, sample); in g unless `unit` says otherwise.
        times_s : array_like, optional
            The time of each recording.
        name : str
            What answers call the bearing.
        **options
            Any of `ReadingOptions`.

        Returns
        -------
        History

        Examples
        --------
        >>> noise = np.random.default_rng(0).normal(size=(40, 2, 4096))
        >>> History.from_arrays(noise, rate_hz=25600, interval_s="1h").waveform(0).values.shape
        (2, 4096)
        """
        given, array = ReadOptions.parse(options), np.asarray(waveforms)
        if array.ndim not in (2, 3) or (times_s is None and given.interval_s is None):
            raise InputError("give (recording, sample) or (recording, channel, sample), and times_s or interval_s")
        times = np.arange(len(array)) * (given.interval_s or 0) if times_s is None else np.asarray(times_s, float)
        if times.shape != array.shape[:1]:
            raise InputError(f"{times.size} times for {len(array)} recordings")
        recordings = [
            Recording(time, values, rate_hz=given.rate_hz, unit=given.unit or "g")
            for time, values in zip(times, array, strict=True)
        ]
        history = cls.from_recordings(recordings, name=name, **options)
        history.first_signals()
        return history

    @classmethod
    def from_frame(cls, frame: Any, *, name: str = "bearing", **options: Unpack[ReadingOptions]) -> "History":
        """From a table of overall values, whose columns are known by their names as a file's are.

        Parameters
        ----------
        frame : Polars or pandas data frame, or dict of columns
            One bearing's rows.
        name : str
            What answers call the bearing.
        **options
            Any of `ReadingOptions`.

        Returns
        -------
        History

        Examples
        --------
        >>> history = History.from_frame({"time_h": [0, 1, 2], "Velocity RMS (in/s)": [0.1, 0.1, 0.2]})
        >>> [(each.label, each.unit, values.round(2).tolist()) for each, values in history.table.items()]
        [('velocity RMS', 'mm/s', [2.54, 2.54, 5.08])]
        """
        from lifeleft.reading.formats.frames import from_frame
        from lifeleft.reading.tables import table_histories

        found = table_histories(from_frame(frame), name, ReadOptions.parse(options))
        if len(found) > 1:
            raise InputError(f"the frame holds {len(found)} bearings; pass one bearing's rows")
        return found[0].with_options(ReadOptions.parse(options))


def first_readable(loaders: Sequence[Callable[[], Any]]) -> Any:
    """What the first undamaged file gives; if all are damaged, the first one's error."""
    errors = []
    for load in loaders:
        try:
            return load()
        except DamagedFileError as error:
            errors.append(error)
    raise errors[0]
