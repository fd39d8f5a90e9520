"""The papers' comparisons: each network on each rung of its paper's ladder, beside two trivial yardsticks."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from lifeleft import health
from lifeleft.evaluation import illustrations, metrics
from lifeleft.evaluation.findings import Curve, Findings, Picture, Settings
from lifeleft.evaluation.ladders import LIVE, Ladder, Rung
from lifeleft.evaluation.lives import Life
from lifeleft.evaluation.locating import locate
from lifeleft.evaluation.onsets import onset_table, published_onsets
from lifeleft.evaluation.runs import Training, outputs_by_epoch
from lifeleft.forecast.fitting import prepared
from lifeleft.forecast.inputs import SelectedInputs, unit_range
from lifeleft.forecast.methods import METHODS, Recipe

_NEAR = 1.25  # times the published error
_KEYS = ("test", "labels", "method", "protocol")


class Split(NamedTuple):
    train: tuple[str, ...]
    """If there is none, only the interleaved rungs are run."""
    test: str

    @property
    def fitted_on(self) -> tuple[str, ...]:
        return self.train or (self.test,)


class _Result(NamedTuple):
    """Of one method on one rung."""

    rung: Rung
    tested: np.ndarray
    """The numbers of the test bearing's rows that are scored."""
    outputs: np.ndarray
    """(seed, tested row)"""
    yardsticks: dict[str, np.ndarray]


