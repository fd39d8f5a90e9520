"""Plain float64 versions of the published formulas, for the tests and as the benchmarks' peers."""

import numpy as np
import scipy.signal
import scipy.stats
from numpy.lib.stride_tricks import sliding_window_view


def mixed_features(x, rate_hz):
    n = x.shape[-1]
    peak, rectified, rms = np.abs(x).max(-1), np.abs(x).mean(-1), np.sqrt((x**2).mean(-1))
    root = np.sqrt(np.abs(x)).mean(-1) ** 2
    f, s = scipy.signal.periodogram(x, rate_hz)
    s = s / s.sum(-1, keepdims=True)
    centroid, square = (f * s).sum(-1), (f**2 * s).sum(-1)
    variance = ((f - centroid[..., None]) ** 2 * s).sum(-1)
    singular = np.linalg.svd(sliding_window_view(x, 32, axis=-1), compute_uv=False)
    band = np.minimum(7, 16 * np.arange(len(f)) // n)
    energy = np.stack([s[..., band == b].sum(-1) for b in range(8)], -1)
    frames = sliding_window_view(x, 128, axis=-1)[..., ::32, :] * scipy.signal.get_window("hann", 128)
    power = np.abs(np.fft.rfft(frames)[..., 2:63]) ** 2
    sk = (power**2).mean(-2) / power.mean(-2) ** 2 - 2
    columns = [x.max(-1), x.min(-1), x.mean(-1), np.median(x, -1), np.ptp(x, -1), rectified]
    columns += [x.var(-1, ddof=1), x.std(-1, ddof=1), scipy.stats.kurtosis(x, -1, fisher=False)]
    columns += [scipy.stats.skew(x, -1), rms, rms**2, root, rms / rectified, peak / rms, peak / rectified, peak / root]
    columns += [centroid, variance, square, np.sqrt(variance), np.sqrt(square)]
    columns += [scipy.stats.entropy(p, axis=-1) for p in (s, singular, energy)]
    columns += [sk.mean(-1), sk.std(-1, ddof=1), scipy.stats.skew(sk, -1), scipy.stats.kurtosis(sk, -1, fisher=False)]
    return np.stack(columns, -1)


class Tqwt:
    """The two-channel filter bank, applied level by level."""

    def __init__(self, n, q, r, levels):
        beta = 2 / (q + 1)
        alpha, m, self.stages = 1 - beta / r, n, []
        for j in range(1, levels + 1):
            n0, n1 = (2 * int(v * n / 2 + 0.5) for v in (alpha**j, beta * alpha ** (j - 1)))
            p, t = (m - n1) // 2, (n0 + n1 - m) // 2 - 1
            w = np.arange(1, t + 1) * np.pi / (t + 1)
            self.stages.append((m, n0, n1, p, t, (1 + np.cos(w)) * np.sqrt(2 - np.cos(w)) / 2))
            m = n0
        zeros = self.analyse(np.zeros(n))
        impulses = ([np.eye(1, len(b))[0] * (i == j) for i, b in enumerate(zeros)] for j in range(levels + 1))
        self.norms = [np.linalg.norm(self.synthesise(w)) for w in impulses]

    def analyse(self, x):
        u, out = np.fft.rfft(x, norm="ortho"), []
        for _, _, _, p, t, h in self.stages:
            high = np.concatenate([[0], h[::-1] * u[p + 1 : p + t + 1], u[p + t + 1 :]])
            u = np.concatenate([u[: p + 1], h * u[p + 1 : p + t + 1], [0]])
            out.append(np.fft.irfft(high, norm="ortho"))
        return [*out, np.fft.irfft(u, norm="ortho")]

    def synthesise(self, w):
        low = np.fft.rfft(w[-1], norm="ortho")
        for (_, _, _, p, t, h), band in zip(self.stages[::-1], w[-2::-1], strict=True):
            high = np.fft.rfft(band, norm="ortho")
            low = np.concatenate([low[: p + 1], h * low[p + 1 : p + t + 1] + h[::-1] * high[1 : t + 1], high[t + 1 :]])
        return np.fft.irfft(low, norm="ortho")


def dual_q(x, frames, iterations=100, a=0.5, mu=0.5):
    """Return the high part, the low part and the cost."""
    w = [frame.analyse(x) for frame in frames]
    d = [[np.zeros_like(band) for band in side] for side in w]
    for _ in range(iterations):
        u = [
            [
                np.sign(wj + dj) * np.maximum(np.abs(wj + dj) - a * nu / (2 * mu), 0) - dj
                for wj, dj, nu in zip(w[i], d[i], frames[i].norms, strict=True)
            ]
            for i in (0, 1)
        ]
        c = (x - frames[0].synthesise(u[0]) - frames[1].synthesise(u[1])) / (mu + 2)
        d = [frame.analyse(c) for frame in frames]
        w = [[uj + dj for uj, dj in zip(u[i], d[i], strict=True)] for i in (0, 1)]
    high, low = frames[0].synthesise(w[0]), frames[1].synthesise(w[1])
    penalty = sum(a * nu * np.abs(wj).sum() for i in (0, 1) for wj, nu in zip(w[i], frames[i].norms, strict=True))
    return high, low, ((x - high - low) ** 2).sum() + penalty


def dual_q_frames(n):
    return Tqwt(n, 3, 3, 27), Tqwt(n, 1, 3, 7)


def coarse_grained(x, scales):
    return [x[: len(x) // s * s].reshape(-1, s).mean(axis=1) for s in range(1, scales + 1)]
