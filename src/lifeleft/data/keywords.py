"""The reading options as Python keywords, for type checkers and editors. `options.ReadOptions` checks them."""

import os
from collections.abc import Mapping, Sequence
from typing import Literal, TypedDict

from lifeleft.data.geometry import FaultOrders, Geometry


class ReadingOptions(TypedDict, total=False):
    """What the files do not say. Each beats a lifeleft.toml, and that beats the files.

    A duration is seconds, or text such as "10min".

    Attributes
    ----------
    rate_hz : float
        The sample rate.
    interval_s : float or str
        The time between recordings.
    unit : str
        Of the signal, such as "g", "m/s2" or "mm/s".
    sensitivity : float or str
        Counts or volts per g, or a value such as "100mV/g".
    channels : str or sequence
        By name, or by number from 1.
    cut_s : float or str
        Cut one long recording into pieces this long.
    columns : str or mapping
        What columns hold, such as ``{"rms": "VIB_101"}``.
    tags : str or mapping
        What a fleet table's tags hold, by pattern, such as ``{"{bearing}_VIB": "velocity_rms"}``.
    timezone : str
        For times that name none, such as "Europe/Berlin".
    date_order : {"dmy", "mdy"}
        How to read 01/02/2024.
    decimal : {"point", "comma"}
        How to read 1,234.
    rpm : float
        The shaft's nominal speed.
    load_n, rating_n : float
        The equivalent dynamic load and the basic dynamic rating, in newtons.
    conditions : path
        A table of speed, load, temperature or status over time.
    bearing : str
        Its designation. One from the catalogue gives its geometry.
    geometry : Geometry, str or sequence
        Such as "9,7.94,39.04,0".
    orders : FaultOrders, str or sequence
        BPFO, BPFI and optionally BSF and FTF, in multiples of the shaft speed.
    machine_class : {"medium-rigid", "medium-flexible", "large-rigid", "large-flexible"}
        Of ISO 20816-3.
    age_s : float or str
        The running time before the first recording, or "unknown".
    gaps : {"stopped", "running"}
        What the machine did in long gaps.
    outcome : {"failed", "replaced", "running"}
        How the history ended.
    machine : str
        The machine that the bearing is part of; "folder" makes each folder one.
    """

    rate_hz: float | None
    interval_s: float | str | None
    unit: str | None
    sensitivity: float | str | None
    channels: str | Sequence[str | int] | None
    cut_s: float | str | None
    columns: str | Mapping[str, str] | None
    tags: str | Mapping[str, str] | None
    timezone: str | None
    date_order: Literal["dmy", "mdy"] | None
    decimal: Literal["point", "comma"] | None
    rpm: float | None
    load_n: float | None
    rating_n: float | None
    conditions: str | os.PathLike[str] | None
    bearing: str | None
    geometry: Geometry | str | Sequence[float] | None
    orders: FaultOrders | str | Sequence[float] | None
    machine_class: Literal["medium-rigid", "medium-flexible", "large-rigid", "large-flexible"] | None
    age_s: float | str | None
    gaps: Literal["stopped", "running"] | None
    outcome: Literal["failed", "replaced", "running"] | None
    machine: str | None
