"""What shows each machine fault, in words."""

import numpy as np

from lifeleft.data.indicators import Indicator, Quantity
from lifeleft.diagnosis.evidence import MachineFault
from lifeleft.features.signatures import Values

_SHOWN_BY = {
    "unbalance": ({"1x": "1x", "2x": "2x"}, "1x dominates"),
    "misalignment": ({"2x": "2x", "1x": "1x"}, "2x or the axial 1x is strong"),
    "looseness": (
        {"harmonics": "the further harmonics", "half_orders": "half orders", "1x": "1x"},
        "a row of orders shows",
    ),
    "gear_mesh": ({"gear_mesh": "the mesh", "mesh_sidebands": "its sidebands"}, "a high whole order is strong"),
    "flow": ({"level": "the level"}, "the noise is broad and holds no impacts; a dry bearing can sound the same"),
}


def machine_reasons(faults: MachineFault, now: Values, usual: Values) -> dict[str, str]:
    """For each fault, the levels behind it, each in the channel where it is highest."""
    reasons = {}
    for fault in faults.names:
        statistics, opening = _SHOWN_BY[fault]
        levels = [_level(words, statistic, now, usual) for statistic, words in statistics.items()]
        reasons[fault] = f"{opening}: {'; '.join(filter(None, levels))}"
    return reasons


def _level(words: str, statistic: str, now: Values, usual: Values) -> str:
    channels: list[Indicator] = [
        each for each in now if each.statistic == statistic and each.quantity != Quantity.ENVELOPE and now[each] > 0
    ]
    if not channels:
        return ""
    highest = max(channels, key=now.__getitem__)
    before = usual.get(highest, np.nan)
    growth = f", up from {before:.2f}" if now[highest] > 1.5 * before else ""
    return f"{words} at {now[highest]:.2f} {highest.unit} (channel {highest.direction}){growth}"
