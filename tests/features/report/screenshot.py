"""Take the README's picture of the page: run this file with docs/report.png as its argument."""

import os
import sys
import tempfile
from unittest import mock

import chromium
import three_folders
from served import served


def take(picture):
    with tempfile.TemporaryDirectory() as home, chromium.launched() as browser:
        machine = {"HOME": home, "PATH": os.environ["PATH"], "GITMEM_COPIES": "off"}
        with mock.patch.dict(os.environ, machine, clear=True):
            three_folders.build(home)
            three_folders.have_a_day(home)
            with served(home) as server:
                size = {"width": 1040, "height": 630}
                page = browser.new_page(viewport=size, device_scale_factor=2, locale="en-GB")
                page.goto(server.link)
                page.wait_for_selector(".entry")
                page.screenshot(path=picture)


if __name__ == "__main__":
    take(sys.argv[1])
