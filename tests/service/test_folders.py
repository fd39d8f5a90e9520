"""The watched folder. Contract rule 7: after any edits to it, the service says what `predict` does."""

import os
import re
import shutil
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pytest
from hypothesis import reject, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

import lifeleft
from lifeleft.data.times import stamp
from lifeleft.errors import DamagedFileError
from lifeleft.fleet.folders import BUSY_S, SETTLE_S, WatchedFolder
from tests.serving import START_S, client_of, eventually, levels, serving, trend

LIFE = lifeleft.simulate(1, recordings=40, samples=1024)
TEXTS = ["x\n" + "".join(f"{value:.4f}\n" for value in LIFE.waveform(row).values[0]) for row in range(len(LIFE))]
SETTINGS = "rate = 12800\ninterval = '1h'\n"


class Watched:
    """A service on a folder, with a clock that the test moves."""

    def __init__(self, folder):
        self.root, self.store, self.now_s = folder / "in", folder, 0.0
        self.root.mkdir()
        self.start()

    def start(self):
        self.client = client_of(self.store)
        self.folder = WatchedFolder(self.client.fleet, self.root)

    def write(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text)

    def write_pump(self, rows):
        self.write("lifeleft.toml", SETTINGS)
        for row in rows:
            self.write(f"pump/{row + 1:04}.csv", TEXTS[row])

    def settle(self):
        self.folder.notice(None, self.now_s)
        for _ in range(2):
            self.now_s += SETTLE_S
            self.folder.take(self.now_s)

    def hours(self, name="pump"):
        self.settle()
        rows = self.client.get(f"/api/assets/{name}/forecasts").json()
        return [row["time_s"] % START_S / 3600 for row in rows]

    def problems(self):
        return " ".join(f"{each['subject']}: {each['cause']}" for each in self.client.get("/api/problems").json())

    def check_against_predict(self):
        self.settle()
        with warnings.catch_warnings(action="ignore"):
            forecasts = lifeleft.predict(lifeleft.read_all(self.root))
        for forecast in forecasts:
            name, wanted = forecast.answer.name.partition("#")[0], forecast.answer
            served = self.client.get(f"/api/assets/{name}").json()
            for field in ("state", "action", "fault", "iso_zone", "time_s", "onset_time_s", "likely_source"):
                assert served[field] == getattr(wanted, field), (name, field)
            assert [served["age_s"] or 0, served["rul_s_p50"] or 0] == pytest.approx(
                [wanted.age_s or 0, wanted.rul_s_p50 or 0], rel=1e-3
            )
            life = len(self.client.get(f"/api/assets/{name}/lives").json())
            rows = self.client.get(f"/api/assets/{name}/forecasts?life={life}").json()
            assert [(row["time_s"], row["state"]) for row in rows] == forecast.table.select("time_s", "state").rows()


@pytest.fixture
def watched(tmp_path):
    return Watched(tmp_path)


