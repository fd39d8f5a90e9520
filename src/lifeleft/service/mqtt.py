"""Taking recordings from an MQTT broker. A message is acknowledged only once it is on the disk."""

import logging
import secrets
import threading
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from lifeleft.errors import InputError, MissingExtraError, StoreError
from lifeleft.fleet import intake
from lifeleft.fleet.changes import Fleet
from lifeleft.fleet.store import assets, messages
from lifeleft.fleet.wording import with_settings_named
from lifeleft.reading import formats
from lifeleft.service.guard import MAX_BODY_BYTES

USUAL_PREFIX = "lifeleft"
_PORTS = {"mqtt": 1883, "mqtts": 8883}
_KEEPALIVE_S = 60  # longer than the largest message takes to store
_SESSION = "mqtt client"


class Broker(NamedTuple):
    host: str
    port: int
    tls: bool
    user: str | None
    password: str | None
    prefix: str

    @classmethod
    def parse(cls, url: str) -> "Broker":
        try:
            import paho.mqtt.client  # noqa: F401
        except ImportError:
            raise MissingExtraError("--mqtt", "mqtt") from None
        try:
            parts = urlsplit(url)
            prefix = unquote(parts.path).strip("/") or USUAL_PREFIX
            if parts.scheme in _PORTS and parts.hostname and not {"+", "#"} & set(prefix):
                user, password = (each and unquote(each) for each in (parts.username, parts.password))
                port = parts.port or _PORTS[parts.scheme]
                return cls(parts.hostname, port, parts.scheme == "mqtts", user, password, prefix)
        except ValueError:
            pass
        raise InputError("--mqtt is mqtt://[USER:PASSWORD@]HOST[:PORT][/PREFIX], or mqtts:// for TLS")

    def __repr__(self) -> str:
        return f"the MQTT broker at {self.host} port {self.port}"


def listen(fleet: Fleet, broker: Broker, stop: threading.Event) -> None:
    """Until the connection is lost. The session lasts, so the broker sends again whatever was not acknowledged."""
    from paho.mqtt.client import CallbackAPIVersion, Client

    client = Client(CallbackAPIVersion.VERSION2, _client_id(fleet), clean_session=False, manual_ack=True)
    inbox: list[Any] = []
    refusals: list[object] = []

    def on_connect(client: Client, userdata: Any, flags: Any, reason: Any, properties: Any) -> None:
        if reason.is_failure:
            refusals.append(reason)
        else:
            client.subscribe(f"{broker.prefix}/#", qos=1)

    client.on_connect = on_connect
    client.on_subscribe = lambda *given: refusals.extend(reason for reason in given[3] if reason.is_failure)
    client.on_message = lambda *given: inbox.append(given[2])
    client.username_pw_set(broker.user, broker.password)
    if broker.tls:
        client.tls_set()
    try:
        client.connect(broker.host, broker.port, _KEEPALIVE_S)
    except OSError as error:
        raise ConnectionError(f"{broker} cannot be reached ({error.strerror or error})") from None
    try:
        while not stop.is_set():
            lost = client.loop(timeout=0.2)
            if refusals or lost:
                raise ConnectionError(f"{broker} {f'refused: {refusals[0]}' if refusals else 'was lost'}")
            while inbox:
                message = inbox.pop(0)
                take(fleet, message.topic.removeprefix(broker.prefix).lstrip("/"), message.payload, message.retain)
                client.ack(message.mid, message.qos)
    finally:
        client.disconnect()


def _client_id(fleet: Fleet) -> str:
    """The broker knows the session by it, so it stays with the store."""
    if not (known := assets.fact(fleet.database, _SESSION)):
        assets.put_fact(fleet.database, _SESSION, known := f"lifeleft{secrets.token_hex(6)}")
    return str(known)


def take(fleet: Fleet, topic: str, payload: bytes, retained: bool = False) -> None:
    """ASSET has JSON, ASSET/NAME.csv a file, and NAME.csv or no topic at all a fleet's table.

    A message that can never be stored is listed. A failure of the store is raised, and it then comes again.
    """
    folder, _, last = topic.rpartition("/")
    suffix = formats.suffix_of(last)
    name, file_name = (folder, last) if suffix and suffix in formats.READERS else (topic, None)
    try:
        if not payload:  # how a retained message is cleared
            return
        if len(payload) > MAX_BODY_BYTES:
            raise InputError(f"it is over the limit of {MAX_BODY_BYTES >> 20} MB; split it")
        options, sent = fleet.setup(fleet.entry(name) if name else None).options, intake.Sent()
        arrivals = (
            intake.from_file(payload, file_name, options, sent)
            if file_name
            else intake.from_json(payload, options, sent)
        )
        if not name:
            if refusal := intake.refusal_of(intake.accept_all(fleet, arrivals)):
                raise refusal
        elif (arrival := intake.only(arrivals)).timed or not retained:  # else it is of some unknown earlier time
            fleet.accept(name, arrival)
    except StoreError:
        raise
    except Exception as error:  # if it came again it would fail again, and hold up all behind it
        cause = with_settings_named(str(error))
        expected = isinstance(error, InputError)
        logging.getLogger("lifeleft").warning("Not taken from MQTT: %r: %s", topic, cause, exc_info=not expected)
        messages.list_problem(fleet.database, "mqtt", topic[:300], cause)