@dataclass(frozen=True)
class Comparison:
    data_set: str
    splits: tuple[Split, ...]
    figures: Mapping[str, Mapping[str, float]]
    """The published ones, by method."""
    ladder: Ladder
    stand_in: bool = False
    in_minutes: bool = False

    def __call__(self, settings: Settings) -> Findings:
        names = dict.fromkeys(name for split in self.splits for name in (*split.train, split.test))
        histories = {name: locate(settings.data, self.data_set, name) for name in names}
        measured, findings = cache(Life.of), Findings(appendices={"errors", "onsets"})
        errors: list[dict[str, Any]] = []
        for split in self.splits:
            for method in settings.methods or [METHODS[name] for name in self.figures]:
                training = [histories[name] for name in split.fitted_on]
                recipe = prepared(method, training, epochs=settings.epochs, device=settings.device).network_recipe()
                lives = {name: measured(histories[name], recipe.features) for name in (*split.train, split.test)}
                recipe = replace(recipe, inputs=recipe.inputs.fit([lives[name].rows for name in split.fitted_on]))
                if not errors:
                    findings.pictures += illustrations.of_recipe(recipe, lives, split.fitted_on)
                test = lives[split.test]
                truths = self._labels(split.test, test, recipe)
                results = list(self._climb(method.name, recipe, split, lives, settings))
                errors += self._errors(split.test, method.name, test, truths, results)
                findings.pictures.append(_picture(f"{method.name} on {split.test}", truths, results))
        table = pl.DataFrame(errors, infer_schema_length=None)
        findings.tables["ladder"] = self._ladder_table(table)
        findings.tables["errors"] = table.select(*_KEYS, *sorted(set(table.columns) - set(_KEYS)))
        if self.ladder.piecewise:
            findings.tables["onsets"] = onset_table(self.data_set, lives, split.train)
        findings.notes += self._notes(findings.tables["ladder"], settings.seeds, recipe.epochs)
        return findings

    def _labels(self, name: str, life: Life, recipe: Recipe | None = None) -> dict[str, np.ndarray]:
        """By what they rest on, the paper's first. Given the recipe, also those from its own onset."""
        rows, onsets = len(life.rows), {"linear": 1}
        if self.ladder.piecewise:
            onsets = {f"published FPT {row}": row for row in published_onsets(self.data_set, name, rows)}
            if recipe and isinstance(recipe.inputs, SelectedInputs):
                own = recipe.inputs.onset(life.rows).row
                onsets[f"our FPT {own}"] = own
        return {kind: health.piecewise_labels(rows, row) for kind, row in onsets.items()}

    def _climb(
        self, method: str, recipe: Recipe, split: Split, lives: Mapping[str, Life], settings: Settings
    ) -> Iterator[_Result]:
        labels = {name: next(iter(self._labels(name, life).values())) for name, life in lives.items()}
        test, trained = lives[split.test], {}  # rungs that differ only in the choice of epoch share their trainings
        for rung in self.ladder.rungs:
            if not (names := (split.test,) if rung.interleaved else split.train):
                continue
            chosen = _every_third(rung, test)
            tested = np.arange(len(test.rows)) if chosen is None else np.flatnonzero(~chosen)
            wanted = [labels[name] for name in names]
            if (key := (rung.mapping, rung.interleaved, rung.steps)) not in trained:
                *inputs, read = (rung.mapping(recipe.inputs, lives[name].rows) for name in (*names, split.test))
                training = Training(replace(recipe, steps=rung.steps or recipe.steps), inputs, wanted, read, chosen)
                trained[key] = outputs_by_epoch(f"{method}, {rung.name}", training, settings)[..., tested]
            outputs = trained[key][:, -1]
            if rung.best_epoch:
                best = ((trained[key] - labels[split.test][tested]) ** 2).mean(axis=2).argmin(axis=1)
                outputs = trained[key][np.arange(len(best)), best]
            limits = np.concatenate([lives[name].rms for name in names]) if rung is LIVE else test.rms
            yardsticks = {
                "constant": np.full(len(tested), np.concatenate(wanted).mean(where=True if chosen is None else chosen)),
                "scaled_rms": 1 - unit_range(test.rms, limits)[tested],
            }
            yield _Result(rung, tested, outputs, yardsticks)

    def _errors(
        self, name: str, method: str, life: Life, truths: Mapping[str, np.ndarray], results: Sequence[_Result]
    ) -> Iterator[dict[str, Any]]:
        scale = life.minutes if self.in_minutes else 1
        if method in self.figures and not self.stand_in:
            yield dict(zip(_KEYS, (name, next(iter(truths)), method, "published"), strict=True), **self.figures[method])
        for result in results:
            for kind, whole in truths.items():
                truth = whole[result.tested]
                scores = _scores(truth * scale, result.outputs * scale)
                if self.in_minutes:
                    scores["mae_share"] = scores["mae"] / scale
                for yardstick, output in result.yardsticks.items():
                    scores[yardstick] = metrics.errors(truth * scale, output * scale)[self.ladder.measure]
                yield dict(zip(_KEYS, (name, kind, method, result.rung.name), strict=True), **scores)

    def _ladder_table(self, errors: pl.DataFrame) -> pl.DataFrame:
        """The paper's own measure on its own labels, from the table of all errors."""
        measure, is_published = self.ladder.measure, pl.col("protocol") == "published"
        ours = errors.filter(~is_published).unique(["test", "method", "protocol"], keep="first", maintain_order=True)
        spread = [name for name in errors.columns if name == f"{measure}_sd"]
        table = ours.select(
            "test", "method", pl.col("protocol").alias("rung"), measure, *spread, "constant", "scaled_rms"
        )
        if self.stand_in:
            return table
        theirs = errors.filter(is_published).select("test", "method", published=measure)
        table = table.join(theirs, on=["test", "method"], how="left", maintain_order="left")
        return table.with_columns(times_published=pl.col(measure) / pl.col("published"))

    def _notes(self, table: pl.DataFrame, seeds: int, epochs: int) -> list[str]:
        unit = "minutes" if self.in_minutes else "shares of the label's range"
        notes = [f"{rung.name}: {rung.about}." for rung in self.ladder.rungs if rung.name in table["rung"]]
        notes += [
            f"Seeds: {seeds}. Epochs: {epochs}. Errors are in {unit}: the seeds' mean, and as `_sd` their spread.",
            "The yardsticks have no network: `constant` is the mean training label, and `scaled_rms` is 1 less the "
            "first channel's RMS, scaled by the training bearings when live and otherwise by the bearing's whole life.",
        ]
        if self.stand_in:
            return [*notes, "This is a stand-in for a published experiment, so no published figure applies."]
        for (method,), rungs in table.drop_nulls("published").group_by("method", maintain_order=True):
            near = rungs.filter(pl.col("times_published") <= _NEAR)["rung"]
            notes.append(
                f"{method} is at most {_NEAR - 1:.0%} above its published error on: {', '.join(near) or 'no rung'}."
            )
        return [
            *notes,
            "The upper rungs were found with the test bearing in view. We do not know what the authors did.",
        ]


def _every_third(rung: Rung, life: Life) -> np.ndarray | None:
    """Which rows of the test bearing end a training sample, if the rung is interleaved."""
    if not rung.interleaved:
        return None
    return (np.arange(len(life.rows)) if rung.interleaved == "rows" else life.recordings) % 3 == 0


def _picture(name: str, truths: Mapping[str, np.ndarray], results: Sequence[_Result]) -> Picture:
    truth = next(iter(truths.values()))
    curves = [Curve("truth", np.arange(len(truth)) + 1, truth)]
    curves += [Curve(each.rung.name, each.tested + 1, each.outputs.mean(axis=0)) for each in results]
    return Picture(f"Predictions against truth, {name} (mean of seeds)", "Row", "Life left, as labelled", curves)


def _scores(truth: np.ndarray, outputs: np.ndarray) -> dict[str, float]:
    """Means over the seeds, and the spreads of the RMSE and MAE."""
    runs = [metrics.errors(truth, each) | {"phm_score": metrics.phm_score(truth, each)} for each in outputs]
    scores = {name: float(np.mean([run[name] for run in runs])) for name in runs[0]}
    if len(runs) > 1:
        scores |= {f"{name}_sd": float(np.std([run[name] for run in runs], ddof=1)) for name in ("rmse", "mae")}
    return scores
