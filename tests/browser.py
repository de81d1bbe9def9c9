"""Chromium, for tests of pages."""

import shutil
from contextlib import contextmanager

_FLAGS = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)
PATIENCE_MS = 120_000


@contextmanager
def chromium():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE_MS)
    program = shutil.which("chromium")
    assert program, "The tests of pages need chromium on PATH."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=_FLAGS.split())


@contextmanager
def new_page(browser, **options):
    """A page that must have no error in its script, and ask nothing of any host but loopback."""
    page, faults = browser.new_page(viewport={"width": 1280, "height": 800}, **options), []
    page.set_default_timeout(PATIENCE_MS)
    page.on("pageerror", lambda error: faults.append(error.stack))
    # The content security policy reports here what it has kept from loading.
    page.on("console", lambda message: "Security Policy" in message.text and faults.append(message.text))
    try:
        yield page
    finally:
        page.close()
    assert not faults
