"""Bearing geometry, and the frequencies at which its faults strike."""

import math
import re
from dataclasses import dataclass

from lifeleft.errors import InputError


@dataclass(frozen=True)
class FaultOrders:
    """Fault frequencies in multiples of the shaft speed, as makers' calculators give them."""

    bpfo: float
    bpfi: float
    bsf: float | None = None
    ftf: float | None = None

    @classmethod
    def parse(cls, text: str) -> "FaultOrders":
        numbers = [float(word) for word in text.split(",")]
        if not (2 <= len(numbers) <= 4 and 1 < numbers[0] <= numbers[1] < math.inf and min(numbers) > 0):
            raise InputError("write BPFO,BPFI[,BSF[,FTF]] in multiples of the shaft speed, such as 3.585,5.415")
        return cls(*numbers)


@dataclass(frozen=True)
class Geometry:
    count: int
    """Rolling elements in a row."""
    ball_mm: float
    pitch_mm: float
    angle_deg: float = 0.0
    rollers: bool = False

    def __post_init__(self) -> None:
        if not (self.count >= 3 and 0 < self.ball_mm < self.pitch_mm < math.inf and 0 <= self.angle_deg <= 90):
            raise InputError(
                "a geometry needs at least 3 rolling elements, smaller than the pitch diameter, at 0 to 90 degrees"
            )

    @classmethod
    def parse(cls, text: str) -> "Geometry":
        try:
            count, *sizes = text.split(",")
            numbers = int(count), float(sizes[0]), float(sizes[1]), *map(float, sizes[2:])
            count_, ball, pitch, angle = (*numbers, 0.0) if len(numbers) == 3 else numbers
        except (ValueError, IndexError):
            raise InputError(
                f"--geometry is COUNT,BALL_MM,PITCH_MM,DEG, such as 9,7.94,39.04,0; got {text!r}"
            ) from None
        return cls(int(count_), ball, pitch, angle)

    @classmethod
    def named(cls, name: str) -> "Geometry":
        key = re.sub(r"[^a-z0-9]", "", name.lower())
        for known, geometry in CATALOGUE.items():
            if re.sub(r"[^a-z0-9]", "", known.lower()) in key:
                return geometry
        raise InputError(f"no bearing {name!r} in the catalogue ({', '.join(CATALOGUE)}); give its --geometry")

    @property
    def orders(self) -> dict[str, float]:
        """Impacts per turn of the inner ring. A damaged element strikes twice a spin, once on each race."""
        ratio = self.ball_mm / self.pitch_mm * math.cos(math.radians(self.angle_deg))
        return {
            "outer_race": self.count / 2 * (1 - ratio),
            "inner_race": self.count / 2 * (1 + ratio),
            "rolling_element": self.pitch_mm / self.ball_mm * (1 - ratio**2),
            "cage": (1 - ratio) / 2,
        }

    def fault_frequencies_hz(self, rpm: float) -> dict[str, float]:
        return {part: order * rpm / 60 for part, order in self.orders.items()}


CATALOGUE = {
    "6205": Geometry(9, 7.94, 39.04),  # CWRU drive end
    "UER204": Geometry(8, 7.92, 34.55),  # XJTU-SY
    "ZA-2115": Geometry(16, 8.4074, 71.501, 15.17, rollers=True),  # IMS
    "PRONOSTIA": Geometry(13, 3.5, 25.6),  # FEMTO-ST
}
