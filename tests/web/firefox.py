"""Debian's Firefox, which Playwright cannot drive, through its own Marionette protocol."""

import json
import socket
import subprocess
from contextlib import contextmanager

from tests.lab import eventually

PREFERENCES = {
    "marionette.port": 0,  # any that is free
    "network.dns.disabled": True,  # so that it calls on nobody
    "webgl.disabled": True,
}


class Firefox:
    def __init__(self, stream):
        self.stream = stream
        self._receive()  # its greeting
        self.call("NewSession")
        self.call("SetTimeouts", implicit=90_000)

    def _receive(self):
        length = b"".join(iter(lambda: self.stream.read(1) or b":", b":"))
        return json.loads(self.stream.read(int(length)))

    def call(self, command, **arguments):
        message = json.dumps([0, 0, f"WebDriver:{command}", arguments]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        *_, error, result = self._receive()
        assert error is None, error
        return result and result.get("value")

    def find(self, xpath):
        """Waits for it."""
        return next(iter(self.call("FindElement", using="xpath", value=xpath).values()))

    def type(self, xpath, text):
        self.call("ElementSendKeys", id=self.find(xpath), text=text)

    def press(self, name):
        self.call("ElementClick", id=self.find(f"//button[.='{name}']"))

    def shows(self, text):
        self.find(f"//main//*[not(self::script)][text()[contains(., '{text}')]]")

    def evaluate(self, expression):
        return self.call("ExecuteScript", script=f"return {expression}", args=[])

    def settle(self):
        """Until every part is filled and every plot drawn. A part that failed shows an alert."""
        self.find("//*[@id='content'][@aria-busy='false']")
        eventually(lambda: self.evaluate("!document.querySelector('[aria-busy=true], .chart:not(:has(.main-svg))')"))
        assert self.evaluate("document.querySelector('[role=alert]')?.textContent") is None


@contextmanager
def driving(program, profile):
    profile.mkdir()
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in PREFERENCES.items())
    (profile / "user.js").write_text("".join(lines))
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            announced = profile / "MarionetteActivePort"
            port = int(eventually(lambda: announced.exists() and announced.read_text()))
            with socket.create_connection(("127.0.0.1", port), 300) as line, line.makefile("rwb") as stream:
                yield Firefox(stream)
        finally:
            process.terminate()
