"""What a planner does through the API, and takes back."""

import io
import time
from urllib.parse import quote

import numpy as np
import polars as pl
import pytest

import lifeleft
from lifeleft.fleet import recalling
from lifeleft.fleet.board import Board
from lifeleft.fleet.following import Follower
from tests.serving import START_S, client_of, levels, post_table, send, trend

FAILING = levels(200, 200)
WAVEFORMS = lifeleft.simulate(1, recordings=60, samples=2048)
PUMP = "/api/assets/pump"


@pytest.fixture
def client(tmp_path):
    return client_of(tmp_path)


def later(monkeypatch, seconds):
    now_s = time.time() + seconds
    monkeypatch.setattr(time, "time", lambda: now_s)


def test_withdrawing_recordings_includes_both_ends_and_lifts_their_alarm(client):
    post_table(client, "pump", trend(FAILING))
    assert client.get(PUMP).json()["action"] == "replace"
    span = {"from": START_S + 200 * 3600, "to": "2023-12-01T13:13:20Z"}
    assert client.get(f"{PUMP}/recordings", params=span).json()["count"] == 200
    assert client.delete(f"{PUMP}/recordings", params=span, headers={"X-User": "Zo%C3%AB"}).json() == {"withdrawn": 200}
    assert (client.get(PUMP).json()["action"], len(client.get(f"{PUMP}/forecasts").json())) == ("none", 200)
    assert [(each["what"], each["by"]) for each in client.get(f"{PUMP}/journal").json()] == [
        ("withdrew recordings", "Zoë")
    ]
    assert client.delete(f"{PUMP}/recordings").status_code == 422
    assert post_table(client, "pump", trend(FAILING)).json()["stored"] == 200


def test_a_first_recording_on_the_wrong_clock_can_be_withdrawn(client):
    first, second = list(WAVEFORMS[:2])
    send(client, "pump", first, time=0)
    assert "withdraw" in send(client, "pump", second).json()["detail"]
    client.delete(f"{PUMP}/recordings", params={"from": "1970-01-01", "to": "1970-01-02"})
    assert send(client, "pump", second).status_code == 201


def test_an_event_that_lies_ahead_takes_effect_at_its_time(client, monkeypatch):
    start_s = round(time.time()) - 400 * 3600
    post_table(client, "pump", trend(FAILING[:-1], start_s=start_s))
    client.post(f"{PUMP}/events", json={"event": "replaced", "time": time.time() + 20 * 3600})
    post_table(client, "pump", trend(FAILING, start_s=start_s))
    assert (client.get(PUMP).json()["action"], len(client.get(f"{PUMP}/forecasts").json())) == ("replace", 400)
    later(monkeypatch, 21 * 3600)
    assert client.get(PUMP).json()["action"] == "none"


def test_a_withdrawn_event_brings_the_failing_part_back_everywhere(client):
    client.put(PUMP, json={"bearing": "6205"})
    for recording in WAVEFORMS:
        send(client, "pump", recording)
    before, event = client.get(PUMP).json(), {"event": "replaced", "time": START_S + 70 * 3600}
    client.post(f"{PUMP}/events", json=event | {"note": "pitted", "by": "day shift"})
    assert [(each["by"], each["note"]) for each in client.get(f"{PUMP}/events").json()] == [("day shift", "pitted")]
    assert client.get(PUMP).json()["action"] == "none"
    assert [client.delete(f"{PUMP}/events", params=event).status_code for _ in range(2)] == [204, 404]
    assert [client.get(PUMP).json()] == client.get("/api/assets").json() == [before]
    assert before["fault"] == "outer_race"


def test_a_dead_sensor_ranks_above_the_sound_bearings(client):
    post_table(client, "fan", trend(levels()))
    for number in range(73):
        client.post(f"{PUMP}/recordings?dtype=float32&rate=1000&time={START_S + 3600 * number}", content=bytes(4000))
        client.get(PUMP)
    client.get("/api/assets/fan")
    first = client.get("/api/assets").json()[0]
    assert (first["name"], first["action"]) == ("pump", "check_sensor")
    assert "73 of 73" in " ".join(first["notes"])


