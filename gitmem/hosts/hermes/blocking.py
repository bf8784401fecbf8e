"""Hermes scans its memory as it loads it, and puts a mark in place of what it distrusts."""

from __future__ import annotations

import os

from gitmem.hosts.hermes import places
from gitmem.record import Notice
from gitmem.system import disk
from gitmem.text.plain import one_line, shorten

_ASK = (
    "import json, sys; from tools.threat_patterns import scan_for_threats as scan;"
    "print(json.dumps([scan(text, scope='strict') for text in json.load(sys.stdin)]))"
)
_SECONDS = 10
_MARK = "[BLOCKED: "
_REWORD = "Put it in other words: gitmem correct OLD NEW"


def foreseen(home: str, texts: list[str]) -> list[str]:
    """Its own scanner is asked, since the patterns change with each release."""
    import json
    import subprocess

    if not (python := _its_python(home)):
        return []  # `notices` tells of it after the next conversation
    try:
        done = subprocess.run(
            [python, "-I", "-c", _ASK],
            input=json.dumps(texts).encode(),
            capture_output=True,
            timeout=_SECONDS,
        )
        answers = dict(zip(texts, json.loads(done.stdout), strict=True))
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return []
    return [
        f'Hermes will keep "{shorten(one_line(text), 60)}" out of its prompt: it matches the '
        f"pattern {', '.join(names)}. {_REWORD}"
        for text, names in answers.items()
        if names
    ]


def _its_python(home: str) -> str | None:
    import shutil

    places_of_it = [f"{home}/hermes-agent/venv/bin/python"]
    if command := shutil.which("hermes"):
        places_of_it.insert(0, f"{os.path.dirname(os.path.realpath(command))}/python")
    return next((path for path in places_of_it if os.access(path, os.X_OK)), None)


def notices(root: str) -> list[Notice]:
    """By the newest conversation's prompt, unless the file has been changed since."""
    from gitmem.hosts.hermes.transcripts import open_database

    home = places.home_of(root)
    if not os.path.isfile(path := f"{home}/{places.DATABASE}"):
        return []
    database, _ = open_database(path)
    columns = database.columns_of("sessions")
    if "system_prompt" not in columns:
        return []
    started = "started_at" if "started_at" in columns else "NULL"
    prompt, moment = database.first(
        f"SELECT system_prompt, {started} FROM sessions WHERE system_prompt IS NOT NULL "
        "ORDER BY rowid DESC"
    ) or ("", None)
    return [
        Notice(
            code="not-loaded",
            message=f"Hermes kept text of {places.path_in(root, file)} out of its last prompt, "
            "since it matches one of Hermes's threat patterns.",
            hint=f"Ask the agent what is marked as blocked there. {_REWORD}",
        )
        for file in places.LOADED
        if f"{_MARK}{os.path.basename(file)} " in str(prompt)
        and not (isinstance(moment, int | float) and disk.changed_at(f"{home}/{file}") > moment)
    ]
