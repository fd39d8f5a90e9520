"""A quantile regression forest (Meinshausen, 2006) on how the level has moved over shares of the age."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from lifeleft.forecast.covariates import Covariates
from lifeleft.forecast.forecaster import LEVELS, Examples, Stored
from lifeleft.jit import kernel

_STEPS = [0, 3, 5]  # of `past.WINDOWS`: the whole age, 15% and 4% of it
_FEATURES = 5 + len(_STEPS)
_KNOTS = 32  # at which a leaf keeps its distribution function, each in one byte
_CERTAIN = 255
_LEAF = -1


def features_of(covariates: Covariates) -> np.ndarray:
    past, worn = covariates.past, covariates.worn
    assert past is not None
    level, breadth = past[:, -1].T
    columns = [
        covariates.severity,
        np.where(worn, covariates.log_doubling_share, 0),
        worn * 1 + covariates.stepped,
        breadth,
        level - breadth,
        *(level - past[:, step, 0] for step in _STEPS),
    ]
    return np.stack(columns, axis=1, dtype=np.float32)


class QuantileForest(Stored):
    """Trees as plain arrays, so that forecasting needs no scikit-learn.

    The nodes of all trees are numbered together, and a tree begins at each of `roots`. A node sends a row to the
    first of its `children` if its `feature` is at most its `threshold`. A leaf has the feature -1, and as its first
    child a row of `cdfs`: the share of its examples, in 255ths, at or below each of `knots`.
    """

    kind: Literal["forest"] = "forest"
    arrays: dict[str, np.ndarray] = Field(exclude=True, repr=False)

    @model_validator(mode="after")
    def _walkable(self) -> Self:
        """The compiled walk checks no index, and a file may have been made anywhere."""
        roots, feature, threshold, children, cdfs, knots = self._parts()
        count, leaf = len(feature), feature == _LEAF
        shaped = (threshold.shape, children.shape, cdfs.shape[1:], knots.shape) == (
            (count,),
            (count, 2),
            *[(_KNOTS,)] * 2,
        )
        if not (shaped and roots.ndim == feature.ndim == 1 and roots.size):
            raise ValueError("the trees' arrays do not fit together")
        onward = (children > np.arange(count)[:, None]) & (children < count)
        within = np.where(leaf, (children[:, 0] >= 0) & (children[:, 0] < len(cdfs)), onward.all(axis=1))
        if not (within & (feature >= _LEAF) & (feature < _FEATURES)).all() or roots.min() < 0 or roots.max() >= count:
            raise ValueError("a tree leads nowhere")
        return self

    def _parts(self) -> list[np.ndarray]:
        kinds = {"roots": "i4", "feature": "i4", "threshold": "f4", "children": "i4", "cdfs": "u1", "knots": "f8"}
        return [np.require(self.arrays[name], kind, ["C", "W"]) for name, kind in kinds.items()]

    def quantiles(self, covariates: Covariates) -> np.ndarray:
        return _walk(features_of(covariates), *self._parts()) + covariates.pace[:, None]


@dataclass(frozen=True)
class ForestLearner:
    """Extremely randomised trees (Geurts et al., 2006), whose random splits suit a handful of lives.

    Parameters
    ----------
    trees : int
        More change little, and each costs time at every recording.
    leaf : int
        The fewest examples in a leaf. A life gives 200, and its neighbouring ones are nearly the same.
    most_leaves : int
        Of a tree. It bounds the size of the model, however many lives there are.
    tried : float
        The share of the features that is tried at each split.
    """

    trees: int = 40
    leaf: int = 50
    most_leaves: int = 128
    tried: float = 0.5
    neural: bool = False

    def fit(self, examples: Examples, *, seed: int, epochs: int | None, device: str) -> QuantileForest:
        from sklearn.ensemble import ExtraTreesRegressor

        features, z = features_of(examples.covariates), examples.z - examples.covariates.pace
        forest = ExtraTreesRegressor(
            self.trees,
            min_samples_leaf=self.leaf,
            max_leaf_nodes=self.most_leaves,
            max_features=self.tried,
            random_state=seed,
        ).fit(features, z)
        trees = [each.tree_ for each in forest.estimators_]
        roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
        children = np.concatenate(
            [
                np.column_stack([tree.children_left, tree.children_right]) + root
                for tree, root in zip(trees, roots, strict=True)
            ]
        )
        feature = np.concatenate([tree.feature for tree in trees]).clip(_LEAF)
        leaves = np.flatnonzero(feature == _LEAF)
        children[leaves] = np.arange(len(leaves))[:, None]
        knots, counts = np.linspace(z.min(), z.max(), _KNOTS), np.zeros((len(leaves), _KNOTS))
        np.add.at(counts, (children[forest.apply(features) + roots, 0], np.searchsorted(knots, z)[:, None]), 1)
        arrays = {
            "roots": roots.astype("i4"),
            "feature": feature.astype("i4"),
            "threshold": np.concatenate([tree.threshold for tree in trees]).astype("f4"),
            "children": children.astype("i4"),
            "cdfs": (_CERTAIN * counts.cumsum(axis=1) / counts.sum(axis=1, keepdims=True)).round().astype("u1"),
            "knots": knots,
        }
        return QuantileForest(arrays=arrays)


@kernel
def _walk(
    features: np.ndarray,
    roots: np.ndarray,
    feature: np.ndarray,
    threshold: np.ndarray,
    children: np.ndarray,
    cdfs: np.ndarray,
    knots: np.ndarray,
) -> np.ndarray:
    found, cdf = np.empty((len(features), len(LEVELS))), np.zeros(_KNOTS, np.int32)
    leaves = np.full(len(roots), _LEAF)
    for row in range(len(features)):
        for tree in range(len(roots)):
            node = np.uint32(roots[tree])  # unsigned, so that indexing needs no test for counting from the end
            while feature[node] != _LEAF:
                higher = features[row, np.uint32(feature[node])] > threshold[node]
                node = np.uint32(children[node, 1] if higher else children[node, 0])
            leaf, before = children[node, 0], leaves[tree]
            if leaf != before:  # neighbouring recordings mostly reach the same leaf
                leaves[tree] = leaf
                for knot in range(_KNOTS):
                    cdf[knot] += np.int32(cdfs[leaf, knot]) - np.int32(cdfs[before, knot]) * (before != _LEAF)
        knot = 1
        for place in range(len(LEVELS)):
            wanted = LEVELS[place] * cdf[-1]
            while knot < _KNOTS - 1 and cdf[knot] < wanted:
                knot += 1
            within = max(0.0, (wanted - cdf[knot - 1]) / max(cdf[knot] - cdf[knot - 1], 1))
            found[row, place] = knots[knot - 1] + within * (knots[knot] - knots[knot - 1])
    return found
