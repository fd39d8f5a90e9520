"""Judging methods on bearings that their models never saw."""

import os
import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from lifeleft import parallel, progress
from lifeleft.data.history import History
from lifeleft.errors import InputError
from lifeleft.evaluation import alarms, metrics
from lifeleft.features.sets import FeatureSet
from lifeleft.files import write_table
from lifeleft.forecast.alarm import Policy
from lifeleft.forecast.experience import ENOUGH_FAILURES
from lifeleft.forecast.fitted import FittedModel, Knowledge
from lifeleft.forecast.fitting import Observed, fit_observed, prepared, refuse_twins
from lifeleft.forecast.lifetime import SAME_CONDITION
from lifeleft.forecast.methods import Method
from lifeleft.forecast.monitor import Monitor
from lifeleft.forecast.prior import VAGUE
from lifeleft.forecast.results import QUANTILES
from lifeleft.forecast.together import forecasts_together

NO_MODEL = FittedModel(Knowledge(aft=VAGUE))
"""`Model()`, but for its prior, which may have been fitted to the very bearings that are being scored."""
_SOUND_FOLDS = 12


class Run(NamedTuple):
    method: str
    seed: int
    bearing: str
    failed: bool
    table: pl.DataFrame
    scores: dict[str, float]
    """Empty unless it failed."""


@dataclass(frozen=True, repr=False)
class Evaluation:
    runs: list[Run]
    """The live forecast of each held-out bearing."""
    scores: pl.DataFrame
    """A row for each method, seed and failed bearing."""
    summary: pl.DataFrame
    """A row for each method: the mean over seeds."""
    differences: pl.DataFrame
    """For each pair of methods, the mean difference over bearings, with its 95% interval."""
    alarms: pl.DataFrame
    """False alarms a bearing-year and lead times, for each method and for the rule of twice the baseline."""
    notes: list[str]

    def __repr__(self) -> str:
        return "\n".join([repr(self.summary), *self.notes])

    def write(self, folder: str | os.PathLike[str]) -> None:
        """The tables, and each forecast as METHOD/NAME.csv. Seeds after the first go to METHOD/seed-N/."""
        for run in self.runs:
            place = Path(folder, _file_name(run.method), f"seed-{run.seed}" if run.seed else "")
            write_table(place / f"{_file_name(run.bearing)}.csv", run.table)
        for name in ("scores", "summary", "differences", "alarms"):
            write_table(Path(folder, f"{name}.csv"), getattr(self, name))


def _file_name(name: str) -> str:
    return re.sub(r'[\\/:*?"<>|]|^\.', "_", name)


def conditions_of(histories: Sequence[History]) -> list[tuple[int, ...]]:
    """For each history, a label of its median speed and load. Those within a motor's slip of another's are the same."""
    medians = np.full((len(histories), 2), np.nan)
    for row, history in zip(medians, histories, strict=True):
        for column, name in enumerate(("rpm", "load_n")):
            if (values := np.abs(history.log[name]))[values > 0].size:
                row[column] = np.log(np.median(values[values > 0]))
        if np.isnan(row).all():
            raise InputError(f"{history.name}: its speed and load are not known; give --rpm or --load in lifeleft.toml")
    labels = []
    for column_values in medians.T:
        ordered = np.sort(column_values[~np.isnan(column_values)])
        starts = ordered[np.diff(ordered, prepend=-np.inf) > SAME_CONDITION]
        labels.append(np.where(np.isnan(column_values), 0, np.searchsorted(starts, column_values, "right")).tolist())
    return list(zip(*labels, strict=True))


def groups_of(
    histories: Sequence[History], keys: Sequence[Hashable] | None = None, most: int | None = None
) -> list[list[History]]:
    """Histories that are linked, however indirectly, by a machine or a key; in at most `most` groups."""
    from scipy.cluster.hierarchy import DisjointSet

    linked = DisjointSet(range(len(histories)))
    for labels in ([each.group for each in histories], keys or ()):
        firsts: dict[Hashable, int] = {}
        for place, label in enumerate(labels):
            linked.merge(place, firsts.setdefault(label, place))
    members: dict[int, list[History]] = {}
    for place in sorted(range(len(histories)), key=lambda place: histories[place].outcome != "failed"):
        members.setdefault(linked[place], []).append(histories[place])
    groups = list(members.values())  # those with failures first, so that they are dealt to different folds
    count = min(most or len(groups), len(groups))
    return [[history for group in groups[fold::count] for history in group] for fold in range(count)]


def evaluate(
    histories: Sequence[History],
    methods: Sequence[Method | None],
    held_out: Sequence[Sequence[History]],
    *,
    seeds: int = 1,
    epochs: int | None = None,
    device: str = "auto",
    policy: Policy | None = None,
    observe: Callable[[History, FeatureSet | None], Observed] | None = None,
) -> Evaluation:
    """Forecast each held-out group with a model trained, tuned and scaled on the other histories alone.

    A method of None is no model at all. No model starts from the shipped prior.
    """
    if seeds < 1:
        raise InputError(f"--seeds must be at least 1, not {seeds}")
    observe, policy = observe or cache(Observed.of), policy or Policy()
    refuse_twins([observe(history, None) for history in histories])
    folds = _folds(histories, held_out) if any(methods) else []
    runs: list[Run] = []
    for method in methods:
        if method is None:
            runs += _runs(NO_MODEL, 0, [observe(each, None) for group in held_out for each in group], policy)
            continue
        jobs = []
        for training, group in folds:
            ready = prepared(method, training, epochs=epochs, device=device)
            features = ready.recipe.features if ready.recipe else None
            sides = [[observe(each, features) for each in side] for side in (training, group)]
            jobs += [(ready, seed, *sides) for seed in range(seeds if method.neural else 1)]
        with progress.task(f"Evaluating {method.name}", len(jobs)) as advance:
            for found in parallel.map(partial(_run_fold, policy, epochs, device), jobs, processes=method.neural):
                runs += found
                advance(1)
    return _evaluation(runs, policy)


