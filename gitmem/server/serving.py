"""Listening on this machine only, until Ctrl-C or an idle hour."""

from __future__ import annotations

import contextlib
import errno
import socket
import threading
import time
import webbrowser
from collections.abc import Callable

import uvicorn

from gitmem.errors import BadInput
from gitmem.server.app import App
from gitmem.server.owner import Owner

IDLE_SECONDS = 3600.0


class _Server(uvicorn.Server):
    def __init__(self, app: App) -> None:
        # Every path holds the secret, so no request is logged.
        super().__init__(
            uvicorn.Config(
                app,
                access_log=False,
                log_config=None,
                log_level="error",
                server_header=False,
                proxy_headers=False,
                lifespan="off",
                loop="asyncio",
                http="h11",
                ws="none",
            )
        )
        self._app, self.was_idle = app, False

    async def on_tick(self, counter: int) -> bool:
        self.was_idle = time.time() - self._app.used_at > IDLE_SECONDS
        return await super().on_tick(counter) or self.was_idle


def serve(owner: Owner, port: int, opens_browser: bool, announce: Callable[[str], None]) -> bool:
    """Port 0 is any free one. Returns whether it stopped for lack of use."""
    with _listening(port) as listener:
        app = App(owner, listener.getsockname()[1])
        server = _Server(app)
        with contextlib.suppress(KeyboardInterrupt):
            announce(app.link)
            if opens_browser:  # some browsers return only when they are closed
                link = app.link_for_one_use()
                threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
            server.run([listener])
    return server.was_idle


def _listening(port: int) -> socket.socket:
    hint = "Name another with --port, or leave that out to get a free one."
    if not 0 <= port <= 65535 or port == 80:  # a browser leaves 80 out of `Host`
        raise BadInput("bad-call", f"The page cannot use port {port}.", hint)
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        cause = "is taken" if error.errno == errno.EADDRINUSE else "is not open to you"
        raise BadInput("port-taken", f"Port {port} {cause}.", hint) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
