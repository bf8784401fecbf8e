"""`init` owns up to the Markdown that it does not track."""

import pytest


@pytest.mark.parametrize(
    "paths",
    [
        ["notes/tea.md", "notes/2026/trip.md", "people [old]/Ragna.md", "summary.md"],
        ["a.md", "b.md", "c.md", "d.md", "e/f.md"],
    ],
)
def test_the_line_that_init_prints_tracks_what_it_left_out(folder, paths):
    for path in (*paths, "MEMORY.md", "memory/kept.md"):
        folder.write(path, f"- {path}\n")
    (line,) = [line for line in folder.cli("init").out.splitlines() if "include =" in line]
    folder.configure(line)
    again = folder.memory.init()
    assert again.left_out == [] and again.files == len(paths) + 2
    assert folder.memory.inbox().items == []


def test_what_is_excluded_or_not_the_users_goes_unmentioned(ws):
    ws.configure('exclude = ["drafts"]')
    for path in (
        "drafts/a.md",
        "node_modules/x/README.md",
        ".obsidian/b.md",
        "fork/.git",
        "fork/c.md",
    ):
        ws.write(path, "- Text\n")
    assert ws.memory.init().left_out == [] and "include" not in ws.cli("init").out