class Edits(RuleBasedStateMachine):
    """The first file and the first row stay, since to take those away is to tidy."""

    def __init__(self):
        super().__init__()
        self.watched = Watched(Path(tempfile.mkdtemp()))
        self.watched.write_pump(range(len(TEXTS)))
        self.rows = trend(levels(100, 100)).splitlines(keepends=True)
        self.write_rows(0, 0)

    def teardown(self):
        self.watched.client.fleet.database.close()
        shutil.rmtree(self.watched.store)

    @rule(row=st.integers(1, 39), count=st.integers(1, 20))
    def delete_files(self, row, count):
        for number in range(row, row + count):
            (self.watched.root / f"pump/{number + 1:04}.csv").unlink(missing_ok=True)

    @rule(row=st.integers(1, 44), like=st.integers(0, 39), share=st.sampled_from([1, 1, 0.5, 0]))
    def write_file(self, row, like, share):
        self.watched.write(f"pump/{row + 1:04}.csv", TEXTS[like][: int(share * len(TEXTS[like]))])

    @rule(row=st.integers(2, 200), count=st.integers(0, 120), cut=st.sampled_from([None, None, -3]))
    def write_rows(self, row, count, cut=None):
        self.watched.write(
            "line/fan.csv", "".join(self.rows[: row + 1] + self.rows[row + 1 + count :] if row else self.rows)[:cut]
        )

    @rule(
        above=st.sets(
            st.sampled_from(["rpm = 900", "bearing = '6205'", "machine = 'set'", "unit = 'm/s2'", "age = '9h'"])
        ),
        below=st.sets(st.sampled_from(["rpm = 1800", "bearing = '6308'", "interval = '2h'", "rate = 6400"])),
    )
    def write_settings(self, above, below):
        self.watched.write("lifeleft.toml", SETTINGS + "\n".join(sorted(above)))
        self.watched.write("pump/lifeleft.toml", "\n".join(sorted(below)))

    @rule(
        events=st.lists(
            st.tuples(
                st.booleans(),
                st.floats(0.05, 1.1),
                st.sampled_from(["replaced", "failed", "cleared", "sensor_changed"]),
            ),
            max_size=2,
        )
    )
    def write_events(self, events):
        lines = [
            f"pump,{40 * share:.1f}h,{kind}" if on_pump else f"line/fan,{stamp(START_S + share * 720_000)},{kind}"
            for on_pump, share, kind in events
        ]
        self.watched.write("events.csv", "\n".join(["bearing,time,event", *lines, ""]))

    @rule()
    def restart(self):
        self.watched.client.fleet.database.close()
        self.watched.start()

    @invariant()
    def agrees_with_predict(self):
        try:
            self.watched.check_against_predict()
        except DamagedFileError:  # `predict` has no answer for a life whose only file is damaged
            reject()


TestEdits = Edits.TestCase
TestEdits.settings = settings(max_examples=int(os.environ.get("LIFELEFT_EDITS", 6)), stateful_step_count=8)


def test_numbered_files_that_are_tidied_away_stay_in_the_history(watched):
    watched.write_pump(range(10))
    watched.settle()
    for row in range(6):
        (watched.root / f"pump/{row + 1:04}.csv").unlink()
    watched.write_pump([10])
    assert watched.hours() == list(range(11))
    shutil.rmtree(watched.root / "pump")
    watched.write_pump([11, 12, 13])
    assert watched.hours() == list(range(14))
    (watched.root / "pump/0013.csv").unlink()
    watched.start()
    assert watched.hours() == [*range(12), 13]


def test_numbered_files_keep_the_times_of_what_was_stored_without_their_names(watched):
    watched.client.put("/api/assets/pump", json={"rate": 12800, "interval": "1h"})
    for row in range(8):
        watched.client.post(f"/api/assets/pump/recordings?file={row + 1:04}.csv", content=TEXTS[row])
    for last in (9, 10):
        watched.write_pump(range(5, last))
        assert watched.hours() == list(range(last))


def test_a_rolling_export_keeps_its_older_rows_but_a_retimed_one_does_not(watched):
    values = levels(30)
    watched.write("fan.csv", trend(values[:20], start_s=START_S))
    watched.settle()
    watched.write("fan.csv", trend(values[:20], start_s=START_S + 3600))
    assert watched.hours("fan") == list(range(1, 21))
    watched.write("fan.csv", trend(values[10:], start_s=START_S + 11 * 3600))
    assert watched.hours("fan") == list(range(1, 31))
    watched.write(
        "fan.csv", trend([5], start_s=START_S) + trend(values[10:], start_s=START_S + 11 * 3600).split("\n", 1)[1]
    )
    assert watched.hours("fan") == list(range(31))


@pytest.mark.parametrize("column", ["rms (g)", "P-1 rms (g),P-2 rms (g)"])
def test_an_asset_outlasts_the_weekly_exports_that_come_and_go(watched, column):
    for week in range(4):
        rows = trend(levels(10, seed=week), start_s=START_S + 36_000 * week, column=column)
        rows = re.sub(r"(,[\d.]+)\n", r"\1\1\n", rows) if "," in column else rows
        watched.write(f"line/export 2024-01-{1 + 7 * week:02}.csv", rows)
        for path in sorted(watched.root.glob("line/*"))[:-1] if week > 1 else ():
            path.unlink()
        watched.settle()
        assert {len(life) for life in lifeleft.read_store(watched.store)} == {10 * week + 10}
    assert {each.name for each in lifeleft.read_store(watched.store)} == {
        each.name for each in lifeleft.read_all(watched.root)
    }


