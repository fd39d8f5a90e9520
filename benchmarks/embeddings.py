"""ISOMAP and LLE against scikit-learn, on real feature rows."""

import time
from pathlib import Path

import numpy as np
from sklearn import manifold

import lifeleft
from benchmarks.harness import SCRATCH, folder, process, report, seconds
from lifeleft import dsp, health
from lifeleft.forecast.inputs import SelectedInputs


def rows(count: int) -> np.ndarray:
    """The 20 best-trending features of overlapping windows of one life."""
    waveforms = np.array([source()[0].values[0] for source in lifeleft.read(folder("xjtu/Bearing1_1")).sources])
    hop = (waveforms.shape[1] - 1024) * len(waveforms) // count
    found = np.concatenate([dsp.mixed_features(dsp.windows(x, size=1024, hop=hop), rate_hz=25600) for x in waveforms])
    found = found[np.linspace(0, len(found) - 1, count).astype(int)]
    return SelectedInputs().fit([found]).live(found)


def run() -> None:
    x = rows(10_000)
    np.save(path := Path(SCRATCH.name, "rows.npy"), rows(100_000))
    peers = {
        "Isomap": (manifold.Isomap(n_neighbors=10, n_components=1), 10),
        "LLE": (manifold.LocallyLinearEmbedding(n_neighbors=12, n_components=1, random_state=0), 2),
    }
    for name, (peer, least) in peers.items():
        own, began = getattr(health, name)(), time.perf_counter()
        wanted = peer.fit_transform(x)
        theirs, (ours,) = time.perf_counter() - began, seconds(lambda own=own: own.fit(x), repeats=2)
        if (correlation := abs(np.corrcoef(own.embedding_[:, 0], wanted[:, 0])[0, 1])) < 0.99:
            raise AssertionError(f"{name} correlates only {correlation:.3f} with scikit-learn")
        report(
            f"{name}, 10,000 rows, against scikit-learn",
            theirs / ours,
            least=least,
            note=f"correlation {correlation:.4f}",
        )
        taken_s, peak_mb = process(
            "-c", f"import numpy, lifeleft; lifeleft.health.{name}().fit(numpy.load({str(path)!r}))"
        )
        report(f"{name}, 100,000 rows, peak memory", peak_mb, most=2048, unit="MB", note=f"{taken_s:.0f} s")
