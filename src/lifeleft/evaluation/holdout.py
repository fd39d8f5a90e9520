"""Judging methods on bearings that their models never saw."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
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
from lifeleft.evaluation import metrics
from lifeleft.features.sets import FeatureSet
from lifeleft.files import write_table
from lifeleft.forecast.alarm import Policy
from lifeleft.forecast.fitting import Observed, fit_observed, prepared, refuse_twins
from lifeleft.forecast.methods import Method
from lifeleft.forecast.monitor import Monitor

ENOUGH_FAILURES = 5


class Run(NamedTuple):
    method: str
    seed: int
    bearing: str
    failed: bool
    table: pl.DataFrame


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
    notes: list[str]

    def __repr__(self) -> str:
        return "\n".join([repr(self.summary), *self.notes])

    def write(self, folder: str | os.PathLike[str]) -> None:
        """The tables, and each forecast as METHOD/NAME.csv. Seeds after the first go to METHOD/seed-N/."""
        for run in self.runs:
            place = Path(folder, _file_name(run.method), f"seed-{run.seed}" if run.seed else "")
            write_table(place / f"{_file_name(run.bearing)}.csv", run.table)
        for name in ("scores", "summary", "differences"):
            write_table(Path(folder, f"{name}.csv"), getattr(self, name))


def _file_name(name: str) -> str:
    return re.sub(r'[\\/:*?"<>|]|^\.', "_", name)


def condition_of(history: History) -> str:
    """Speed and load, to two figures."""
    known = [values[np.isfinite(values)] for values in (history.log["rpm"], history.log["load_n"])]
    if not any(values.size for values in known):
        raise InputError(f"{history.name}: its speed and load are not known; give --rpm or --load in lifeleft.toml")
    return " ".join(f"{np.median(values):.2g}" for values in known if values.size)


def groups_of(
    histories: Sequence[History], key: Callable[[History], str], most: int | None = None
) -> list[list[History]]:
    """Histories that share the key or a machine, in at most `most` groups."""
    groups: list[list[History]] = []
    owner: dict[str, list[History]] = {}
    for history in sorted(histories, key=lambda each: each.outcome != "failed"):
        group = owner.get(f"machine {history.group}") or owner.get(key(history))
        if group is None:
            groups.append(group := [])
        group.append(history)
        owner[f"machine {history.group}"] = owner[key(history)] = group
    count = min(most or len(groups), len(groups))
    return [[history for group in groups[fold::count] for history in group] for fold in range(count)]


def evaluate(
    histories: Sequence[History],
    methods: Sequence[Method],
    held_out: Sequence[Sequence[History]],
    *,
    seeds: int = 1,
    epochs: int | None = None,
    device: str = "auto",
    policy: Policy | None = None,
    observe: Callable[[History, FeatureSet | None], Observed] | None = None,
) -> Evaluation:
    """Forecast each held-out group with a model trained, tuned and scaled on the other histories alone."""
    if seeds < 1:
        raise InputError(f"--seeds must be at least 1, not {seeds}")
    observe, policy = observe or cache(Observed.of), policy or Policy()
    refuse_twins([observe(history, None) for history in histories])
    folds = [([each for each in histories if each not in group], group) for group in held_out]
    for training, group in folds:
        if shared := {each.group for each in training} & {each.group for each in group}:
            raise InputError(
                f"the machine {shared.pop()!r} is on both sides; its bearings shake each other, so test all or none"
            )
        if not any(each.outcome == "failed" for each in training):
            raise InputError(
                f"with {group[0].name} held out no failure is left to train on; give failures of two machines or more"
            )
    runs: list[Run] = []
    for method in methods:
        jobs = []
        for training, group in folds:
            ready = prepared(method, training, epochs=epochs, device=device)
            features = ready.recipe.features if ready.recipe else None
            sides = [[observe(each, features) for each in side] for side in (training, group)]
            jobs += [(ready, seed, *sides) for seed in range(seeds if ready.recipe else 1)]
        with progress.task(f"Evaluating {method.name}", len(jobs)) as advance:
            for found in parallel.map(partial(_run_fold, policy, device), jobs, processes=bool(method.recipe)):
                runs += found
                advance(1)
    return _evaluation(runs, policy)


def _run_fold(policy: Policy, device: str, job: tuple) -> list[Run]:
    method, seed, training, group = job
    model = fit_observed(training, method, seed=seed, device=device)
    return [
        Run(
            method.name,
            seed,
            life.history.name,
            life.failed,
            Monitor(model, None, policy).advance(life.history, life.measurements).table,
        )
        for life in group
    ]


def _evaluation(runs: list[Run], policy: Policy) -> Evaluation:
    scored = [(run, metrics.score_life(run.table)) for run in runs if run.failed]
    rows: list[dict[str, Any]] = []
    for method, seed in dict.fromkeys((run.method, run.seed) for run in runs):
        lives = [score for run, score in scored if (run.method, run.seed) == (method, seed)]
        alarms = [
            (run.table["state"] == "critical").any() for run in runs if run[:2] == (method, seed) and not run.failed
        ]
        overall = metrics.summarise(lives, policy.failure_cost) if lives else {}
        rows.append(
            {"method": method, "failures": len(lives), **overall, "running": len(alarms), "false_alarms": sum(alarms)}
        )
    summary = pl.DataFrame(rows).group_by("method", "failures", "running", maintain_order=True).mean()
    scores = pl.DataFrame(
        [{"method": run.method, "seed": run.seed, "bearing": run.bearing, **score} for run, score in scored]
    )
    failures, notes = rows[0]["failures"], []
    if failures < ENOUGH_FAILURES:
        notes.append(
            f"{failures} failures are too few to tell methods apart or to trust the coverage; it takes "
            f"{ENOUGH_FAILURES} or more."
        )
    return Evaluation(runs, scores, summary, pl.DataFrame(list(_differences(scores)) if failures > 1 else []), notes)


def _differences(scores: pl.DataFrame) -> Iterator[dict[str, object]]:
    from scipy.special import stdtrit

    by_method = (
        scores.group_by("method", "bearing", maintain_order=True).mean().partition_by("method", maintain_order=True)
    )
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
