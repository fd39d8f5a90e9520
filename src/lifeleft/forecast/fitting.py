"""Learning a model from histories."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import cast

import numpy as np

from lifeleft import parallel, progress
from lifeleft.data.history import History
from lifeleft.errors import InputError
from lifeleft.features.extraction import Measurements, measure
from lifeleft.features.sets import FeatureSet
from lifeleft.forecast.aft import AFT, Life, evenly
from lifeleft.forecast.covariates import Covariates
from lifeleft.forecast.experience import ENOUGH_FAILURES, Experience
from lifeleft.forecast.fitted import Knowledge, Learned
from lifeleft.forecast.forecaster import Examples, PredictiveDistribution
from lifeleft.forecast.lifetime import LogLogisticLifetime, Span
from lifeleft.forecast.methods import Method, method_of
from lifeleft.forecast.model import Model
from lifeleft.forecast.monitor import Monitor, check_timed
from lifeleft.forecast.network import Network, Recipe, require_nets
from lifeleft.forecast.past import look_back
from lifeleft.forecast.prior import PRIOR, VAGUE

MIN_RECORDINGS = 10
CALIBRATION_FOLDS = 3
_EXAMPLES_A_LIFE, _LEAST_A_LIFE, _MOST_EXAMPLES = 150, 6, 30_000  # so that a fleet, too, trains in seconds
_END, _END_EXAMPLES = 0.9, 1 / 3  # decisions are made in the last tenth of a life, so it gives a third as many again
_SUREST = 0.99  # a life that has outlasted its whole forecast is drawn from beyond this quantile


@dataclass(frozen=True)
class Observed:
    """A history, measured and tracked once, for as many models as need it."""

    history: History
    measurements: Measurements
    usable: np.ndarray
    signs: np.ndarray
    levels: np.ndarray
    """Both of the usable recordings."""

    @classmethod
    def of(cls, history: History, feature_set: FeatureSet | None = None) -> "Observed":
        check_timed(history)
        measurements = measure(history, feature_set)
        seen, signs = Monitor(Model()).assess(history, measurements)
        usable = seen.usable
        if history.outcome == "failed" and usable.sum() < MIN_RECORDINGS:
            raise InputError(
                f"{history.name}: {usable.sum()} usable recordings are too few to train on; a life needs "
                f"{MIN_RECORDINGS}"
            )
        return cls(history, measurements, usable, signs[usable], seen.pooled.level[usable])

    @property
    def failed(self) -> bool:
        return self.history.outcome == "failed"

    @property
    def span(self) -> Span:
        first, last = self.signs[0], self.signs[-1]
        return Span(first["age_s"], last["age_s"] + last["spacing_s"], self.failed, last["rpm"], last["load_n"])

    @cached_property
    def rows(self) -> np.ndarray:
        return self.measurements.rows_of(self.usable)

    @cached_property
    def fingerprints(self) -> set[bytes]:
        """One for each run of 8 recordings, whatever the name, unit or times, so that a cut copy shares some."""
        steps = np.diff(np.log(self.levels[np.isfinite(self.levels)])).round(3) + 0.0
        runs = np.lib.stride_tricks.sliding_window_view(steps, 8) if len(steps) >= 8 else ()
        return {hashlib.blake2s(run.tobytes(), digest_size=8).digest() for run in runs if len(set(run)) >= 7}


def with_outcomes(histories: Sequence[History], running: Sequence[History] = ()) -> list[History]:
    """A history named by itself has failed, unless it says otherwise; one found in a folder of several must say."""
    if undeclared := [each.name for each in histories if each.outcome is None and not each.named]:
        raise InputError(
            f"it is not known how {', '.join(undeclared[:4])} ended; name each failed history by itself, or give "
            "--outcome failed, --running, an outcome in lifeleft.toml, or an events.csv"
        )
    found = [replace(each, outcome=each.outcome or "failed") for each in histories]
    found += [
        replace(each, outcome="running") if each.current and each.outcome != "replaced" else each for each in running
    ]
    names = [each.name for each in found]
    return [
        replace(each, name=f"{each.name} ({n + 1})") if names.count(each.name) > 1 else each
        for n, each in enumerate(found)
    ]


def refuse_twins(lives: Sequence[Observed]) -> None:
    """One bearing under two names would be on both sides of any split."""
    owners: dict[bytes, Observed] = {}
    for life in lives:
        prints = life.fingerprints
        shared = [owners[each] for each in prints if each in owners]
        if len(shared) > min(len(prints) / 2, 20):
            raise InputError(
                f"{shared[0].history.name} and {life.history.name} hold the same recordings; give each bearing once"
            )
        owners |= dict.fromkeys(prints, life)


def fit(
    histories: Sequence[History],
    method: str | Method = "default",
    *,
    seed: int = 0,
    epochs: int | None = None,
    device: str = "auto",
    from_prior: bool = False,
) -> Model:
    """A model from histories whose outcomes are all declared; see `fit_observed`."""
    ready = prepared(method_of(method), histories, epochs=epochs, device=device)
    lives = [Observed.of(each, ready.recipe.features if ready.recipe else None) for each in histories]
    return fit_observed(lives, ready, seed=seed, epochs=epochs, device=device, from_prior=from_prior)


def prepared(method: Method, training: Sequence[History], *, epochs: int | None, device: str) -> Method:
    """The method with its features tuned to the training histories. What cannot work is refused before it is slow."""
    if not method.neural:
        return method
    if epochs is not None and epochs < 1:
        raise InputError(f"--epochs must be at least 1, not {epochs}")
    require_nets().choose_device(device)
    if not (failed := [each for each in training if each.outcome == "failed"]):
        raise InputError(
            f"{method.name} learns from failures, and none of the histories failed; use the default method"
        )
    if method.recipe is None:
        return method
    features = method.recipe.features.prepared(failed)
    return replace(method, recipe=replace(method.recipe, features=features, epochs=epochs or method.recipe.epochs))


def fit_observed(
    lives: Sequence[Observed],
    method: Method,
    *,
    seed: int = 0,
    epochs: int | None = None,
    device: str = "auto",
    from_prior: bool = False,
) -> Model:
    """`from_prior` lets a model of too few failures start from `PRIOR`, which no model that is to be scored may do."""
    if not (lives := [life for life in lives if len(life.signs) > 1]):
        raise InputError("there is no history of more than one usable recording to train on")
    refuse_twins(lives)
    aged = [life for life in lives if not np.isnan(life.history.asset.age_s or 0)]
    lifetime = LogLogisticLifetime.fit([life.span for life in aged]) if any(life.failed for life in aged) else None
    if not (lifetime or method.aft.regressions):
        raise InputError(f"the {method.name} method needs a failed history whose age is known")
    declared = all(life.history.asset.age_s is not None for life in aged)
    experience = Experience.of([life.signs for life in lives], [life.failed for life in lives], ages_declared=declared)
    plain = [Life(experience.covariates(life.signs), life.failed) for life in lives]
    few = sum(life.failed for life in lives) < ENOUGH_FAILURES
    fallback = (PRIOR if few and from_prior else VAGUE).updated(plain)
    network, learned, validation = None, None, "Not validated."
    if method.recipe:
        network, calibrating, fractions, validation = _fit_networks(lives, method.recipe, seed, device)
        calibration = [
            Life(experience.covariates(life.signs, fraction=fraction), life.failed)
            for life, fraction in zip(calibrating, fractions, strict=True)
        ]
        aft = method.aft.updated(calibration, lifetime)
    else:
        aft = method.aft.updated(plain, lifetime)
    if method.learner and few:
        aft = aft.model_copy(update={"regressions": aft.regressions + fallback.regressions})
    if method.learner and (method.learner.neural or not few):
        learned = method.learner.fit(_examples(plain, aft, seed), seed=seed, epochs=epochs, device=device)
    knowledge = Knowledge(
        method=method.name,
        aft=aft,
        learned=cast(Learned | None, learned),
        fallback=fallback,
        experience=experience,
        trained_on={life.history.name: life.history.outcome or "" for life in lives},
        validation=validation,
    )
    return Model(knowledge, network)


def _examples(lives: Sequence[Life], aft: AFT, seed: int) -> Examples:
    """Recordings spread evenly over each life.

    A life that has not failed counts too: its time left is drawn from the AFT model's distribution, beyond what it
    is known to have lasted.
    """
    count = min(_EXAMPLES_A_LIFE, max(_LEAST_A_LIFE, _MOST_EXAMPLES // len(lives)))
    rng, parts, zs = np.random.default_rng(seed), [], []
    for life in lives:
        z = life.z
        if not (usable := np.flatnonzero(np.isfinite(z))).size:
            continue
        rows = evenly(usable, count)
        if life.failed:
            rows = np.append(rows, evenly(usable[int(_END * len(usable)) :], round(_END_EXAMPLES * count)))
        part, z = replace(life.covariates[rows], past=look_back(life.covariates.signs, [])[rows]), z[rows]
        if not life.failed:
            predictive = PredictiveDistribution(aft.quantiles(part))
            outlasted = np.minimum(predictive.cdf(z), _SUREST)
            z = np.maximum(z, predictive.ppf(outlasted + (1 - outlasted) * rng.uniform(1 - _SUREST, _SUREST, len(z))))
        parts.append(part)
        zs.append(z)
    return Examples(Covariates.joined(parts), np.concatenate(zs))


def _fit_networks(
    lives: Sequence[Observed], recipe: Recipe, seed: int, device: str
) -> tuple[Network, list[Observed], list[np.ndarray], str]:
    """The network of all failures; and to calibrate on, outputs by networks that never saw the bearing's machine."""
    failures = [life for life in lives if life.failed]
    machines = list(dict.fromkeys(life.history.group for life in [*failures, *lives]))
    folds = min(CALIBRATION_FOLDS, len({life.history.group for life in failures}))
    held_out = [
        [life for life in lives if machines.index(life.history.group) % folds == fold]
        for fold in range(folds if folds > 1 else 0)
    ]
    trainings = [
        [life.rows for life in failures if not any(life is other for other in held)] for held in [[], *held_out]
    ]
    with progress.task("Networks", len(trainings)) as advance:
        networks = []
        for network in parallel.map(partial(_fit_network, recipe, seed, device), trainings, processes=True):
            networks.append(network)
            advance(1)
    calibrating, fractions = [], []
    for network, held in zip(networks[1:], held_out, strict=True):
        for life in held:
            calibrating.append(life)
            ends = life.measurements.recordings["windows"][life.usable].cumsum() - 1
            fractions.append(network(network.recipe.inputs.live(life.rows))[ends])
    validation = (
        "The step from the network's output to time was calibrated on bearings held out of its training, in "
        f"{folds} folds."
        if held_out
        else "One machine is too few to calibrate on, so the step from the network's output to time is a wide prior."
    )
    return networks[0], calibrating, fractions, validation


def _fit_network(recipe: Recipe, seed: int, device: str, lives: Sequence[np.ndarray]) -> Network:
    inputs = recipe.inputs.fit(lives)
    mapped, labels = [inputs.live(life) for life in lives], [inputs.labels(life) for life in lives]
    return Network.fit(replace(recipe, inputs=inputs), mapped, labels, seed=seed, device=device)
