"""Following one bearing, a recording or a batch at a time."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lifeleft.condition import machine
from lifeleft.condition.assessment import Assessment, Assessor
from lifeleft.condition.onset import BASELINE_RECORDINGS
from lifeleft.condition.verdict import State, Verdict
from lifeleft.data.history import Asset, History
from lifeleft.data.recording import Recording
from lifeleft.errors import InputError
from lifeleft.features.extraction import Measurements, measure
from lifeleft.forecast import answers, dumps, notes
from lifeleft.forecast.alarm import Policy
from lifeleft.forecast.answers import Batch, Narrator
from lifeleft.forecast.fitted import FittedModel
from lifeleft.forecast.notes import DataNotes
from lifeleft.forecast.prognosis import Prognosis
from lifeleft.forecast.results import Answer, Forecast
from lifeleft.forecast.signs import SignReader


def check_timed(history: History) -> None:
    if history.clock == "order" and len(history) > 1:
        raise InputError(
            f"{history.name}: the time between recordings is not known; give it with --interval, such as 10min"
        )


class Monitor:
    """Follows one bearing. It gives the same output whether it is fed a recording at a time or a whole history.

    Parameters
    ----------
    model : Model
        Gives the time left. `Model()` is no model at all.
    asset : Asset, optional
        What is known of the bearing; by default that of the first history that it is given.
    policy : Policy, optional
        The notice, costs and limits. `Model.monitor` builds one from plain values.

    Attributes
    ----------
    answer : Answer
        As of the last update.
    """

    def __init__(self, model: FittedModel, asset: Asset | None = None, policy: Policy | None = None) -> None:
        self.model, self.asset, self.policy = model, asset, policy or Policy()
        self.answer = Answer()
        self._memory: dumps.Memory | None = None

    def update(self, recordings: Recording | Sequence[Recording] | History) -> Forecast:
        """Take what was recorded since the last call.

        Parameters
        ----------
        recordings : Recording, sequence of Recording, or History
            In time order, and after all that it has been given.

        Returns
        -------
        Forecast
            With a row for each of these recordings.
        """
        if not isinstance(recordings, History):
            recordings = History.from_recordings([recordings] if isinstance(recordings, Recording) else recordings)
        check_timed(recordings)
        network = self.model.network
        return self.advance(recordings, measure(recordings, network.recipe.features if network else None))

    def assess(self, history: History, measurements: Measurements) -> tuple[Assessment, np.ndarray]:
        """The first half of `advance`: what the recordings show, and the `SIGNS` that a forecaster reads of that."""
        log, asset = history.log, self.asset or history.asset
        if self._memory is None:
            self.asset, self._memory = asset, self._new_memory(asset)
        elif log["time_s"][0] <= self._memory.time_s:
            raise InputError("a monitor takes recordings in time order, and this one is not after the last")
        self._memory.time_s = float(log["time_s"][-1])
        seen = self._memory.assessor.update(log, measurements.indicators, measurements.recordings["setup"])
        return seen, self._memory.signs.read(seen, log)

    def _new_memory(self, asset: Asset) -> dumps.Memory:
        return dumps.Memory(
            assessor=Assessor(asset, self.policy.limits, self.policy.caution),
            signs=SignReader(first_age_s=float(np.nan_to_num(asset.age_s or 0.0))),
            forecaster=Prognosis(),
            verdict=Verdict(),
            narrator=Narrator(),
            notes=DataNotes(),
            answer=Answer(),
        )

    def advance(self, history: History, measurements: Measurements) -> Forecast:
        """`update`, for recordings that have been measured already."""
        seen, signs = self.assess(history, measurements)
        model, policy, memory, asset = self.model, self.policy, self._memory, self.asset
        assert memory and asset
        notes.check_unit(model, asset, history.name, signs["baseline_g"][seen.readings >= BASELINE_RECORDINGS])
        outlook, advice, unlike = memory.forecaster.update(model, asset, policy, seen, signs, measurements)
        batch = Batch(history, seen, signs, memory.verdict.update(seen, advice), outlook)
        rows = memory.narrator.rows(batch, asset, policy)
        answer = memory.narrator.answer(memory.answer, batch, rows, asset, policy)
        alarmed = batch.verdicts.state >= State.DEGRADING
        noted = notes.model_notes(model, asset, signs["baseline_g"][-1], unlike)
        noted += memory.notes.update(history, measurements, seen, alarmed)
        times_s, plain = history.log["time_s"], memory.answer.evidence
        before = machine.from_plain(plain) if plain else machine.blank(times_s[0])
        evidence = machine.evidence_of(seen, times_s, alarmed, before, every_row=bool(history.machine))
        memory.answer = replace(answer, notes=noted, evidence=machine.as_plain(evidence[-1]))
        self.answer = answers.after_events(memory.answer, history.events_since, model.trained)
        kept = evidence if history.machine else None
        return Forecast(rows, self.answer, history, measurements, model.knowledge.validation, policy, kept)

    def dump(self) -> str:
        """The monitor's state as JSON, of a bounded size. The model is not part of it."""
        return dumps.write(self.asset, self.policy, self._memory)

    @classmethod
    def restore(cls, model: FittedModel, dumped: str) -> "Monitor":
        """A monitor that goes on where another left off.

        Parameters
        ----------
        model : Model
            The one that the other had.
        dumped : str
            From `dump`, of this release or an earlier one.

        Returns
        -------
        Monitor
        """
        with dumps.opened(dumped) as saved:
            monitor = cls(model, saved.asset, saved.policy)
            if saved.asset and saved.begun:
                monitor._memory = saved.filled(monitor._new_memory(saved.asset))
                monitor.answer = monitor._memory.answer
        return monitor
