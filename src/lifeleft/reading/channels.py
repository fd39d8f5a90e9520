"""Which columns of a waveform or spectrum are channels, of what quantity and in what unit."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lifeleft.data import units
from lifeleft.data.indicators import Quantity
from lifeleft.data.options import ReadOptions
from lifeleft.data.quantities import Meaning, meaning_of
from lifeleft.data.words import is_a_bearing, is_anywhere, words_in
from lifeleft.reading.columns import with_unit
from lifeleft.reading.formats.contents import Block, Column

_COMPARED_SAMPLES = 32
_ROUNDING = 0.02  # of a column's size: what writing to three decimals can do to a quiet signal


class Channel(NamedTuple):
    name: str
    values: np.ndarray
    meaning: Meaning
    quantity: Quantity
    factor: float
    """Brings it to its quantity's unit."""


def is_candidate(column: Column, meaning: Meaning) -> bool:
    """Whether --channels can ask for it."""
    return column.numeric and (meaning.is_vibration or meaning.kind in (None, "ignore", "value"))


def channel_of(column: Column, meaning: Meaning, block: Block, title: str, options: ReadOptions) -> Channel | Meaning:
    """The channel, or why it is none. `title` is what the names of the file and block say of it."""
    if meaning.kind == "ignore" and not meaning.declared:
        if units.quantity_in(meaning.unit) and units.plain(meaning.unit) != "m/s":
            meaning = meaning_of("signal", meaning.unit)  # a limit or a skewness is not sampled in kHz
        elif options.channels and (options.unit or options.sensitivity or not meaning.unit):
            meaning = Meaning(None, "named in --channels")
    if meaning.kind == "ignore":
        return meaning
    said = meaning_of(title) if title else Meaning(None)
    if said.quantity and not meaning.declared and (said.quantity == Quantity.ENVELOPE or not meaning.unit):
        meaning = meaning._replace(quantity=meaning.quantity if said.quantity != Quantity.ENVELOPE else None)
        meaning = meaning._replace(quantity=meaning.quantity or said.quantity)
    raw = units.is_raw(meaning.unit or block.unit)
    if options.sensitivity and (raw or not meaning.unit) and meaning.quantity != Quantity.VELOCITY:
        factor = (units.in_volts(meaning.unit or block.unit) or 1) / options.sensitivity
        meaning = meaning._replace(unit="g", why="by --sensitivity")
    elif raw and not (options.channels and options.unit):
        return Meaning("ignore", f"it is in {meaning.unit or block.unit}, and takes --sensitivity to become g")
    else:
        meaning = with_unit(meaning, block, options)
        power = units.power_of(meaning.unit)
        measured = units.quantity_in(power[0] if power else meaning.unit)
        if meaning.unit and not (measured or units.may_be_vibration(meaning.unit)):
            return Meaning("ignore", f"its unit, {meaning.unit}, is not one of vibration")
        factor = measured[1] if measured else 1 / (block.full_scale or 1)
        if measured and meaning.quantity != Quantity.ENVELOPE:
            meaning = meaning._replace(quantity=measured[0])
    quantity = meaning.quantity or Quantity.ACCELERATION
    why = meaning.why if meaning.kind else "it is a signal with no other name"
    meaning = meaning._replace(kind=meaning.kind if meaning.is_vibration else "vibration", quantity=quantity, why=why)
    return Channel(column.name, column.values, meaning, quantity, factor)


def strangers(channels: Sequence[Channel], meanings: Sequence[Meaning]) -> dict[int, str]:
    """Those that do not belong with the rest, and why. `meanings` are of their columns, before any default."""
    if len(channels) < 2:
        return {}
    found = {}
    known = any(
        meaning.is_vibration or (meaning.direction not in ("", "a") and not meaning.place) for meaning in meanings
    )
    heads = np.array([channel.values[:_COMPARED_SAMPLES] * channel.factor for channel in channels])
    for number, (channel, meaning) in enumerate(zip(channels, meanings, strict=True)):
        if meaning.declared:
            continue
        if known and not (
            meaning.is_vibration or meaning.unit or is_anywhere(meaning.place) or is_a_bearing(meaning.place)
        ):
            found[number] = "its name says nothing of vibration, and another's does"
        elif _is_derived(heads, number, channel, channels):
            found[number] = "it is worked out from the other channels"
    return found if len(found) < len(channels) else {}


def _is_derived(heads: np.ndarray, number: int, channel: Channel, channels: Sequence[Channel]) -> bool:
    """Whether it is the length of the vector of those before it, or one of them in another unit."""
    if any(word.sense == "magnitude" for word in words_in(channel.name)) and len(channels) > 2:
        return True
    own = heads[number]
    copies = [heads[n] for n in range(number) if channels[n].factor != channel.factor]
    if own.min() > 0:
        copies += [np.linalg.norm(heads[number - axes : number], axis=0) for axes in (2, 3) if axes <= number]
    return any(np.abs(own - copy).max() < _ROUNDING * own.std() for copy in copies)


def with_direction(channels: list[Channel], title: str, *, alone: bool) -> list[Channel]:
    """In a file for one direction, as P101_DE_H.csv is, the channels are of that direction. A lone one is named so."""
    said = meaning_of(title) if title else Meaning(None)
    if not said.direction or any(channel.meaning.direction for channel in channels):
        return channels
    return [each._replace(name=said.direction if alone else f"{said.direction} {each.name}") for each in channels]
