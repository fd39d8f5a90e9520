"""A headless Firefox, driven through Marionette, its built-in remote protocol.

Playwright needs a Firefox of its own making, and its BiDi channel sends commands that the ESR lacks.
"""

import base64
import json
import shutil
import socket
import subprocess
from contextlib import contextmanager

import pytest

from tests.serving import eventually

_PREFERENCES = {
    "marionette.port": 0,
    "network.proxy.type": 0,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
}


class Firefox:
    def __init__(self, stream):
        self._stream = stream
        self._read()  # its greeting
        self.send("NewSession", timeouts={"implicit": 30_000})

    def _read(self):
        size = b"".join(iter(lambda: self._stream.read(1) or b":", b":"))
        return json.loads(self._stream.read(int(size)))

    def send(self, command, **parameters):
        """Any WebDriver command."""
        message = json.dumps([0, 0, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._read()
        assert not error, error
        return result.get("value", result) if isinstance(result, dict) else result

    def goto(self, url):
        self.send("Navigate", url=str(url))

    def evaluate(self, expression):
        return self.send("ExecuteScript", script=f"return {expression}", args=[])

    def find(self, selector):
        """Waits for it."""
        return next(iter(self.send("FindElement", using="css selector", value=selector).values()))

    def text(self, selector):
        return self.send("GetElementText", id=self.find(selector))

    def click(self, selector):
        self.send("ElementClick", id=self.find(selector))

    def type(self, selector, text):
        self.send("ElementSendKeys", id=self.find(selector), text=text)

    def screenshot(self, path):
        path.write_bytes(base64.b64decode(self.send("TakeScreenshot", full=True)))


@contextmanager
def firefox(profile):
    """`profile` is an empty folder."""
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("Firefox is not on PATH")
    (profile / "user.js").write_text(
        "".join(f'user_pref("{name}", {json.dumps(value)});\n' for name, value in _PREFERENCES.items())
    )
    words, announced = [program, "--headless", "--marionette", "--profile", profile], profile / "MarionetteActivePort"
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            port = eventually(lambda: announced.exists() and announced.read_text())
            with socket.create_connection(("127.0.0.1", int(port)), timeout=60) as link, link.makefile("rwb") as stream:
                yield Firefox(stream)
        finally:
            process.kill()
