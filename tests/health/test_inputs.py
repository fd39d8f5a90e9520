"""Each reading of the papers' inputs, as a saved model."""

import numpy as np
import pytest

import lifeleft
from lifeleft.forecast.inputs import FusedInputs, IndicatorInputs, ScaledInputs, SelectedInputs


@pytest.mark.parametrize(
    ("like", "changes"),
    [
        ("tcn", {"inputs": IndicatorInputs()}),
        ("tcn", {"inputs": SelectedInputs(one_direction=False, threshold=0.9)}),
        ("cnn", {"inputs": FusedInputs(), "steps": 12}),
        ("cnn", {"inputs": ScaledInputs(), "steps": 12}),
    ],
    ids=["indicator", "threshold", "mfpe", "matrix"],
)
def test_another_reading_trains_and_reopens_without_its_code(like, changes, tmp_path):
    life = lifeleft.simulate(0, recordings=30, samples=512)
    model = lifeleft.train([life], lifeleft.custom_method("other", like=like, **changes), epochs=1)
    model.save(tmp_path / "m")
    reopened = lifeleft.load(tmp_path / "m")
    assert type(reopened.network.recipe.inputs) is type(changes["inputs"])
    assert reopened.forecast(life).table.equals(model.forecast(life).table)


def test_the_live_indicator_follows_the_wear_of_another_bearing():
    rng, wear = np.random.default_rng(0), np.linspace(0, 1, 200)[:, None]
    *training, other = wear * rng.uniform(-1, 1, 24) + rng.normal(0, 0.01, (3, 200, 24))
    np.testing.assert_allclose(IndicatorInputs().fit(training).live(other), wear, atol=0.06)
