import io
import random
import time
from urllib.parse import quote

import numpy as np
import polars as pl
import pytest

import lifeleft
from lifeleft.fleet import diagnosing, following, lives
from lifeleft.fleet.store import standings
from lifeleft.forecast.results import QUANTILES
from tests.serving import START_S, client_of, send

LIFE = lifeleft.simulate(1, recordings=80, samples=2048)
RECORDINGS = list(LIFE)
SETTINGS = {"age": 0, "bearing": "6205"}


@pytest.fixture
def client(tmp_path, model):
    model.save(tmp_path / "m")
    with client_of(tmp_path, tmp_path / "m") as opened:
        opened.put("/api/assets/pump", json=SETTINGS)
        yield opened


def check_forecasts(client, wanted, name="pump"):
    served = pl.read_csv(io.StringIO(client.get(f"/api/assets/{name}/forecasts?format=csv").text))
    assert served["state"].to_list() == wanted.table["state"].to_list()
    np.testing.assert_allclose(
        *(table.select("age_s", "health", *QUANTILES).to_numpy() for table in (served, wanted.table)),
        rtol=1e-4,
        atol=1e-6,
    )


def test_its_forecasts_equal_predict(client, model):
    for recording in RECORDINGS:
        assert send(client, "pump", recording).status_code == 201
        client.get("/api/assets/pump")
    check_forecasts(client, wanted := lifeleft.predict(LIFE, model)[0])
    assert client.get("/api/assets/pump").json()["sentence"] == wanted.answer.sentence


@pytest.mark.parametrize("seed", range(3))
def test_late_and_repeated_recordings_take_their_place_once(client, model, seed, monkeypatch):
    monkeypatch.setattr(lives, "BATCH_RECORDINGS", 7)
    monkeypatch.setattr(following, "CHECKPOINT_VALUES", 20)
    monkeypatch.setattr(standings, "_LASTING_EVERY", 20)
    rng, stored = random.Random(seed), 0
    for recording in rng.sample(RECORDINGS * 2, 160):
        stored += send(client, "pump", recording).json()["stored"]
        if rng.random() < 0.2:
            client.get("/api/assets/pump")
    assert stored == 80
    served, wanted = client.get("/api/assets/pump").json(), lifeleft.predict(LIFE, model)[0].answer
    assert (served["sentence"], served["rul_s_p50"]) == (wanted.sentence, pytest.approx(wanted.rul_s_p50, rel=1e-4))
    check_forecasts(client, model.forecast(LIFE))


def test_a_diagnosis_after_a_checkpoint_reads_what_predicts_does(client, monkeypatch):
    read, diagnosis_of = [], diagnosing.diagnosis_of
    monkeypatch.setattr(following, "CHECKPOINT_VALUES", 20)
    monkeypatch.setattr(diagnosing, "diagnosis_of", lambda *given: read.append(diagnosis_of(*given)) or read[-1])
    for number, recording in enumerate(RECORDINGS):
        send(client, "pump", recording)
        if number == 10:
            client.post("/api/assets/pump/events", json={"event": "rebaselined", "time": START_S + 10 * 3600})
        if number % 13 == 0:
            client.get("/api/assets/pump")
    client.get("/api/assets/pump")
    wanted = lifeleft.predict(lifeleft.read_store(client.fleet.database.path.parent))[0].diagnosis
    assert (read[-1].fault, read[-1].reason) == (wanted.fault, wanted.reason)


def test_a_recording_with_no_time_sent_twice_is_stored_once(client):
    url, body = "/api/assets/pump/recordings?dtype=float32&rate=12800", RECORDINGS[0].waveform.tobytes()
    assert [client.post(url, content=body).status_code for _ in range(2)] == [201, 200]


def test_files_are_timed_by_their_names(client, model, fleet):
    client.put("/api/assets/pump", json={"rate": 12800, "interval": "1h", "rpm": 1800})
    for path in sorted((fleet / "pump-0").glob("0*.csv"), reverse=True):
        assert (
            client.post(
                "/api/assets/pump/recordings", params={"file": f"../{path.name}"}, content=path.read_bytes()
            ).status_code
            == 201
        )
    check_forecasts(client, model.forecast(lifeleft.read(fleet / "pump-0")))


def test_a_feature_table(client, model, tmp_path):
    lifeleft.extract_features(LIFE).select("time_s", "rms", "kurtosis").write_csv(path := tmp_path / "trend.csv")
    assert client.post("/api/assets/fan/recordings?file=trend.csv", content=path.read_bytes()).json()["stored"] == 80
    check_forecasts(client, model.forecast(lifeleft.read(path)), "fan")
    assert client.get("/assets/fan").status_code == 200


def test_a_failure_closes_the_life_and_the_store_trains(client, model, run, tmp_path):
    second = lifeleft.simulate(2, recordings=30, samples=2048, fault=None)
    for recording in RECORDINGS:
        send(client, "pump", recording)
    assert client.get("/api/assets/pump").json()["state"] == "critical"
    event = {"event": "failed", "time": START_S + 79 * 3600}
    client.post("/api/assets/pump/events", json=event)
    assert client.get("/api/assets/pump/forecasts").json() == []
    assert client.get("/assets/pump").status_code == 200
    client.delete("/api/assets/pump/events", params=event)
    assert client.get("/api/assets/pump").json()["state"] == "critical"
    client.post("/api/assets/pump/events", json=event)
    for recording in second:
        send(client, "pump", recording, time=START_S + 100 * 3600 + recording.time_s)
    check_forecasts(client, model.forecast(second))
    assert "1 failed, 0 replaced, 1 running" in run("train", "--store", tmp_path, "--out", tmp_path / "new").stdout
    assert lifeleft.load(tmp_path / "new").knowledge.life.location == pytest.approx(
        lifeleft.train([LIFE], running=[second]).knowledge.life.location
    )


