"""What gitmem promises in every host that has hooks.

Each clause runs against recorded events, and with `make test-hosts` against the real program.
A host takes part through its file in `drivers/`; see `drivers/base.py`.
"""

import importlib
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from support import MAIN

from gitmem.store import database, indexing
from gitmem.store.profiles import FOLDERS
from gitmem.store.state import home_of
from gitmem.system import lock, process

HOSTS = [name for name in FOLDERS if name != "nanobot"]
DECISION = "We decided that Lantern ships on 14 March with PostgreSQL 17."
RULE = "Never deploy on a Friday"
NOTES = ["The hinges are ordered.", "The dentist moved to Monday.", "Invoice 2291 is paid."]


def a_decision_survives_a_compaction(host):
    host.say("Good morning")
    host.say(DECISION)
    host.compact()
    request = host.say("What is next").request
    # The host's summary leaves it out, so this quotation is gitmem's.
    assert f"user: {DECISION}" in request.partition("# Memory (gitmem)")[2]
    assert host.notices() == []


def an_overwritten_note_is_told_and_restored(host):
    host.ws.write(host.note, host.as_note(NOTES))
    turn = host.say("Note the walk", write=(host.note, host.as_note(["We took a walk."])))
    assert NOTES[0] not in host.ws.read(host.note)
    told = turn.told + host.say("Anything else").told
    assert host.note in told and ("lost" in told or "removed" in told)
    assert host.note not in host.say("And now").told, "the owner hears of it once"
    (line,) = host.gitmem("blame", host.note, "--all-sessions")["lines"]
    assert line["session"] is not None

    host.gitmem("restore")
    for text in (*NOTES, "We took a walk."):
        assert host.ws.read(host.note).count(text) == 1
    assert host.gitmem("verify")["alarms"] == 0


def an_approved_rule_is_in_the_next_request(host):
    assert RULE not in host.say("Before the rule").request
    # From another session, so that the rule cannot arrive among this one's notes.
    elsewhere = ("--session", "agent:main:elsewhere")
    host.gitmem("wal", RULE, "--type", "constraint", *elsewhere)
    proposal = host.gitmem("distill", "propose", *elsewhere)["id"]
    host.gitmem("distill", "approve", proposal, "--by", "Ada", *elsewhere)
    assert RULE in host.say("After the rule").request


def a_broken_gitmem_blocks_no_turn_but_refuses_writes_to_orders(host):
    settings, write = host.ws.read(".gitmem/config.toml"), (host.orders, "- The kite is red.\n")
    host.ws.write(".gitmem/config.toml", "[broken")
    turn = host.say("With broken settings", write=write)
    host.ws.write(".gitmem/config.toml", settings)
    assert turn.is_answered and "kite" not in "".join(host.loaded(host.orders))
    assert "hook-failed" in host.notices()

    with host.without_the_command():
        assert host.say("Without it", write=write).is_answered
        assert "hook-broken" in host.notices()
    if host.is_real:  # it is the host's shell, or the plugin, that refuses then
        assert "kite" not in "".join(host.loaded(host.orders))


def uninstall_leaves_the_settings_as_they_were(host):
    assert host.settings() != host.settings_before
    host.stop()
    assert host.gitmem("install", host.name)["changes"] == []
    host.gitmem("uninstall", host.name)
    assert host.settings() == host.settings_before
    assert not [code for code in host.notices() if code.startswith("hook-")]


CLAUSES = [
    a_decision_survives_a_compaction,
    an_overwritten_note_is_told_and_restored,
    an_approved_rule_is_in_the_next_request,
    a_broken_gitmem_blocks_no_turn_but_refuses_writes_to_orders,
    uninstall_leaves_the_settings_as_they_were,
]


def drivers(name):
    return importlib.import_module(f"hosts.drivers.{FOLDERS[name]}")


@pytest.mark.parametrize("clause", CLAUSES)
@pytest.mark.parametrize("name", HOSTS)
def test_replayed(name, clause, monkeypatch):
    clause(drivers(name).Replayed(monkeypatch))


@pytest.mark.hosts
@pytest.mark.parametrize("name", HOSTS)
def test_real(name, tmp_path):
    """In one conversation, since a real host is slow to start."""
    with drivers(name).real(tmp_path) as host:
        for clause in CLAUSES:
            clause(host)


@pytest.mark.parametrize("name", HOSTS)
def test_no_hook_waits_for_a_long_history_to_be_indexed(name, monkeypatch):
    host, builders = drivers(name).Replayed(monkeypatch), []
    host.ws.write(host.note, host.as_note(NOTES))
    if name == "openclaw":  # whether OpenClaw still trusts it is a question to history
        host.ws.write("MEMORY.md", "- Ada likes tea.\n")
    host.say(DECISION)
    host.gitmem(
        "wal", RULE, "--type", "constraint", *(["--session", MAIN] if name == "openclaw" else [])
    )
    for number in range(6):
        host.gitmem("wal", f"Fact {number}", "--session", "agent:main:elsewhere")
    shutil.rmtree(Path(home_of(str(host.ws.root)), ".gitmem/cache"))
    with monkeypatch.context() as long_history:
        long_history.setattr(indexing, "MOST_CHANGES", 5)
        long_history.setattr(process, "start_detached", lambda *call: builders.append(call))
        written = host.as_note(["We took a walk."])
        assert "still being indexed" in host.say("Hinges?", write=(host.note, written)).request
        assert "still being indexed" in host.say("And the dentist?").request
        for call in set(builders):
            subprocess.run([sys.executable, "-m", *call], check=True)
        turn = host.say("Anything else")
    assert host.note in turn.told and host.notices() == []
    assert RULE in turn.request and not any("failure" in reply for reply in host.replies)
    (line,) = host.gitmem("blame", host.note, "--all-sessions")["lines"]
    assert line["session"] is not None
    host.gitmem("restore")
    assert NOTES[0] in host.ws.read(host.note)


def test_a_hook_does_not_wait_for_a_process_that_is_indexing(monkeypatch):
    host = drivers("openclaw").Replayed(monkeypatch)
    host.say(DECISION)
    (file,) = host.ws.root.glob(".gitmem/cache/history-*.sqlite")
    with closing(sqlite3.connect(file)) as builder:
        builder.execute("BEGIN EXCLUSIVE")
        monkeypatch.setattr(database, "_BUSY_SECONDS_OF_A_TURN", 0)
        assert "still being indexed" in host.say("What did we decide?").request
        assert builder.execute("SELECT count(*) FROM changes").fetchone()[0] and file.exists()
    assert host.notices() == []


@pytest.mark.parametrize("name", ["claude-code", "codex"])
def test_a_compaction_during_indexing_is_made_up_for_on_the_next_turn(name, monkeypatch):
    host = drivers(name).Replayed(monkeypatch)
    host.say(DECISION)
    with closing(os.fdopen(lock.acquire(f"{host.ws.git_dir}/gitmem/{indexing.LOCK}", 0))):
        host.compact()
    assert DECISION not in "".join(host.context)
    for is_given in (True, False):
        host.context.clear()
        host.send("UserPromptSubmit", prompt="Go on")
        assert (f"user: {DECISION}" in "".join(host.context)) is is_given
