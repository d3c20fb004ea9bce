"""Drives headless Chromium over its DevTools pipe, so that no port is opened and no driver is needed."""

import base64
import json
import os
import socket
import subprocess

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --hide-scrollbars "
    "--disable-component-update --disable-sync --disable-dev-shm-usage --remote-debugging-pipe"
).split()


class Browser:
    def __init__(self, executable, profile):
        self.pipe, theirs = socket.socketpair()
        self.pipe.settimeout(120)
        flags = [*FLAGS, f"--user-data-dir={profile}", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
        # Chromium reads commands from descriptor 3 and answers on 4.
        command = ["sh", "-c", 'exec "$@" 3<&0 4<&0 </dev/null', "sh", executable, *flags, "about:blank"]
        with theirs:
            self.process = subprocess.Popen(command, stdin=theirs)
        self.unread = b""
        self.calls = 0
        self.events = []
        self.session = {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.call("Page.setLifecycleEventsEnabled", enabled=True)
        self.resize(1200, 900)

    def close(self):
        self.pipe.close()
        self.process.wait(60)

    def receive(self):
        while b"\0" not in self.unread:
            more = self.pipe.recv(1 << 20)
            assert more, "Chromium has gone"
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        self.events.append(json.loads(text))
        return self.events[-1]

    def call(self, method, **params):
        self.calls += 1
        self.pipe.sendall(json.dumps({"id": self.calls, "method": method, "params": params, **self.session}).encode())
        self.pipe.sendall(b"\0")
        while (reply := self.receive()).get("id") != self.calls:
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def seen(self, *methods):
        return [event["params"] for event in self.events if event.get("method") in methods]

    def resize(self, width, height):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)

    def open(self, path):
        self.events.clear()
        visit = self.call("Page.navigate", url=path.as_uri())
        assert "errorText" not in visit, visit
        loaded = (visit["loaderId"], "load")
        while not any((event["loaderId"], event["name"]) == loaded for event in self.seen("Page.lifecycleEvent")):
            self.receive()

    def evaluate(self, expression):
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def texts(self, selector):
        return self.evaluate(f"Array.from(document.querySelectorAll({json.dumps(selector)}), (e) => e.textContent)")

    def point(self, selector, index=0):
        """Moves the mouse to the middle of an element."""
        place = self.evaluate(f"""{{
            const element = document.querySelectorAll({json.dumps(selector)})[{index}];
            element.scrollIntoView({{block: "center"}});
            const box = element.getBoundingClientRect();
            ({{x: box.x + box.width / 2, y: box.y + box.height / 2}});
        }}""")
        self.call("Input.dispatchMouseEvent", type="mouseMoved", **place)
        return place

    def click(self, selector, index=0):
        place = self.point(selector, index)
        for action in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=action, button="left", clickCount=1, **place)

    def type(self, selector, text):
        self.click(selector)
        self.evaluate("document.activeElement.select()")
        self.call("Input.insertText", text=text)

    def press(self, *keys):
        codes = {"Tab": 9, "Enter": 13, "ArrowDown": 40}
        for key in keys:
            event = {"key": key, "windowsVirtualKeyCode": codes.get(key, 0)}
            self.call("Input.dispatchKeyEvent", type="keyDown", text="\r" if key == "Enter" else "", **event)
            self.call("Input.dispatchKeyEvent", type="keyUp", **event)

    def screenshot(self, path):
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))
