"""The papers' comparisons of networks, under the paper protocol and the live one.

The paper protocol scales or embeds each bearing by its own whole life, the test bearing too. The live one maps
the test bearing a row at a time by what the training bearings gave. Nothing else differs.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import polars as pl

from lifeleft import health, parallel, progress
from lifeleft.errors import InputError
from lifeleft.evaluation import illustrations, metrics, published
from lifeleft.evaluation.findings import Curve, Findings, Picture, Settings
from lifeleft.evaluation.locating import locate
from lifeleft.features import cache as disk
from lifeleft.forecast.fitting import Observed, prepared
from lifeleft.forecast.inputs import SelectedInputs
from lifeleft.forecast.methods import METHODS, Recipe
from lifeleft.forecast.network import Network

PROTOCOLS = ("paper", "live")


class Split(NamedTuple):
    train: tuple[str, ...]
    test: str
    """If it is also the training bearing, every third recording trains and the rest test: that is interpolation."""

    @property
    def name(self) -> str:
        return f"{self.test}, interpolated" if self.test in self.train else self.test


class _Side(NamedTuple):
    life: Observed
    chosen: np.ndarray
    """Which of its rows."""


class _Job(NamedTuple):
    recipe: Recipe
    inputs: list[np.ndarray]
    labels: list[np.ndarray]
    test: np.ndarray
    seed: int


def published_onsets(data_set: str, bearing: str, rows: int) -> list[int]:
    """In a copy of another length, such as a simulated one, they lie at the same share of the life."""
    whole, *onsets = published.ONSETS[data_set][bearing]
    return [int(np.clip(round(onset * rows / whole), 1, rows - 1)) for onset in onsets]


@dataclass(frozen=True)
class Comparison:
    data_set: str
    splits: tuple[Split, ...]
    figures: Mapping[str, Mapping[str, float]]
    """The published ones, by method."""
    piecewise: bool
    """Whether the label falls from the published onset, or over the whole life."""
    stand_in: bool = False
    in_minutes: bool = False

    def __call__(self, settings: Settings) -> Findings:
        names = dict.fromkeys(name for split in self.splits for name in (*split.train, split.test))
        histories = {name: replace(locate(settings.data, self.data_set, name), outcome="failed") for name in names}
        observe, findings, rows = cache(Observed.of), Findings(), []
        for split in self.splits:
            curves: list[Curve] = []
            for method in settings.methods or [METHODS[name] for name in self.figures]:
                recipe = prepared(
                    method, [histories[name] for name in split.train], epochs=settings.epochs, device=settings.device
                ).network_recipe()
                lives = {name: observe(histories[name], recipe.features) for name in (*split.train, split.test)}
                training, test = _sides(split, lives)
                recipe = replace(recipe, inputs=recipe.inputs.fit([side.life.rows[side.chosen] for side in training]))
                if split == self.splits[0] and not curves:
                    findings.pictures += illustrations.of_recipe(recipe, lives, split.train)
                labels = [
                    next(iter(self._labels(name, side, None).values()))
                    for name, side in zip(split.train, training, strict=True)
                ]
                truths = self._labels(split.test, test, recipe)
                steps = np.flatnonzero(test.chosen) + 1
                curves = curves or [Curve("truth", steps, next(iter(truths.values())))]
                if method.name in self.figures and not self.stand_in and split == self.splits[0]:
                    rows.append(
                        {
                            "test": split.name,
                            "labels": next(iter(truths)),
                            "method": method.name,
                            "protocol": "published",
                            **self.figures[method.name],
                        }
                    )
                for protocol in PROTOCOLS:
                    outputs = _outputs(f"{method.name}, {protocol}", recipe, protocol, training, labels, test, settings)
                    curves.append(Curve(f"{method.name}, {protocol} protocol", steps, outputs.mean(axis=0)))
                    rows += [
                        {
                            "test": split.name,
                            "labels": kind,
                            "method": method.name,
                            "protocol": protocol,
                            **self._scores(truth, outputs, test),
                        }
                        for kind, truth in truths.items()
                    ]
            findings.pictures.append(
                Picture(
                    f"Predictions against truth, {split.name} (mean of seeds)", "Row", "Life left, as labelled", curves
                )
            )
        table = pl.DataFrame(rows, infer_schema_length=None)
        first = ["test", "labels", "method", "protocol"]
        findings.tables["errors"] = table.select(*first, *sorted(set(table.columns) - set(first)))
        if self.piecewise:
            findings.tables["onsets"] = onset_table(self.data_set, lives, split.train)
        unit = "minutes (`mae_share` is of the life)" if self.in_minutes else "shares of the label's range"
        findings.notes.append(
            f"Errors are in {unit}: the mean, and as `_sd` the spread, over {settings.seeds} seeds of "
            f"{recipe.epochs} epochs."
        )
        findings.notes += [
            "This is a stand-in for a published experiment, so no published figure applies."
        ] * self.stand_in
        return findings

    def _labels(self, name: str, side: _Side, recipe: Recipe | None) -> dict[str, np.ndarray]:
        """By what they rest on. Given the recipe, also those from its own onset."""
        rows = len(side.chosen)
        onsets = {"linear": 1}
        if self.piecewise:
            onsets = {f"published FPT {row}": row for row in published_onsets(self.data_set, name, rows)}
            if recipe and isinstance(recipe.inputs, SelectedInputs):
                own = recipe.inputs.onset(side.life.rows).row
                onsets[f"our FPT {own}"] = own
        return {kind: health.piecewise_labels(rows, row)[side.chosen] for kind, row in onsets.items()}

    def _scores(self, truth: np.ndarray, outputs: np.ndarray, test: _Side) -> dict[str, float]:
        signs = test.life.signs
        scale = (signs["age_s"][-1] + signs["spacing_s"][-1]) / 60 if self.in_minutes else 1
        runs = [
            metrics.errors(truth * scale, each * scale) | {"phm_score": metrics.phm_score(truth, each)}
            for each in outputs
        ]
        scores = {name: float(np.mean([run[name] for run in runs])) for name in runs[0]}
        if len(runs) > 1:
            scores |= {f"{name}_sd": float(np.std([run[name] for run in runs], ddof=1)) for name in ("rmse", "mae")}
        return scores | ({"mae_share": scores["mae"] / scale} if self.in_minutes else {})


def _sides(split: Split, lives: Mapping[str, Observed]) -> tuple[list[_Side], _Side]:
    whole = {name: _Side(life, np.ones(len(life.rows), bool)) for name, life in lives.items()}
    if split.test not in split.train:
        return [whole[name] for name in split.train], whole[split.test]
    life = lives[split.test]
    windows = life.measurements.recordings["windows"][life.usable]
    thirds = np.repeat(np.arange(len(windows)) % 3 == 0, windows)
    return [_Side(life, thirds)], _Side(life, ~thirds)


def _outputs(
    title: str,
    recipe: Recipe,
    protocol: str,
    training: Sequence[_Side],
    labels: list[np.ndarray],
    test: _Side,
    settings: Settings,
) -> np.ndarray:
    """The network's output on the test rows, for each seed."""
    mapped = recipe.inputs.with_hindsight if protocol == "paper" else recipe.inputs.live
    *inputs, tested = (mapped(side.life.rows)[side.chosen] for side in (*training, test))
    jobs = [_Job(recipe, inputs, labels, tested, seed) for seed in range(settings.seeds)]
    outputs = []
    with progress.task(title, len(jobs)) as advance:
        for output in parallel.map(partial(_run, settings), jobs, processes=True):
            outputs.append(output)
            advance(1)
    return np.array(outputs)


