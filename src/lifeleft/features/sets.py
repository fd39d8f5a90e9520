"""The feature sets of the networks: each turns a recording into one row a window."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import ClassVar, Self

import numpy as np

from lifeleft import dsp
from lifeleft.data.history import History, first_readable
from lifeleft.data.signals import Waveform
from lifeleft.errors import InputError


@dataclass(frozen=True, kw_only=True)
class FeatureSet:
    """Settings, and once `prepared`, the rate, channels and window that every recording is brought to."""

    kind: ClassVar[str]
    window: int = 4096
    rate_hz: float = 0.0
    channels: tuple[str, ...] = ()

    def prepared(self, training: Sequence[History]) -> Self:
        first = training[0].first_waveform()
        return replace(
            self, rate_hz=first.rate_hz, channels=first.channels, window=min(self.window, first.values.shape[1])
        )

    def check(self, waveform: Waveform) -> None:
        """Raise the reason, if it would be unsound to bring a waveform to this set's rate, channels and window."""
        values, rate_hz, channels = waveform[:3]
        if len(channels) != len(self.channels):
            raise InputError(
                f"it has {len(channels)} channels ({', '.join(channels)}) and the model takes {len(self.channels)} "
                f"({', '.join(self.channels)}); choose them with --channels, or train on recordings like it"
            )
        if rate_hz < 0.995 * self.rate_hz:
            raise InputError(
                f"it is sampled at {rate_hz:g} Hz and lacks frequencies that the model, at {self.rate_hz:g} Hz, "
                "relies on; check --rate, or train on recordings like it"
            )
        if self._samples(waveform) < self.window:
            raise InputError(
                f"it lasts {values.shape[1] / rate_hz:.3g} s and the model needs {self.window / self.rate_hz:.3g} s; "
                "record for longer, or train on recordings like it"
            )

    def _samples(self, waveform: Waveform) -> int:
        ratio = self.rate_hz / waveform.rate_hz
        return round(waveform.values.shape[1] * (ratio if ratio < 0.995 else 1))

    def fitted(self, waveform: Waveform) -> np.ndarray:
        """The samples at this set's rate and in its order of channels."""
        self.check(waveform)
        values, channels = waveform.values, waveform.channels
        if channels != self.channels and sorted(channels) == sorted(set(self.channels)) and not channels[0].isdigit():
            values = values[[channels.index(name) for name in self.channels]]
        samples = self._samples(waveform)
        return values if samples == values.shape[1] else dsp.resample(values, samples=samples)

    def rows(self, waveforms: np.ndarray) -> np.ndarray:
        """From (recording, channel, sample) to (recording, window, feature)."""
        raise NotImplementedError

    def names(self, count: int) -> list[str]:
        return [f"feature_{number + 1}" for number in range(count)]


def _side_by_side(found: np.ndarray) -> np.ndarray:
    """From (recording, channel, window, feature) to rows that hold each channel's features in turn."""
    return found.swapaxes(1, 2).reshape(len(found), found.shape[2], -1)


@lru_cache(maxsize=16)
def _search(signal: bytes) -> "dsp.VMDTuning":
    """The folds of an evaluation mostly tune on the same signal."""
    return dsp.tune_vmd(np.frombuffer(signal, np.float32))


@dataclass(frozen=True, kw_only=True)
class MixedFeatures(FeatureSet):
    """VMD denoising, then 29 features a channel. Unless `n_modes` and `alpha` are given, they are searched for."""

    kind = "mixed"
    n_modes: int | None = None
    alpha: float | None = None

    def prepared(self, training: Sequence[History]) -> Self:
        ready = super().prepared(training)
        if self.n_modes and self.alpha:
            return ready
        found = ready.tuning(training[0])
        return replace(ready, n_modes=found.n_modes, alpha=found.alpha)

    def tuning(self, history: History) -> "dsp.VMDTuning":
        return _search(self.tuning_signal(history).tobytes())

    def tuning_signal(self, history: History) -> np.ndarray:
        """The first window of the first channel at 80% of the life."""
        rows = range(int(0.8 * (len(history) - 1) + 0.5), -1, -1)
        waveform = first_readable([partial(history.waveform, row) for row in rows])
        return np.nan_to_num(self.fitted(waveform)[0, : self.window], posinf=0, neginf=0).astype(np.float32)

    def rows(self, waveforms: np.ndarray) -> np.ndarray:
        denoised = dsp.vmd_denoise(waveforms, self.n_modes or 10, self.alpha or 2338)
        return _side_by_side(dsp.mixed_features(dsp.windows(denoised, size=self.window), rate_hz=self.rate_hz))

    def names(self, count: int) -> list[str]:
        return [f"{channel}_{feature}" for channel in self.channels for feature in dsp.FEATURE_NAMES]


@dataclass(frozen=True, kw_only=True)
class AmplitudeFeatures(FeatureSet):
    """Five amplitudes a channel, and their logarithms. The first show the last stage, and the second the onset."""

    kind = "amplitude"
    _NAMES: ClassVar = ("rectified_mean", "std", "rms", "mean_square", "root_amplitude")

    def rows(self, waveforms: np.ndarray) -> np.ndarray:
        found = dsp.mixed_features(dsp.windows(waveforms, size=self.window), rate_hz=self.rate_hz)
        amplitudes = found[..., [dsp.FEATURE_NAMES.index(name) for name in self._NAMES]]
        return _side_by_side(np.concatenate([amplitudes, np.log(amplitudes + 1e-12)], axis=-1))

    def names(self, count: int) -> list[str]:
        return [f"{channel}_{log}{name}" for channel in self.channels for log in ("", "log_") for name in self._NAMES]


@dataclass(frozen=True, kw_only=True)
class EntropyFeatures(FeatureSet):
    """Multiscale permutation entropy of the low-resonance part of the first channel."""

    kind = "entropy"
    order: int = 4
    scales: int = 12
    weight: float = 0.5
    """SALSA's weight on both transforms, for a window divided by its standard deviation or by `scale_g`."""
    scale_g: float | None = None
    padded: bool = False
    """Decompose over sub-bands padded to quick FFT lengths, as the models of format 1 were trained."""

    def rows(self, waveforms: np.ndarray) -> np.ndarray:
        cut = dsp.windows(waveforms[:, 0], size=self.window).astype(np.float64)
        centred = cut - cut.mean(axis=-1, keepdims=True)
        split = partial(dsp.resonance_split, centred, weights=(self.weight, self.weight), scale=self.scale_g)
        parts = split(mu=0.25, iterations=48, relaxation=1.8, fast_lengths=True) if self.padded else split()
        return dsp.multiscale_permutation_entropy(parts.low, self.order, self.scales)

    def names(self, count: int) -> list[str]:
        return [f"entropy_scale_{scale + 1}" for scale in range(count)]


@dataclass(frozen=True, kw_only=True)
class CustomFeatures(FeatureSet):
    """Your own `function(window, rate_hz)`, from a (channel, sample) window in g to a vector."""

    kind = "custom"
    function: Callable[[np.ndarray, float], np.ndarray]

    def rows(self, waveforms: np.ndarray) -> np.ndarray:
        cut = dsp.windows(waveforms, size=self.window).swapaxes(1, 2)
        rows = np.array([[np.ravel(self.function(window, self.rate_hz)) for window in each] for each in cut], float)
        if not np.isfinite(rows).all():
            raise InputError("the feature function gave NaN or infinity")
        return rows
