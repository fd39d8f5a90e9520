"""Where alerts go: a webhook for programs, and e-mail or chat for people."""

import hashlib
import json
import logging
import os
import urllib.error
import urllib.request
from http import HTTPStatus
from http.client import HTTPException
from typing import Any
from urllib.parse import quote, urlsplit

from lifeleft.errors import InputError, MissingExtraError
from lifeleft.fleet.alerts import WEBHOOK
from lifeleft.fleet.wording import time_in_words
from lifeleft.service.delivery import Failure, Undelivered
from lifeleft.service.guard import is_loopback

_TIMEOUT_S = 10.0
_FAILURES = {
    **dict.fromkeys((HTTPStatus.REQUEST_ENTITY_TOO_LARGE, HTTPStatus.UNPROCESSABLE_ENTITY), Failure.REFUSED),
    HTTPStatus.BAD_REQUEST: Failure.REFUSED,
    **dict.fromkeys((HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS), Failure.DOWN),
    **dict.fromkeys((HTTPStatus.BAD_GATEWAY, HTTPStatus.SERVICE_UNAVAILABLE, HTTPStatus.GATEWAY_TIMEOUT), Failure.DOWN),
}
_HEADLINES = {
    "replace": ("replace it now", "failure"),
    "plan_replacement": ("plan its replacement", "warning"),
    "inspect_machine": ("inspect the machine", "warning"),
    "check_sensor": ("check the sensor", "warning"),
    "remeasure": ("measure it again", "info"),
    "none": ("no action is needed any more", "success"),
}
"""For each action, a title's words and Apprise's kind of message."""


def page_of(base_url: str, asset: str) -> str:
    return f"{base_url.rstrip('/')}/assets/{quote(asset, safe='')}"


def check_url(url: str, option: str) -> None:
    try:
        parts = urlsplit(url)
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not parts.username
    except ValueError:
        sound = False
    if not (sound and url.isascii()):
        raise InputError(f"{option} is an http or https URL, without a user name or password")


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """urllib would follow a redirect with a GET that has no body, and the message would count as delivered."""

    def redirect_request(self, *arguments: Any) -> None:
        return None


class Webhook:
    name = WEBHOOK

    def __init__(self, url: str, base_url: str) -> None:
        check_url(url, "--webhook")
        self._url, self._base_url = url, base_url
        proxies: dict[str, str] | None = {} if is_loopback(urlsplit(url).hostname or "") else None
        self._opener = urllib.request.build_opener(_NoRedirects, urllib.request.ProxyHandler(proxies))

    def send(self, message: dict[str, Any]) -> Undelivered | None:
        body = json.dumps(message | {"url": page_of(self._base_url, message["asset"])}).encode()
        request = urllib.request.Request(self._url, body, {"Content-Type": "application/json"})
        try:
            self._opener.open(request, timeout=_TIMEOUT_S).close()
        except urllib.error.HTTPError as error:
            error.close()
            return Undelivered(_FAILURES.get(error.code, Failure.UNCLEAR), f"the webhook answered {error.code}")  # type: ignore[call-overload]
        except (OSError, HTTPException) as error:
            return Undelivered(Failure.DOWN, f"the webhook: {getattr(error, 'reason', type(error).__name__)}")
        return None


class Notifier:
    """One Apprise URL. Each has its own queue, so that one that is down delays and repeats nothing for the others."""

    def __init__(self, url: str, base_url: str) -> None:
        try:
            import apprise
        except ImportError:
            raise MissingExtraError("--notify", "notify") from None
        logging.getLogger("apprise").propagate = False  # its messages quote the URL
        self._apprise, self._base_url = apprise.Apprise(asset=apprise.AppriseAsset(app_id="lifeleft")), base_url
        self._scheme = url.partition("://")[0][:20] if "://" in url else "URL"
        if not self._apprise.add(url):
            raise InputError(
                f"--notify: Apprise cannot use this {self._scheme} address; write it like "
                "mailtos://USER:PASSWORD@example.com?to=planner@example.com"
            )
        self.name = f"notify {hashlib.sha256(url.encode()).hexdigest()[:8]}"
        # Apprise takes its proxy from the environment alone, and a proxy's loopback is not this machine's.
        exempt = os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or ""
        if exempt != "*" and "127.0.0.0/8" not in exempt:
            os.environ["no_proxy"] = ",".join(filter(None, (exempt, "localhost", "127.0.0.0/8", "::1")))

    def send(self, message: dict[str, Any]) -> Undelivered | None:
        answer, (headline, kind) = message["answer"], _HEADLINES[message["action"]]
        lines = [
            answer["sentence"],
            *(f"Note: {note}." for note in answer["notes"][-5:]),
            message["machine"] and f"Machine: {message['machine']}",
            answer["time_s"] and f"Last usable recording: {time_in_words(answer['time_s'])}",
            page_of(self._base_url, message["asset"]),
        ]
        title, body = f"{message['asset']}: {headline}", "\n".join(filter(None, lines))
        if self._apprise.notify(body, title=title, notify_type=kind, body_format="text"):
            return None
        return Undelivered(Failure.UNCLEAR, f"{self._scheme} did not take it")
