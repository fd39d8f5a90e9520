"""Against Mosquitto on loopback."""

import getpass
import json
import shutil
import socket
import subprocess
from contextlib import contextmanager

import pytest
from paho.mqtt import publish

import lifeleft
from lifeleft.service import mqtt
from tests.serving import START_S, client_of, eventually, serving, trend

MOSQUITTO = shutil.which("mosquitto") or shutil.which("mosquitto", path="/usr/sbin")
WAVEFORM = "x\n" + "".join(f"{value:.4f}\n" for value in lifeleft.simulate(0, samples=256).waveform(0).values[0])


def answers(port):
    with socket.socket() as probe:
        return not probe.connect_ex(("127.0.0.1", port))


@contextmanager
def broker(folder, port):
    (folder / "mosquitto.conf").write_text(
        f"listener {port} 127.0.0.1\nallow_anonymous true\nuser {getpass.getuser()}\n"
        f"persistence true\npersistence_location {folder}/\n"
    )
    with subprocess.Popen([MOSQUITTO, "-c", folder / "mosquitto.conf"], stderr=subprocess.DEVNULL) as process:
        try:
            eventually(lambda: answers(port))
            yield
        finally:
            process.terminate()


def values(numbers):
    return [("plant/a/P-1/DE", json.dumps({"time": START_S + 60 * n, "rms": 1 + n % 7 / 99}), 1) for n in numbers]


@pytest.mark.skipif(not MOSQUITTO, reason="Mosquitto is not installed")
def test_nothing_is_lost_to_a_kill_or_a_broker_restart(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    words = "--store", tmp_path, "--mqtt", f"mqtt://127.0.0.1:{port}/plant/a", "--rate", 1000

    def stored():
        return {life.name: len(life) for life in lifeleft.read_store(tmp_path)}

    with broker(tmp_path, port), serving(*words) as (process, _):
        eventually(lambda: publish.multiple(values([0]), "127.0.0.1", port) or stored())
        publish.multiple([("plant/a/P-1/DE", "nonsense", 1), *values(range(200))], "127.0.0.1", port)
        eventually(lambda: stored()["P-1/DE"] > 10)
        process.kill()
        process.wait()
        publish.multiple([("plant/a/fan/2024-01-31T14-00.csv", WAVEFORM, 1)], "127.0.0.1", port)
    with serving(*words) as (_, client):
        eventually(lambda: client.get("/health").json().get("failing") == ["mqtt"])
        with broker(tmp_path, port):
            publish.multiple(values(range(200, 220)), "127.0.0.1", port)
            eventually(lambda: stored() == {"P-1/DE": 220, "fan": 1})
        assert [each["subject"] for each in client.get("/api/problems").json()] == ["P-1/DE"]


def test_the_topic_names_the_asset_and_the_file(tmp_path):
    fleet = client_of(tmp_path, defaults={"rate": 1000}).fleet
    mqtt.take(fleet, "pump", b'{"velocity_rms": 2}')
    mqtt.take(fleet, "stale", b'{"velocity_rms": 2}', retained=True)
    mqtt.take(fleet, "line 1.a/fan/trend.csv", trend([1, 2, 3]).encode())
    mqtt.take(fleet, "", json.dumps([{"time": START_S, "bearing": name, "rms": 1} for name in "ab"]).encode())
    found = {life.name: len(life) for life in lifeleft.read_store(tmp_path)}
    assert found == {"pump": 1, "line 1.a/fan": 3, "a": 1, "b": 1}
