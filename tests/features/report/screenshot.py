"""Take the README's picture of the report: run this file with docs/report.png as its argument."""

import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path
from unittest import mock

import chromium
import puffin_post

from gitmem import Memory

EVENING = datetime(2026, 5, 29, 18, tzinfo=UTC).timestamp()


def take(picture):
    with tempfile.TemporaryDirectory() as folder, chromium.launched() as browser:
        root, file = Path(folder, "puffin-post"), Path(folder, "report.html")
        puffin_post.build(root, EVENING, chores_per_day=7)
        with mock.patch("time.time", lambda: EVENING):
            Memory(root, all_sessions=True).report(file)
        page = browser.new_page(
            viewport={"width": 1280, "height": 796},
            locale="en-GB",
            timezone_id="UTC",
            offline=True,
        )
        page.goto(f"{file.as_uri()}#view=files")
        page.click(".line:has-text('herrings')")
        page.screenshot(path=picture)


if __name__ == "__main__":
    take(sys.argv[1])
