"""Timing, printing, and the recordings to time on."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np

import lifeleft
from lifeleft.simulation.bearings import write_simulated

SCRATCH = tempfile.TemporaryDirectory(prefix="lifeleft-bench-")
_SHAPES = {
    "femto": (15000, 2560, 2),
    "femto/Bearing1_1": (2803, 2560, 2),
    "xjtu/Bearing1_1": (123, 32768, 2),
    "ims/2nd_test": (984, 20480, 1),
}


@cache
def folder(name: str) -> Path:
    if root := os.environ.get("LIFELEFT_DATA"):
        return Path(root, name)
    count, samples, channels = _SHAPES[name]
    life = lifeleft.simulate(recordings=count, samples=samples, channels=channels, rate_hz=25600)
    write_simulated(life, place := Path(SCRATCH.name, name.replace("/", "-")))
    return place


def signals(name: str, count: int) -> np.ndarray:
    """The first channel of recordings spread over the life, at unit scale."""
    sources = lifeleft.read(folder(name)).sources
    chosen = ((np.arange(count) + 0.5) / count * len(sources)).astype(int)
    return lifeleft.dsp.standardise([sources[row]()[0].values[0] for row in chosen])


def seconds(*calls: Callable[[], object], repeats: int = 5) -> list[float]:
    """The best time of each call, taken in turns so that a busy moment hits all alike."""
    best = [np.inf] * len(calls)
    for _ in range(repeats):
        for number, call in enumerate(calls):
            began = time.perf_counter()
            call()
            best[number] = min(best[number], time.perf_counter() - began)
    return best


def process(*words: object, cores: int | None = None, **environment: str) -> tuple[float, float]:
    """Seconds and peak megabytes of a Python process, with the threads that a user's would have."""
    plain = {name: value for name, value in os.environ.items() if not name.endswith("_THREADS")}
    allowed = sorted(os.sched_getaffinity(0))[:cores]
    # A child's peak memory starts from its parent's, so a small process stands between.
    between = (
        "import os, resource, subprocess, sys, time;"
        f"os.sched_setaffinity(0, {allowed}); began = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)"
    )
    done = subprocess.run(
        [sys.executable, "-c", between, sys.executable, *map(str, words)],
        env=plain | environment,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise RuntimeError(done.stderr)
    taken_s, peak_mb = map(float, done.stdout.split())
    return taken_s, peak_mb


def report(
    what: str, value: float, *, least: float | None = None, most: float | None = None, unit: str = "x", note: str = ""
) -> None:
    target = f"at least {least:g}" if least else f"at most {most:g}" if most else ""
    verdict = "" if not target else "met" if (value >= least if least else value <= (most or 0)) else "MISSED"
    print(f"  {what:<66}{value:>9.4g} {unit:<3} {target:<15}{verdict:<7}{note}", flush=True)


def agree(ours: np.ndarray, theirs: np.ndarray, within: float) -> str:
    """A speed counts only for the same result."""
    if not (gap := np.linalg.norm(ours - theirs) / np.linalg.norm(theirs)) <= within:
        raise AssertionError(f"the results differ by {gap:.2g}")
    return f"differ by {gap:.0e}"
