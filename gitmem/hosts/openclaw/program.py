"""Running the `openclaw` command. It takes seconds, so only the installer does."""

from __future__ import annotations

import json
import subprocess
from typing import Any

from gitmem.errors import StorageFault

_CLI_SECONDS = 600


def patch_settings(patches: list[dict[str, Any]]) -> None:
    for patch in patches:
        run("config", "patch", "--stdin", given=json.dumps(patch))


def run(*words: str, given: str = "") -> str:
    name = f"openclaw {' '.join(words[:2])}"
    hint = "Mend that and run this again; where plugins are not allowed, install with --no-plugin."
    try:
        done = subprocess.run(
            ["openclaw", *words],
            input=given,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_CLI_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise StorageFault("host-failed", f"`{name}` did not finish.", hint) from None
    if done.returncode:
        said = " ".join((done.stderr.strip() or done.stdout).split())[-400:]
        raise StorageFault("host-failed", f"`{name}` failed: {said}", hint)
    return done.stdout
