"""The key columns of a long table: finding one that has no known name, and what a row's keys say of its values."""

from typing import NamedTuple

import numpy as np

from lifeleft.data.indicators import Quantity
from lifeleft.data.options import ReadOptions
from lifeleft.data.quantities import CONDITION_UNITS, KEYS, Meaning, meaning_of
from lifeleft.data.words import place_key
from lifeleft.reading.clocks import Named
from lifeleft.reading.columns import named
from lifeleft.reading.formats.cells import coded
from lifeleft.reading.sections import LOOKED_AT_ROWS
from lifeleft.reading.splitting import as_text


class Identity(NamedTuple):
    label: str
    meaning: Meaning
    owner: str
    said: Meaning | None = None
    """What the label alone says, if the keys add to that."""


class Keys(NamedTuple):
    """The cells that some rows have in the key columns, each with its column's kind."""

    cells: list[tuple[str | None, str]]
    place: str
    """Of their sheet or block."""
    file_tag: str
    options: ReadOptions

    def of_kind(self, *kinds: str) -> list[str]:
        return [cell for kind, cell in self.cells if cell and kind in kinds]

    def identity(self, name: str, own: Meaning, unit: str) -> Identity:
        """Of their values in one column: `own` is what its name says, and `unit` what their cells do."""
        if own.kind == "value" or own.is_vibration:
            unit = unit or next(iter(self.of_kind("unit")), "")
        found = self._of_values(name, unit or own.unit) if own.kind == "value" else self._of_named(name, own, unit)
        meaning = found.meaning
        if meaning.is_vibration and (axes := self.of_kind("direction")):
            meaning = meaning._replace(direction=" ".join([*axes, meaning.direction]).lower().strip())
        if machines := self.of_kind("machine"):
            meaning = meaning._replace(machine=" ".join(machines))
        said = own if found.label == name and own.is_vibration else found.meaning
        return found._replace(meaning=meaning, said=said if said.kind else None)

    def _owner(self, *more: str, without: str = "") -> str:
        names = [self.place, *self.of_kind("machine", "bearing", "sensor"), *more]
        names = [name for name in dict.fromkeys(names) if name and name != without]
        # The bearing "P-101/DE" already says that it is of the machine "P-101".
        keys = [set(place_key(name)) for name in names]
        return " ".join(name for name, key in zip(names, keys, strict=True) if not any(key and key < k for k in keys))

    def _of_values(self, name: str, unit: str) -> Identity:
        """A column that is just "value": the tags say what, or else the name of the sensor, sheet or file does."""
        if tags := self.of_kind("tag"):
            return Identity(*self._of_tags(tags, unit), self._owner())
        for tag in filter(None, (*self.of_kind("sensor")[-1:], self.place)):
            if _is_known(meaning := named(tag, unit, self.options)):
                return Identity(tag, meaning, self._owner(without=tag))
        if self.file_tag and _is_known(meaning := named(self.file_tag, unit, self.options)):
            return Identity(self.file_tag, meaning._replace(place=""), self._owner())
        by_unit = meaning_of("signal", unit)
        only = Meaning("vibration", "it is the only value", unit)
        return Identity(name, by_unit if by_unit.kind else only, self._owner())

    def _of_named(self, name: str, own: Meaning, unit: str) -> Identity:
        if unit and not (own.declared and own.unit):
            said = meaning_of(own.as_name().rpartition(": ")[2] if own.declared else name, unit)
            own = said._replace(place=own.place, direction=own.direction, declared=own.declared, machine=own.machine)
        if not (tags := self.of_kind("tag")):
            return Identity(name, own, self._owner())
        label, tag = self._of_tags(tags, "")
        if tag.kind is not None and not tag.is_vibration:
            if own.kind in ("peak", "std") and not own.quantity:  # the "max" of a tag of temperature
                return Identity(f"{label} {name}", Meaning("ignore", "its tag is not of vibration"), "")
            return Identity(name, own, self._owner(label))  # a sensor's name, whatever words it has
        if own.is_vibration:
            own = own._replace(
                quantity=tag.quantity if tag.quantity == Quantity.ENVELOPE else own.quantity or tag.quantity,
                unit=own.unit or tag.unit,
                direction=f"{tag.direction} {own.direction}".strip(),
                machine=tag.machine,
            )
        return Identity(name, own, self._owner(tag.place))

    def _of_tags(self, tags: list[str], unit: str) -> tuple[str, Meaning]:
        """Several tag columns, as InfluxDB has, say together what one tag would."""
        # The last subject counts, and a measurement called "vibration" may have a field called "temperature".
        label = " ".join(sorted(tags, key=lambda tag: meaning_of(tag).kind != "vibration"))
        meaning = named(label, unit, self.options)
        for tag in tags if len(tags) > 1 and not meaning.declared else ():
            if (declared := named(tag, unit, self.options)).declared:
                others = meaning_of(" ".join(each for each in tags if each != tag))
                return label, declared._replace(place=f"{others.place} {declared.place}".strip())
        if meaning.kind in (*KEYS, "index", "value"):  # a tag that happens to read like a column's name, as "fan" does
            meaning = meaning_of("signal", unit)._replace(place=label)
        return label, meaning


def _is_known(meaning: Meaning) -> bool:
    return meaning.is_vibration or meaning.kind in CONDITION_UNITS or meaning.declared


def unnamed_key(columns: list[Named], times: np.ndarray, rows: np.ndarray) -> Named | None:
    """A column that tells apart series that run side by side in these rows, though its name does not say so.

    Either times repeat only where it differs, or its cells are like tags and take turns.
    """
    rows = rows[np.isfinite(times[rows])]
    if len(rows) > LOOKED_AT_ROWS:  # the earliest, from all over the table
        rows = rows[np.argpartition(times[rows], LOOKED_AT_ROWS)[:LOOKED_AT_ROWS]]
    rows = rows[np.argsort(times[rows], kind="stable")]
    repeats = np.count_nonzero(np.diff(times[rows]) == 0)
    for column, meaning in columns:
        if meaning.kind not in (None, "index") or (column.numeric and (column.values[rows] % 1).any()):
            continue
        codes, names = coded(as_text(column._replace(values=column.values[rows])))
        if not 1 < len(names) <= len(rows) / 2:
            continue
        still_repeated = len(rows) - len(set(zip(codes.tolist(), times[rows].tolist(), strict=True)))
        in_turn = np.count_nonzero(codes[1:] != codes[:-1]) > len(rows) / 2
        like_tags = not column.numeric and in_turn and names.str.contains(r"\d").all()
        if like_tags or (repeats > len(rows) / 4 and still_repeated < repeats / 4):
            kind = "sensor" if column.numeric or any(each.is_vibration for _, each in columns) else "tag"
            return column, Meaning(kind, "it tells apart series that run side by side")
    return None