def test_a_folder_that_is_emptied_or_unmounted_erases_nothing(watched):
    watched.write_pump(range(10))
    watched.write("events.csv", "bearing,time,event\npump,4h,greased\n")
    watched.settle()
    for route in ("", "/recordings?from=0&to=3600", "/events?event=greased&time=14400"):
        assert "watched folder" in watched.client.delete(f"/api/assets/pump{route}").json()["detail"]
    watched.root.rename(away := watched.store / "away")
    watched.root.mkdir()
    assert (len(watched.hours()), len(watched.client.get("/api/assets/pump/events").json())) == (10, 1)
    assert "pump: its files are no longer" in watched.problems()
    watched.root.rmdir()
    away.rename(watched.root)
    watched.client.put("/api/assets/pump/name", json={"name": "P-1"})
    watched.write_pump([10])
    assert (len(watched.hours("P-1")), watched.problems()) == (11, "")


def test_a_file_that_is_still_growing_is_left_while_the_rest_are_read(watched):
    watched.write_pump(range(5))
    watched.folder.notice(None, 0)
    for step in range(1, int(BUSY_S / SETTLE_S) + 1):
        assert watched.client.get("/api/assets").json() == []
        watched.write("pump/0006.csv", TEXTS[5][: 1000 * step])
        watched.folder.take(step * SETTLE_S)
    assert len(watched.client.get("/api/assets/pump/forecasts").json()) == 5


def test_what_cannot_be_read_is_listed_and_stops_nothing_else(watched, monkeypatch):
    watched.write_pump(range(5))
    for name in (
        "locked/0001.csv",
        "a/0001.csv",
        "b/0001.csv",
        os.fsdecode(b"pump/caf\xe9.csv"),
        os.fsdecode(b"\xe9/1.csv"),
    ):
        watched.write(name, TEXTS[0])
    watched.write("a/lifeleft.toml", "rate = 'fast'")
    watched.write("pump/0003.csv", "")
    scandir = os.scandir

    def refusing(path):  # the tests may run as root, whom no permission stops
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied", str(path))
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    assert (len(watched.hours()), len(watched.hours("b"))) == (5, 1)
    assert all(words in watched.problems() for words in ("Permission denied", "a/lifeleft.toml", "0003.csv"))
    assert watched.client.get("/health").json()["problems"] >= 3
    assert watched.client.get("/api/assets").status_code == watched.client.get("/").status_code == 200
    watched.write("a/lifeleft.toml", "")
    assert len(watched.hours("a")) == 1


def test_an_assets_own_settings_stand_over_lifeleft_toml(watched):
    watched.write_pump(range(3))
    watched.settle()
    watched.client.put("/api/assets/pump", json={"interval": "2h"})
    assert watched.hours() == [0, 2, 4]


def test_a_running_service_follows_a_folder_and_says_when_it_is_gone(fleet, model, tmp_path):
    model.save(tmp_path / "m")
    (root := tmp_path / "in").mkdir()
    (root / os.fsdecode(b"caf\xe9.bin")).touch()
    with serving("--store", tmp_path / "store", "--watch", root, "--model", tmp_path / "m") as (_, client):
        client.get("/health")
        shutil.copytree(fleet / "pump-0", root / "pump")
        (root / os.fsdecode(b"pump/caf\xe9.bin")).touch()
        rows = eventually(lambda: len(found := client.get("/api/assets/pump/forecasts").json()) == 70 and found)
        root.rename(tmp_path / "away")
        eventually(lambda: client.get("/health").json().get("failing") == ["folder"])
        assert client.get("/api/assets/pump/forecasts").json() == rows
    wanted = model.forecast(lifeleft.read(fleet / "pump-0")).table["rul_s_p50"]
    np.testing.assert_allclose([row["rul_s_p50"] for row in rows], wanted, rtol=1e-4)
