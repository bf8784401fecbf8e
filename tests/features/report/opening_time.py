"""Time how long a report takes to open: python tests/features/report/opening_time.py FILE

Each run is a new browser context, timed from the navigation to the frame after the view is drawn.
"""

import statistics
import sys
from pathlib import Path

import chromium

RUNS = 5
AFTER_NEXT_FRAME = """() => new Promise((done) =>
    requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"""


def milliseconds(browser, address, view):
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.goto(f"{address}#view={view}")
        elapsed = page.evaluate(AFTER_NEXT_FRAME)
        assert page.locator(f"#{view} .paged > *").count() or view == "overview"
        return elapsed


if __name__ == "__main__":
    address = Path(sys.argv[1]).resolve().as_uri()
    with chromium.launched() as browser:
        for view in ("overview", "timeline", "files"):
            times = [milliseconds(browser, address, view) for _ in range(RUNS)]
            print(f"{view}: median {statistics.median(times):.0f} ms, worst {max(times):.0f} ms")
