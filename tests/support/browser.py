"""Opens a local page in a real Chromium."""

import os
import shutil
from contextlib import contextmanager

import pytest

DESKTOP = 1280
PHONE = 360


@contextmanager
def chromium():
    """Yields a playwright browser. Without Chromium the test is skipped, except in CI."""
    names = ("chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH")

    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as browser:
        yield browser


@contextmanager
def opened(browser, path, width=DESKTOP, **options):
    """Yields the page, offline. Fails if it asks for any other file, or logs an error."""
    with browser.new_context(viewport={"width": width, "height": 900}, offline=True, **options) as context:
        page = context.new_page()
        requests, errors = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.goto(path.as_uri())
        yield page
        assert requests == [path.as_uri()]
        assert errors == []


def sideways_scroll(page):
    """In pixels, with every collapsed part open."""
    return page.evaluate(
        """() => {
            document.querySelectorAll('details').forEach(part => part.open = true);
            return document.documentElement.scrollWidth - document.documentElement.clientWidth;
        }"""
    )
