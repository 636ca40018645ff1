"""A game's files on loopback. It is also the page's proxy, so every other request ends here, refused."""

import os
from functools import partial
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer
from threading import Thread
from typing import Any

ORIGIN = "http://localhost"  # with no port, so that a page sees the same address in every run
POLL_SECONDS = 0.5
# This blocks nothing and is sent nowhere. It makes the browser tell the page scripts of each `import()` as it begins.
REPORT_SCRIPTS = "script-src 'unsafe-inline' 'unsafe-eval'"


class FileHandler(SimpleHTTPRequestHandler):
    server: "FileProxy"
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    # Chromium is strict about these, and a system's own table may have them wrong.
    extensions_map = {  # noqa: RUF012
        ".html": "text/html",
        ".css": "text/css",
        ".js": "text/javascript",
        ".mjs": "text/javascript",
        ".svg": "image/svg+xml",
        ".wasm": "application/wasm",
    }

    def handle_one_request(self) -> None:
        self._address: str | None = None
        super().handle_one_request()
        if self._address:
            self.server.answered.add(self._address)

    def parse_request(self) -> bool:
        if not super().parse_request():
            return False
        if not self.path.startswith(f"{ORIGIN}/"):
            self.close_connection = True  # with no reply, which a page sees as being offline
            return False
        self._address = self.path
        self.server.answered.discard(self._address)
        self.path = self.path.removeprefix(ORIGIN)
        return True

    def end_headers(self) -> None:
        self.send_header("Content-Security-Policy-Report-Only", REPORT_SCRIPTS)
        super().end_headers()

    def send_error(self, code: int, message: str | None = None, explain: str | None = None) -> None:
        # With too many files open, say. A 404 would let the game go on without the file.
        if code == HTTPStatus.NOT_FOUND and os.path.isfile(self.translate_path(self.path)):
            self.close_connection = True
            return
        super().send_error(code, message, explain)

    def list_directory(self, path: Any) -> None:
        self.send_error(HTTPStatus.NOT_FOUND)

    def log_message(self, format: str, *args: Any) -> None:
        pass


class FileProxy(ThreadingTCPServer):
    """Serves one folder to one page, from threads of its own."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, root: Path) -> None:
        super().__init__(("127.0.0.1", 0), partial(FileHandler, directory=str(root)))
        self.answered: set[str] = set()  # the addresses whose latest request has had its whole reply
        self.address = f"http://127.0.0.1:{self.server_address[1]}"
        Thread(target=self._serve, daemon=True).start()

    def _serve(self) -> None:
        with self:
            self.serve_forever(POLL_SECONDS)

    def stop(self) -> None:
        """Returns at once; the port closes at the next poll."""
        Thread(target=self.shutdown, daemon=True).start()

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A page may drop a connection at any time."""
