"""Bearings of one machine."""

from dataclasses import replace

import numpy as np
import pytest

import lifeleft
from lifeleft.data.events import split
from lifeleft.data.history import Event
from lifeleft.forecast.together import judged_together
from tests.logs import HOUR, judged, log_of, steps

FAULT = steps((1, 1000), (1, 10, 1000))


def together(**columns):
    histories = [
        log_of(**(each if isinstance(each, dict) else {"g": 0.3 * each}), name=name, machine="pump", seed=seed)
        for seed, (name, each) in enumerate(columns.items())
    ]
    return {each.answer.name: each for each in lifeleft.predict(histories)}


@pytest.mark.parametrize("felt", [np.hypot(1, 0.4 * np.sqrt(FAULT**2 - 1)), 1 + 0.4 * (FAULT - 1), FAULT**0.6])
def test_a_neighbour_that_only_echoes_is_never_told_to_be_replaced(felt):
    found = together(failing=FAULT, sound=felt)
    failing, sound = found["failing"].answer, found["sound"].answer
    assert (failing.action, failing.likely_source) == ("replace", "failing")
    assert (sound.state, sound.action, sound.likely_source) == ("healthy", "inspect_machine", "failing")
    assert sound.rul_s_p50 is None and "feels the fault of failing" in sound.sentence
    assert not found["sound"].table["action"].is_in(["replace", "plan_replacement"]).any()
    assert judged(found["sound"].history).answer.action == "replace"


@pytest.mark.parametrize(
    "second",
    [
        steps((1, 1600), (1, 5, 400)),
        steps((1, 500), (1, 4, 400), (4, 1100)),
        steps((1, 1000), (1, 8, 1000)),
        {"g": 0.3 * FAULT**0.6, "kurtosis": 3 * FAULT**0.5},
        {"g": 0.3 * FAULT**0.6, "temperature_c": 50 + 5 * FAULT},
    ],
    ids=["later and faster", "earlier", "as large", "with impacts", "hot"],
)
def test_two_that_really_fail_are_both_found(second):
    assert [each.answer.action for each in together(first=FAULT, second=second).values()] == ["replace"] * 2


def test_bearings_of_other_machines_explain_nothing():
    histories = [log_of(g=0.3 * FAULT**power, name=name, machine=name) for name, power in (("a", 1), ("b", 0.6))]
    assert [each.answer.action for each in lifeleft.predict(histories)] == ["replace"] * 2


def test_a_neighbour_is_not_condemned_once_the_source_is_replaced():
    source = log_of(g=0.3 * np.r_[FAULT, np.ones(48)], name="source", machine="pump")
    lives = split(source, [Event(source.log["time_s"][len(FAULT) - 1] + HOUR / 2, "replaced")])
    sound = log_of(g=0.3 * np.r_[FAULT**0.6, np.ones(48)], name="sound", machine="pump")
    assert {each.answer.state for each in lifeleft.predict([*lives, sound])} == {"healthy"}


def test_rows_are_live_and_answers_alone_give_the_same():
    whole = together(failing=FAULT, sound=FAULT**0.6)
    cut = [replace(each.history[:1700], outcome=None) for each in whole.values()]
    alone = judged_together([judged(each).answer for each in cut], ["pump", "pump"])
    for forecast, answer in zip(lifeleft.predict(cut), alone, strict=True):
        assert forecast.table["action"].equals(whole[answer.name].table["action"][:1700])
        assert forecast.answer == answer
        assert answer.action == forecast.table["action"][-1]
