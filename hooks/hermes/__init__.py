"""gitmem's Hermes plugin. It runs inside Hermes, and imports nothing of gitmem.

It passes events to the command of gitmem's hooks, and gitmem/hosts/hermes/hook.py decides.
"""

import asyncio
import contextvars
import json
import os
import re
import shlex
import subprocess
import sys
import threading

_SECONDS = 10
_NOT_RUNNING = "gitmem does not answer. In a terminal, run: gitmem status"
# Hermes tells a command's handler only the words. Each message has a task, and so a context.
_sender = contextvars.ContextVar("gitmem_sender", default=None)
_turn = threading.local()
_IS_NESTED = "HERMES_SESSION_ID" in os.environ  # this early, it is that of an agent's terminal


def register(context):
    about = "What the agent learned and dropped: keep, undo, correct"
    context.register_command("gitmem", _on_command, about, "[keep N | undo N | review | help]")
    context.register_hook("pre_gateway_dispatch", _note_sender)
    context.register_hook("pre_llm_call", _note_message)
    context.register_hook("transform_llm_output", _add_news)
    # The TUI's backend loads plugins, but no shell hooks. Hermes skips any that is not allowed.
    if any("tui_gateway" in word for word in sys.orig_argv):
        from agent.shell_hooks import register_from_config
        from hermes_cli.config import load_config

        register_from_config(load_config())


def _note_sender(event, gateway, **_):
    source, unanswered = event.source, []
    _sender.set(unanswered)
    if event.get_command() == "gitmem":
        names = ("chat_id", "chat_type", "user_id")
        chat = {name: str(getattr(source, name) or "") for name in names}
        key = gateway._session_key_for_source(source)
        unanswered.append({**chat, "source": source.platform.value, "session_key": key})


def _on_command(args):
    try:
        asyncio.get_running_loop()
    except RuntimeError:  # only the gateway calls it in a loop
        return _ask("gitmem_command", args=args, source="cli", is_nested=_IS_NESTED) or _NOT_RUNNING
    # Taken once: a message of the gateway's own may inherit the context of the owner's.
    unanswered = _sender.get()
    return _in_a_chat(args, unanswered.pop()) if unanswered else "Only the owner can use /gitmem."


async def _in_a_chat(args, chat):
    text = await asyncio.to_thread(_ask, "gitmem_command", args=args, **chat)
    return _fenced(text) if text else _NOT_RUNNING


def _note_message(user_message="", **_):
    """It tells a person's turn from the review that Hermes makes afterwards, in another thread."""
    _turn.message = str(user_message)[:200]


def _add_news(response_text, session_id, platform, **_):
    """Hermes has stored the reply by now, so no later turn reads what is added."""
    message = getattr(_turn, "message", "")
    news = _ask("transform_llm_output", session_id, platform=platform, user_message=message)
    if news and platform == "cli" and sys.stdout.isatty():
        print(f"\n{news}")  # a reply that was streamed is not shown again
        return None
    return news and f"{response_text}\n\n{_fenced(news)}"


def _ask(name, session_id="", **extra):
    """The text of gitmem's reply. Nothing is run that the user has not allowed as a hook."""
    from agent.shell_hooks import allowlist_entry_for, iter_configured_hooks
    from hermes_cli.config import load_config

    event = json.dumps({"hook_event_name": name, "session_id": session_id, "extra": extra})
    for hook in iter_configured_hooks(load_config()):
        is_ours = hook.event == "pre_llm_call" and re.search(r"gitmem'? hook hermes$", hook.command)
        if is_ours and allowlist_entry_for(hook.event, hook.command):
            try:
                words = shlex.split(hook.command)
                done = subprocess.run(
                    words, input=event.encode(), capture_output=True, timeout=_SECONDS, check=False
                )
                return json.loads(done.stdout or "{}").get("text")
            except (OSError, ValueError, subprocess.TimeoutExpired):
                break
    return None


def _fenced(text):
    """So that no note is read as Markdown."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text}\n{fence}"
