"""Simulated pumps in three directions, with faults of the machine and of its bearing."""

from dataclasses import dataclass, replace

import numpy as np

from lifeleft.data.geometry import CATALOGUE, Geometry
from lifeleft.data.history import Asset, History, new_log
from lifeleft.data.indicators import Quantity
from lifeleft.data.signals import Signal, Spectrum, Waveform
from lifeleft.data.units import GRAVITY
from lifeleft.errors import InputError

MACHINE_FAULTS = ("unbalance", "misalignment", "looseness", "gear_mesh", "flow")
KINDS = ("waveform", "velocity waveform", "spectrum", "velocity spectrum", "spectrum and envelope")
DIRECTIONS = ("horizontal", "vertical", "axial")

_G_PER_MM_S_HZ = 2 * np.pi / (1000 * GRAVITY)
_RADIAL, _EVERY_WAY, _ALONG = np.array([1, 0.7, 0.2]), np.array([1, 0.9, 0.7]), np.array([0.6, 0.5, 1])
_SLIP = 0.01  # of the time between impacts
_DAMPING = 0.05


@dataclass(frozen=True)
class _Recording:
    """Computed when it is called for, the same each time. `seed` draws the pump, and `step` this recording of it."""

    seed: int
    step: int
    kind: str
    rate_hz: float
    samples: int
    turn_hz: float
    run_up: float
    tachometer: bool
    machine_fault: str | None
    severity: float
    impacts: tuple[float, float, float]
    """Their number a turn, the defect's passes through the load zone a turn, and their RMS over the noise's."""

    def __call__(self) -> tuple[Signal, ...]:
        pump, now = np.random.default_rng([self.seed, 1]), np.random.default_rng([self.seed, 2, self.step])
        t = np.arange(self.samples) / self.rate_hz
        ramp = self.run_up / (1 + self.run_up / 2) * (t / t[-1] - 0.5)
        wander = 0.0004 * np.sin(2 * np.pi * (now.uniform(0.2, 1) * t + now.random()))
        turns = now.random() + np.cumsum(self.turn_hz * (1 + ramp + wander)) / self.rate_hz
        noise_g, resonance_hz = pump.uniform(0.04, 0.12), min(pump.uniform(2200, 4500), 0.35 * self.rate_hz)
        vanes, teeth, mains_hz = int(pump.integers(5, 8)), int(pump.integers(19, 42)), pump.choice([50, 60])
        signal = noise_g * _EVERY_WAY[:, None] * self._noise(now, 5, self.rate_hz / 2, knee_hz=300)
        for hz, mm_s in ((mains_hz, 0.05), (2 * mains_hz, pump.uniform(0.05, 0.4))):
            signal += 2**0.5 * mm_s * hz * _G_PER_MM_S_HZ * np.sin(2 * np.pi * (hz * t + now.random((3, 1))))
        for order, sizes in self._orders(pump, vanes, teeth):
            if order * self.turn_hz < 0.4 * self.rate_hz:
                peaks_g = 2**0.5 * sizes * now.lognormal(0, 0.05) * order * self.turn_hz * _G_PER_MM_S_HZ
                signal += peaks_g[:, None] * np.sin(2 * np.pi * (order * turns + pump.random((3, 1))))
        if self.machine_fault == "flow":  # collapsing bubbles: noise that swells a little with each vane
            hiss = self._noise(now, pump.uniform(400, 2000), pump.uniform(4000, 9000))
            swell = 1 + pump.uniform(0, 0.3) * np.sin(2 * np.pi * vanes * turns)
            signal += self.severity * pump.uniform(4, 10) * noise_g * _EVERY_WAY[:, None] * hiss * swell
        if self.machine_fault == "looseness" and pump.random() < 0.5:  # a loose part knocks once a turn
            knocks = self._ringing(now, turns, 1, 0, pump.uniform(0.3, 0.6) * resonance_hz, slip=0)
            signal += 2 * self.severity * noise_g * _RADIAL[:, None] * knocks
        order, passes, size = self.impacts
        if size:
            signal += size * noise_g * _RADIAL[:, None] * self._ringing(now, turns, order, passes, resonance_hz, _SLIP)
            for harmonic in range(1, 5):  # a spall also moves the shaft, which shows in the velocity
                line = np.sin(2 * np.pi * (harmonic * order * turns + now.random((3, 1))))
                line *= 1 + 0.9 * np.cos(2 * np.pi * passes * turns) * (passes > 0)
                signal += 0.35 * size * order * self.turn_hz * _G_PER_MM_S_HZ * _RADIAL[:, None] * line
        pulses_s = np.interp(np.arange(np.ceil(turns[0]), turns[-1]), turns, t) if self.tachometer else None
        return self._as_measured(signal, pulses_s)

    def _orders(self, pump: np.random.Generator, vanes: int, teeth: int) -> list[tuple[float, np.ndarray]]:
        """Each order of the shaft with its RMS in mm/s in each direction."""
        once = pump.uniform(0.6, 1.8)
        sound = [(1, once), (2, once * pump.uniform(0.1, 0.4)), (3, once * pump.uniform(0.03, 0.12))]
        sound += [(vanes, pump.uniform(0.2, 0.9)), (2 * vanes, pump.uniform(0.03, 0.15))]
        orders = [(float(order), mm_s * np.array([1, 0.8, 0.4])) for order, mm_s in sound]
        size = self.severity * pump.uniform(6, 12)
        if self.machine_fault == "unbalance":
            orders[0] = 1, orders[0][1] + size * _RADIAL
        elif self.machine_fault == "misalignment":
            for place, share in enumerate((pump.uniform(0.3, 0.7), pump.uniform(0.5, 1), pump.uniform(0.1, 0.3))):
                orders[place] = place + 1, orders[place][1] + share * size * _ALONG
        elif self.machine_fault == "looseness":
            decay, halves, shares = pump.uniform(0.5, 1.1), pump.choice([0, 0.25]), pump.lognormal(0, 0.3, 20)
            for order, share in zip(np.arange(1, 21) / 2, shares, strict=True):
                share *= max(order, 1) ** -decay * (halves if order % 1 else 1)
                orders.append((order, 0.5 * size * share * np.array([0.7, 1, 0.3])))
        elif self.machine_fault == "gear_mesh":
            mesh = 0.1 / (teeth * self.turn_hz * _G_PER_MM_S_HZ)  # 0.1 g while the gears are sound
            for harmonic, share in ((1, 1), (2, 0.25), (3, 0.08)):
                orders.append((harmonic * teeth, mesh * share * (1 + size) * _EVERY_WAY))
                for side in (-3, -2, -1, 1, 2, 3):
                    orders.append(
                        (harmonic * teeth + side, mesh * share * (0.05 + 0.4 * size) / abs(side) * _EVERY_WAY)
                    )
        return orders

    def _noise(self, rng: np.random.Generator, low_hz: float, high_hz: float, knee_hz: float = 1e-9) -> np.ndarray:
        """Of unit RMS in three channels: flat in acceleration above the knee, and in velocity below it."""
        hz = np.fft.rfftfreq(self.samples, 1 / self.rate_hz)
        shape = hz / np.hypot(hz, knee_hz) / np.hypot(1, (hz / high_hz) ** 4) * hz**4 / np.hypot(hz**4, low_hz**4)
        noise = np.fft.irfft(np.fft.rfft(rng.standard_normal((3, self.samples))) * shape, self.samples)
        return noise / noise.std()

    def _ringing(
        self, rng: np.random.Generator, turns: np.ndarray, order: float, passes: float, resonance_hz: float, slip: float
    ) -> np.ndarray:
        """Of unit RMS: a resonance struck `order` times a turn, hardest where the defect is in the load zone."""
        struck = turns[0] + (np.cumsum(rng.normal(1, slip, int(np.ptp(turns) * order) + 2)) - rng.random()) / order
        struck = struck[(struck > turns[0]) & (struck < turns[-1])]
        train = np.zeros(self.samples)
        loaded = 1 + 0.8 * np.cos(2 * np.pi * passes * struck)
        train[np.searchsorted(turns, struck)] = loaded * rng.lognormal(0, 0.15, len(struck))
        phase = 2 * np.pi * resonance_hz * np.arange(200) / self.rate_hz
        ringing = np.convolve(train, np.exp(-_DAMPING * phase) * np.sin(phase))[: self.samples]
        return ringing / (ringing.std() or 1)

    def _as_measured(self, signal: np.ndarray, pulses_s: np.ndarray | None) -> tuple[Signal, ...]:
        hz, quantity = np.fft.rfftfreq(self.samples, 1 / self.rate_hz), Quantity.ACCELERATION
        if self.kind.startswith("velocity"):
            spectrum = np.fft.rfft(signal) * (hz >= 5) / (1j * np.maximum(hz, 1) * _G_PER_MM_S_HZ)
            signal, quantity = np.fft.irfft(spectrum, self.samples), Quantity.VELOCITY
        if self.kind.endswith("waveform"):
            return (Waveform.of(signal, self.rate_hz, 1, DIRECTIONS, quantity)._replace(pulses_s=pulses_s),)
        spectra = [self._spectrum(signal, quantity, self.rate_hz / 2.56)]
        if self.kind.endswith("envelope"):
            envelope = np.abs(np.fft.ifft(2 * np.fft.rfft(signal) * (hz >= 1500), self.samples))
            spectra.append(self._spectrum(envelope - envelope.mean(axis=1, keepdims=True), Quantity.ENVELOPE, 1000))
        return tuple(spectra)

    def _spectrum(self, signal: np.ndarray, quantity: Quantity, top_hz: float) -> Spectrum:
        hz, taper = np.fft.rfftfreq(self.samples, 1 / self.rate_hz), np.hanning(self.samples)
        values = 2**0.5 * np.abs(np.fft.rfft(signal * taper)) / taper.sum()
        return Spectrum(values[:, hz <= top_hz].astype(np.float32), hz[hz <= top_hz], DIRECTIONS, quantity)


