"""A tab of Chromium or of Firefox, with the same few actions. Each acts in the tab's frame, if it has one.

Playwright needs a Firefox of its own making, so the stock one is driven over WebDriver BiDi.
"""

import contextlib
import itertools
import json
import os
import re
import shutil
import subprocess

from browser import EXECUTABLES, FLAGS, PATIENCE_MS
from harness import eventually
from loopback import Loopback
from playwright.sync_api import Error
from space import HUB, SPACE
from websockets.sync.client import connect

# WebDriver's code for the key.
CONTROL = "\ue009"
NETWORK_FEATURES = "HttpsUpgrades,MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,PreconnectToSearch"


class NotReady(Exception):
    """The page is being replaced, or the script threw."""


class Tab:
    def evaluate(self, expression):
        """The expression's value, which must be JSON."""
        raise NotImplementedError

    def wait_for(self, expression):
        """Waits until the page has loaded and the expression is true."""

        def value():
            with contextlib.suppress(NotReady):
                return self.evaluate(f"document.readyState === 'complete' && ({expression})")

        try:
            return eventually(value, PATIENCE_MS / 1000)
        except AssertionError as error:
            shown = self.evaluate("`${location.href}\\n${document.body.innerText}`")
            raise AssertionError(f"never true: {expression}\nat {shown}") from error

    def wait_for_text(self, selector, text):
        self.wait_for(f"{find(selector)}.textContent.includes({json.dumps(text)})")

    def wait_until_usable(self, selector):
        self.wait_for(f"{find(selector)}.matches(':not(:disabled, [aria-disabled])')")


def find(selector):
    return f"document.querySelector({json.dumps(selector)})"


def find_executable(variable, names):
    return os.environ.get(variable) or next(filter(None, map(shutil.which, names)), None)


class ChromiumTab(Tab):
    def __init__(self, page):
        self.page, self.downloads = page, []
        page.set_default_timeout(PATIENCE_MS)
        page.on("download", lambda download: self.downloads.append(download))

    def goto(self, url):
        self.page.goto(url)

    def reload(self):
        self.page.reload()

    def evaluate(self, expression):
        try:
            return self.page.frames[-1].evaluate(expression)
        except Error as error:
            raise NotReady(error) from error

    def click(self, selector, with_control=False):
        self.wait_until_usable(selector)
        self.page.frames[-1].locator(selector).first.click(modifiers=["Control"] if with_control else [])

    def type(self, text):
        self.page.keyboard.type(text)

    def paste(self):
        self.page.keyboard.press("Control+v")

    def downloaded(self):
        """The name and the bytes of the tab's download."""
        download = self.downloads[0] if self.downloads else self.page.wait_for_event("download")
        return download.suggested_filename, download.path().read_bytes()


@contextlib.contextmanager
def chromium_tabs(playwright, frames_have_storage=True):
    """Yields a function that opens a tab with no cookies, for a `with` block."""
    rules = f"MAP {HUB} 127.0.0.1, MAP {SPACE} 127.0.0.1, MAP * ~NOTFOUND"
    # Playwright's own way to accept a certificate does not cover downloads.
    flags = [*FLAGS, f"--host-resolver-rules={rules}", "--no-proxy-server", "--ignore-certificate-errors"]
    if frames_have_storage:
        # This replaces Playwright's list, which turns off the partitioned storage that users' browsers have.
        flags.append(f"--disable-features={NETWORK_FEATURES}")
    options = {"executable_path": find_executable("CHROMIUM", EXECUTABLES), "args": flags}

    @contextlib.contextmanager
    def open_tab():
        # A context is incognito, and so blocks third-party cookies.
        with chromium.new_context() as context:
            yield ChromiumTab(context.new_page())

    with playwright.chromium.launch(**options) as chromium:
        yield open_tab


class Bidi:
    """A WebDriver BiDi session."""

    def __init__(self, socket):
        self.socket, self.ids = socket, itertools.count()
        self.send("session.new", capabilities={"alwaysMatch": {"acceptInsecureCerts": True}})

    def send(self, method, **parameters):
        number = next(self.ids)
        self.socket.send(json.dumps({"id": number, "method": method, "params": parameters}))
        while (reply := json.loads(self.socket.recv(60))).get("id") != number:
            pass
        if reply["type"] == "error":
            raise NotReady(f"{method}: {reply['error']}: {reply['message']}")
        return reply["result"]


