"""Fleet tables, JSON, spectra, and several kinds of recording on one bearing."""

import io
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest

import lifeleft
from tests.serving import START_S, client_of, levels, post_table, send, trend

WAVEFORMS = list(lifeleft.simulate(1, recordings=12, samples=2048))
PUMP = "/api/assets/pump"


@pytest.fixture
def client(tmp_path):
    return client_of(tmp_path)


def fleet_table(**by_bearing):
    rows = [
        f"{START_S + 3600 * n},{name},{v:.4f}\n" for name, values in by_bearing.items() for n, v in enumerate(values)
    ]
    return "time,bearing,rms (g)\n" + "".join(rows)


def test_a_fleet_table_gives_what_predict_does(client, tmp_path):
    (path := tmp_path / "plant.csv").write_text(fleet_table(fan=levels(300), pump=levels(150, 150)))
    reply = client.post("/api/recordings?file=plant.csv", content=path.read_bytes())
    assert reply.json() == {"assets": 2, "stored": 600, "duplicates": 0}
    for forecast in lifeleft.predict(lifeleft.read_all(path)):
        served = client.get(f"/api/assets/{forecast.answer.name.rpartition(':')[2]}").json()
        assert served["sentence"] == forecast.answer.sentence
    assert client.post("/api/recordings?file=plant.csv", content=path.read_bytes()).status_code == 200
    assert "/api/recordings" in post_table(client, "pump", path.read_bytes()).json()["detail"]
    assert "names no bearing" in client.post("/api/recordings?file=a.csv", content=trend([1, 2])).json()["detail"]


def test_the_bearings_of_a_machine_are_judged_together_as_predict_does(client, tmp_path):
    source = levels(150, 150)
    (path := tmp_path / "plant.csv").write_text(fleet_table(DE=source, NDE=levels(300, seed=1) * (0.8 + 0.2 * source)))
    client.post("/api/recordings?file=plant.csv", content=path.read_bytes())
    for name in ("DE", "NDE"):
        client.put(f"/api/assets/{name}", json={"machine": "P-1"})
    for forecast in lifeleft.predict(lifeleft.read_all(path, machine="P-1")):
        rows = client.get(f"/api/assets/{forecast.answer.name.rpartition(':')[2]}/forecasts").json()
        assert [row["action"] for row in rows] == forecast.table["action"].to_list()
    listed = [(each["action"], each["likely_source"]) for each in client.get("/api/assets").json()]
    assert listed == [("replace", "DE"), ("inspect_machine", "DE")]


def test_one_contradicted_bearing_holds_back_no_other(client, tmp_path):
    client.post("/api/recordings?file=a.csv", content=fleet_table(fan=[1, 1]))
    reply = client.post("/api/recordings?file=a.csv", content=fleet_table(fan=[1, 2, 3], pump=[1, 1]))
    assert (reply.status_code, "1 of its 2 bearings" in reply.json()["detail"]) == (409, True)
    assert [len(life) for life in lifeleft.read_store(tmp_path)] == [2, 2]


def test_overall_values_as_json_join_at_one_time(client, tmp_path):
    at = {"time": "2024-01-31T15:00:00+01:00"}
    parts = {"data": {"velocity": {"rms": 2.125}}}, {"rms (m/s2)": 9.80665, "temperature": 48}
    statuses = [client.post(f"{PUMP}/recordings", json=at | values).status_code for values in parts * 2]
    assert statuses == [201, 201, 200, 200]
    assert client.post(f"{PUMP}/recordings", json=at | {"velocity_rms": 3}).status_code == 409
    (life,) = lifeleft.read_store(tmp_path)
    assert life.log[["time_s", "temperature_c"]].tolist() == [(1706709600, 48)]
    assert {each.unit: values.tolist() for each, values in life.table.items()} == {"mm/s": [2.125], "g": [1]}


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"[]",
        b"3",
        b"{}",
        b'{"status": {"battery": 3.6}}',
        b"[" * 10**5,
        b'[{"rms": 1}, {"rms": 2}]',
        b'{"\\ud800": 1}',
    ],
    ids=range(8),
)
def test_json_with_no_values_is_refused(client, body):
    assert (
        client.post(f"{PUMP}/recordings", content=body, headers={"Content-Type": "application/json"}).status_code == 422
    )
    assert client.get("/api/assets").json() == []


def test_waveforms_lie_beside_overall_values(client, tmp_path):
    post_table(client, "pump", trend(levels(48), step_s=900, column="velocity_rms (mm/s)")).raise_for_status()
    for recording in WAVEFORMS:
        assert send(client, "pump", recording).status_code == 201
    (life,) = lifeleft.read_store(tmp_path)
    assert [source is not None for source in life.sources] == [True, False, False, False] * 12
    served = client.get(f"{PUMP}/forecasts").json()
    assert [row["state"] for row in served] == lifeleft.predict(life)[0].table["state"].to_list()


def test_a_spectrum_joins_the_waveform_of_its_time(client, tmp_path):
    spectrum = "Frequency (Hz),Velocity RMS (mm/s)\n" + "".join(f"{2.5 * n},{0.01 + (n == 10)}\n" for n in range(400))
    send(client, "pump", WAVEFORMS[0])
    assert [post_table(client, "pump", spectrum, time=START_S).status_code for _ in range(2)] == [201, 200]
    assert send(client, "pump", WAVEFORMS[0]).status_code == 200
    waveform, stored = lifeleft.read_store(tmp_path)[0].signals(0)
    assert (waveform.rate_hz, stored.frequencies_hz[stored.values.argmax()], stored.quantity) == (12800, 25, "velocity")
    assert client.get(PUMP).json()["iso_zone"] == "A"


def test_a_new_geometry_is_applied_to_the_stored_waveforms(client):
    life = lifeleft.simulate(1, recordings=60, samples=2048)
    client.put(PUMP, json={"orders": "5.415,8"})
    for recording in life:
        send(client, "pump", recording)
    wrong = client.get(PUMP).json()["sentence"]
    client.put(PUMP, json={"bearing": "6205", "orders": None, "age": 0})
    assert wrong != client.get(PUMP).json()["sentence"] == lifeleft.predict(life)[0].answer.sentence


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
@pytest.mark.parametrize("shape", [(1000,), (80, 1000), (10,)])
def test_an_upload_is_not_mapped_when_its_file_is_deleted(client, monkeypatch, shape):
    mapped, cleanup = [], tempfile.TemporaryDirectory.cleanup
    monkeypatch.setattr(
        tempfile.TemporaryDirectory,
        "cleanup",
        lambda folder: (mapped.append(folder.name in Path("/proc/self/maps").read_text()), cleanup(folder)),
    )
    np.save(buffer := io.BytesIO(), np.random.default_rng(0).normal(size=shape))
    client.put(PUMP, json={"rate": 1000, "interval": "1h"})
    client.post(f"{PUMP}/recordings?file=a.npy", content=buffer.getvalue())
    assert mapped == [False]
