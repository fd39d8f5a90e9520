"""The store: its formats, thinning and backups."""

import json
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lifeleft
from lifeleft.errors import ConflictError, StoreError
from lifeleft.fleet import thinning
from lifeleft.fleet.arrivals import Arrival
from lifeleft.fleet.changes import Fleet
from lifeleft.fleet.folders import SETTLE_S, WatchedFolder
from lifeleft.fleet.store import messages, readings, recordings
from tests.serving import START_S, client_of, levels, post_table, send, trend

STORED = Path(__file__).parents[1] / "stored"


def old_store(name, folder):
    with closing(sqlite3.connect(folder / "store.sqlite")) as connection:
        connection.executescript((STORED / name).read_text())


def sql(folder, query, file="store.sqlite"):
    with closing(sqlite3.connect(folder / file)) as connection:
        return connection.execute(query).fetchall()


def test_a_newer_foreign_or_partial_store_is_refused(tmp_path):
    Fleet(tmp_path).database.close()
    (tmp_path / "raw.sqlite").unlink()
    for statement, words in (
        ("user_version", "raw.sqlite is missing"),
        ("user_version = 99", "upgrade lifeleft"),
        ("application_id = 1", "no lifeleft store"),
    ):
        sql(tmp_path, f"PRAGMA {statement}")
        with pytest.raises(StoreError, match=words):
            Fleet(tmp_path)


def test_a_store_of_format_1_is_read_untouched_and_migrated_when_served(tmp_path):
    old_store("store-1.sql", tmp_path)
    samples = [blob for (blob,) in sql(tmp_path, "SELECT samples FROM waveforms ORDER BY id")]
    for version in (1, 2):
        lives = lifeleft.read_store(tmp_path)
        assert [(life.name, life.outcome) for life in lives] == [("pump#1", "replaced"), ("pump#2", "running")]
        assert [source()[0].values.tobytes() for life in lives for source in life.sources] == samples
        assert sql(tmp_path, "PRAGMA user_version") == [(version,)]
        client = client_of(tmp_path)
    held, new = list(lifeleft.simulate(0, recordings=13, samples=64, fault=None))[-2:]
    assert send(client, "pump", replace(held, waveform=np.frombuffer(samples[-1], "f4"))).status_code == 200
    assert send(client, "pump", new).status_code == 201
    assert client.get("/api/assets/pump").json()["age_s"] == 6 * 3600


def contents(folder):
    client = client_of(folder)
    lives = {life.name: life for life in lifeleft.read_store(folder)}
    return {
        "lengths": {name: len(life) for name, life in lives.items()},
        "levels": [values.tolist() for values in lives["trail"].table.values()],
        "samples": [source()[0].values.T.tobytes() for source in lives["motor"].sources],
        "settings": client.get("/api/assets/trail (2)").json()["settings"],
        "events": [each["event"] for each in client.get("/api/assets/fan/events").json()],
        "outbox": [each["id"] for each in messages.waiting(client.fleet.database, "webhook", 100)],
    }


def expected_contents(folder):
    rows = sql(folder, "SELECT features FROM recordings JOIN assets ON id = asset WHERE name = 'trail' ORDER BY time_s")
    return {
        "lengths": {"fan": 40, "trail": 40, "trail (2)": 40, "motor": 3},
        "levels": [[next(iter(json.loads(text).values())) for (text,) in rows]],
        "samples": [np.random.default_rng(n).normal(size=128).astype("f4").tobytes() for n in range(3)],
        "settings": {"model": "plant", "age": 0, "machine": "line 2"},
        "events": ["cleared"],
        "outbox": [number for (number,) in sql(folder, "SELECT id FROM outbox")],
    }


