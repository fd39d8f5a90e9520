"""Services in threads of this process, which start in a moment, and a browser in Berlin."""

import asyncio
import socket
import threading
from contextlib import ExitStack, contextmanager
from urllib.parse import quote

import httpx
import pytest
import uvicorn

from lifeleft.fleet.changes import Fleet
from lifeleft.service.app import create_app
from tests.serving import levels, post_table, trend


class Service(httpx.Client):
    paused = False
    """While set, requests are accepted and not answered, as by a process that is stopped."""

    def add(self, name, steady=120, growing=0, seed=0, **settings):
        """With made-up hourly levels, which reach `critical` if they grow for 60 hours. Gives its page's address."""
        self.put(f"/api/assets/{quote(name, safe='')}", json=settings).raise_for_status()
        if steady:
            post_table(self, quote(name, safe=""), trend(levels(steady, growing, seed))).raise_for_status()
        self.asset(name)
        return self.address(f"/assets/{quote(name, safe='')}")

    def asset(self, name, more=""):
        return self.get(f"/api/assets/{quote(name, safe='')}{more}").raise_for_status().json()

    def address(self, path="/"):
        return str(self.base_url.join(path))


@contextmanager
def started(folder, **options):
    app = create_app(Fleet(folder), **options)

    async def pausable(scope, receive, send):
        while client.paused:
            await asyncio.sleep(0.02)
        await app(scope, receive, send)

    server = uvicorn.Server(uvicorn.Config(pausable, log_level="warning"))
    headers = {"Authorization": f"Bearer {options['token']}"} if "token" in options else {}
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        Service(
            base_url=f"http://127.0.0.1:{listener.getsockname()[1]}", headers=headers, timeout=120, trust_env=False
        ) as client,
    ):
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        (thread := threading.Thread(target=server.run, args=([listener],))).start()
        try:
            yield client
        finally:
            client.paused, server.should_exit = False, True
            thread.join()


@pytest.fixture(scope="package")
def service(tmp_path_factory):
    """Shared, so each test names its own bearings."""
    with started(tmp_path_factory.mktemp("store")) as client:
        yield client


@pytest.fixture
def start(tmp_path_factory):
    """Starts an empty service of the test's own."""
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(started(tmp_path_factory.mktemp("store"), **options))


@pytest.fixture
def charted(page):
    """A page in Berlin's time zone."""
    session = page.context.new_cdp_session(page)
    session.send("Emulation.setTimezoneOverride", {"timezoneId": "Europe/Berlin"})
    session.send("Emulation.setLocaleOverride", {"locale": "en-GB"})
    page.set_default_timeout(30_000)
    return page


@pytest.fixture
def tab(charted):
    """The same with its charts left blank, which would take most of a test's time."""
    charted.route("**/{plotly,page}.js", lambda route: route.fulfill(body="", content_type="text/javascript"))
    return charted
