"""What a detector remembers between recordings: NumPy records, which its compiled loop changes in place."""

from typing import Any, ClassVar

import numpy as np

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
    return records if len(records) == count else np.append(records, np.zeros(count - len(records), records.dtype))


def held(values: np.ndarray, known: np.ndarray, before: Any) -> np.ndarray:
    """At each place the latest known value, and `before` until there is one."""
    if known.all():
        return values
    latest = np.maximum.accumulate(np.where(known, np.arange(len(values)), -1))
    return np.where(latest < 0, before, values[latest])