# Each forked child is killed at a later statement of the migration, until one gets through.
KILLED = """
import itertools, os, shutil, signal, sys
from pathlib import Path
from lifeleft.fleet.store import database, opening

def dying(method):
    def call(*given):
        if next(counter) == fatal:
            os.kill(os.getpid(), signal.SIGKILL)
        return method(*given)
    return call

for name in ("rows", "run_for_each"):
    setattr(database.File, name, dying(getattr(database.File, name)))
for fatal in itertools.count(5, 11):
    shutil.copytree(Path(sys.argv[1], "old"), folder := Path(sys.argv[1], f"killed-{fatal}"))
    counter = itertools.count()
    if not (child := os.fork()):
        opening.for_serving(folder)
        os._exit(0)
    if not os.waitpid(child, 0)[1]:
        break
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it forks")
def test_a_migration_that_is_killed_at_any_point_loses_nothing(tmp_path):
    (tmp_path / "old").mkdir()
    old_store("store-1-plant.sql", tmp_path / "old")
    wanted = expected_contents(tmp_path / "old")
    subprocess.run([sys.executable, "-c", KILLED, tmp_path], check=True, capture_output=True)
    folders = list(tmp_path.glob("killed-*"))
    assert len(folders) > 8
    for folder in folders:
        assert contents(folder) == wanted


def test_a_migrated_trend_keeps_its_alarm_and_goes_on_unbroken(tmp_path):
    old_store("store-1-plant.sql", tmp_path)
    with closing(sqlite3.connect(tmp_path / "store.sqlite")) as connection, connection:
        connection.execute("""UPDATE assets SET settings = '{"rpm": 1e12, "age": 0}' WHERE name = 'trail'""")
    client = client_of(tmp_path)
    first = client.get("/api/assets").json()[0]
    assert (first["name"], first["action"], first["behind"], first["settings"]) == (
        "trail",
        "replace",
        True,
        {"age": 0},
    )
    post_table(client, "trail", trend([50], start_s=START_S + 40 * 3600))
    life = next(each for each in lifeleft.read_store(tmp_path) if each.name == "trail")
    assert [(each.unit, np.isfinite(values).sum()) for each, values in life.table.items()] == [("g", 41)]


def test_a_migrated_asset_goes_on_following_its_folder(tmp_path):
    old_store("store-1-plant.sql", tmp_path)
    (tmp_path / "in/fan").mkdir(parents=True)
    (tmp_path / "in/lifeleft.toml").write_text("rpm = 1480\n")
    (tmp_path / "in/fan/trend.csv").write_text(trend([1 + n % 3 / 50 for n in range(45)], column="rms"))
    client = client_of(tmp_path)
    folder = WatchedFolder(client.fleet, tmp_path / "in")
    folder.notice(None, 0)
    folder.take(SETTLE_S)
    assert len(client.get("/api/assets").json()) == 4
    assert len(client.get("/api/assets/fan/forecasts").json()) == 45
    assert client.get("/api/assets/fan").json()["settings"] == {}


EDITS = st.lists(st.tuples(st.booleans(), st.integers(0, 60), st.integers(0, 25), st.sampled_from("ab")), max_size=12)


@given(edits=EDITS)
def test_blocks_of_readings_behave_as_a_dict_does(tmp_path_factory, edits):
    database, held = Fleet(tmp_path_factory.mktemp("blocks")).database, {}
    with pytest.MonkeyPatch.context() as patch, closing(database), database.transaction():
        patch.setattr(readings, "BLOCK_ROWS", 4)
        for adding, first, count, column in edits:
            times = np.arange(first, first + count + 1.0)
            if adding:
                changed = readings.add(database, 1, readings.Readings(times, {column: 2 * times}))
                assert changed.tolist() == [time for time in times if column not in held.get(time, {})]
                held |= {time: held.get(time, {}) | {column: 2 * time} for time in times}
            else:
                readings.replace(database, 1, times[0], times[-1], readings.NONE, watched=False)
                held = {time: row for time, row in held.items() if time not in times}
            found = readings.read(database, 1, first - 9, watched=False, most=20)
            assert {
                time: {name: values[row] for name, values in found.columns.items() if not np.isnan(values[row])}
                for row, time in enumerate(found.times_s)
            } == {time: held[time] for time in sorted(each for each in held if each >= first - 9)[:20]}


def test_a_refused_change_leaves_no_raw_behind(tmp_path):
    fleet, life = Fleet(tmp_path), lifeleft.simulate(0, recordings=12, samples=64)
    fleet.accept("pump", Arrival.of(life[2:3]))
    with fleet.database.transaction():
        fleet.accept("fan", Arrival.of(life[:1]))
        with pytest.raises(ConflictError):
            fleet.accept("pump", Arrival.of(lifeleft.simulate(1, recordings=12, samples=64)))
    assert sql(tmp_path, "SELECT count(*) FROM raw", "raw.sqlite") == [(2,)]


def test_an_upload_outlasts_a_power_cut_that_only_its_raw_survived(tmp_path):
    life, main = lifeleft.simulate(0, recordings=12, samples=64), tmp_path / "store.sqlite"
    fleet = Fleet(tmp_path)
    fleet.accept("pump", Arrival.of(life[:2]))
    fleet.database.close()
    on_the_disk, fleet = main.read_bytes(), Fleet(tmp_path)
    fleet.accept("pump", Arrival.of(life[2:5]))
    fleet.accept("never acknowledged", Arrival.of(life[:1]))
    fleet.database.close()
    main.write_bytes(on_the_disk)
    for _ in range(2):
        Fleet(tmp_path).database.sweep()
        (found,) = lifeleft.read_store(tmp_path)
        assert found.log["rpm"].tolist() == life.log["rpm"][:5].tolist()
        assert (found.waveform(4).values == life.waveform(4).values).all()
        assert sql(tmp_path, "SELECT count(*) FROM raw", "raw.sqlite") == [(5,)]


def test_a_row_of_two_values_takes_under_100_bytes(tmp_path):
    client = client_of(tmp_path)
    rows = (f"{START_S + 600 * n},pump-{n % 20},{a:.4f},{2 * a:.4f}\n" for n, a in enumerate(levels(20_000)))
    client.post("/api/recordings?file=a.csv", content="time,bearing,rms (g),velocity (mm/s)\n" + "".join(rows))
    assert {len(client.get(f"/api/assets/pump-{n}/forecasts").json()) for n in range(20)} == {1000}
    client.fleet.database.close()
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) < 100 * 20_000


def test_thinning_keeps_the_answers_and_the_raw_around_what_happened(tmp_path, model):
    client, life = client_of(tmp_path), lifeleft.simulate(3, recordings=240, samples=2048)
    fleet, times_s = client.fleet, START_S + life.log["time_s"]
    client.put("/api/assets/pump", json={"bearing": "6205"})
    for recording in life:
        send(client, "pump", recording)
    client.post("/api/assets/pump/events", json={"event": "greased", "time": times_s[60]})
    before, rows = (client.get(f"/api/assets/pump{part}").json() for part in ("", "/forecasts"))
    wanted = lifeleft.predict(lifeleft.read_store(tmp_path), model)[0].answer
    assert thinning.thin(fleet, 1, 30 * 3600, times_s[-1]) > 80
    kept = np.isin(times_s, recordings.raw_times(fleet.database, 1, np.inf))
    onset = [row["state"] in ("degrading", "critical") for row in rows].index(True)
    assert all(kept[part].all() for part in (slice(10), slice(50, 71), slice(onset - 10, onset + 11), slice(-31, None)))
    while fleet.database.sweep():
        pass
    assert sql(tmp_path, "SELECT count(*) FROM raw", "raw.sqlite") == [(kept.sum(),)]
    assert sql(tmp_path, "PRAGMA freelist_count", "raw.sqlite") == [(0,)]
    assert client.get("/api/assets/pump").json() == before
    assert client.get("/api/assets/pump/forecasts").json() == rows
    assert client.get("/assets/pump").status_code == 200
    assert send(client, "pump", list(life)[30]).status_code == 200
    assert "thinned" in client.post("/api/assets/pump/corrections", json={"rate": 100}).json()["detail"]

    model.save(tmp_path / "m")
    replayed = client_of(tmp_path, tmp_path / "m").get("/api/assets/pump").json()
    assert replayed["rul_s_p50"] == pytest.approx(wanted.rul_s_p50, rel=1e-6)
    client.post("/api/assets/pump/events", json={"event": "failed", "time": times_s[-1]})
    assert lifeleft.train(lifeleft.read_store(tmp_path)).knowledge.trained_on == {"pump": "failed"}


def test_a_backup_takes_everything_while_recordings_come_and_go(tmp_path, model, run):
    model.save(tmp_path / "m")
    (store := tmp_path / "store").mkdir()
    client, stop = client_of(store, tmp_path / "m"), threading.Event()
    waveforms = list(lifeleft.simulate(0, recordings=12, samples=2048))
    post_table(client, "fan", trend(levels()))
    send(client, "pump", waveforms[0], time=START_S)

    def churn():
        for number in range(1, 10**6):
            send(client, "pump", waveforms[number % 12], time=START_S + number)
            client.delete("/api/assets/pump/recordings", params={"from": 0, "to": START_S + number - 5})
            client.fleet.database.sweep()
            if stop.is_set():
                return

    (thread := threading.Thread(target=churn)).start()
    try:
        said = [run("backup", tmp_path / f"copy-{n}", "--store", store).stdout for n in range(6)]
    finally:
        stop.set()
        thread.join()
    for n in range(6):
        fan, pump = lifeleft.read_store(tmp_path / f"copy-{n}")
        assert len(fan) == 120
        for time_s, source in zip(pump.log["time_s"], pump.sources, strict=True):
            assert (source()[0].values == waveforms[int(time_s - START_S) % 12].waveform).all()
    assert (tmp_path / "copy-0/model.lifeleft").read_bytes() == (tmp_path / "m").read_bytes()
    assert "--model" in said[0]
    assert "not empty" in run("backup", store, "--store", store, status=2).stderr
    assert "no store" in run("backup", tmp_path / "new", "--store", tmp_path, status=2).stderr
