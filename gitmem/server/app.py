"""The routes, behind one gate that lets only the owner's page through."""

from __future__ import annotations

import hmac
import json
import os
import secrets
import time
from collections.abc import Callable, Mapping

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route
from starlette.types import Message, Receive, Scope, Send

from gitmem.errors import GitmemError, StorageFault
from gitmem.features.report import page
from gitmem.features.report.reading import Data
from gitmem.server.owner import ACTIONS, PARTS, Owner, bad_request, shown
from gitmem.text.plain import well_formed

_MOST_BYTES = 256 * 1024  # of one request
_POLLING = "x-polling"  # a header of the requests that the page makes by itself


class App:
    def __init__(self, owner: Owner, port: int) -> None:
        self._owner, self._host = owner, f"127.0.0.1:{port}"
        self._secret = secrets.token_urlsafe(24)
        self._ticket: str | None = None
        self.link = f"http://{self._host}/{self._secret}/"
        self.used_at = time.time()  # a monotonic clock may stand still while the machine sleeps
        self._html = page.render(None, [])
        self._headers = {
            "Content-Security-Policy": f"{page.policy(is_live=True)}; frame-ancestors 'none'",
            "Cache-Control": "no-store",
            "Referrer-Policy": "no-referrer",
            "X-Content-Type-Options": "nosniff",
            "X-Frame-Options": "DENY",
            "Cross-Origin-Opener-Policy": "same-origin",
            "Cross-Origin-Resource-Policy": "same-origin",
        }
        self._routes = Starlette(
            routes=[
                Route("/{secret}/", self._page),
                Route("/{secret}/read/{name}", self._read),
                Route("/{secret}/do/{name}", self._act, methods=["POST"]),
            ]
        )

    def link_for_one_use(self) -> str:
        """For a browser's command line, which the machine's other users can read."""
        self._ticket = secrets.token_urlsafe(24)
        return f"http://{self._host}/{self._ticket}/"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(self._headers)
            await send(message)

        headers, first = Headers(scope=scope), scope["path"][1:].partition("/")[0]
        is_own = self._is_from_here(scope["method"], headers)
        if is_own and _matches(first, self._secret):
            if _POLLING not in headers:
                self.used_at = time.time()
            await self._routes(scope, receive, with_headers)
        elif is_own and self._ticket and _matches(first, self._ticket):
            self._ticket = None
            await RedirectResponse(self.link, 303)(scope, receive, with_headers)
        else:
            await Response(status_code=403)(scope, receive, with_headers)

    def _is_from_here(self, method: str, headers: Headers) -> bool:
        """Browsers name the origin of every POST, and of any GET that another site can read."""
        origins = headers.getlist("origin")
        is_same = origins == [f"http://{self._host}"] or (method == "GET" and not origins)
        return is_same and headers.getlist("host") == [self._host]

    async def _page(self, _: Request) -> Response:
        return Response(self._html, media_type="text/html")

    async def _read(self, request: Request) -> Response:
        if (name := request.path_params["name"]) not in PARTS:
            return Response(status_code=404)
        return await run_in_threadpool(_answer, self._owner.read, name, request.query_params)

    async def _act(self, request: Request) -> Response:
        if (name := request.path_params["name"]) not in ACTIONS:
            return Response(status_code=404)
        if request.headers.get("content-type") != "application/json":
            return Response(status_code=415)
        if int(request.headers.get("content-length", _MOST_BYTES + 1)) > _MOST_BYTES:
            return Response(status_code=413)
        try:
            given = await request.json()
        except ValueError:
            given = None
        if not (isinstance(given, dict) and all(isinstance(v, str) for v in given.values())):
            return _failure(bad_request())
        return await run_in_threadpool(_answer, self._owner.act, name, given)


def _matches(given: str, secret: str) -> bool:
    return hmac.compare_digest(well_formed(given).encode(), secret.encode())


def _answer(
    work: Callable[[str, Mapping[str, str]], Data], name: str, given: Mapping[str, str]
) -> Response:
    try:
        return _json(work(name, given), 200)
    except GitmemError as error:
        return _failure(error)
    except Exception as error:
        if os.environ.get("GITMEM_DEBUG"):
            raise
        # The error's own text is left out, since it may quote a note or a secret.
        problem = f"gitmem failed ({type(error).__name__})."
        return _failure(StorageFault("internal", problem, "Run: gitmem check"))


def _failure(error: GitmemError) -> Response:
    said = {"code": error.code, "message": shown(error.message), "hint": shown(error.hint)}
    return _json({"error": said}, 500 if isinstance(error, StorageFault) else 409)


def _json(data: Data, status: int) -> Response:
    """In ASCII, so that a file's name that is not UTF-8 comes back as it went."""
    return Response(json.dumps(data, separators=(",", ":")), status, media_type="application/json")
