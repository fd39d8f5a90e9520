"""The service as a real process."""

import json
import random
import socket
import sqlite3
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import numpy as np
import pytest

import lifeleft
from tests.serving import START_S, eventually, send, serving

RECORDINGS = list(lifeleft.simulate(1, recordings=60, samples=2048))


def integrity(folder):
    with closing(sqlite3.connect(folder / "store.sqlite")) as connection:
        connection.execute("ATTACH ? AS samples", [str(folder / "raw.sqlite")])
        return connection.execute("PRAGMA integrity_check").fetchone()[0]


def test_what_was_acknowledged_survives_20_kills_under_load(tmp_path):
    acknowledged, rng = {f"pump-{n}": [] for n in range(4)}, random.Random(0)

    def load(client, name):
        with suppress(httpx.TransportError):
            while True:
                number = len(acknowledged[name])
                send(client, name, RECORDINGS[number % 20], time=START_S + number).raise_for_status()
                acknowledged[name].append(number)

    for _ in range(20):
        with serving("--store", tmp_path) as (process, client), ThreadPoolExecutor(4) as pool:
            before, loads = (
                sum(map(len, acknowledged.values())),
                [pool.submit(load, client, name) for name in acknowledged],
            )
            eventually(lambda before=before: sum(map(len, acknowledged.values())) > before)
            time.sleep(rng.uniform(0, 1.6))
            process.kill()
        assert [each.result() for each in loads] == [None] * 4
    assert integrity(tmp_path) == "ok"
    with serving("--store", tmp_path) as (_, client):
        for life in lifeleft.read_store(tmp_path):
            assert len(life) - len(acknowledged[life.name]) in (0, 1)
            assert all(
                (source()[0].values == RECORDINGS[n % 20].waveform).all() for n, source in enumerate(life.sources)
            )
            served = [row["health"] for row in client.get(f"/api/assets/{life.name}/forecasts").json()]
            np.testing.assert_allclose(served, lifeleft.Model().forecast(life).table["health"], atol=1e-6)


@pytest.mark.skipif(sys.platform != "linux", reason="it limits another process's file size")
def test_a_full_disk_gives_an_error_and_no_damage(tmp_path):
    import resource

    with serving("--store", tmp_path) as (process, client):
        send(client, "pump", RECORDINGS[0])
        client.get("/api/assets/pump")
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (600_000, resource.RLIM_INFINITY))
        statuses = [send(client, "pump", recording).status_code for recording in RECORDINGS[1:]]
        assert set(statuses) == {201, 507}
        assert len(lifeleft.read_store(tmp_path)[0]) == 1 + statuses.count(201)
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        assert sum(send(client, "pump", recording).json()["stored"] for recording in RECORDINGS) == statuses.count(507)
        assert client.get("/api/assets/pump").json()["state"] == "critical"
    assert integrity(tmp_path) == "ok"


def test_a_large_body_is_refused_before_it_is_sent_and_a_store_has_one_server(tmp_path, run):
    with (
        serving("--store", tmp_path) as (_, client),
        socket.create_connection(("127.0.0.1", client.base_url.port)) as raw,
    ):
        raw.sendall(b"POST /api/assets/a/recordings HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: 99999999999\r\n\r\n")
        assert raw.recv(12) == b"HTTP/1.1 413"
        with suppress(httpx.TransportError):
            assert (
                client.post(
                    "/api/assets/a/recordings?file=a.csv", content=(bytes(2**20) for _ in range(70))
                ).status_code
                == 413
            )
        assert client.get("/api/assets").json() == []
        assert "another lifeleft serve" in run("serve", "--store", tmp_path, "--port", 0, status=2).stderr


def test_the_webhook_hears_each_change_in_order_despite_refusals_and_a_restart(tmp_path):
    heard, refused, accepting = [], [], threading.Event()

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            taken = accepting.is_set()
            (heard if taken else refused).append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200 if taken else 503)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Receiver) as receiver:
        threading.Thread(target=receiver.serve_forever, daemon=True).start()
        words = "--store", tmp_path, "--webhook", f"http://127.0.0.1:{receiver.server_port}/hook"
        with serving(*words) as (_, client):
            for recording in RECORDINGS[:20] + RECORDINGS[21:]:
                send(client, "pump", recording)
            client.get("/api/assets/pump")
            eventually(lambda: len(refused) > 1)
        accepting.set()
        with serving(*words) as (_, client):
            send(client, "pump", RECORDINGS[20])
            eventually(lambda: client.get("/health").json() == {"status": "ok", "due": 0, "undelivered": 0})
        receiver.shutdown()
    assert [(each["previous"], each["state"]) for each in heard] == [
        (None, "learning"),
        ("learning", "healthy"),
        ("healthy", "degrading"),
        ("degrading", "critical"),
    ]


def test_the_demo_replays_a_fleet(tmp_path):
    with serving(command=("-m", "lifeleft", "demo", "--serve", "--out", str(tmp_path))) as (process, client):
        eventually(lambda: [each["state"] for each in client.get("/api/assets").json()].count("healthy") > 3)
        process.terminate()
        process.wait(30)
    assert len(lifeleft.read_store(tmp_path / "served")) == 8