def _folds(
    histories: Sequence[History], held_out: Sequence[Sequence[History]]
) -> list[tuple[list[History], Sequence[History]]]:
    """(training, tested). Groups with no failure share a model, or a fleet would need one for each of its machines."""
    sound = [group for group in held_out if not any(each.outcome == "failed" for each in group)]
    shared = [[each for group in sound[fold::_SOUND_FOLDS] for each in group] for fold in range(_SOUND_FOLDS)]
    folds = []
    for group in [group for group in held_out if any(each.outcome == "failed" for each in group)] + shared:
        if not (tested := set(group)):
            continue
        training = [each for each in histories if each not in tested]
        if both := {each.group for each in training} & {each.group for each in group}:
            raise InputError(
                f"the machine {both.pop()!r} is on both sides; its bearings shake each other, so test all or none"
            )
        if not any(each.outcome == "failed" for each in training):
            raise InputError(
                f"with {group[0].name} held out no failure is left to train on; give failures of two machines or "
                "more, or use --method none"
            )
        folds.append((training, group))
    return folds


def _run_fold(policy: Policy, epochs: int | None, device: str, job: tuple) -> list[Run]:
    method, seed, training, group = job
    return _runs(fit_observed(training, method, seed=seed, epochs=epochs, device=device), seed, group, policy)


def _runs(model: FittedModel, seed: int, lives: Sequence[Observed], policy: Policy) -> list[Run]:
    """Judged by machine, as `predict` does. A failure that was taken for an echo is still scored on its time left."""
    alone = [Monitor(model, None, policy).advance(life.history, life.measurements) for life in lives]
    runs = []
    for life, own, judged in zip(lives, alone, forecasts_together(alone), strict=True):
        scores = metrics.score_life(judged.table.with_columns(own.table.select(QUANTILES))) if life.failed else {}
        if not model.trained:  # it forecasts only under an alarm, so its losses would be of the easy part alone
            scores = {name: value if name in ("warned", "used") else np.nan for name, value in scores.items()}
        runs.append(Run(model.method, seed, life.history.name, life.failed, judged.table, scores))
    return runs


def _evaluation(runs: list[Run], policy: Policy) -> Evaluation:
    rows: list[dict[str, Any]] = []
    for method, seed in dict.fromkeys(run[:2] for run in runs):
        own = [run for run in runs if run[:2] == (method, seed)]
        lives = [run.scores for run in own if run.failed]
        raised = [(run.table["state"] == "critical").any() for run in own if not run.failed]
        overall = metrics.summarise(lives, policy.failure_cost) if lives else {}
        rows.append(
            {"method": method, "failures": len(lives), **overall, "running": len(raised), "false_alarms": sum(raised)}
        )
    summary = pl.DataFrame(rows).group_by("method", "failures", "running", maintain_order=True).mean().fill_nan(None)
    scores = pl.DataFrame(
        [{"method": run.method, "seed": run.seed, "bearing": run.bearing, **run.scores} for run in runs if run.failed]
    ).fill_nan(None)
    failures, notes = rows[0]["failures"], []
    if 0 < failures < ENOUGH_FAILURES:
        notes.append(
            f"{failures} failures are too few to tell methods apart or to trust the coverage; it takes "
            f"{ENOUGH_FAILURES} or more."
        )
    differences = pl.DataFrame(list(_differences(scores)) if failures > 1 else [])
    raised_alarms = alarms.table_of([(run.method, run.table, run.failed) for run in runs if not run.seed])
    return Evaluation(runs, scores, summary, differences, raised_alarms, notes)


def _differences(scores: pl.DataFrame) -> Iterator[dict[str, object]]:
    from scipy.special import stdtrit

    means = scores.filter(pl.col("method") != NO_MODEL.method).group_by("method", "bearing", maintain_order=True).mean()
    by_method = means.partition_by("method", maintain_order=True)
    for first, second in combinations(by_method, 2):
        for measure in ("loss_life", "loss_end"):
            gaps = (first[measure] - second[measure]).to_numpy()
            mean, reach = gaps.mean(), stdtrit(len(gaps) - 1, 0.975) * gaps.std(ddof=1) / np.sqrt(len(gaps))
            names = first["method"][0], second["method"][0]
            clear = abs(mean) > reach and len(gaps) >= ENOUGH_FAILURES
            yield {
                "first": names[0],
                "second": names[1],
                "measure": measure,
                "difference": mean,
                "low": mean - reach,
                "high": mean + reach,
                "better": names[int(mean > 0)] if clear else "cannot tell",
            }
