"""Training, and judging methods on held-out bearings."""

import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from lifeleft.data.history import History
from lifeleft.errors import InputError, LifeleftWarning
from lifeleft.evaluation import holdout
from lifeleft.evaluation.holdout import Evaluation
from lifeleft.forecast.alarm import Policy
from lifeleft.forecast.fitting import Observed, fit, fit_observed, with_outcomes
from lifeleft.forecast.methods import Method, method_of
from lifeleft.forecast.model import Model

_VALIDATION_FOLDS = 12


def _declared(histories: Sequence[History], running: Sequence[History]) -> list[History]:
    if isinstance(histories, History) or not all(isinstance(each, History) for each in (*histories, *running)):
        raise InputError("give a list of histories, such as [lifeleft.read(path) for path in paths]")
    if not (found := with_outcomes(histories, running)):
        raise InputError("there are no histories; name at least one")
    for history in found:
        for note in history.notes:
            warnings.warn(f"{history.name}: {note}", LifeleftWarning, stacklevel=3)
    return found


def count_outcomes(outcomes: Sequence[str]) -> str:
    counts = Counter(outcomes)
    return ", ".join(f"{counts[outcome]} {outcome}" for outcome in ("failed", "replaced", "running"))


def train(
    histories: Sequence[History],
    method: str | Method = "default",
    *,
    running: Sequence[History] = (),
    seed: int = 0,
    epochs: int | None = None,
    device: str = "auto",
) -> Model:
    """A model from failed histories, and from `running` ones that have not failed so far."""
    found, method = _declared(histories, running), method_of(method)
    if method.recipe:
        return fit(found, method, seed=seed, epochs=epochs, device=device)
    observe = cache(Observed.of)
    model = fit_observed([observe(each, None) for each in found], method)
    try:
        groups = holdout.groups_of(found, lambda each: each.name, _VALIDATION_FOLDS)
        checked = holdout.evaluate(found, [method], groups, observe=observe)
        validation = " ".join([_validation(checked.summary.row(0, named=True)), *checked.notes])
    except InputError:
        validation = (
            "Not validated: that takes failures on at least two machines. The intervals rest mostly on wide priors."
        )
    return replace(model, knowledge=model.knowledge.model_copy(update={"validation": validation}))


def _validation(row: dict[str, Any]) -> str:
    warned = round(row["warned"] * row["failures"])
    alarms = (
        f" {row['false_alarms']:.0f} of {row['running']} that did not fail reached critical." if row["running"] else ""
    )
    return (
        f"Each training bearing was forecast by a model that had not seen its machine. The 90% interval held the truth "
        f"{row['coverage_life']:.0%} of the time, and the loss was {row['loss_life']:.2f} (guessing from age "
        "alone gives about 0.7). "
        f"{warned} of {row['failures']} failures were warned of in time, at {row['used']:.0%} of the life on "
        f"average.{alarms}"
    )


def evaluate(
    histories: Sequence[History],
    methods: Sequence[str | Method] | str | Method = "default",
    *,
    running: Sequence[History] = (),
    test: Sequence[History] = (),
    by: str = "bearing",
    seeds: int = 1,
    epochs: int | None = None,
    device: str = "auto",
    **policy: Any,
) -> Evaluation:
    """Hold out each machine in turn, or `by="condition"` each speed and load, or just the `test` histories."""
    if by not in ("bearing", "condition"):
        raise InputError(f"--by is bearing or condition, not {by}")
    found = _declared([*test, *histories], running)
    chosen = [method_of(each) for each in ([methods] if isinstance(methods, str | Method) else methods)]
    key = holdout.condition_of if by == "condition" else lambda each: each.name
    groups = [found[: len(test)]] if test else holdout.groups_of(found, key)
    unique = list({each.name: each for each in chosen}.values())
    return holdout.evaluate(
        found, unique, groups, seeds=seeds, epochs=epochs, device=device, policy=Policy.parse(**policy)
    )
