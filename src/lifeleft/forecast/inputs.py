"""From feature rows to a network's inputs and labels, as each paper does it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np

from lifeleft import health
from lifeleft.health.barycentres import place


def _empty() -> np.ndarray:
    return np.empty(0)


def unit_range(values: np.ndarray, reference: np.ndarray | None = None) -> np.ndarray:
    """Scale each column so that the reference, by default the values themselves, spans 0 to 1."""
    reference = values if reference is None else reference
    span = np.ptp(reference, axis=0)
    return (values - reference.min(axis=0)) / np.where(span > 0, span, 1)


class Onset(NamedTuple):
    indicator: np.ndarray
    degrading: np.ndarray
    row: int


@dataclass(frozen=True, kw_only=True)
class Inputs:
    """Settings, and once `fit` to the training lives, all that is needed to map a row by itself."""

    kind: ClassVar[str]

    def fit(self, lives: Sequence[np.ndarray]) -> Self:
        raise NotImplementedError

    def live(self, rows: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def with_hindsight(self, life: np.ndarray) -> np.ndarray:
        """The paper protocol: scaled or embedded by this bearing's own whole life."""
        raise NotImplementedError

    def labels(self, life: np.ndarray) -> np.ndarray:
        """What the network learns for each row. Unless a subclass knows an onset, it falls evenly from 1 to 0."""
        return health.piecewise_labels(len(life), 1)


def _limits(rows: np.ndarray) -> np.ndarray:
    return np.quantile(rows, [0, 1], axis=0)


def _pooled(lives: Sequence[np.ndarray]) -> np.ndarray:
    """All rows in order of the share of life spent, so that "rises with time" means the same for every bearing."""
    order = np.argsort(np.concatenate([np.linspace(0, 1, len(life)) for life in lives]), kind="stable")
    return np.concatenate(lives)[order]


@dataclass(frozen=True, kw_only=True)
class SelectedInputs(Inputs):
    """The features that trend best, scaled; the label falls from the onset that ISOMAP and KFCM find."""

    kind = "selected"
    threshold: float = 0.0
    """The paper keeps both "the top 20" and those above 0.9 of the best. 0 is the first reading, 0.9 the second."""
    one_direction: bool = True
    """Whether a feature must move the same way in every training life; see `health.TrendSelector`."""
    neighbours: int = 10
    columns: np.ndarray = field(default_factory=_empty)
    limits: np.ndarray = field(default_factory=_empty)

    def selector(self, lives: Sequence[np.ndarray]) -> "health.TrendSelector":
        groups = np.repeat(np.arange(len(lives)), [len(life) for life in lives])
        selector = health.TrendSelector(threshold=self.threshold, one_direction=self.one_direction)
        return selector.fit(np.concatenate(lives), groups=groups)

    def fit(self, lives: Sequence[np.ndarray]) -> Self:
        columns = self.selector(lives).ranking_
        return replace(self, columns=columns, limits=_limits(np.concatenate(lives)[:, columns]))

    def live(self, rows: np.ndarray) -> np.ndarray:
        return unit_range(rows[:, self.columns], self.limits)

    def with_hindsight(self, life: np.ndarray) -> np.ndarray:
        return unit_range(life[:, self.columns])

    def indicator(self, life: np.ndarray) -> np.ndarray:
        """The ISOMAP health indicator of a whole life, as one column from 0 to 1."""
        return unit_range(health.Isomap(n_neighbors=self.neighbours).fit_transform(unit_range(life[:, self.columns])))

    def onset(self, life: np.ndarray) -> Onset:
        indicator = self.indicator(life)
        clusters = health.KFCM().fit(indicator)
        return Onset(indicator[:, 0], clusters.labels_ == 1, clusters.onset_)

    def labels(self, life: np.ndarray) -> np.ndarray:
        return health.piecewise_labels(len(life), self.onset(life).row)


@dataclass(frozen=True, kw_only=True)
class IndicatorInputs(SelectedInputs):
    """The ISOMAP indicator in place of the selected features. Live, a row is placed among the training rows."""

    kind = "indicator"
    rows: np.ndarray = field(default_factory=_empty)
    coordinates: np.ndarray = field(default_factory=_empty)

    def fit(self, lives: Sequence[np.ndarray]) -> Self:
        selected, pooled = super().fit(lives), _pooled(lives)
        return replace(selected, rows=unit_range(pooled[:, selected.columns]), coordinates=selected.indicator(pooled))

    def live(self, rows: np.ndarray) -> np.ndarray:
        return place(self.rows, self.coordinates, super().live(rows), self.neighbours)

    def with_hindsight(self, life: np.ndarray) -> np.ndarray:
        return self.indicator(life)


@dataclass(frozen=True, kw_only=True)
class FusedInputs(Inputs):
    """The rows fused by LLE (of entropies, that is the MFPE)."""

    kind = "fused"
    neighbours: int = 12
    dimensions: int = 1
    rows: np.ndarray = field(default_factory=_empty)
    coordinates: np.ndarray = field(default_factory=_empty)

    def fit(self, lives: Sequence[np.ndarray]) -> Self:
        rows = _pooled(lives)
        return replace(self, rows=rows, coordinates=self.with_hindsight(rows))

    def live(self, rows: np.ndarray) -> np.ndarray:
        return place(self.rows, self.coordinates, rows, self.neighbours)

    def with_hindsight(self, life: np.ndarray) -> np.ndarray:
        return unit_range(health.LLE(n_neighbors=self.neighbours, n_components=self.dimensions).fit_transform(life))


@dataclass(frozen=True, kw_only=True)
class ScaledInputs(Inputs):
    """Every feature, scaled, with nothing selected or fused (of entropies, that is the entropy matrix)."""

    kind = "scaled"
    limits: np.ndarray = field(default_factory=_empty)

    def fit(self, lives: Sequence[np.ndarray]) -> Self:
        return replace(self, limits=_limits(np.concatenate(lives)))

    def live(self, rows: np.ndarray) -> np.ndarray:
        return unit_range(rows, self.limits)

    def with_hindsight(self, life: np.ndarray) -> np.ndarray:
        return unit_range(life)
