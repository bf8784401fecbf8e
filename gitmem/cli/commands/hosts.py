"""x"""

from __future__ import annotations

from gitmem.cli.declare import Command

COMMANDS: list[Command] = []
