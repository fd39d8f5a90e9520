"""Who is told what, on mock receivers on loopback."""

import email
import email.policy
import json
import socketserver
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from lifeleft.fleet.alerts import Herald
from lifeleft.fleet.board import Board
from lifeleft.fleet.following import Follower
from lifeleft.fleet.store import messages
from lifeleft.service import app, delivery, jobs
from lifeleft.service.channels import Notifier, Webhook
from tests.serving import START_S, client_of, eventually, levels, post_table, trend

FAILING = levels(200, 200)
HOUR_S, BASE = 3600, "https://plant.test/lifeleft"


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(jobs, "FOLLOW_EVERY_S", 0.02)
    monkeypatch.setattr(delivery, "FIRST_WAIT_S", 0.01)
    monkeypatch.setenv("no_proxy", "")


@pytest.fixture
def plant(tmp_path, monkeypatch):
    """A client, and `told(hours)`, which moves the clock on and gives the actions that people are then told of."""
    clock, boards = [time.time()], []
    monkeypatch.setattr(time, "time", lambda: clock[0])
    monkeypatch.setattr(app, "Board", lambda follower: boards.append(Board(follower)) or boards[0])
    client = client_of(tmp_path)
    herald, follower = Herald(boards[0], ["people"]), Follower(client.fleet)

    def told(hours=0):
        clock[0] += hours * HOUR_S
        for asset in follower.due():
            follower.catch_up(asset)
        herald.announce()
        found = messages.waiting(client.fleet.database, "people", 100)
        for each in found:
            messages.remove(client.fleet.database, each["id"])
        return [each["action"] for each in found]

    return client, told


@contextmanager
def running(server):
    with server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server.server_address[1]
        server.shutdown()


def receiver(heard, status_of=lambda message: 200):
    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            heard.extend([message] if (status := status_of(message)) == 200 else [])
            self.send_response(status)
            self.end_headers()

    return running(HTTPServer(("127.0.0.1", 0), Receiver))


def mail_server(heard):
    class Session(socketserver.StreamRequestHandler):
        def handle(self):
            self.wfile.write(b"220 mock\r\n")
            for line in self.rfile:
                if line.upper().startswith(b"DATA"):
                    self.wfile.write(b"354 go on\r\n")
                    text = b"".join(iter(self.rfile.readline, b".\r\n"))
                    heard.append(email.message_from_bytes(text, policy=email.policy.default))
                self.wfile.write(b"221 bye\r\n" if line.upper().startswith(b"QUIT") else b"250 ok\r\n")

    return running(socketserver.TCPServer(("127.0.0.1", 0), Session))


def test_people_hear_once_of_each_new_action(plant):
    client, told = plant
    post_table(client, "pump", trend(FAILING[:200]))
    assert told() == []
    post_table(client, "pump", trend(FAILING))
    assert (told(), told()) == (["replace"], [])
    client.put("/api/assets/pump", json={"horizon": "7d"})
    assert told() == []
    client.post("/api/assets/pump/events", json={"event": "replaced", "time": START_S + 500 * HOUR_S})
    assert (told(), told(hours=1000)) == (["none"], [])


def test_a_shelved_alarm_is_told_again_when_its_time_is_up(plant):
    client, told = plant
    post_table(client, "pump", trend(FAILING))
    told()
    client.put("/api/assets/pump/shelf", json={"until": time.time() + 48 * HOUR_S})
    assert (told(hours=47), told(hours=2), told(hours=1)) == ([], ["replace"], [])


@pytest.mark.parametrize("logs_while_stopped", [True, False])
def test_a_weekends_stop_alerts_nobody_and_a_silent_sensor_does(plant, logs_while_stopped):
    client, told = plant
    hours = np.arange(3 * 168 + 48)
    working = hours % 168 < 108
    rows = np.array(trend(levels(len(hours)) * np.where(working, 1, 0.02)).splitlines(keepends=True))
    for start in range(0, len(hours), 12):
        if working[start] or logs_while_stopped:
            post_table(client, "pump", "".join([rows[0], *rows[1 + start : 13 + start]]))
            assert told(hours=2) == []
        else:
            assert told(hours=12) == []
    assert told(hours=4) == ["check_sensor"] * logs_while_stopped
    assert told(hours=100) == ["check_sensor"] * (not logs_while_stopped)
    assert "nothing has arrived" in client.get("/api/assets/pump").json()["notes"][-1]
    post_table(client, "pump", trend(levels(2), start_s=START_S + 650 * HOUR_S))
    assert told() == ["none"]