def test_a_new_model_replays_the_recordings(client, tmp_path):
    for recording in RECORDINGS:
        send(client, "pump", recording)
    client.get("/api/assets/pump")
    (
        other := lifeleft.train(
            [lifeleft.simulate(seed, recordings=40, samples=2048) for seed in (4, 5)], "cnn", epochs=1
        )
    ).save(tmp_path / "other")
    assert client.put("/api/models/small", content=(tmp_path / "other").read_bytes()).json()["method"] == "cnn"
    client.put("/api/assets/pump", json={"model": "small"})
    check_forecasts(client, other.forecast(LIFE))
    assert "6400 Hz" in send(client, "pump", RECORDINGS[0], rate=6400, time=START_S - 5).json()["detail"]


def test_a_restart_recomputes_nothing_unless_the_model_changed(tmp_path, model):
    with client_of(tmp_path) as client:
        for recording in RECORDINGS:
            send(client, "pump", recording)
        before = client.get("/api/assets/pump").json()
    restarted = client_of(tmp_path)
    assert (restarted.get("/health").json()["due"], restarted.get("/api/assets").json()) == (0, [before])
    model.save(tmp_path / "m")
    assert client_of(tmp_path, tmp_path / "m").get("/health").json()["due"] == 1


def test_a_silent_asset_is_shown_as_such(client, monkeypatch):
    for recording in RECORDINGS[:8]:
        send(client, "pump", recording)
    assert not client.get("/api/assets/pump").json()["silent"]
    now_s = time.time()
    monkeypatch.setattr(time, "time", lambda: now_s + 4 * 3600)
    assert client.get("/api/assets/pump").json()["silent"]


@pytest.mark.parametrize(
    ("query", "body", "status", "cause"),
    [
        ("file=a.csv", b"", 422, "a.csv: it is empty"),
        ("file=a.wav", b"RIFF nonsense", 422, "cannot be read as .wav"),
        ("file=a.exe", b"1", 422, "no format"),
        ("", b"1234", 422, "say what the body is"),
        ("dtype=float32&rate=100", b"123", 422, "no whole number"),
        ("dtype=float32", bytes(4000), 422, "sample rate"),
        ("dtype=float32&rate=nan", bytes(4000), 422, "rate"),
        ("dtype=float32&rate=100&time=1700000000000", bytes(4000), 422, "future"),
        (f"dtype=float32&rate=100&time={START_S}", bytes(4000), 409, "stored at this time"),
        ("dtype=float32&rate=100&time=5", bytes(4000), 409, "elapsed"),
        ("dtype=float32&rate=100&time=1970-01-01T00:00:09Z", bytes(4000), 422, "a clock that was never set"),
        ("file=a.csv", b"date,rms\n1970-01-01,1\n1970-01-02,2\n", 422, "a clock that was never set"),
    ],
    ids=range(12),
)
def test_a_bad_upload_gets_the_cause_and_harms_nothing(client, query, body, status, cause):
    send(client, "pump", RECORDINGS[0])
    reply = client.post(f"/api/assets/pump/recordings?{query}", content=body)
    assert reply.status_code == status
    assert cause in reply.json()["detail"]
    assert "--" not in reply.json()["detail"]
    assert len(client.get("/api/assets/pump/forecasts").json()) == 1


@pytest.mark.parametrize(
    "settings", [{"rate": -1}, {"model": "missing"}, {"conditions": "table.csv"}, {"notice": "soon"}]
)
def test_bad_settings_change_nothing(client, settings):
    assert client.put("/api/assets/pump", json=settings).status_code == 422
    assert client.get("/api/assets/pump").json()["settings"] == SETTINGS


@pytest.mark.parametrize("name", ["'; DROP TABLE assets; --", "=1+1", "<b>x", "pompe n°7 ?#%", "CON", "P-101/DE"])
def test_a_name_is_text(client, name, tmp_path):
    before = set(tmp_path.rglob("*"))
    send(client, quote(name, safe=""), RECORDINGS[0])
    assert {each["name"] for each in client.get("/api/assets").json()} == {name, "pump"}
    assert "<b>x" not in client.get("/").text + client.get(f"/assets/{quote(name, safe='')}").text
    assert set(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://other.test"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:9"},
        {"Host": "other.test"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_another_origin_can_neither_read_nor_post(client, headers):
    assert client.get("/api/assets", headers=headers).status_code == 403
    assert (
        client.post(
            "/api/assets/new/recordings?dtype=float32&rate=100", content=bytes(4000), headers=headers
        ).status_code
        == 403
    )


def test_a_token_guards_all_but_the_health_check(tmp_path):
    with client_of(tmp_path, token="a-long-enough-token") as client:
        assert [client.get(path).status_code for path in ("/", "/api/assets", "/openapi.json", "/health")] == [
            401,
            401,
            401,
            200,
        ]
        assert client.get("/", headers={"Authorization": "Bearer wrong"}).status_code == 401
        assert client.get("/api/assets", headers={"Authorization": "Bearer a-long-enough-token"}).status_code == 200
        assert "/api/assets/{name}/recordings" in client.get("/docs", auth=("", "a-long-enough-token")).text
