"""One measurement of a bearing."""

import math
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lifeleft.data import units
from lifeleft.errors import DamagedFileError, InputError

MIN_SAMPLES = 64
MAX_CHANNELS = 64


class Waveform(NamedTuple):
    values: np.ndarray
    """(channel, sample), float32, in g. Gaps are NaN."""
    rate_hz: float
    channels: tuple[str, ...]

    @classmethod
    def of(
        cls, values: ArrayLike, rate_hz: float | None, factors: ArrayLike = 1, channels: tuple[str, ...] = ()
    ) -> "Waveform":
        """Check samples shaped (sample) or (channel, sample), and scale each channel to g by its factor."""
        array = np.atleast_2d(values)
        if array.ndim != 2 or array.dtype.kind not in "fiu" or len(array) > MAX_CHANNELS:
            raise InputError(
                f"a waveform is real numbers shaped (channel, sample), with at most {MAX_CHANNELS} channels; got "
                f"{array.shape}"
            )
        if array.shape[1] < MIN_SAMPLES:
            raise DamagedFileError(f"only {array.shape[1]} samples; a recording needs at least {MIN_SAMPLES}")
        if rate_hz is None or not 0 < rate_hz < math.inf:
            raise InputError("the sample rate is not known; give it with --rate (rate_hz in Python)")
        # Scaling in float64 and rounding once gives the same float32 whichever unit was declared.
        in_g = np.empty(array.shape, np.float32)
        with np.errstate(over="ignore"):
            np.multiply(array, np.reshape(factors, (-1, 1)), out=in_g, dtype=np.float64, casting="same_kind")
        return cls(in_g, float(rate_hz), channels or tuple(str(number + 1) for number in range(len(array))))


@dataclass(frozen=True)
class Recording:
    """A waveform shaped (sample) or (channel, sample), or ready features such as {"rms": 0.4}, at one time."""

    time_s: float
    waveform: ArrayLike | None = None
    _: KW_ONLY
    rate_hz: float | None = None
    unit: str = "g"
    channels: tuple[str, ...] = ()
    features: Mapping[str, float] | None = None
    rpm: float = math.nan
    load_n: float = math.nan
    temperature_c: float = math.nan
    meter_s: float = math.nan
    """The machine's hour meter, in seconds."""
    sensor_changed: bool = False
    cleared: bool = False
    """An event since the recording before: a new sensor or mounting, or a critical state cleared."""

    def __call__(self) -> Waveform:
        if self.waveform is None:
            raise InputError("a recording needs a waveform or features, and a history only one of the two kinds")
        return Waveform.of(self.waveform, self.rate_hz, units.acceleration_factor(self.unit), self.channels)
