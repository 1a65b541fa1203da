"""A report in a real browser."""

import shutil
from contextlib import contextmanager

from conftest import unavailable
from playwright.sync_api import sync_playwright


@contextmanager
def chromium():
    program = (
        shutil.which("chromium")
        or shutil.which("google-chrome")
        or unavailable("Chromium is not installed")
    )
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program, args=["--enable-unsafe-swiftshader"]
        )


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


def reload(page):
    page.reload()
    page.wait_for_selector("body[data-ready]")
