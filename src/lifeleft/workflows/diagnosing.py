"""Diagnosing a history from its latest usable recordings, against its first."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from lifeleft.data.geometry import fault_orders
from lifeleft.data.history import History
from lifeleft.data.indicators import FAMILIES, Quantity
from lifeleft.data.signals import Signal, Waveform
from lifeleft.diagnosis import FAULTS, Diagnosis, MachineFault, Watch, machine_evidence
from lifeleft.diagnosis.evidence import Columns, strengths
from lifeleft.diagnosis.machines import machine_reasons
from lifeleft.diagnosis.verdict import VOTERS, Background, agreed, diagnose_recording
from lifeleft.diagnosis.watching import FIRST_READINGS
from lifeleft.errors import DamagedFileError, InputError
from lifeleft.features.extraction import measure
from lifeleft.features.signatures import Values
from lifeleft.features.spectra import live_signal
from lifeleft.forecast.model import Model
from lifeleft.forecast.monitor import Monitor

DIAGNOSED_RECORDINGS = VOTERS
_LOOKED_BACK = 64


def diagnose(history: History) -> Diagnosis:
    """Which part of the bearing is failing and what is wrong with the machine, from waveforms or spectra.

    It takes the speed, to within 5%. Without the bearing's geometry or orders, the part is the probable one. A history
    is judged by its latest five usable recordings, and the machine also by what has risen since its first three.

    Parameters
    ----------
    history : History
        One recording or many, from `read`.

    Returns
    -------
    Diagnosis

    Examples
    --------
    >>> import lifeleft
    >>> lifeleft.diagnose(lifeleft.simulate(0, recordings=40, fault="inner_race")).fault
    'inner_race'
    """
    if not history.sources:
        raise InputError(f"{history.name} is a feature table, and a diagnosis needs waveforms or spectra")
    latest = history[-_LOOKED_BACK:]
    if not ((latest.log["rpm"] > 0).any() or _has_tachometer(latest.first_signals())):
        raise InputError(f"{history.name}: its speed is not known; give --rpm")
    usable = np.ones(len(history), bool)
    usable[-_LOOKED_BACK:] = Monitor(Model()).advance(latest, measure(latest)).usable
    found = diagnosis_of(history, usable) if usable[-_LOOKED_BACK:].any() else None
    return found or Diagnosis("inconclusive", "no recording is usable", float(np.nan_to_num(latest.log["rpm"]).max()))


def diagnosis_of(history: History, usable: np.ndarray, measured: Columns | None = None) -> Diagnosis | None:
    """From the latest usable waveforms or spectra, if their speed is known.

    Given the indicators `measured` of the whole history, it measures nothing again, and reads only the recordings
    that the vote needs.
    """
    rows = _candidates(history, usable)
    measured = None if history.table else measured  # ready values would hide those of the signals
    loaded = {} if measured else _read(history, rows[-VOTERS:])
    latest = rows[-VOTERS:] if measured else list(loaded)
    if not latest:
        return None
    renewals = np.flatnonzero(history.log["rebaselined"] | history.log["sensor_changed"])
    since = [row for row in rows if row >= max(renewals, default=0)]
    first = [row for row in since[:FIRST_READINGS] if row not in latest]
    if measured:
        read = first + latest
        indicators = {each: values[read] for each, values in measured.items() if not np.isnan(values[read]).all()}
    else:
        loaded = _read(history, first) | loaded
        read, sources = list(loaded), [partial(tuple, signals) for signals in loaded.values()]
        indicators = measure(History(history.name, history.log[read], sources, asset=history.asset)).indicators
    watch, rpm = Watch(), history.log["rpm"][read]
    watch.update(indicators, rpm, np.ones(len(read), bool), np.isin(read, since[:1]))
    earlier = strengths(indicators, len(read))[: min(FIRST_READINGS, len(read) // 2)]
    first_strengths = dict(zip(FAMILIES, np.median(earlier, axis=0), strict=True)) if len(earlier) else None
    orders, levels = fault_orders(history.asset.geometry, history.asset.orders), {}

    def each_diagnosis() -> Iterator[Diagnosis]:
        for place, row in reversed(list(enumerate(read))[-len(latest) :]):
            live = [live_signal(signal) for signal in loaded.get(row) or _read(history, [row]).get(row, ())]
            found, refined = diagnose_recording(live, rpm[place], orders, Background(watch.fixed_hz, first_strengths))
            levels[row] = _row(indicators, place) | refined
            yield replace(found, row=row)

    found, now = agreed(each_diagnosis()), levels[max(latest)]
    usual = watch.usual_at(rpm[-1]) if len(since) > 1 else {}
    faults = machine_evidence({each: np.array([value]) for each, value in now.items()}, 1, usual)[0]
    if found.fault in FAULTS:  # the noise is then not known to be the flow's
        faults &= ~np.uint8(MachineFault.FLOW)
    velocities = [value for each, value in now.items() if each[:2] == (Quantity.VELOCITY, "rms")]
    reasons = machine_reasons(MachineFault(int(faults)), now, usual)
    return replace(found, velocity_rms_mm_s=max(velocities, default=None), machine_evidence=reasons)


def _candidates(history: History, usable: np.ndarray) -> list[int]:
    """The usable rows with signals. Those with no speed count only if no row has one, and a tachometer gives it."""
    if not history.sources:
        return []
    rows = [row for row in np.flatnonzero(usable).tolist() if history.sources[row]]
    if timed := np.array(rows, int)[history.log["rpm"][rows] > 0].tolist():
        return timed
    return rows if any(map(_has_tachometer, _read(history, rows[-1:]).values())) else []


def _read(history: History, rows: Sequence[int]) -> dict[int, Sequence[Signal]]:
    read = {}
    for row in rows:
        try:
            read[row] = history.signals(row)
        except DamagedFileError:
            continue  # measuring has already warned of it
    return {row: signals for row, signals in read.items() if signals}


def _has_tachometer(signals: Sequence[Signal]) -> bool:
    return any(isinstance(signal, Waveform) and signal.pulses_s is not None for signal in signals)


def _row(indicators: Columns, place: int) -> Values:
    return {each: float(values[place]) for each, values in indicators.items() if not np.isnan(values[place])}