@pytest.mark.parametrize(
    ("every_h", "offsets_h"),
    [(24, np.arange(24)), (168, np.arange(168)), (720, np.array([0, 0.02]))],
    ids=["a daily gateway", "a weekly export", "a route with two readings a visit"],
)
def test_recordings_that_come_in_batches_alert_nobody_until_they_stop(plant, every_h, offsets_h):
    client, told = plant
    for batch in range(10):
        times_s, values = START_S + HOUR_S * (batch * every_h + offsets_h), levels(len(offsets_h), seed=batch)
        rows = [{"time": time_s, "rms": value} for time_s, value in zip(times_s.tolist(), values, strict=True)]
        client.post("/api/assets/pump/recordings", json=rows).raise_for_status()
        assert told() + told(hours=every_h) == []
    assert told(hours=2.1 * every_h) == ["check_sensor"]


def test_a_frozen_sensor_and_a_declared_silence_are_told(plant):
    client, told = plant
    post_table(client, "frozen", trend([*levels(200), *[1.0] * 100]))
    assert told() == ["check_sensor"]
    client.put("/api/assets/pump", json={"silence": "30min"})
    post_table(client, "pump", trend(levels(20)))
    assert (told(hours=0.4), told(hours=0.2)) == ([], ["check_sensor"])


def test_e_mail_and_chat_get_the_answer_as_text_with_a_link(tmp_path):
    mails, chats = [], []
    with mail_server(mails) as mail_port, receiver(chats) as chat_port:
        urls = f"mailto://127.0.0.1:{mail_port}?from=a@plant.test&to=b@plant.test", f"json://127.0.0.1:{chat_port}"
        with client_of(tmp_path, channels=[Notifier(url, BASE) for url in urls]) as client:
            post_table(client, "P-1/<b>DE", trend(FAILING))
            sentence = client.get("/api/assets/P-1/<b>DE").json()["sentence"]
            eventually(lambda: mails and chats)
    assert mails[0]["Subject"] == chats[0]["title"] == "P-1/<b>DE: replace it now"
    for text in (mails[0].get_body(["plain"]).get_content(), chats[0]["message"]):
        assert sentence in text
        assert f"{BASE}/assets/P-1%2F%3Cb%3EDE" in text


@pytest.mark.parametrize(("kind", "status"), [("http", 400), ("http", 500), ("json", 400)])
def test_a_message_that_is_refused_for_good_blocks_no_other(tmp_path, monkeypatch, kind, status):
    heard, proxied = [], []
    with receiver(heard, lambda each: status if "bad" in str(each) else 200) as port, receiver(proxied) as proxy:
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy}")
        channel = (Webhook if kind == "http" else Notifier)(f"{kind}://127.0.0.1:{port}/", BASE)
        client = client_of(tmp_path, channels=[channel])
        answer = {"sentence": "", "notes": [], "time_s": None}
        for name in ("bad 1", "bad 2", "fan", "pump"):
            message = {"asset": name, "machine": None, "action": "replace", "answer": answer}
            messages.post(client.fleet.database, channel.name, message)
        with client:
            eventually(lambda: len(heard) == 2 and client.get("/health").json().get("problems") == 2)
            assert client.get("/health").json()["undelivered"] == 0
    assert ["fan" in str(heard[0]), "pump" in str(heard[1]), proxied] == [True, True, []]


@pytest.mark.parametrize(
    "words",
    [
        ("--notify", "nonsense://secret"),
        ("--mqtt", "http://secret"),
        ("--keep-raw", "soon"),
        ("--read-token", "a-long-enough-secret"),
    ],
    ids=lambda words: words[0],
)
def test_a_bad_option_is_refused_without_its_secret(run, tmp_path, words):
    assert "secret" not in run("serve", "--store", tmp_path / "store", "--port", 0, *words, status=2).stderr
    assert not (tmp_path / "store").exists()