def simulate_pump(
    seed: int = 0,
    *,
    machine_fault: str | None = None,
    bearing_fault: str | None = None,
    recordings: int = 60,
    interval_s: float = 86400,
    kind: str = "waveform",
    rpm: float | None = None,
    speed_error: float = 0.0,
    run_up: float = 0.0,
    tachometer: bool = False,
    rate_hz: float = 12800,
    samples: int = 8192,
    geometry: Geometry = CATALOGUE["6205"],
) -> History:
    """A pump with shaft orders, a vane pass, mains lines and noise. The seed draws their sizes, and the speed.

    Parameters
    ----------
    machine_fault
        One of `MACHINE_FAULTS`. It grows steadily from 40% of the history.
    bearing_fault
        The part whose impacts grow from 65% of the history, to 4 to 8 times the noise.
    kind
        What the instrument stores: one of `KINDS`.
    speed_error
        The share by which the logged speed is above the true one.
    run_up
        The share by which the speed rises within each recording, about its mean.
    tachometer
        Whether the waveforms come with a pulse each turn.
    """
    for name, given, known in (
        ("machine_fault", machine_fault, (None, *MACHINE_FAULTS)),
        ("bearing_fault", bearing_fault, (None, *geometry.orders)),
        ("kind", kind, KINDS),
    ):
        if given not in known:
            raise InputError(f"{name} is one of {', '.join(map(str, known))}, not {given!r}")
    rng = np.random.default_rng([seed, 0])
    drawn_rpm, final = rng.choice([1000, 1500, 1800, 3000]) * rng.uniform(0.975, 0.992), rng.uniform(4, 8)
    rpm, share = rpm or drawn_rpm, np.arange(1, recordings + 1) / recordings
    severities, worn = ((share - 0.4) / 0.6).clip(0), ((share - 0.65) / 0.35).clip(0)
    sizes = final * np.expm1(2 * worn) / np.expm1(2) * (bearing_fault is not None)
    order = geometry.orders[bearing_fault or "cage"] * rng.uniform(0.99, 1.005)
    passes = {"inner_race": 1.0, "rolling_element": geometry.orders["cage"]}.get(bearing_fault or "", 0.0)
    first = _Recording(seed, 0, kind, rate_hz, samples, rpm / 60, run_up, tachometer, machine_fault, 0, (0, 0, 0))
    sources = [
        replace(
            first, step=step, turn_hz=rpm / 60 * rng.normal(1, 0.002), severity=severity, impacts=(order, passes, size)
        )
        for step, (severity, size) in enumerate(zip(severities, sizes, strict=True))
    ]
    log = new_log(np.arange(recordings) * interval_s, rpm=rpm * (1 + speed_error))
    return History(f"simulated-pump-{seed}", log, sources, asset=Asset(geometry=geometry), outcome="running")
