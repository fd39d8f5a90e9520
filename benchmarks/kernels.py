"""Signal processing against the fastest Python peer, or the plain version that the tests use."""

from functools import partial

import antropy
import fast_vmdpy
import numpy as np

from benchmarks.harness import agree, report, seconds, signals
from lifeleft import dsp
from tests import oracles


def peer_vmd(x: np.ndarray) -> np.ndarray:
    modes, _, centres = fast_vmdpy.VMD(x, 2338, 0, 10, 0, 1, 1e-7)
    return modes[np.argsort(centres[-1])]


def run() -> None:
    short, long = signals("femto/Bearing1_1", 64), signals("xjtu/Bearing1_1", 8)
    windows = dsp.standardise(long.reshape(-1, 4096))
    for batch in (short[4::8], long[1::3]):
        # The peer copies a bin into the Nyquist bin, which moves the modes of a few recordings; hence the median.
        gaps = [np.linalg.norm(dsp.vmd(x).modes - (modes := peer_vmd(x))) / np.linalg.norm(modes) for x in batch]
        theirs, ours = seconds(
            lambda b=batch: [peer_vmd(x) for x in b], lambda b=batch: [dsp.vmd(x) for x in b], repeats=2
        )
        report(
            f"VMD, {batch.shape[1]:,} samples, against fast-vmdpy",
            theirs / ours,
            least=300,
            note=f"differ by {np.median(gaps):.0e}",
        )
    theirs, ours = seconds(partial(peer_vmd, windows[48]), partial(dsp.tune_vmd, windows[48]), repeats=3)
    report("A whole DBO search, over one fast-vmdpy call", ours / theirs, most=8)

    for batch in (short, windows):
        calls = partial(oracles.mixed_features, batch, 25600), partial(dsp.mixed_features, batch, rate_hz=25600)
        scale = np.abs(calls[0]()).mean(axis=0) + 1e-3
        note, (theirs, ours) = agree(calls[1]() / scale, calls[0]() / scale, 1e-3), seconds(*calls)
        report(f"29 features, {batch.shape[1]:,} samples, against NumPy and SciPy", theirs / ours, least=5, note=note)

    frames, batch = oracles.dual_q_frames(4096), windows[::4]
    note = agree(dsp.resonance_split(batch).low, np.array([oracles.dual_q(x, frames)[1] for x in batch]), 0.02)
    theirs, ours = seconds(
        lambda: [oracles.dual_q(x, frames) for x in batch], partial(dsp.resonance_split, batch), repeats=3
    )
    report("Dual-Q, 16 windows, against plain NumPy", theirs / ours, least=15, note=note)

    for batch in (windows[::2], long):
        for order in range(2, 9):

            def peer(batch: np.ndarray = batch, order: int = order) -> np.ndarray:
                return np.log(2) * np.array(
                    [[antropy.perm_entropy(y, order) for y in oracles.coarse_grained(x, 12)] for x in batch]
                )

            own = partial(dsp.multiscale_permutation_entropy, batch, order)
            note, (theirs, ours) = agree(own(), peer(), 1e-3), seconds(peer, own, repeats=15)
            report(
                f"Multiscale entropy, {batch.shape[1]:,} samples, order {order}, against antropy",
                theirs / ours,
                least=30,
                note=note,
            )
