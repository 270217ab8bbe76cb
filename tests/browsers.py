"""Real browsers for the tests. They open local pages only."""

import contextlib
import functools
import http.server
import os
import shutil
import threading

import pytest

_PROGRAMS = {
    "chromium": ("chromium", "chromium-browser", "google-chrome"),
    "firefox": ("firefox", "firefox-esr"),
}
_CHROMIUM_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
# Playwright's own profile turns off most of the updates and reports. These are the rest.
_FIREFOX_OFF = """
    app.normandy.enabled app.shield.optoutstudies.enabled app.update.auto
    browser.crashReports.unsubmittedCheck.enabled browser.discovery.enabled
    browser.newtabpage.activity-stream.telemetry browser.region.update.enabled
    browser.safebrowsing.downloads.remote.enabled browser.topsites.contile.enabled
    browser.urlbar.quicksuggest.enabled datareporting.healthreport.uploadEnabled
    datareporting.policy.dataSubmissionEnabled dom.push.connection.enabled
    extensions.blocklist.enabled extensions.systemAddon.update.enabled
    extensions.update.enabled media.gmp-manager.updateEnabled
    messaging-system.rsexperimentloader.enabled network.captive-portal-service.enabled
    network.connectivity-service.enabled network.prefetch-next
    security.remote_settings.crlite_filters.enabled
    security.remote_settings.intermediates.enabled toolkit.telemetry.archive.enabled
    toolkit.telemetry.enabled toolkit.telemetry.unified
"""
_FIREFOX_PREFERENCES = {
    **dict.fromkeys(_FIREFOX_OFF.split(), False),
    "browser.region.network.url": "",
    "toolkit.telemetry.server": "",
    # Mozilla's own value for no remote settings. A release heeds it only with the variable below.
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    # Playwright loses track of a page that Back takes from the cache.
    "browser.sessionhistory.max_total_viewers": 0,
    "network.trr.mode": 5,
    # Whatever is left finds no host.
    "network.dns.disabled": True,
}


def launch(playwright, name):
    programs = os.environ.get(name.upper(), name), *_PROGRAMS[name]
    program = next(filter(None, map(shutil.which, programs)), None)
    assert program, f"{name} is not on PATH; run scripts/ensure-{name} or set {name.upper()}"
    if name == "chromium":
        return playwright.chromium.launch(executable_path=program, args=_CHROMIUM_FLAGS)
    # This channel drives an ordinary Firefox, over WebDriver BiDi.
    return playwright.firefox.launch(
        channel="moz-firefox",
        executable_path=program,
        firefox_user_prefs=_FIREFOX_PREFERENCES,
        env={**os.environ, "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"},
    )


@contextlib.contextmanager
def served(folder):
    """The address of a folder, for what a page from the disk may not do."""
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class Watched:
    """A browser whose pages note each script error, and each file that does not load."""

    def __init__(self, browser):
        self._browser, self._contexts, self.errors = browser, [], []

    def new_page(self, **options):
        self._contexts.append(self._browser.new_context(**options))
        page = self._contexts[-1].new_page()
        page.on("pageerror", lambda error: self.errors.append(f"{page.url}: {error}"))
        page.on("requestfailed", self._note_failure)
        return page

    def _note_failure(self, request):
        # Leaving a page aborts what it was still loading.
        if "ABORT" not in request.failure.upper():
            self.errors.append(f"{request.url}: {request.failure}")

    def close(self):
        for page in (page for context in self._contexts for page in context.pages):
            # An answer from the page comes after every error that it has raised.
            page.title()
        for context in self._contexts:
            context.close()
        assert not self.errors, self.errors


@pytest.fixture(scope="session")
def started():
    """Gives a browser by its name, and starts each when it is first needed."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, contextlib.ExitStack() as running:
        yield functools.cache(lambda name: running.enter_context(launch(playwright, name)))


@pytest.fixture
def browser(started, request):
    """Chromium, or each of the two for a test marked `in_both`. A script error fails the test."""
    with contextlib.closing(Watched(started(getattr(request, "param", "chromium")))) as watched:
        yield watched


in_both = pytest.mark.parametrize("browser", list(_PROGRAMS), indirect=True)
