"""A Chat Completions message, put together from its streamed pieces with every field that it came with."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from vista_cli.data import Json
from vista_cli.models.providers.encoding import as_object, as_sent_back, as_text, well_formed
from vista_cli.results.events import Call

TEXTS = ("content", "refusal", "reasoning", "reasoning_content", "reasoning_text", "thinking", "text", "summary")
LABELS = ("role", "type", "id", "format", "name", "channel")  # given whole, and perhaps again


@dataclass
class StreamedCall:
    """One tool call, as far as it has come."""

    index: object
    fields: Json = field(default_factory=dict)
    name: str = ""
    fragments: list[str] = field(default_factory=list)

    @property
    def arguments(self) -> str:
        """Servers may send them in parts, or open with an empty object, or repeat all that they have sent."""
        joined = "".join(self.fragments)
        if len(self.fragments) < 2 or as_object(joined) is not None:
            return joined
        *earlier, last = self.fragments
        repeats = last.startswith(earlier[-1]) or as_object(last) == as_object("".join(earlier)) is not None
        if repeats and as_object(last) is not None:
            return last
        return joined.removeprefix("{}").removesuffix("{}")

    @property
    def whole(self) -> bool:
        return as_object(self.arguments) is not None


class StreamedMessage:
    """Servers number and label the pieces of calls in many ways, so what a piece holds decides where it belongs."""

    def __init__(self, tools: Collection[str]) -> None:
        self._tools = tools
        self._message: Json = {"role": "assistant", "content": ""}
        self._calls: list[StreamedCall] = []

    def add(self, delta: Json) -> int:
        """Gives the number of characters added."""
        delta = dict(delta)
        pieces = delta.pop("tool_calls", None) or []
        if isinstance(pieces, dict):
            pieces = [pieces]
        old_style = delta.pop("function_call", None)
        if old_style and not pieces:
            pieces = [{"function": old_style}]
        return absorb(self._message, delta) + sum(map(self._add_to_call, pieces))

    def _add_to_call(self, piece: Json) -> int:
        function = dict(piece.get("function") or {})
        name, given = function.pop("name", None) or "", function.pop("arguments", None)
        arguments = "" if given is None else as_text(given)
        call = self._continued(piece, name, arguments)
        if call is None:
            if not (name or arguments or piece.get("id")):
                return 0
            call = StreamedCall(piece.get("index"))
            self._calls.append(call)
        if name != call.name:
            call.name += name
        if arguments:
            call.fragments.append(arguments)
        rest = {key: value for key, value in piece.items() if key != "index"} | {"function": function}
        if call.fields.get("id"):
            rest.pop("id", None)
        absorb(call.fields, rest)
        return len(name) + len(arguments)

    def _continued(self, piece: Json, name: str, arguments: str) -> StreamedCall | None:
        """The call that the piece belongs to, or None if it begins one."""
        same_id = [call for call in self._calls if piece.get("id") and call.fields.get("id") == piece["id"]]
        same_index = [call for call in self._calls if piece.get("index") in (None, call.index)]
        candidates = same_id or same_index
        if not candidates:
            # A call needs a name or an id to begin, so bare arguments go on with the last.
            begins = name or (piece.get("id") and self._calls and self._calls[-1].whole)
            return None if begins or not self._calls else self._calls[-1]
        call = candidates[-1]
        if not name or not call.name:
            return call
        if name != call.name:
            in_parts = not call.fragments and any(tool.startswith(call.name + name) for tool in self._tools)
            return call if in_parts else None
        if not call.whole:
            return call
        if same_id:  # said again, unless the server gives every call one id
            other_arguments = as_object(arguments) not in (None, as_object(call.arguments)) and call.arguments != "{}"
            other_index = piece.get("index") != call.index and not arguments
            return None if other_arguments or other_index else call
        return None

    def finish(self) -> tuple[Json, tuple[Call, ...]]:
        """The message as it goes back, and its calls."""
        message = well_formed(self._message)
        calls: list[Call] = []
        for streamed in self._calls:
            again = calls and streamed.name == calls[-1].tool and not (streamed.fragments or streamed.fields.get("id"))
            if again:  # a closing piece that only repeated the name
                continue
            fields, name, arguments = well_formed((streamed.fields, streamed.name or "unnamed", streamed.arguments))
            if not fields.get("id") or any(call.id == fields["id"] for call in calls):
                fields["id"] = f"call_{len(calls)}"
            fields["type"] = fields.get("type") or "function"
            fields["function"] |= {"name": name, "arguments": as_sent_back(arguments)}
            message.setdefault("tool_calls", []).append(fields)
            calls.append(Call(str(fields["id"]), name, arguments))
        return message, tuple(calls)


def absorb(whole: Json, piece: Json) -> int:
    """Add a piece to what has come so far, whatever its fields. Gives the number of characters added."""
    added = 0
    for name, value in piece.items():
        known = whole.get(name)
        if value is None or (known and value in ("", [], {})):
            continue
        if name in TEXTS and (isinstance(known, list) or isinstance(value, list)):
            whole[name] = as_parts(known)
            added += absorb_blocks(whole[name], as_parts(value))
        elif name == "reasoning_details" or name.endswith("_blocks"):
            added += absorb_blocks(whole.setdefault(name, []), value)
        elif isinstance(value, dict):
            whole[name] = known if isinstance(known, dict) else {}
            added += absorb(whole[name], value)
        elif isinstance(value, str) and name in TEXTS:
            whole[name] = (known or "") + value
            added += len(value)
        elif isinstance(value, str | list) and type(known) is type(value) and name not in LABELS and known != value:
            whole[name] += value
        else:
            whole[name] = value
    return added


def absorb_blocks(blocks: list[Json], pieces: list[Json]) -> int:
    added = 0
    for piece in pieces:
        if not blocks or not continues(blocks[-1], piece):
            blocks.append({})
        added += absorb(blocks[-1], piece)
    return added


def continues(block: Json, piece: Json) -> bool:
    """A signature closes a block, and an encrypted one comes whole, whatever their indexes say."""
    for label in ("index", "id", "type"):
        if piece.get(label) not in (None, "") and block.get(label) not in (None, "", piece[label]):
            return False
    if block.get("signature"):
        adds_text = any(piece.get(name) for name in TEXTS)
        return piece.get("signature") == block["signature"] or not (adds_text or piece.get("signature"))
    if piece.get("data"):
        return not block.get("data") and block.get("type") == piece.get("type")
    return "signature" in piece or any(name in piece for name in TEXTS)


def as_parts(content: Any) -> list[Json]:
    if isinstance(content, list):
        return [{"type": "text", "text": part} if isinstance(part, str) else part for part in content]
    return [{"type": "text", "text": content}] if content else []


def said(message: Json) -> str:
    return "".join(part.get("text") or "" for part in as_parts(message["content"]) if not is_thought(part))


def thought(message: Json) -> str:
    """A server may give the same reasoning under two names."""
    for name in ("reasoning", "reasoning_content", "reasoning_text", "thinking"):
        if message.get(name):
            return text_in(message[name])
    parts = [part for part in as_parts(message["content"]) if is_thought(part)]
    return text_in(parts or message.get("reasoning_details"))


def is_thought(part: Json) -> bool:
    return str(part.get("type")).startswith(("thinking", "reasoning"))


def text_in(value: object) -> str:
    if isinstance(value, list):
        return "".join(map(text_in, value))
    if isinstance(value, dict):
        return "".join(text_in(value.get(name)) for name in TEXTS)
    return value if isinstance(value, str) else ""
