"""One bearing's life so far."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lifeleft.data import units
from lifeleft.data.geometry import Geometry
from lifeleft.data.options import OUTCOMES, ReadOptions
from lifeleft.data.quantities import quantity_of
from lifeleft.data.recording import Recording, Waveform
from lifeleft.errors import DamagedFileError, InputError

CONDITIONS = ("rpm", "load_n", "temperature_c", "meter_s")
MARKS = ("sensor_changed", "cleared")
LOG = np.dtype([(name, "f8") for name in ("time_s", *CONDITIONS)] + [(name, "?") for name in MARKS], align=True)

Source = Callable[[], Waveform]


def new_log(times_s: ArrayLike, **conditions: ArrayLike) -> np.ndarray:
    log = np.zeros(np.shape(times_s), LOG)
    log["time_s"] = times_s
    for name in CONDITIONS:
        log[name] = conditions.get(name, np.nan)
    return log


@dataclass(frozen=True)
class Asset:
    """What is known of a bearing apart from its recordings."""

    age_s: float | None = None
    """Running time before the first recording. None is taken for a new bearing; NaN says that it is unknown."""
    gaps_running: bool = False
    geometry: Geometry | None = None
    rating_n: float | None = None
    unit_known: bool = True

    @classmethod
    def of(cls, options: ReadOptions, *, unit_known: bool = False) -> "Asset":
        declared = unit_known or bool(options.unit or options.sensitivity)
        return cls(options.age_s, options.gaps == "running", options.geometry, options.rating_n, declared)


@dataclass(frozen=True, eq=False, repr=False)
class History:
    """Recordings in time order. Waveforms stay in their files until asked for; a slice is a shorter history."""

    name: str
    log: np.ndarray
    """A `LOG` row for each recording."""
    sources: Sequence[Source] = ()
    _: KW_ONLY
    table: Mapping[str, np.ndarray] = field(default_factory=dict)
    """In place of sources: a column for each ready feature."""
    asset: Asset = Asset()
    outcome: str | None = None
    machine: str | None = None
    clock: str = "elapsed"
    """What `time_s` counts: "calendar" seconds since 1970, "elapsed" seconds, or just the "order"."""
    named: bool = True
    """Whether the user named this history itself, rather than a folder of several."""
    current: bool = True
    """False for a life that a later one in the same place has followed."""
    notes: tuple[str, ...] = ()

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
        )

    def __iter__(self) -> Iterator[Recording]:
        for index, entry in enumerate(self.log):
            facts: dict[str, Any] = dict(zip(LOG.names or (), entry.item(), strict=True))
            if self.table:
                yield Recording(**facts, features={name: float(values[index]) for name, values in self.table.items()})
            else:
                values, rate_hz, channels = self.sources[index]()
                yield Recording(**facts, waveform=values, rate_hz=rate_hz, channels=channels)

    @property
    def group(self) -> str:
        """What it is held out with: its machine, or else itself alone."""
        return self.machine or self.name

    def first_waveform(self) -> Waveform:
        """The first one that can be read."""
        if not self.sources:
            raise InputError(f"{self.name} is a feature table, and this needs waveforms; use the default method")
        return first_readable(self.sources)

    def with_options(self, options: ReadOptions) -> "History":
        """With what the options declare: outcome, machine, and a speed or load for every recording."""
        log = self.log.copy()
        for name in ("rpm", "load_n"):
            if (value := getattr(options, name)) is not None:
                log[name] = value
        return replace(self, log=log, outcome=options.outcome or self.outcome, machine=options.machine or self.machine)

    @classmethod
    def from_recordings(cls, recordings: Sequence[Recording], *, name: str = "bearing", **options: Any) -> "History":
        given = ReadOptions.parse(options)
        log = np.array([tuple(getattr(each, key) for key in LOG.names or ()) for each in recordings], LOG)
        asset = Asset.of(given, unit_known=True)
        if not any(each.features for each in recordings):
            return cls(name, log, tuple(recordings), asset=asset).with_options(given)
        factors = np.array([units.acceleration_factor(each.unit) for each in recordings])
        table = {
            key: np.array([(each.features or {}).get(key, np.nan) for each in recordings], float)
            * (factors if quantity_of(key).scales else 1)
            for key in dict.fromkeys(key for each in recordings for key in each.features or ())
        }
        return cls(name, log, table=table, asset=asset).with_options(given)

    @classmethod
    def from_arrays(
        cls, waveforms: ArrayLike, *, times_s: ArrayLike | None = None, name: str = "bearing", **options: Any
    ) -> "History":
        """From (recording, sample) or (recording, channel, sample), with `rate_hz` and `times_s` or `interval_s`."""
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
        history.first_waveform()
        return history

    @classmethod
    def from_frame(cls, frame: Any, *, name: str = "bearing", **options: Any) -> "History":
        """From a feature table as a Polars or pandas data frame, or a dict of columns."""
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
