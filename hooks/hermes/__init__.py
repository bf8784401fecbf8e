"""gitmem's Hermes plugin. It runs inside Hermes, and imports nothing of gitmem."""


def register(_context):
    """The TUI's backend loads plugins, but no shell hooks. Hermes skips any that is not allowed."""
    import sys

    if any("tui_gateway" in word for word in sys.orig_argv):
        from agent.shell_hooks import register_from_config
        from hermes_cli.config import load_config

        register_from_config(load_config())