def test_files_sent_in_a_loop_with_no_times_are_refused(client):
    replies = [
        client.post(f"{PUMP}/recordings?dtype=float32&rate=12800", content=each.waveform.tobytes())
        for each in WAVEFORMS[:4]
    ]
    assert [each.status_code for each in replies] == [201, 422, 422, 422]
    assert '"time"' in replies[1].json()["detail"]
    assert client.post("/api/assets/fan/recordings?untimed=refuse", json={"rms": 1}).status_code == 428
    both = [client.post("/api/assets/fan/recordings", json={name: 1}).json() for name in ("x_rms", "y_rms")]
    assert both[0] == both[1]


def test_names_that_look_alike_are_one_asset_and_a_slash_needs_no_escape(client):
    for name in (
        "trail",
        "trail%20",
        "%E2%80%8Btrail",
        quote("caf\u00e9"),
        quote("cafe\u0301"),
        "P-101/DE",
        "P-101%2FDE",
    ):
        post_table(client, name, trend(levels(3))).raise_for_status()
    assert sorted(each["name"] for each in client.get("/api/assets").json()) == ["P-101/DE", "café", "trail"]
    assert len(client.get("/api/assets/P-101/DE/forecasts").json()) == 3
    assert client.put("/api/assets/trail/name", json={"name": "a/events"}).status_code == 422


def test_an_asset_is_renamed_and_deleted(client):
    for name in ("pump", "fan"):
        send(client, name, next(iter(WAVEFORMS)))
    assert client.put(f"{PUMP}/name", json={"name": "fan "}).status_code == 409
    assert client.put("/api/assets/fan", json={}, headers={"If-None-Match": "*"}).status_code == 409
    client.put(f"{PUMP}/name", json={"name": "P-101/DE"})
    assert (client.get(PUMP).status_code, client.get("/api/assets/P-101/DE").json()["name"]) == (404, "P-101/DE")
    assert [client.delete("/api/assets/P-101/DE").status_code for _ in range(2)] == [204, 404]
    assert [each["name"] for each in client.get("/api/assets").json()] == ["fan"]
    assert send(client, "P-101/DE", next(iter(WAVEFORMS))).status_code == 201


def test_a_wrong_rate_and_unit_are_corrected_afterwards(client):
    for name in ("right", "pump"):
        client.put(f"/api/assets/{name}", json={"bearing": "6205"})
    for recording in WAVEFORMS:
        send(client, "right", recording, unit="m/s2")
        send(client, "pump", recording, rate=5000)
    assert client.get(PUMP).json()["fault"] != "outer_race"
    correction = {"rate": 12800, "unit": "m/s2"}
    assert [client.post(f"{PUMP}/corrections", json=correction).json()["corrected"] for _ in range(2)] == [60, 0]
    assert client.get(PUMP).json()["settings"] == {"bearing": "6205", **correction}
    assert client.get(PUMP).json()["sentence"] == client.get("/api/assets/right").json()["sentence"]
    right, corrected = lifeleft.read_store(client.fleet.database.path.parent)
    np.testing.assert_allclose(corrected.waveform(59).values, right.waveform(59).values, rtol=1e-6)


def test_part_of_a_table_is_corrected_to_another_quantity(client, tmp_path):
    post_table(client, "pump", trend([1, 1, 0.1, 0.1], column="rms"))
    client.post(f"{PUMP}/corrections", json={"unit": "in/s", "from": START_S + 7200})
    table = {each.label: values for each, values in lifeleft.read_store(tmp_path)[0].table.items()}
    np.testing.assert_allclose(table["velocity RMS"], [np.nan, np.nan, 2.54, 2.54])


