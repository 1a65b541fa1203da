"""A report in a real browser."""

import os
import shutil
import subprocess
from contextlib import contextmanager

from conftest import unavailable
from playwright.sync_api import sync_playwright


def program(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    return found or unavailable(f"{names[0]} is not installed")


@contextmanager
def chromium():
    path = program("chromium", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--enable-unsafe-swiftshader"])


@contextmanager
def firefox():
    """The stock build, in a window on a screen of its own, since it has no WebGL when headless."""
    path, server = program("firefox-esr", "firefox"), program("Xvfb")
    command = [server, "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1600x1200x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as screen:
        try:
            with sync_playwright() as playwright:
                yield playwright.firefox.launch(
                    channel="moz-firefox",
                    executable_path=path,
                    headless=False,
                    env={**os.environ, "DISPLAY": f":{screen.stdout.readline().strip()}"},
                    firefox_user_prefs={"webgl.force-enabled": True},
                )
        finally:
            screen.terminate()


@contextmanager
def opened(browser, report):
    """The page may ask for no other file, and log no error."""
    page, problems = browser.new_page(), []
    page.on(
        "request",
        lambda r: r.url.startswith(("data:", "blob:", report.as_uri())) or problems.append(r.url),
    )
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(error))
    page.goto(report.as_uri())
    page.wait_for_selector("body[data-ready]")
    yield page
    page.close()
    assert problems == []


def follow(page, address):
    """Open a link to this report, such as `?chess.swap=2-3#chess-panel`."""
    page.goto(page.url.partition("#")[0].partition("?")[0] + address)
    page.wait_for_selector("body[data-ready]")


def reload(page):
    page.reload()
    page.wait_for_selector("body[data-ready]")
