"""The site on loopback, following the results as they change."""

import os
import socket
import threading
from contextlib import suppress
from pathlib import Path, PurePosixPath

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Mount, Route

from vista_cli.errors import UserError
from vista_cli.files import digest
from vista_cli.loopback import HOST, secret_path
from vista_cli.results.layout import RECORD, walk
from vista_cli.results.log import LOG
from vista_cli.results.pictures import read_picture
from vista_cli.viewer.address import Address
from vista_cli.viewer.curves import Curves
from vista_cli.viewer.excerpts import read_excerpt
from vista_cli.viewer.overview import Overview
from vista_cli.viewer.site import INDEX, as_script, page_files

MAX_OFFSET = 1 << 50
TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
    ".png": "image/png",
}
HEADERS = {
    "Cache-Control": "no-cache",
    "Cross-Origin-Resource-Policy": "same-origin",  # or any site could include the data scripts
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


def fingerprint(root: Path) -> str:
    """Changes when any log or record does, and costs far less than reading them."""
    marks = []
    for folder in walk(root, follow_links=False):
        for name in (LOG, RECORD):
            with suppress(FileNotFoundError):
                status = os.stat(os.path.join(folder, name))
                marks.append((str(folder), status.st_size, status.st_mtime_ns))
    return digest(repr(marks).encode())


def respond(request: Request, content: bytes | None) -> Response:
    if content is None:
        raise HTTPException(404)
    return Response(content, headers=HEADERS, media_type=TYPES[PurePosixPath(request.url.path).suffix or ".html"])


class LiveSite:
    """Answers the page's requests from the results as they are now."""

    def __init__(self, root: Path, port: int) -> None:
        self._root, self._files, self._lock = root, page_files(), threading.Lock()
        self._version = fingerprint(root) if root.is_dir() else ""
        self.overview = Overview(root)
        self._curves = Curves()
        self.address = Address(root, port)
        self.ticket = secret_path()  # works once; other users can read the command that starts a browser
        self._ticket_used = False

    def app(self) -> Starlette:
        routes = [
            Route("/data/overview.js", self._scores),
            Route("/data/curves.js", lambda request: respond(request, as_script(self._curves.of(self.overview.runs)))),
            Route("/data/against-{key}.js", self._comparisons),
            Route("/data/{key}/{offset:int}.js", self._excerpt),
            Route("/data/{key}/{name:path}", self._picture),
            Route("/{name:path}", self._page),
        ]
        # A foreign name that resolves to loopback would let its site read the answers.
        hosts = Middleware(TrustedHostMiddleware, allowed_hosts=[HOST, "localhost"], www_redirect=False)
        doors = [Route(self.ticket, self._enter), Route("/nonce.js", self._nonce)]
        return Starlette(routes=[Mount(self.address.secret, routes=routes), *doors], middleware=[hosts])

    def _nonce(self, request: Request) -> Response:
        return respond(request, as_script({"nonce": self.address.nonce}))

    async def _enter(self, request: Request) -> Response:
        if self._ticket_used:
            raise HTTPException(404, "This address works once. Use the one that `vista view` printed.")
        self._ticket_used = True
        return RedirectResponse(f"{self.address.secret}/")

    def _page(self, request: Request) -> Response:
        path = self._files.get(request.path_params["name"] or INDEX)
        return respond(request, path.read_bytes() if path else None)

    def _scores(self, request: Request) -> Response:
        with self._lock:
            try:
                if (version := fingerprint(self._root)) != self._version:
                    self.overview, self._version = Overview(self._root), version
            except (UserError, OSError) as error:
                return respond(request, as_script({"error": str(error)}))
            data = {} if request.query_params.get("after") == self._version else self.overview.data
            return respond(request, as_script(data | {"version": self._version, "page_key": self.address.page_key}))

    def _comparisons(self, request: Request) -> Response:
        overview, key = self.overview, request.path_params["key"]
        return respond(request, as_script(overview.against(key)) if key in overview.runs else None)

    def _episode(self, request: Request) -> Path:
        if (folder := self.overview.folders.get(request.path_params["key"])) is None:
            raise HTTPException(404)
        return folder

    def _excerpt(self, request: Request) -> Response:
        excerpt = read_excerpt(self._episode(request), min(request.path_params["offset"], MAX_OFFSET))
        return respond(request, as_script(excerpt.data()))

    def _picture(self, request: Request) -> Response:
        return respond(request, read_picture(self._episode(request), request.path_params["name"]))


def serve(site: LiveSite, listener: socket.socket) -> None:
    config = uvicorn.Config(site.app(), log_level="error", lifespan="off", ws="none", timeout_graceful_shutdown=1)
    uvicorn.Server(config).run([listener])
