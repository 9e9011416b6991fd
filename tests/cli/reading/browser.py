"""Drives headless Chromium through its DevTools pipe."""

import base64
import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path
from typing import Any

TIMEOUT_SECONDS = 60
FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--hide-scrollbars",
    "--no-first-run",
]


class Browser:
    def __init__(self, profile: Path) -> None:
        program = os.environ.get("CHROMIUM") or shutil.which("chromium")
        if not program:
            sys.exit("install chromium, or name it in CHROMIUM")
        flags = [*FLAGS, f"--user-data-dir={profile}"]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")
        self.pipe, far_end = socket.socketpair()
        self.pipe.settimeout(TIMEOUT_SECONDS)
        # It reads commands from descriptor 3, and answers on 4.
        command = ["sh", "-c", 'exec "$@" 3<&0 4<&0 </dev/null', "sh", program, *flags]
        with far_end, profile.with_suffix(".log").open("w") as log:
            self.process = subprocess.Popen(command, stdin=far_end.fileno(), stdout=log, stderr=log)
        self.unread = b""
        self.events: list[Any] = []
        self.calls = 0
        self.session: dict[str, str] = {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")

    def close(self) -> None:
        self.pipe.close()
        self.process.wait(TIMEOUT_SECONDS)

    def receive(self) -> Any:
        while b"\0" not in self.unread:
            more = self.pipe.recv(1 << 20)
            assert more, "Chromium ended"
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method: str, **params: Any) -> Any:
        self.calls += 1
        request = {"id": self.calls, "method": method, "params": params, **self.session}
        self.pipe.sendall(json.dumps(request).encode() + b"\0")
        while (answer := self.receive()).get("id") != self.calls:
            pass
        assert "error" not in answer, answer
        return answer["result"]

    def seen(self, method: str) -> list[Any]:
        return [event["params"] for event in self.events if event["method"] == method]

    def open(self, page: Path, width: int, scheme: str) -> None:
        size = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.call("Emulation.setEmulatedMedia", features=features)
        self.events.clear()
        self.call("Page.navigate", url=page.as_uri())
        while not self.seen("Page.loadEventFired"):
            self.receive()

    def evaluate(self, expression: str) -> Any:
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def texts(self, selector: str) -> list[str]:
        nodes = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return list(self.evaluate(f"{nodes}.map(node => node.textContent)"))

    def point_at(self, selector: str, text: str = "") -> Any:
        """Moves the pointer to the middle of the first match whose text starts so."""
        place = self.evaluate(f"""{{
            const node = [...document.querySelectorAll({json.dumps(selector)})]
                .find(node => node.textContent.startsWith({json.dumps(text)}));
            node.scrollIntoView({{block: "center"}});
            const box = node.getBoundingClientRect();
            ({{x: box.x + box.width / 2, y: box.y + box.height / 2}});
        }}""")
        self.call("Input.dispatchMouseEvent", type="mouseMoved", **place)
        return place

    def click(self, selector: str, text: str = "") -> None:
        place = self.point_at(selector, text)
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **place)

    def choose(self, selector: str, value: str) -> None:
        self.evaluate(f"""{{
            const node = document.querySelector({json.dumps(selector)});
            node.value = {json.dumps(value)};
            node.dispatchEvent(new Event("change"));
        }}""")

    def screenshot(self, path: Path) -> None:
        whole = self.call("Page.getLayoutMetrics")["cssContentSize"]
        clip = {**whole, "scale": 1}
        image = self.call("Page.captureScreenshot", clip=clip, captureBeyondViewport=True)
        path.write_bytes(base64.b64decode(image["data"]))
