"""Firefox, driven over WebDriver BiDi on loopback. Playwright needs commands that Debian's release lacks."""

import itertools
import json
import subprocess
import time
from contextlib import closing, contextmanager

import websocket

_OFFLINE = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
}


class Firefox:
    def __init__(self, connection):
        self._connection, self._numbers = connection, itertools.count()
        self.complaints = []
        """What the pages logged, which includes their errors."""
        self.send("session.new", capabilities={})
        self.send("session.subscribe", events=["log.entryAdded"])
        self.tab = self.send("browsingContext.create", type="tab")["context"]
        self.send("browsingContext.setViewport", context=self.tab, viewport={"width": 530, "height": 850})

    def send(self, method, **params):
        self._connection.send(json.dumps({"id": next(self._numbers), "method": method, "params": params}))
        while (message := json.loads(self._connection.recv()))["type"] == "event":
            self.complaints.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    def evaluate(self, path, function):
        """What a JavaScript function returns in the page at this path."""
        self.send("browsingContext.navigate", context=self.tab, url=path.as_uri(), wait="complete")
        expression = f"({function})().then(JSON.stringify)"
        outcome = self.send("script.evaluate", expression=expression, target={"context": self.tab}, awaitPromise=True)
        assert outcome["type"] == "success", outcome
        return json.loads(outcome["result"]["value"])


@contextmanager
def running(program, profile):
    preferences = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in _OFFLINE.items())
    (profile / "user.js").write_text("".join(preferences))
    command = [program, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port=0", "about:blank"]
    with subprocess.Popen(command, env={"HOME": str(profile)}, stderr=subprocess.DEVNULL) as process:
        try:
            announcement, deadline = profile / "WebDriverBiDiServer.json", time.monotonic() + 120
            while not (announcement.exists() and announcement.stat().st_size):
                assert process.poll() is None, "Firefox ended"
                assert time.monotonic() < deadline, "Firefox did not start"
                time.sleep(0.1)
            url = f"ws://127.0.0.1:{json.loads(announcement.read_text())['ws_port']}/session"
            with closing(websocket.create_connection(url, 120, suppress_origin=True, http_no_proxy=["*"])) as link:
                yield Firefox(link)
        finally:
            process.terminate()
