"""The contract between a session and one vendor's client, and what a client's event stream can report."""

import math
import os
import re
import shutil
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from vista_cli.config.model_section import ModelConfig
from vista_cli.data import Json
from vista_cli.errors import UserError
from vista_cli.loopback import HOST
from vista_cli.models.faults import CallError
from vista_cli.models.providers.access import Access
from vista_cli.results.events import Call, Reply

SERVER = "vista"  # as the client knows our tools
NAMESPACE = f"mcp__{SERVER}"
FOREIGN = "client."  # before the name of a tool that is not ours, so that the harness never runs it
HELD_SECONDS = 20 * 86_400  # a call waits for its answer through a usage limit; a timer holds no more than 24 days
QUERY_SECONDS = 60

# All that a client inherits. Any other variable might hold a key, or change how it plays.
INHERITED = re.compile(
    r"PATH|HOME|USER|LOGNAME|LANG|LC_\w+|TZ|TMPDIR|XDG_\w+|DBUS_SESSION_BUS_ADDRESS|(HTTPS?|ALL)_PROXY"
    r"|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|CODEX_CA_CERTIFICATE|VOLTA_HOME|(ASDF|MISE)_DATA_DIR",
    re.IGNORECASE,
)

type Content = str | bytes  # a text, or an image's file


@dataclass(frozen=True)
class Relayed:
    """What the client has given its model as the answer to a call."""

    call: str
    blocks: list[Content]


@dataclass(frozen=True)
class BrokenReply:
    """A reply broke off, and the client is about to ask again by itself."""

    calls: tuple[Call, ...]


@dataclass(frozen=True)
class Idle:
    """The client has stopped, and waits for a message."""

    fault: CallError | None = None
    limited: bool = False  # the fault is a usage limit
    had_output: bool = False  # of a reply that did not end


@dataclass(frozen=True)
class Allowance:
    """The plan's allowance is used up, so further calls are refused or cost extra."""

    resets: float | None  # seconds since the epoch
    paid: bool = False  # the latest call has cost extra already


@dataclass(frozen=True)
class Breach:
    """The client has more than our prompt and tools, or would bill the wrong account."""

    what: str


@dataclass(frozen=True)
class Gone:
    """The client's context is no longer the one in the log."""

    cause: str


type Report = Reply | Relayed | BrokenReply | Idle | Allowance | Breach | Gone


class Stream(ABC):
    """Both directions of one running client's standard streams."""

    unfinished_seconds: ClassVar[float] = math.inf  # of silence after a tool call, before its reply counts as broken

    def __init__(self, send: Callable[[Json], None], model: ModelConfig, tools: Sequence[str]) -> None:
        self.send, self.model, self.tools = send, model, tools

    @abstractmethod
    def say(self, blocks: Sequence[Content]) -> None:
        """Give an idle client a message, which starts a model call."""

    @abstractmethod
    def read(self, event: Json) -> Iterator[Report]: ...

    def call(self, name: str, tool: str, arguments: str) -> Call:
        """From the tool's full name, as the model wrote it."""
        if tool.startswith(f"{NAMESPACE}__"):
            return Call(name, tool.removeprefix(f"{NAMESPACE}__"), arguments)
        return Call(name, FOREIGN + tool, arguments)


class Client(ABC):
    """How to check a vendor's program, and start it with nothing but our prompt and tools.

    `folder` is a private one, which lasts as long as the process.
    """

    title: ClassVar[str]
    program: ClassVar[str]
    package: ClassVar[str]
    oldest: ClassVar[str]  # the version on which the clean room was proved
    stream: ClassVar[type[Stream]]
    settings: ClassVar[tuple[str, ...]] = ()  # the keys of `model` that only this client honours
    longest_reply: ClassVar[int | None] = None  # in tokens, where `model.max_output_tokens` does not set it

    def __init__(self, model: ModelConfig) -> None:
        self.model = model

    @property
    def key(self) -> str | None:
        """None on a subscription."""
        return Access(self.model, default_key=None, needs_key=False).key

    @property
    def path(self) -> str:
        path = shutil.which(self.program)
        if path is None:
            raise UserError(
                f"{self.title} is not installed: there is no `{self.program}` on PATH. "
                f"Install it with `npm install -g {self.package}`."
            )
        return os.path.abspath(path)

    def environment(self, folder: Path) -> dict[str, str]:
        inherited = {name: value for name, value in os.environ.items() if INHERITED.fullmatch(name)}
        direct = ",".join(filter(None, [os.environ.get("no_proxy") or os.environ.get("NO_PROXY"), HOST]))
        return inherited | {"NO_PROXY": direct, "no_proxy": direct} | self.own_environment(folder)

    def query(self, folder: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
        """Run one of the program's short commands, which call no model."""
        try:
            return subprocess.run(
                [self.path, *arguments],
                cwd=folder,
                env=self.environment(folder),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=QUERY_SECONDS,
                check=False,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise UserError(f"{self.title} could not be run: {error}") from None

    def check_version(self, folder: Path) -> str:
        answer = self.query(folder, "--version")
        found = re.search(r"\d+\.\d+\.\d+", answer.stdout)
        update = f"`npm install -g {self.package}@latest`"
        if answer.returncode or not found:
            said = (answer.stderr or answer.stdout).strip()[-300:]
            raise UserError(f"{self.path} gave no version ({said}). Install {self.title} again with {update}.")
        if numbers(found[0]) < numbers(self.oldest):
            raise UserError(f"{self.title} {found[0]} is too old: {self.oldest} or later is needed. Run {update}.")
        return found[0]

    @abstractmethod
    def check_login(self, folder: Path) -> None:
        """Ask the program whether it has a subscription. Its stored credentials are never read here."""

    @abstractmethod
    def check_model(self, folder: Path, context_tokens: int) -> None:
        """Raise `UserError` for a model, effort or context size that the client cannot give."""

    @abstractmethod
    def own_environment(self, folder: Path) -> dict[str, str]: ...

    @abstractmethod
    def command(self, folder: Path, system: str, address: str) -> list[str]:
        """Anyone can read a command line, so the prompt and the tools' secret address go into files."""


def numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]
