"""Real service processes on loopback, for the tests and the benchmarks."""

import re
import subprocess
import sys
import time
from contextlib import contextmanager

import httpx
import numpy as np

START_S = 1_700_000_000


@contextmanager
def serving(*words, command=("-m", "lifeleft", "serve"), **options):
    """Gives the process and a client of it."""
    with subprocess.Popen(
        [sys.executable, *command, "--port", "0", *map(str, words)], stderr=subprocess.PIPE, text=True, **options
    ) as process:
        try:
            url = next(found[0] for line in process.stderr if (found := re.search(r"http://\S+", line)))
            with httpx.Client(base_url=url, timeout=120, trust_env=False) as client:
                yield process, client
        finally:
            process.kill()


def send(client, name, recording, **more):
    query = {
        "dtype": "float32",
        "rate": recording.rate_hz,
        "time": START_S + recording.time_s,
        "rpm": recording.rpm,
    } | more
    return client.post(f"/api/assets/{name}/recordings", params=query, content=recording.waveform.T.tobytes())


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


def client_of(folder, model=None, defaults=None, **options):
    """In this process. Its background jobs run only inside a `with`; `client.fleet` is its fleet."""
    from fastapi.testclient import TestClient

    from lifeleft.fleet.changes import Fleet
    from lifeleft.service.app import create_app

    fleet = Fleet(folder, model=model, defaults=defaults)
    client = TestClient(create_app(fleet, **options), "http://127.0.0.1")
    client.fleet = fleet
    return client


def trend(levels, *, start_s=START_S, step_s=3600, column="rms (g)"):
    """A table of overall values, as CSV."""
    return f"time,{column}\n" + "".join(f"{start_s + step_s * n:.0f},{level:.5f}\n" for n, level in enumerate(levels))


def levels(steady=120, growing=0, seed=0):
    """Made-up hourly levels of a sound bearing, which then grow tenfold."""
    noise = 1 + 0.03 * np.random.default_rng(seed).standard_normal(steady + growing)
    return noise * np.append(np.ones(steady), np.geomspace(1, 10, growing))


def post_table(client, name, text, **query):
    return client.post(f"/api/assets/{name}/recordings", params={"file": "trend.csv", **query}, content=text)
