"""The service on loopback."""

import asyncio
import gc
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import numpy as np
import polars as pl
import psutil

import lifeleft
from benchmarks.harness import report
from lifeleft.fleet.arrivals import Arrival
from lifeleft.fleet.changes import Fleet
from lifeleft.fleet.following import Follower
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
        rates = {}
        for senders in (1, 16):
            streams = [[(f"{senders}-{sender}", step) for step in range(6400 // senders)] for sender in range(senders)]
            dropped, kept = rate(client, "dropped", streams), rate(client, "recordings", streams)
            rates[senders] = kept
            report(
                f"Ingest from {senders} senders, over accepting and dropping",
                kept / dropped,
                least=0.333,
                note=f"{kept:.0f} a second",
            )
    fleet = Fleet(folder)  # with no model, so that every asset is replayed
    follower = Follower(fleet)
    follower.catch_up(fleet.find("warm").id)
    gc.freeze()  # as the service does
    began = time.perf_counter()
    for asset in follower.due():
        follower.catch_up(asset)
    replayed = 2 * 6400 / (time.perf_counter() - began)
    for senders, kept in rates.items():
        what = f"A replay under a new model, over ingest from {senders} senders"
        report(what, replayed / kept, least=50, note=f"{replayed:,.0f} a second")


def _fleet_table(bearings: int, rows: int, first_step: int = 0) -> bytes:
    noise = 1 + 0.05 * np.random.default_rng(first_step).standard_normal((2, bearings * rows))
    steps = first_step + np.arange(bearings * rows) // bearings
    columns = {
        "time": (np.datetime64(START_S, "s") + 600 * steps).astype("datetime64[ms]"),
        "bearing": [f"{bearings}/pump-{n}" for n in range(bearings)] * rows,
        "velocity_rms (mm/s)": 2 * noise[0],
        "acceleration_rms (g)": 0.5 * noise[1],
    }
    return pl.DataFrame(columns).write_csv(float_precision=4).encode()


def tables(folder: Path, model: Path) -> None:
    for bearings, rows in ((50, 10_000), (5000, 100)):
        store, table = folder / str(bearings), _fleet_table(bearings, rows)
        with serving("--store", store, "--model", model) as (server, client), ThreadPoolExecutor(1) as pool:
            client.post("/api/recordings?file=a.csv", content=_fleet_table(2, 300)).raise_for_status()
            client.get("/api/assets/2/pump-0").raise_for_status()
            began, waits_s, other = time.perf_counter(), [], "/api/assets/other"
            upload = pool.submit(client.post, "/api/recordings?file=a.csv", content=table)
            while not upload.done() or client.get("/health").json()["due"]:
                values = {"time": START_S + len(waits_s), "velocity_rms": 2}
                replies = client.get("/health"), client.post(f"{other}/recordings", json=values), client.get(other)
                waits_s += [reply.raise_for_status().elapsed.total_seconds() for reply in replies]
                time.sleep(0.1)
            reply, forecast_s = upload.result(), time.perf_counter() - began
            count = reply.raise_for_status().json()["stored"]
            note = f"{count / forecast_s:,.0f} until all are forecast"
            report(
                f"A table of {bearings:,} bearings, rows stored a second",
                count / reply.elapsed.total_seconds(),
                least=1e5,
                unit="",
                note=note,
            )
            report("  the longest wait of other requests meanwhile", max(waits_s), most=0.5, unit="s")
            if bearings == 5000:
                for what, url in (("the fleet page", "/"), ("all answers as JSON", "/api/assets")):
                    report(f"  {what}", client.get(url).raise_for_status().elapsed.total_seconds(), most=1, unit="s")
                report("  memory", psutil.Process(server.pid).memory_info().rss / 2**20, most=1024, unit="MB")
            server.terminate()
            server.wait()
        size = sum(path.stat().st_size for path in store.glob("store.sqlite*"))
        report("  bytes stored for a row of two values", size / count, most=100, unit="B")
    began = time.perf_counter()
    with serving("--store", store, "--model", model) as (_, client):
        note = f"{client.get('/health').json()['due']} assets to recompute"
        report("  a restart, to the first reply", time.perf_counter() - began, unit="s", note=note)


def ageing(folder: Path, model: Path) -> None:
    fleet = Fleet(folder, model=model)
    follower, noise = Follower(fleet), np.random.default_rng(0).normal(size=(97, 256))

    def add(name: str, steps: np.ndarray) -> float:
        arrival = Arrival.of(lifeleft.History.from_arrays(noise[steps % 97], times_s=START_S + steps, rate_hz=25600))
        began = time.perf_counter()
        fleet.accept(name, arrival)
        follower.catch_up(fleet.find(name).id)
        return time.perf_counter() - began

    counts = {"young": 1000, "old": 100_000}
    for name, count in counts.items():
        add(name, np.arange(count))
    costs = [[add(name, np.array([count + step])) for name, count in counts.items()] for step in range(200)]
    young_s, old_s = np.median(costs, axis=0)
    note = f"{1000 * old_s:.1f} ms"
    report("An update at the 100,000th recording, over the 1,000th", old_s / young_s, most=1.15, note=note)


def run() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        lifeleft.train([lifeleft.simulate(seed) for seed in range(5)]).save(model := Path(scratch, "model"))
        for part in (ingest, ageing, tables):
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
