"""The live page on a long history, timed inside a real browser."""

import os
import shutil
import statistics
import time
from pathlib import Path
from unittest import mock

from features.report import chromium
from features.report.served import served
from timing import YARDSTICK, Case, judge

from gitmem import Memory

ROUNDS, ITEMS = 5, 15
# Milliseconds from the navigation, or from the press, to the frame that shows the result.
_WATCH = """
window.shown = (selector) => new Promise((done) => {
  const look = () => requestAnimationFrame(() =>
    document.querySelector(selector) ? done(performance.now()) : look());
  look();
});
window.usable = shown("[data-action], #failure:not([hidden])");
"""
_RULE = """async (action) => {
  const pressed = performance.now();
  document.querySelector(`[data-action=${action}]`).click();
  const nth = action === "keep" ? 1 : 2;
  const ended = await shown(`.cards > :is(.refused, :nth-child(${nth} of .ruled))`);
  if (document.querySelector(".refused")) throw new Error("The ruling was refused.");
  return ended - pressed;
}"""


def time_page(history, scratch):
    if not chromium.PROGRAM:
        print("\nthe page: not run, since Chromium is not installed")
        return
    root = shutil.copytree(history, scratch / "page")
    for number in range(ITEMS):
        with open(min(root.glob(f"memory/topics/*/topic-{number}.md")), "a") as note:
            note.write(f"- Satchel {number} is in the boathouse.\n")
        # An hour apart, so that they are not folded into one item.
        with mock.patch("time.time", return_value=time.time() - 3600 * (ITEMS - number)):
            Memory(root).snapshot()
    yardstick = Case("yardstick", YARDSTICK, Path.cwd())
    seconds = {"usable": [], "keep": [], "undo": []}
    with mock.patch.dict(os.environ, XDG_DATA_HOME=str(scratch / "page-data")):
        Memory(root).inbox()  # builds the caches, as the hooks do
        time.sleep(2)  # files changed more recently than this are read again by every scan
        with chromium.launched() as browser, served(root) as server:
            for _ in range(ROUNDS):
                with browser.new_context() as context:
                    page = context.new_page()
                    page.add_init_script(_WATCH)
                    yardstick.run()
                    page.goto(server.link)
                    seconds["usable"].append(page.evaluate("usable") / 1000)
                    for action in ("keep", "undo"):
                        yardstick.run()
                        seconds[action].append(page.evaluate(_RULE, action) / 1000)
    print(f"\nthe page on 20,000 changes, medians of {ROUNDS}, in yardsticks")
    print(f"yardstick: {yardstick.median * 1000:.0f} ms")
    for name, must in (("usable", 40), ("keep", 20), ("undo", 20)):
        median = statistics.median(seconds[name])
        judge(f"inbox, {name} ({median * 1000:.0f} ms)", median / yardstick.median, must)
