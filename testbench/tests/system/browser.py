"""Drives headless Chromium through its DevTools pipe, on a local file. It opens no port."""
import base64
import fcntl
import json
import os
import select
import subprocess


class Browser:
    def __init__(self, profile, width=1440, height=1000):
        their_input, self.output = os.pipe()
        self.input, their_output = os.pipe()

        def move_pipes():  # Chromium reads descriptor 3 and writes 4
            spare = [fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 10) for end in (their_input, their_output)]
            os.dup2(spare[0], 3)
            os.dup2(spare[1], 4)

        flags = [
            "--headless",
            "--remote-debugging-pipe",
            "--disable-gpu",
            "--disable-dev-shm-usage",
            "--no-first-run",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-extensions",
            "--host-resolver-rules=MAP * ~NOTFOUND",
            "--no-proxy-server",
            "--hide-scrollbars",
            # Its sandbox cannot start as root or in most containers, and the page is our own.
            "--no-sandbox",
            f"--user-data-dir={profile}",
        ]
        self.process = subprocess.Popen(
            ["chromium", *flags, "about:blank"],
            preexec_fn=move_pipes,
            close_fds=False,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        os.close(their_input)
        os.close(their_output)
        self.unread, self.serial, self.events, self.session = b"", 0, [], {}
        target = self.send("Target.createTarget", url="about:blank")["targetId"]
        self.session = self.send("Target.attachToTarget", targetId=target, flatten=True)
        for domain in "Page", "Runtime", "Log", "Network":
            self.send(f"{domain}.enable")
        self.resize(width, height)

    def close(self):
        self.process.terminate()
        self.process.wait()
        os.close(self.input)
        os.close(self.output)

    def receive(self):
        while b"\0" not in self.unread:
            piece = select.select([self.input], [], [], 180)[0] and os.read(self.input, 1 << 20)
            if not piece:
                raise RuntimeError("Chromium stopped answering")
            self.unread += piece
        text, _, self.unread = self.unread.partition(b"\0")
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def send(self, method, **params):
        self.serial += 1
        request = {"id": self.serial, "method": method, "params": params, **self.session}
        os.write(self.output, json.dumps(request).encode() + b"\0")
        while (answer := self.receive()).get("id") != self.serial:
            pass
        if "error" in answer:
            raise RuntimeError(f"{method}: {answer['error']}")
        return answer["result"]

    def resize(self, width, height):
        self.send(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=height,
            deviceScaleFactor=1,
            mobile=False,
        )

    def open(self, path):
        self.load("Page.navigate", url=path.as_uri())

    def load(self, method, **params):
        self.events.clear()
        self.send(method, **params)
        while not any(event["method"] == "Page.loadEventFired" for event in self.events):
            self.receive()

    def leave_and_go_back(self):
        history = self.send("Page.getNavigationHistory")
        self.load("Page.navigate", url="data:text/html,elsewhere")
        self.load("Page.navigateToHistoryEntry", entryId=history["entries"][history["currentIndex"]]["id"])

    def evaluate(self, expression):
        answer = self.send("Runtime.evaluate", expression=expression, returnByValue=True)
        if "exceptionDetails" in answer:
            raise RuntimeError(f"{expression}: {answer['result'].get('description')}")
        return answer["result"].get("value")

    def texts(self, selector):
        return self.evaluate(
            f"[...document.querySelectorAll({json.dumps(selector)})].map(e => e.textContent)"
        )

    def text(self, selector):
        return self.texts(selector)[0]

    def click(self, selector, x=0.5, y=0.5, holding=""):
        """Mouse-clicks the first match whose text holds `holding`, at these fractions of its size."""
        place = self.evaluate(
            f"""{{
            const element = [...document.querySelectorAll({json.dumps(selector)})]
                .find(each => each.textContent.includes({json.dumps(holding)}));
            element.scrollIntoView({{block: 'center'}});
            const box = element.getBoundingClientRect();
            ({{x: box.x + {x} * box.width, y: box.y + {y} * box.height}})
        }}"""
        )
        self.send("Input.dispatchMouseEvent", type="mouseMoved", **place)
        for kind in "mousePressed", "mouseReleased":
            self.send("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **place)

    def screenshot(self):
        return base64.b64decode(self.send("Page.captureScreenshot")["data"])

    def complaints(self):
        """Exceptions, console messages and requests for anything but the page, since opening."""
        self.evaluate("0")
        noisy = (
            "Runtime.exceptionThrown",
            "Runtime.consoleAPICalled",
            "Log.entryAdded",
            "Page.javascriptDialogOpening",
        )
        return [
            event
            for event in self.events
            if event["method"] in noisy
            or (
                event["method"] == "Network.requestWillBeSent"
                and event["params"].get("type") != "Document"
                and not event["params"]["request"]["url"].startswith("data:")
            )
        ]
