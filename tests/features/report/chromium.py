"""The system's Chromium, headless. It reaches only the tests' own servers."""

import contextlib
import os
import shutil

PROGRAM = shutil.which("chromium") or shutil.which("chromium-browser")


@contextlib.contextmanager
def launched():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=PROGRAM,
            chromium_sandbox=os.geteuid() != 0,  # as root it does not start with one
            args=[
                "--disable-gpu",
                "--no-proxy-server",
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            ],
        )
        with contextlib.closing(browser):
            yield browser
