import numpy as np
import pytest
import skfuzzy
from hypothesis import given
from hypothesis import strategies as st
from sklearn import manifold
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from lifeleft import health
from lifeleft.health.neighbours import nearest


def curve(rows, seed=0):
    t = np.linspace(0, 1, rows)
    return np.c_[np.cos(4 * t), np.sin(4 * t), t] + np.random.default_rng(seed).normal(0, 0.01, (rows, 3))


def agreement(a, b):
    return abs(np.corrcoef(a.ravel(), b.ravel())[0, 1])


@given(st.integers(2, 700), st.integers(1, 6), st.integers(1, 15))
def test_neighbours_equal_brute_force(rows, columns, count):
    x = np.random.default_rng(rows).standard_normal((rows, columns)).round(1)
    distances = np.sort(np.linalg.norm(x[:, None] - x, axis=2), axis=1)[:, 1 : count + 1]
    np.testing.assert_allclose(nearest(x, None, count)[0], distances, atol=1e-9)


@pytest.mark.parametrize("rows", [300, 1500])
def test_isomap_equals_scikit_learn(rows):
    ours, theirs = health.Isomap().fit(curve(rows)), manifold.Isomap(n_neighbors=10, n_components=1).fit(curve(rows))
    assert agreement(ours.embedding_, theirs.embedding_) > 0.99999
    assert agreement(ours.transform(curve(50, 1)), theirs.transform(curve(50, 1))) > 0.99999


def test_isomap_gives_a_line_its_centred_positions():
    t = np.sort(np.random.default_rng(0).random(60))
    np.testing.assert_allclose(health.Isomap().fit_transform(np.c_[0.6 * t, 0.8 * t])[:, 0], t - t.mean(), atol=1e-9)


@pytest.mark.parametrize("rows", [300, 900])
def test_lle_equals_scikit_learn(rows):
    ours = health.LLE().fit(curve(rows))
    theirs = manifold.LocallyLinearEmbedding(n_neighbors=12, n_components=1, eigen_solver="dense").fit(curve(rows))
    assert agreement(ours.embedding_, theirs.embedding_) > 0.9999
    assert agreement(ours.transform(curve(50, 1)), theirs.transform(curve(50, 1))) > 0.9999
    np.testing.assert_allclose(ours.weights_.sum(axis=1), 1)


@pytest.mark.parametrize("kind", [health.Isomap, health.LLE])
@pytest.mark.parametrize(
    "rows",
    [
        np.ones((30, 3)),
        curve(4),
        np.r_[curve(300), curve(300) + 50],
        np.repeat(curve(30), 20, axis=0),
        curve(50) * 1e-20,
    ],
    ids=["identical", "fewer than neighbours", "in pieces", "repeated", "tiny"],
)
def test_awkward_rows_embed(kind, rows):
    fitted = kind().fit(rows)
    assert np.isfinite(fitted.embedding_).all()
    assert np.isfinite(fitted.transform(rows[:3])).all()
    assert (np.ptp(fitted.embedding_) > 1e-30) == bool(np.ptp(rows))


@pytest.mark.parametrize("estimator", [health.Isomap(), health.LLE(), health.TrendSelector()], ids=repr)
@pytest.mark.filterwarnings("ignore")
def test_scikit_learn_contract(estimator):
    check_estimator(estimator)


def test_they_fit_a_pipeline():
    rng, ramp = np.random.default_rng(0), np.maximum(np.arange(200.0) - 120, 0) ** 0.2
    rows = np.c_[rng.normal(size=(200, 5)), ramp[:, None] + rng.normal(0, 0.02, (200, 3))]
    pipeline = clone(make_pipeline(health.TrendSelector(), health.Isomap(), health.KFCM())).fit(rows)
    assert sorted(pipeline[0].ranking_) == [5, 6, 7]
    assert pipeline[-1].onset_ == pytest.approx(121, abs=2)
    assert pipeline.predict(rows[[0, -1]]).tolist() == [0, 1]


def test_selection_criteria():
    rows = np.c_[np.arange(11), np.arange(11) % 2, np.ones(11)]
    assert health.monotonicity(rows) == pytest.approx([1, 0, 0])
    assert health.time_correlation(rows) == pytest.approx([1, 0, 0], abs=1e-12)
    assert len(health.TrendSelector().fit(np.tile(rows[:, :1], 30)).ranking_) == 20


def test_one_direction_scores_a_feature_by_its_weakest_life():
    ramp = np.arange(10.0)
    rows = np.r_[np.c_[ramp, -ramp, ramp, ramp], np.c_[ramp, -ramp, -ramp, 0 * ramp]]
    lives = np.repeat([0, 1], 10)
    assert health.TrendSelector().fit(rows, groups=lives).scores_ == pytest.approx([1, 1, 1, 0.5])
    assert health.TrendSelector(one_direction=True).fit(rows, groups=lives).scores_ == pytest.approx([1, 1, -1, 0])


def test_kfcm_with_a_wide_kernel_is_fuzzy_c_means():
    x = np.sort(np.random.default_rng(0).gamma(2, size=300))[:, None]
    centres = skfuzzy.cmeans(x.T, 2, 2, 1e-9, 1000, seed=0)[0]
    np.testing.assert_allclose(health.KFCM(sigma=1e4).fit(x).cluster_centers_, np.sort(centres, axis=0), rtol=1e-3)
    usual = health.KFCM().fit(x)
    np.testing.assert_allclose(usual.memberships_.sum(axis=1), 1)
    assert (np.diff(usual.objectives_) <= 1e-9).all()


@given(st.integers(6, 94))
def test_a_clean_step_is_located_exactly(onset):
    assert health.KFCM().fit((np.arange(100) >= onset).astype(float)[:, None]).onset_ == onset


def test_labels_have_the_variance_that_the_paper_implies():
    assert health.piecewise_labels(1428, 1112).var() == pytest.approx(0.061794, abs=1e-6)