class FirefoxTab(Tab):
    def __init__(self, bidi, user_context, downloads):
        self.send, self.downloads = bidi.send, downloads
        self.top = self.send("browsingContext.create", type="tab", userContext=user_context)["context"]

    def frame(self):
        [top] = self.send("browsingContext.getTree", root=self.top)["contexts"]
        return top["children"][0]["context"] if top["children"] else self.top

    def goto(self, url):
        self.send("browsingContext.navigate", context=self.top, url=url, wait="complete")

    def reload(self):
        self.send("browsingContext.reload", context=self.top, wait="complete")

    def run(self, expression):
        reply = self.send(
            "script.evaluate", expression=expression, target={"context": self.frame()}, awaitPromise=True
        )
        if reply["type"] != "success":
            raise NotReady(reply["exceptionDetails"]["text"])
        return reply["result"]

    def evaluate(self, expression):
        return json.loads(
            self.run(f"(async () => JSON.stringify((await ({expression})) ?? null))()")["value"]
        )

    def perform(self, *sources):
        self.send("input.performActions", context=self.frame(), actions=sources)

    def click(self, selector, with_control=False):
        self.wait_until_usable(selector)
        self.run(f"{find(selector)}.scrollIntoView({{block: 'center'}})")
        origin = {"type": "element", "element": {"sharedId": self.run(find(selector))["sharedId"]}}
        actions = [{"type": "pointerMove", "x": 0, "y": 0, "origin": origin}]
        actions += [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        if with_control:
            self.perform(keys(("keyDown", CONTROL)))
        self.perform({"type": "pointer", "id": "mouse", "actions": actions})
        if with_control:
            self.perform(keys(("keyUp", CONTROL)))

    def type(self, text):
        self.perform(keys(*[(kind, letter) for letter in text for kind in ("keyDown", "keyUp")]))

    def paste(self):
        self.perform(keys(("keyDown", CONTROL), ("keyDown", "v"), ("keyUp", "v"), ("keyUp", CONTROL)))

    def downloaded(self):
        def finished():
            # Firefox writes to a `.part` file, beside an empty one of the final name.
            files = list(self.downloads.iterdir())
            with contextlib.suppress(FileNotFoundError):
                return len(files) == 1 and files[0].suffix != ".part" and files[0].stat().st_size and files[0]

        file = eventually(finished, PATIENCE_MS / 1000)
        return file.name, file.read_bytes()


def keys(*actions):
    return {
        "type": "key",
        "id": "keyboard",
        "actions": [{"type": kind, "value": key} for kind, key in actions],
    }


class DeadEnd(Loopback):
    """A proxy that refuses everything."""

    def reply_to(self, handler):
        return 403, b""


def firefox_preferences(dead_end, downloads):
    return {
        # Total Cookie Protection is Firefox's default, which its settings for automation would turn off.
        "network.cookie.cookieBehavior": 5,
        "browser.contentblocking.category": "custom",
        "browser.download.folderList": 2,
        "browser.download.dir": str(downloads),
        "browser.download.alwaysOpenPanel": False,
        "network.dns.localDomains": f"{HUB},{SPACE}",
        # Whatever Firefox asks of any other host goes to the dead end.
        "network.proxy.type": 1,
        "network.proxy.no_proxies_on": f"{HUB},{SPACE}",
        "network.proxy.http": "127.0.0.1",
        "network.proxy.http_port": dead_end.server_port,
        "network.proxy.ssl": "127.0.0.1",
        "network.proxy.ssl_port": dead_end.server_port,
        "network.proxy.allow_bypass": False,
        "network.proxy.failover_direct": False,
        # These would look names up without the proxy.
        "network.trr.mode": 5,
        "network.dns.disablePrefetch": True,
        "network.dns.native_https_query": False,
        "network.connectivity-service.enabled": False,
    }


@contextlib.contextmanager
def run_firefox(folder, preferences):
    """Yields the address of its WebDriver BiDi."""
    executable = find_executable("FIREFOX", ["firefox-esr", "firefox"])
    assert executable, "these tests need Firefox: install firefox-esr, or name another in FIREFOX"
    profile, log = folder / "profile", folder / "firefox.log"
    profile.mkdir()
    lines = [f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in preferences.items()]
    (profile / "user.js").write_text("".join(lines))
    command = [executable, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port=0"]
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "MOZ_CRASHREPORTER_DISABLE": "1"}
    with log.open("w") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, env=environment)

    def address():
        assert process.poll() is None, log.read_text()
        return re.search(r"WebDriver BiDi listening on (ws://\S+)\n", log.read_text())

    try:
        yield eventually(address, 60)[1]
    finally:
        process.terminate()
        process.wait(60)


@contextlib.contextmanager
def firefox_tabs(folder):
    """As `chromium_tabs`."""
    downloads = folder / "downloads"

    @contextlib.contextmanager
    def open_tab():
        downloads.mkdir(exist_ok=True)
        user_context = bidi.send("browser.createUserContext")["userContext"]
        try:
            yield FirefoxTab(bidi, user_context, downloads)
        finally:
            bidi.send("browser.removeUserContext", userContext=user_context)
            shutil.rmtree(downloads)

    with (
        DeadEnd() as dead_end,
        run_firefox(folder, firefox_preferences(dead_end, downloads)) as address,
        connect(f"{address}/session", proxy=None, open_timeout=60) as socket,
    ):
        bidi = Bidi(socket)
        yield open_tab
