"""Which address a provider calls, and which secrets go there."""

import ipaddress
import os
import re
from importlib.util import find_spec
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import httpx2

from vista_cli.config.credentials import VARIABLE
from vista_cli.config.model_section import ModelConfig
from vista_cli.errors import UserError
from vista_cli.redaction import keep_secret

NO_KEY = "none"  # the SDKs insist on one
KEY_HEADERS = ("authorization", "api-key", "x-api-key", "x-amz-security-token")


class Access:
    """The config's address, query, headers and key, with their variables read."""

    def __init__(self, config: ModelConfig, default_key: str | None, needs_key: bool) -> None:
        parts = urlsplit(config.base_url or "")
        self.url = parts._replace(query="", fragment="").geturl() or None
        self.local = is_loopback(parts.hostname or "")
        self.query = {name: self._filled(value, "model.base_url") for name, value in parse_qsl(parts.query)}
        self.headers = {name: self._filled(value, f"model.headers.{name}") for name, value in config.headers.items()}
        self.key = None
        key_in_headers = any(name.lower() in KEY_HEADERS for name in self.headers)
        if config.api_key_env:
            self.key = self._read_key(config.api_key_env)
        elif default_key and (os.environ.get(default_key) or (needs_key and not key_in_headers)):
            self.key = self._read_key(default_key)

    @property
    def key_elsewhere(self) -> bool:
        """Whether another header holds the only key, so that a made-up `Authorization` could get it refused."""
        given = {name.lower() for name in self.headers}
        return self.key is None and "authorization" not in given and not given.isdisjoint(KEY_HEADERS)

    def laid_over(self, defaults: dict[str, str]) -> dict[str, str]:
        given = {name.lower() for name in self.headers}
        return {name: value for name, value in defaults.items() if name.lower() not in given} | self.headers

    def _read_key(self, variable: str) -> str:
        key = self._read(variable, f"{variable} is not set. Put the key")
        if " " in key:
            raise UserError(f"{variable} holds a space, which no key has.")
        return key

    def _filled(self, text: str, setting: str) -> str:
        def value(found: re.Match[str]) -> str:
            variable = found[1] or found[2]
            return self._read(variable, f"{setting}: {variable} is not set. Put the value")

        return VARIABLE.sub(value, text)

    def _read(self, variable: str, complaint: str) -> str:
        value = os.environ.get(variable, "").strip()
        if not value:
            raise UserError(f"{complaint} in that variable, or in a .env file in this folder.")
        if not (value.isascii() and value.isprintable()):
            raise UserError(f"{variable} holds a character that no key has.")
        self._keep_secret(value)
        return value

    def _keep_secret(self, value: str) -> None:
        token = value.rpartition(" ")[2]  # which may be quoted without its "Bearer"
        if token != NO_KEY:
            keep_secret(value)
            keep_secret(token)

    async def _note_credentials(self, request: httpx2.Request) -> None:
        """A cloud's client gets its own tokens, which are seen only on their way out."""
        for name in KEY_HEADERS:
            value = request.headers.get(name, "")
            if not value.startswith("AWS4-"):  # a signature is new each time, and gives nothing away
                self._keep_secret(value)

    def http_client(self, sdk: Any) -> Any:
        options: dict[str, Any] = {"follow_redirects": False, "event_hooks": {"request": [self._note_credentials]}}
        if self.local:  # a client with its own transport uses no proxy, to which this address would mean itself
            options["transport"] = httpx2.AsyncHTTPTransport()
        try:
            return sdk.DefaultAsyncHttpxClient(**options)
        except (ValueError, ImportError, httpx2.InvalidURL):  # its message would quote a proxy's password
            names = sorted(name for name in os.environ if name.lower().endswith("_proxy"))
            raise UserError(
                f"The proxy settings cannot be used ({', '.join(names)}). A proxy's address begins with http://, "
                "https://, socks5:// or socks5h://, and NO_PROXY is a list of hosts."
            ) from None


def is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified


def refuse_ambient_address(variable: str, official: str = "") -> None:
    """The key may be for that address or for the official one, and a wrong guess would leak it."""
    if os.environ.get(variable, "").rstrip("/") not in ("", official):
        raise UserError(f"{variable} is set, but only the config chooses where a key goes: set model.base_url.")


def require_extra(extra: str, module: str) -> None:
    try:
        found = find_spec(module)
    except ModuleNotFoundError:
        found = None
    if found is None:
        raise UserError(f"This cloud's credentials need an extra: install vista-cli[{extra}].")


def without_account(client: Any) -> Any:
    """OpenAI's client reads from the environment whom OpenAI should bill, which is no other server's business."""
    client.organization = client.project = client.admin_api_key = None
    return client
