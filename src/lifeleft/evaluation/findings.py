"""What an experiment gives: tables, and the data of its pictures."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from lifeleft.forecast.methods import Method


class Curve(NamedTuple):
    name: str
    x: np.ndarray
    y: np.ndarray
    style: Literal["line", "points", "bars", "matrix"] = "line"
    """A matrix has a row of `y` for each `x`."""


class Picture(NamedTuple):
    title: str
    x_label: str
    y_label: str
    curves: list[Curve]


@dataclass
class Findings:
    tables: dict[str, pl.DataFrame] = field(default_factory=dict)
    pictures: list[Picture] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    appendices: set[str] = field(default_factory=set)
    """The tables that are too long for a terminal."""


class Settings(NamedTuple):
    data: Path | None
    runs: Path
    """Where each finished training is kept, so that an interrupted experiment resumes."""
    methods: list[Method]
    """If empty, the experiment's own."""
    seeds: int
    epochs: int | None
    device: str