def _run(settings: Settings, job: _Job) -> np.ndarray:
    def compute() -> np.ndarray:
        return Network.fit(job.recipe, job.inputs, job.labels, seed=job.seed, device=settings.device)(job.test)

    if not isinstance(job.recipe.architecture, str):  # nothing tells when the user's own network has changed
        return compute()
    training = {name: value for name, value in vars(job.recipe).items() if name not in ("features", "inputs")}
    return disk.cached(
        settings.runs / f"{disk.key_of((training, job.seed), *job.inputs, *job.labels, job.test)}.npy", compute
    )


def onset_table(data_set: str, lives: Mapping[str, Observed], training: Sequence[str]) -> pl.DataFrame:
    """Our first prediction times beside the published ones, under each of the paper's two selection rules."""

    def rows() -> Iterator[dict[str, object]]:
        for rule, threshold in (("best 20", 0.0), ("0.9 of the best", 0.9)):
            inputs = SelectedInputs(threshold=threshold).fit([lives[name].rows for name in training])
            for name, life in sorted(lives.items()):
                count, ours = len(life.rows), inputs.onset(life.rows).row
                theirs = published_onsets(data_set, name, count)[0]
                yield {
                    "features": rule,
                    "bearing": f"{data_set} {name}",
                    "rows": count,
                    "published": theirs,
                    "ours": ours,
                    "share_off": (ours - theirs) / count,
                }

    return pl.DataFrame(list(rows()))


def onsets(settings: Settings) -> Findings:
    """Of whichever of the paper's bearings are at hand, from each method's features."""
    tables, findings, missing = [], Findings(), None
    methods = settings.methods or [METHODS["tcnmabg"], METHODS["tcnmabg-plus"]]
    for data_set, bearings in published.ONSETS.items():
        histories = {}
        for name in bearings:
            try:
                histories[name] = replace(locate(settings.data, data_set, name), outcome="failed")
            except InputError as error:
                missing = error
                findings.notes.append(f"{data_set} {name} is not at hand.")
        training = [name for name in list(bearings)[:3] if name in histories]
        for method in methods if training else ():
            recipe = method.network_recipe()
            features = recipe.features.prepared([histories[name] for name in training])
            lives = {name: Observed.of(history, features) for name, history in histories.items()}
            tables.append(onset_table(data_set, lives, training).select(pl.lit(method.name).alias("method"), pl.all()))
            inputs = SelectedInputs().fit([lives[name].rows for name in training])
            findings.pictures += [
                illustrations.indicator(f"{data_set} {name}, {method.name}", inputs, life.rows)
                for name, life in lives.items()
            ]
    if missing and not tables:
        raise missing
    table = pl.concat(tables).sort("method", "features", descending=[False, True], maintain_order=True)
    findings.tables["onsets"] = table
    close = table.group_by("method", "features", maintain_order=True).agg(
        (pl.col("share_off").abs() <= 0.05).sum(), pl.len()
    )
    findings.notes += [
        f"With the features of {name} by {rule!r}, {hits} of {count} are within 5% of the life."
        for name, rule, hits, count in close.rows()
    ]
    return findings
