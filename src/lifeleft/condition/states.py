"""What a detector remembers between recordings: NumPy records, which its compiled loop changes in place."""

from typing import Any, ClassVar

import numpy as np

from lifeleft.jit import exact_kernel

HOUR_S, DAY_S = 3600.0, 86400.0


class Detector:
    """A part of the assessment. Its memory is the record arrays that `MEMORY` names, and does not grow with time."""

    MEMORY: ClassVar[tuple[str, ...]] = ("state",)

    def dump(self) -> dict[str, Any]:
        arrays = {name: getattr(self, name) for name in self.MEMORY}
        return {name: {field: array[field].tolist() for field in array.dtype.names} for name, array in arrays.items()}

    def restore(self, dumped: dict[str, Any]) -> None:
        for name in self.MEMORY:
            layout = getattr(self, name).dtype
            array = np.zeros(len(dumped[name][layout.names[0]]), layout)
            for field in layout.names if len(array) else ():
                array[field] = dumped[name][field]
            setattr(self, name, array)


def grown(records: np.ndarray, count: int) -> np.ndarray:
    """With blank records added for the indicators that have newly appeared."""
    if len(records) == count:
        return records
    longer = np.zeros(count, records.dtype)
    if len(records):
        longer[: len(records)] = records
    return longer


def held(values: np.ndarray, known: np.ndarray, before: float) -> np.ndarray:
    """At each place the latest known value, and `before` until there is one."""
    found = values.astype(float)
    _hold(found, known.copy(), float(before))
    return found


@exact_kernel
def _hold(values: np.ndarray, known: np.ndarray, latest: float) -> None:
    for row in range(len(values)):
        if known[row]:
            latest = values[row]
        values[row] = latest


def changes(values: np.ndarray, before: Any) -> np.ndarray:
    """Where each value differs from the one before it."""
    changed = np.empty(len(values), bool)
    changed[0] = values[0] != before
    np.not_equal(values[1:], values[:-1], out=changed[1:])
    return changed
