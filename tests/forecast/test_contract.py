"""What every method must hold, from files."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import lifeleft
from lifeleft.data.units import GRAVITY
from lifeleft.forecast import METHODS, Monitor
from lifeleft.forecast.results import QUANTILES
from lifeleft.simulation.bearings import write_simulated


def same(one, other):
    assert one["state"].to_list() == other["state"].to_list()
    assert one["action"].to_list() == other["action"].to_list()
    np.testing.assert_allclose(one.select(QUANTILES).to_numpy(), other.select(QUANTILES).to_numpy(), rtol=1e-3)


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    root = tmp_path_factory.mktemp("contract")
    for seed in range(3):
        write_simulated(lifeleft.simulate(seed, recordings=44 + seed, samples=512, onset=0.5), root / f"g/{seed}")
    for path in (root / "g/2").iterdir():
        (copy := root / "si" / path.name).parent.mkdir(exist_ok=True)
        if path.stem.isdigit():
            (pl.read_csv(path) * GRAVITY).rename({"x (g)": "x (m/s²)"}).write_csv(copy)
        else:
            copy.write_bytes(path.read_bytes())
    return root


def trained(folders, method, seed=0):
    return lifeleft.train(
        [lifeleft.read(folders / f"g/{n}") for n in (0, 1)],
        method,
        epochs=1,
        seed=seed,
        device="cpu",
    )


@pytest.fixture(scope="module", params=METHODS)
def case(request, folders):
    model, history = trained(folders, request.param), lifeleft.read(folders / "g/2")
    return model, history, model.forecast(history).table


def test_every_row_has_ordered_quantiles(case):
    table = case[2]
    assert (np.diff(table.select(QUANTILES).to_numpy()) > 0).all()
    assert table["state"][0] == "learning"
    assert table["state"][-1] in ("degrading", "critical")
    assert table["health"][10] > 0.9 > 0.5 > table["health"][-1]


def test_the_future_changes_nothing(case):
    model, history, whole = case
    same(model.forecast(history[:33]).table, whole[:33])
    altered = model.forecast(
        replace(history, sources=[*history.sources[:33], *history.sources[: len(history) - 33]])
    ).table
    same(altered[:33], whole[:33])
    assert altered["health"][-1] != whole["health"][-1]


def test_a_monitor_saved_at_every_step_gives_the_same_in_bounded_memory(case):
    model, history, whole = case
    monitor, rows, sizes = model.monitor(history.asset), [], []
    for recording in history:
        rows.append(monitor.update(recording).table)
        sizes.append(len(state := monitor.dump()))
        monitor = Monitor.restore(model, state)
    same(pl.concat(rows), whole)
    assert sizes[-1] < 1.1 * sizes[32]


def test_the_unit_changes_nothing(case, folders):
    same(case[0].forecast(lifeleft.read(folders / "si")).table, case[2])


def test_the_file_and_the_seed_repeat(case, folders, tmp_path):
    model, history, whole = case
    model.save(tmp_path / "first")
    trained(folders, model.method).save(tmp_path / "second")
    same(lifeleft.load(tmp_path / "first").forecast(history).table, whole)
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()


def test_another_seed_gives_another_network(folders):
    first, second = (trained(folders, "cnn", seed=seed).network.weights[0]["stem.weight"] for seed in (0, 1))
    assert not np.allclose(first, second)
