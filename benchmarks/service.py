"""The service on loopback."""

import asyncio
import tempfile
import time
from pathlib import Path

import httpx
import numpy as np
import psutil

import lifeleft
from benchmarks.harness import report
from lifeleft.fleet.changes import Fleet
from lifeleft.fleet.following import Follower
from lifeleft.fleet.recordings import Arrival
from tests.serving import START_S, eventually, serving

BODIES = [
    source()[0].values.T.tobytes()
    for source in lifeleft.simulate(fault=None, recordings=64, samples=2560, channels=2).sources
]


async def _post(port: int, targets: list[str]) -> None:
    """A bare client, which leaves the cores to the server."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    for number, target in enumerate(targets):
        body = BODIES[number % len(BODIES)]
        writer.write(
            f"POST {target} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body
        )
        head = (await reader.readuntil(b"\r\n\r\n")).lower()
        reply = await reader.readexactly(int(head.partition(b"content-length:")[2].split()[0]))
        if not head.startswith(b"http/1.1 20"):
            raise RuntimeError(reply)
    writer.close()


def rate(client: httpx.Client, route: str, streams: list[list[tuple[str, int]]]) -> float:
    """Recordings a second, until the last has been forecast."""

    async def post() -> None:
        query = "dtype=float32&channels=2&rate=25600&time="
        targets = [
            [f"/api/assets/{name}/{route}?{query}{START_S + 10 * step}" for name, step in stream] for stream in streams
        ]
        await asyncio.gather(*(_post(client.base_url.port or 0, each) for each in targets))

    began = time.perf_counter()
    asyncio.run(post())
    if route == "recordings":
        for name in {name for stream in streams for name, _ in stream}:
            client.get(f"/api/assets/{name}")
    eventually(lambda: not client.get("/health").json()["due"], 600)
    return sum(map(len, streams)) / (time.perf_counter() - began)


def ingest(folder: Path, model: Path) -> None:
    with serving("--store", folder, "--model", model, command=("-m", "benchmarks.service", "serve")) as (_, client):
        rate(client, "recordings", [[("warm", step) for step in range(20)]])
        for senders in (1, 16):
            streams = [[(f"{senders}-{sender}", step) for step in range(6400 // senders)] for sender in range(senders)]
            dropped, kept = rate(client, "dropped", streams), rate(client, "recordings", streams)
            report(
                f"Ingest from {senders} senders, over accepting and dropping",
                kept / dropped,
                least=0.333,
                note=f"{kept:.0f} a second",
            )


def ageing(folder: Path, model: Path) -> None:
    fleet, costs = Fleet(folder, model=model), []
    follower, noise = Follower(fleet), np.random.default_rng(0).normal(size=(97, 256))

    def add(steps: range) -> float:
        began = time.perf_counter()
        fleet.add(
            "pump", [Arrival.of(lifeleft.Recording(START_S + step, noise[step % 97], rate_hz=25600)) for step in steps]
        )
        follower.catch_up("pump")
        return time.perf_counter() - began

    for done, count in ((0, 1000), (1200, 100_000)):
        add(range(done, count))
        costs.append(np.median([add(range(step, step + 1)) for step in range(count, count + 200)]))
    report(
        "An update at the 100,000th recording, over the 1,000th",
        costs[1] / costs[0],
        most=1.15,
        note=f"{1000 * costs[1]:.1f} ms",
    )


def crowd(folder: Path, model: Path) -> None:
    with serving("--store", folder, "--model", model) as (server, client):
        rate(
            client,
            "recordings",
            [[(f"pump-{n}", step) for step in range(20) for n in range(sender, 1000, 8)] for sender in range(8)],
        )
        client.get("/")
        report("1,000 assets, memory", psutil.Process(server.pid).memory_info().rss / 2**20, most=1024, unit="MB")
    began = time.perf_counter()
    with serving("--store", folder, "--model", model) as (_, client):
        due = client.get("/health").json()["due"]
        report(
            "  a restart, to the first reply", time.perf_counter() - began, unit="s", note=f"{due} assets to recompute"
        )


def run() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        lifeleft.train([lifeleft.simulate(seed) for seed in range(5)]).save(model := Path(scratch, "model"))
        for part in (ingest, ageing, crowd):
            (folder := Path(scratch, part.__name__)).mkdir()
            part(folder, model)


if __name__ == "__main__":  # the same server, with one more route
    from fastapi import FastAPI, Request
    from fastapi.responses import JSONResponse

    from lifeleft.cli import main
    from lifeleft.service import app, server

    async def drop(name: str, request: Request) -> JSONResponse:
        return JSONResponse(len(await request.body()))

    def with_drop(*given: object, **named: object) -> FastAPI:
        made = app.create_app(*given, **named)
        made.post("/api/assets/{name}/dropped")(drop)
        made.router.routes.insert(0, made.router.routes.pop())
        return made

    server.create_app = with_drop
    main()
