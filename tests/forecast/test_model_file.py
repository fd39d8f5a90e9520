import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import save_file

import lifeleft
from lifeleft.errors import ModelFileError
from lifeleft.forecast.results import QUANTILES

STORED = Path(__file__).parents[1] / "stored"


@pytest.mark.parametrize("path", sorted(STORED.glob("*.lifeleft")), ids=lambda path: path.name)
def test_models_of_earlier_releases_open_whole(path, tmp_path):
    with safe_open(path, "numpy") as file:
        stored = json.loads(json.loads(file.metadata()["lifeleft"])["manifest"])["knowledge"]
    model, life = lifeleft.load(path), lifeleft.simulate(9, recordings=60, samples=512)[:55]
    regressions = [{"coefficients": list(e.coefficients), "scale": e.scale} for e in model.knowledge.aft.regressions]
    assert (regressions, model.knowledge.life.model_dump()) == (stored["shares"], stored["life"])
    assert json.loads(model.knowledge.experience.model_dump_json()) == stored["experience"]
    table = model.forecast(life).table
    assert table["rul_s_p05"][-1] < 5 * 3600 < table["rul_s_p95"][-1] < table["rul_s_p95"][10]
    model.save(tmp_path / "again")
    assert lifeleft.load(tmp_path / "again").forecast(life).table.select(QUANTILES).equals(table.select(QUANTILES))


def test_a_model_with_a_forest_is_the_same_from_its_file(model, tmp_path):
    life = lifeleft.simulate(3, samples=512)
    model.save(tmp_path / "m")
    assert model.knowledge.learned.kind == "forest"
    assert lifeleft.load(tmp_path / "m").forecast(life).table.equals(model.forecast(life).table)


@pytest.mark.parametrize(("name", "value"), [("children", 0), ("children", 10**6), ("feature", 99), ("roots", -1)])
def test_a_forest_that_leads_nowhere_is_refused_whatever_its_checksum(model, tmp_path, name, value):
    forest = model.knowledge.learned
    spoiled = forest.model_copy(update={"arrays": forest.arrays | {name: np.full_like(forest.arrays[name], value)}})
    lifeleft.Model(model.knowledge.model_copy(update={"learned": spoiled})).save(tmp_path / "m")
    with pytest.raises(ModelFileError, match="damaged"):
        lifeleft.load(tmp_path / "m")


@pytest.mark.parametrize(
    "spoil",
    [
        lambda good: b"",
        lambda good: good[:-9],
        lambda good: good.replace(b"gradual", b"gradua1"),
        lambda good: pickle.dumps({}),
    ],
)
def test_a_damaged_file_is_refused(model, tmp_path, spoil):
    model.save(path := tmp_path / "m")
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(ModelFileError, match="damaged"):
        lifeleft.load(path)


def test_a_newer_file_asks_for_an_upgrade(tmp_path):
    save_file({}, tmp_path / "m", {"lifeleft": json.dumps({"format": 99})})
    with pytest.raises(ModelFileError, match="upgrade lifeleft"):
        lifeleft.load(tmp_path / "m")


@pytest.fixture(scope="module")
def network():
    return lifeleft.train([lifeleft.simulate(seed, recordings=30, samples=512) for seed in (0, 1)], "tcn", epochs=1)


@pytest.mark.parametrize(
    ("shape", "words"),
    [({"rate_hz": 6400}, "6400 Hz"), ({"channels": 2}, "2 channels"), ({"samples": 256}, "record for longer")],
)
def test_recordings_that_do_not_fit_a_network_are_refused(network, shape, words):
    with pytest.raises(lifeleft.InputError, match=words):
        network.forecast(lifeleft.simulate(5, recordings=10, **{"samples": 512} | shape))


def test_a_faster_and_longer_recording_is_resampled_and_windowed(network):
    assert np.isfinite(
        network.forecast(lifeleft.simulate(5, recordings=10, rate_hz=25600, samples=3001)).table["fraction"].to_numpy()
    ).all()


def test_a_level_plainly_in_another_unit_is_caught(network, model, tmp_path):
    np.save(
        tmp_path / "si.npy", [9.81 * source()[0].values[0] for source in lifeleft.simulate(5, samples=512).sources[:20]]
    )
    history = lifeleft.read(tmp_path / "si.npy", rate_hz=12800, interval_s=3600)
    with pytest.raises(lifeleft.InputError, match="--unit"):
        network.forecast(history)
    assert any("--unit" in note for note in model.forecast(history).answer.notes)


def test_a_history_too_short_to_train_on():
    with pytest.raises(lifeleft.InputError, match="too few to train on"):
        lifeleft.train([lifeleft.simulate(0, recordings=5)])