def test_an_acknowledgement_and_a_shelving_end_when_it_gets_worse(client):
    post_table(client, "pump", trend(FAILING[:100]))
    assert client.put(f"{PUMP}/acknowledgement").status_code == 409
    post_table(client, "all", trend(FAILING))
    actions = [row["action"] for row in client.get("/api/assets/all/forecasts").json()]
    post_table(client, "pump", trend(FAILING[: actions.index("plan_replacement") + 1]))
    client.put(f"{PUMP}/acknowledgement", json={"by": "planner"})
    assert client.put(f"{PUMP}/shelf", json={"until": "2020-01-01"}).status_code == 422
    client.put(f"{PUMP}/shelf", json={"until": time.time() + 86400, "note": "next shutdown"})
    standing = client.get(PUMP).json()
    assert (standing["acknowledged"]["by"], standing["shelved"]["note"]) == ("planner", "next shutdown")
    assert [each["name"] for each in client.get("/api/assets?needs_action=true").json()] == ["all"]
    post_table(client, "pump", trend(FAILING))
    assert (client.get(PUMP).json()["acknowledged"], client.get(PUMP).json()["shelved"]) == (None, None)
    assert "worse" in client.put(f"{PUMP}/acknowledgement", json={"action": "plan_replacement"}).json()["detail"]


def test_a_model_is_trained_on_the_plants_own_lives(client):
    for number in range(3):
        post_table(client, "pump", trend(levels(100, 100, seed=number), start_s=START_S + number * 300 * 3600))
        assert (client.post("/api/models/own/training").status_code == 409) == (number == 0)
        if number < 2:
            client.post(f"{PUMP}/events", json={"event": "failed", "time": START_S + (number * 300 + 200) * 3600})
    assert [(each["outcome"], each["recordings"]) for each in client.get(f"{PUMP}/lives").json()] == [
        ("failed", 200),
        ("failed", 200),
        ("running", 200),
    ]
    assert client.get(f"{PUMP}/forecasts?life=1").json()[-1]["state"] == "critical"
    assert client.post("/api/models/own/training").json()["outcomes"] == "2 failed, 0 replaced, 1 running"
    untrained = client.get(PUMP).json()["rul_s_p50"]
    client.put(PUMP, json={"model": "own"})
    assert client.get(PUMP).json()["rul_s_p50"] != untrained
    assert client.delete("/api/models/own").status_code == 409
    assert recalling.forecast_of(Board(Follower(client.fleet)), "pump", 1).answer.action == "replace"


def test_the_list_is_searched_sorted_grouped_and_exported(client):
    for name, machine, values in (
        ("fan 10", None, levels()),
        ("fan 9", None, FAILING),
        ("=P-1/DE", "Pump 1", FAILING[:280]),
        ("P-1/NDE", "Pump 1", levels()),
    ):
        client.put(f"/api/assets/{name}", json={"machine": machine})
        post_table(client, name, trend(values))
        client.get(f"/api/assets/{name}")

    def names(query):
        return [each["name"] for each in client.get(f"/api/assets?{query}").json()]

    assert names("sort=name&find=FAN") == ["fan 9", "fan 10"]
    assert names("find=pump nde") == names("machine=Pump 1&action=none") == ["P-1/NDE"]
    assert names("grouped=true").index("P-1/NDE") == names("grouped=true").index("=P-1/DE") + 1
    assert names("sort=machine&descending=true&offset=2") == ["fan 9", "fan 10"]
    exported = pl.read_csv(io.StringIO(client.get("/api/assets?format=csv&machine=Pump 1").text))
    assert exported["name"].to_list() == ["'=P-1/DE", "P-1/NDE"]


def test_the_read_only_token_changes_nothing(tmp_path):
    client = client_of(tmp_path, token="a-long-enough-token", read_token="another-long-token")
    client.put(PUMP, json={"rpm": 900}, auth=("planner", "a-long-enough-token"))
    client.auth = "", "another-long-token"
    assert client.get(f"{PUMP}/journal").json()[0]["by"] == "planner"
    for path, methods in client.get("/openapi.json").json()["paths"].items():
        for method in methods.keys() - {"get"}:
            assert client.request(method, path.replace("{name}", "pump")).status_code == 403
