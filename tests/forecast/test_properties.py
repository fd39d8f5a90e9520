"""The contract, over generated histories of every awkward kind."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lifeleft
from lifeleft import Model, Monitor
from lifeleft.data.history import MARKS
from lifeleft.forecast.results import ACTIONS, QUANTILES
from tests.logs import COLUMNS, DAY, HOUR, MONTH, judged, log_of, steps

ALARMS = ("degrading", "critical")
STORED = Path(__file__).parents[1] / "stored"
_FACTORS = st.sampled_from([1.0, 1.0, 1.0, 0.4, 0.03, 1.7, 2.5, 6.0, 0.0, np.nan])


@st.composite
def histories(draw, events=True):
    """Stretches in which all indicators move together, and some by themselves."""
    lengths = draw(st.lists(st.integers(1, 40), min_size=2, max_size=7))

    def stretches(values):
        return np.repeat([draw(values) for _ in lengths], lengths)

    shared, usual = stretches(_FACTORS), {"g": 0.3, "mm_s": 2.0, "ge": 1.0, "kurtosis": 3.0}
    names = [draw(st.sampled_from(["g", "mm_s"])), *draw(st.sets(st.sampled_from(sorted(usual))))]
    columns = {
        name: usual[name] * stretches(_FACTORS) * (1 if name == "kurtosis" else shared) for name in sorted(names)
    }
    if draw(st.booleans()):
        columns["rpm"] = stretches(st.sampled_from([1500.0, 1500.0, 900.0, 0.0, np.nan]))
    if draw(st.booleans()):
        columns["temperature_c"] = stretches(st.sampled_from([50.0, 50.0, 85.0, 900.0, np.nan]))
    marks = st.lists(st.tuples(st.integers(0, sum(lengths) - 1), st.sampled_from(MARKS)), max_size=2 * events)
    step_s = draw(st.sampled_from([10.0, HOUR, DAY, MONTH]))
    return log_of(step_s, marks=draw(marks), seed=draw(st.integers(0, 9)), **columns)


def same(one, other):
    for name in ("state", "action", "reason"):
        assert one[name].to_list() == other[name].to_list()
    numbers = ["age_s", "health", *QUANTILES]
    np.testing.assert_allclose(one.select(numbers).to_numpy(), other.select(numbers).to_numpy(), rtol=1e-3, atol=1e-9)


@settings(max_examples=120)
@given(histories(), st.data())
def test_batches_and_dumps_change_nothing_and_nor_does_the_future(history, data):
    cuts = sorted(data.draw(st.sets(st.integers(1, len(history) - 1), min_size=1, max_size=5)))
    whole, monitor, parts = judged(history, limit="1g"), Model().monitor(history.asset, limit="1g"), []
    for start, stop in zip([0, *cuts], [*cuts, len(history)], strict=True):
        part = history[start:stop]
        seen = {each: values for each, values in part.table.items() if not np.isnan(values).all()}
        parts.append(monitor.update(replace(part, table=seen)).table)
        monitor = Monitor.restore(Model(), monitor.dump())
    same(pl.concat(parts), whole.table)
    assert (monitor.answer.sentence, monitor.answer.notes) == (whole.answer.sentence, whole.answer.notes)


@settings(max_examples=120)
@given(histories(), st.sampled_from([None, "1g", "4mm/s", "80C"]))
def test_an_answer_agrees_with_itself(history, limit):
    forecast = judged(history, limit=limit)
    answer, usable = forecast.answer, forecast.table.filter(forecast.usable)
    assert (answer.action == "none") == (
        "No action is needed" in answer.sentence or "Keep recording" in answer.sentence
    )
    assert (answer.state == "critical") == (answer.action == "replace")
    assert (answer.state == "degrading") == (answer.action == "plan_replacement")
    assert (answer.state in ALARMS) == (answer.onset_time_s is not None)
    if answer.action == "none":
        assert not (answer.fault or answer.concern or answer.sensor or answer.iso_zone in ("C", "D"))
    elif answer.action in ("remeasure", "inspect_machine", "check_sensor"):
        assert answer.concern or answer.sensor
    assert "no baseline" not in answer.sentence or answer.state == "learning"
    assert ((usable["state"] == "critical") == (usable["action"] == "replace")).all()
    json.dumps(answer.to_dict(), allow_nan=False)


_FAULTS = st.builds(
    lambda name, sound, growth, count, step_s: log_of(step_s, **{name: 3 * steps((1, sound), (1, growth, count))}),
    st.sampled_from(["g", "ge", "mm_s"]),
    st.integers(10, 300),
    st.floats(1, 12),
    st.integers(5, 200),
    st.sampled_from([60.0, HOUR, DAY, MONTH]),
)


@settings(max_examples=60)
@given(_FAULTS, st.sampled_from(sorted(COLUMNS)), st.floats(0.01, 3), st.floats(0, 1))
def test_a_steady_indicator_hides_no_alarm(history, name, level, from_share):
    if COLUMNS[name] in history.table:
        return
    steady = np.where(np.arange(len(history)) >= from_share * len(history), level, np.nan)
    alone, more = (
        judged(each).table for each in (history, replace(history, table={**history.table, COLUMNS[name]: steady}))
    )
    before, after = (np.array([ACTIONS.index(action) for action in each["action"]]) for each in (alone, more))
    if COLUMNS["mm_s"] in history.table and name in ("g", "y", "ge"):
        # Steady acceleration shows that the rise in velocity is the machine's. It is still not passed over.
        before = np.maximum(before, ACTIONS.index("inspect_machine"))
    alarmed = alone["state"].is_in(ALARMS).to_numpy()
    assert (after <= before)[alarmed].all()


@settings(max_examples=60)
@given(_FAULTS, st.sampled_from([np.nan, 0.0, 1e-4]), st.booleans())
def test_losing_an_indicator_lifts_no_alarm(history, reads, with_another):
    ((indicator, values),) = history.table.items()
    other = {"y": 0.3} if with_another and indicator != COLUMNS["mm_s"] else {}
    name = next(key for key, each in COLUMNS.items() if each == indicator)
    longer = log_of(
        np.diff(history.log["time_s"])[0], **{name: np.r_[values, np.full(600, reads)]}, **other, noise=1e-3
    )
    if (before := judged(longer[: len(history)]).answer.state) in ALARMS:
        assert judged(longer).answer.state == before


@pytest.mark.parametrize(("name", "count"), [("healthy", 40), ("critical", 97)])
def test_dumps_of_the_first_release_go_on(name, count):
    life = lifeleft.simulate(9, recordings=100, samples=512, onset=0.6)
    monitor = Monitor.restore(Model(), (STORED / f"monitor-0-{name}.json").read_text())
    assert (monitor.answer.state, monitor.policy.notice_s) == (name, 6 * HOUR)
    assert monitor.answer.action == {"healthy": "none", "critical": "replace"}[name]
    table = monitor.update(life[count:]).table
    assert (table["state"][0], table["state"][-1], table["age_s"][-1]) == (name, "critical", 99 * HOUR)
    assert json.loads(monitor.dump())["format"] == 2


@pytest.mark.parametrize(
    ("text", "words"), [("[]", "not a monitor"), ("{}", "not a monitor"), ('{"format": 99}', "upgrade")]
)
def test_what_is_no_dump_is_refused(text, words):
    with pytest.raises(lifeleft.InputError, match=words):
        Monitor.restore(Model(), text)
