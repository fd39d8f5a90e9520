"""Real service processes on loopback, for the tests and the benchmarks."""

import re
import subprocess
import sys
import time
from contextlib import contextmanager

import httpx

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
