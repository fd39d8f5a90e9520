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
        try:
            numbers = [float(word) for word in text.split(",")]
        except ValueError:
            numbers = []
        if not (2 <= len(numbers) <= 4 and 1 < numbers[0] <= numbers[1] and all(0 < each < 1000 for each in numbers)):
            raise InputError("write BPFO,BPFI[,BSF[,FTF]] in multiples of the shaft speed, such as 3.585,5.415")
        return cls(*numbers)

    @property
    def orders(self) -> dict[str, float]:
        """Impacts per turn, as `Geometry.orders`. BPFO + BPFI is the number of elements, which gives the cage's."""
        orders = {"outer_race": self.bpfo, "inner_race": self.bpfi}
        # With r = d/D cos a, BPFI/BPFO = (1 + r) / (1 - r), and at no contact angle an element strikes (1 - r^2) / r.
        ratio = (self.bpfi - self.bpfo) / (self.bpfi + self.bpfo)
        strikes = (1 - ratio**2) / ratio if ratio else math.inf
        if self.bsf:  # some makers list the spin frequency, and some twice it
            orders["rolling_element"] = self.bsf if 0.7 < self.bsf / strikes < 1.1 else 2 * self.bsf
        elif ratio:
            orders["rolling_element"] = strikes
        return orders | {"cage": self.ftf or self.bpfo / (self.bpfo + self.bpfi)}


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
        """From COUNT,BALL_MM,PITCH_MM[,DEG][,rollers]."""
        words = [word.strip().lower() for word in text.split(",")]
        kind = words.pop() if words[-1] in ("roller", "rollers", "ball", "balls") else "balls"
        try:
            count, ball, pitch, angle = [*words, "0"] if len(words) == 3 else words
            numbers = int(count), float(ball), float(pitch), float(angle)
        except ValueError:
            raise InputError(
                f"--geometry is COUNT,BALL_MM,PITCH_MM,DEG[,rollers], such as 9,7.94,39.04,0; got {text!r}"
            ) from None
        return cls(*numbers, rollers=kind.startswith("roller"))

    @classmethod
    def named(cls, name: str) -> "Geometry | None":
        """From the catalogue, or None. A maker and a seal may stand around the designation, as in SKF 6205-2RS."""
        for known, geometry in CATALOGUE.items():
            spelt = r"[\s-]*".join(re.findall(r"[A-Z]+|\d+", known))
            if re.search(rf"(?<![\d/]){spelt}(?!\d)|(?<![\d/]){spelt}2[RZ]", name.upper()):
                return geometry
        return None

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
        """How often a defect on each part strikes.

        Parameters
        ----------
        rpm : float
            The speed of the shaft.

        Returns
        -------
        dict of str to float
            In Hz, by part.

        Examples
        --------
        >>> round(Geometry(9, 7.94, 39.04).fault_frequencies_hz(1797)["outer_race"], 1)
        107.4
        """
        return {part: order * rpm / 60 for part, order in self.orders.items()}


CATALOGUE = {
    "6205": Geometry(9, 7.94, 39.04),  # CWRU drive end
    "UER204": Geometry(8, 7.92, 34.55),  # XJTU-SY
    "ZA-2115": Geometry(16, 8.4074, 71.501, 15.17, rollers=True),  # IMS
    "PRONOSTIA": Geometry(13, 3.5, 25.6),  # FEMTO-ST
}

# ISO designations: cylindrical, needle and toroidal rollers by their letters; spherical (21 to 24, 29), tapered
# (30 to 33) and thrust (81, 89) rollers by the first two of five digits. Four digits are ball bearings.
_ROLLERS = re.compile(
    r"(?<![A-Z])(N|NU|NJ|NUP|NF|NN|NNU|NNF|NCF|NJG|NA|RNA|NK|NKI|HK|BK)[\s-]*\d{3}|(?<![A-Z])C[\s-]*\d{4}"
    r"|(?<!\d)(2[1-49]|3[0-3]|8[19])\d(\d\d(?!\d)|/\d)"
)


def has_rollers(geometry: Geometry | None, designation: str | None) -> bool:
    """Whether the geometry or the designation says that the elements are rollers, as an NU 316's or a 22220's are."""
    return bool((geometry and geometry.rollers) or (designation and _ROLLERS.search(designation.upper())))


def fault_orders(geometry: Geometry | None, orders: FaultOrders | None) -> dict[str, float]:
    """Each part's impacts per turn: as declared, else from the geometry, else none."""
    known = orders or geometry
    return known.orders if known else {}
