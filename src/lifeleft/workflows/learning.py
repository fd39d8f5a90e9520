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
from lifeleft.forecast.experience import ENOUGH_FAILURES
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
    """Learn a model from bearings that failed, and from those that have not so far.

    With fewer than five failures it starts from the prior that `Model()` has, which was fitted to public test rigs.

    Parameters
    ----------
    histories : sequence of History
        Each has failed, unless it says how else it ended.
    method : str or Method
        A name in `lifeleft.forecast.METHODS`, or a `custom_method`.
    running : sequence of History
        Bearings that are still in service.
    seed : int
        The same seed gives the same model.
    epochs : int, optional
        For a network; by default the method's own.
    device : {"auto", "cpu", "cuda"}
        Where a network is trained.

    Returns
    -------
    Model
        Its `knowledge.validation` says how far to trust it.

    Examples
    --------
    >>> import lifeleft
    >>> lifeleft.train([lifeleft.simulate(seed, samples=512) for seed in range(2)])
    Model('default', trained on 2 histories)
    """
    found, method = _declared(histories, running), method_of(method)
    if method.neural:
        return fit(found, method, seed=seed, epochs=epochs, device=device, from_prior=True)
    observe = cache(Observed.of)
    model = fit_observed([observe(each, None) for each in found], method, seed=seed, from_prior=True)
    try:
        checked = holdout.evaluate(found, [method], holdout.groups_of(found, most=_VALIDATION_FOLDS), observe=observe)
        validation = " ".join([_validation(checked.summary.row(0, named=True)), *checked.notes])
    except InputError:
        validation = "Not validated: that takes failures on at least two machines."
    if sum(each.outcome == "failed" for each in found) < ENOUGH_FAILURES:
        validation += " With so few failures, the model rests mostly on a prior from public test bearings."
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
    notice: float | str | None = None,
    failure_cost: float = 10.0,
    horizon: float | str | None = None,
    limit: str | Sequence[str] | None = None,
) -> Evaluation:
    """Score methods, live, on bearings that their models never saw.

    No model here starts from the shipped prior, since that has seen the public bearings. So with fewer than five
    failures to train on, these are the scores of a model that differs a little from that of `train`.

    Parameters
    ----------
    histories, running, epochs, device
        As for `train`.
    methods : str, Method, or a sequence of them
        "none" is no model at all, and is scored on its alarms alone. It is all that is scored if nothing has failed.
    test : sequence of History
        Train once, on the others, and test on these.
    by : {"bearing", "condition"}
        Without `test`, what is left out in turn: each machine, or each speed and load with the machines that ran at it.
    seeds : int
        Trainings of each network.
    notice, failure_cost, horizon, limit
        As for `predict`.

    Returns
    -------
    Evaluation
    """
    if by not in ("bearing", "condition"):
        raise InputError(f"--by is bearing or condition, not {by}")
    found, policy = _declared([*test, *histories], running), Policy.parse(notice, failure_cost, horizon, limit)
    chosen: dict[str, Method | None] = {}
    for each in [methods] if isinstance(methods, str | Method) else methods:
        method = None if each == holdout.NO_MODEL.method else method_of(each)
        chosen[method.name if method else holdout.NO_MODEL.method] = method
    untrainable = any(chosen.values()) and not any(each.outcome == "failed" for each in found)
    keys = holdout.conditions_of(found) if by == "condition" and not test else None
    groups = [found[: len(test)]] if test else holdout.groups_of(found, keys)
    wanted = [None] if untrainable else list(chosen.values())
    done = holdout.evaluate(found, wanted, groups, seeds=seeds, epochs=epochs, device=device, policy=policy)
    if untrainable:
        done.notes.append("Nothing has failed, so no model could be trained; these are the alarms with no model.")
    return done
