"""`vista export --trajectories`: each context as a record in chat form, in a folder that `datasets` loads."""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

from vista_cli.data import Json, flatten
from vista_cli.errors import UserError
from vista_cli.files import digest
from vista_cli.models.base import ModelTurn
from vista_cli.models.providers.chat_form import ImageUrl, content, user_messages
from vista_cli.models.providers.encoding import as_object, as_sent_back
from vista_cli.redaction import keep_ambient_secrets, redact_for_sharing
from vista_cli.report.contexts import PastContext, contexts_of
from vista_cli.report.episode_result import EpisodeResult
from vista_cli.report.run_result import RunResult
from vista_cli.results.events import Picture
from vista_cli.results.log import DamagedLog
from vista_cli.results.pictures import read_picture

# Hugging Face `datasets` looks for this name, and opens the files that a record's `file_names` lists.
RECORDS = "metadata.jsonl"
IMAGES = "images"


@dataclass(slots=True)
class Written:
    contexts: int = 0
    images: set[str] = field(default_factory=set)
    left_out: list[str] = field(default_factory=list)


def write_trajectories(runs: Sequence[RunResult], folder: Path, force: bool) -> Written:
    check_free(folder, force)
    keep_ambient_secrets()
    folder.mkdir(parents=True, exist_ok=True)
    written = Written()
    with tempfile.TemporaryDirectory(dir=folder, prefix=".draft-") as scratch:  # an earlier export stands till then
        draft = Path(scratch)
        (draft / IMAGES).mkdir()
        with (draft / RECORDS).open("w", encoding="utf-8", newline="\n") as records:
            for run, episode in fullest_first(runs):
                try:
                    for record in records_of(run, episode, draft, written.images):
                        records.write(json.dumps(record, ensure_ascii=False) + "\n")
                        written.contexts += 1
                except DamagedLog as error:
                    written.left_out.append(f"{episode.folder}, from where it is damaged: {error}")
        shutil.rmtree(folder / IMAGES, ignore_errors=True)
        for name in (IMAGES, RECORDS):
            os.replace(draft / name, folder / name)
    return written


def fullest_first(runs: Sequence[RunResult]) -> list[tuple[RunResult, EpisodeResult]]:
    """`datasets` types its columns by the first records, and fails later if those had no score or no image."""
    episodes = [(run, episode) for run in runs for episode in run.episodes]
    return sorted(episodes, key=lambda pair: (score_of(pair[1]) is None, pair[0].config.agent.observation == "text"))


def score_of(episode: EpisodeResult) -> float | None:
    return float(episode.outcome.score) if episode.final and episode.outcome.score is not None else None


def check_free(folder: Path, force: bool) -> None:
    if not folder.exists() or not any(folder.iterdir()):
        return
    if not is_an_export(folder):
        raise UserError(f"--trajectories: {folder} is not empty, and is not an earlier export. Name a new folder.")
    if not force:
        raise UserError(f"{folder / RECORDS} is already there. Add --force to replace it and its images.")


def is_an_export(folder: Path) -> bool:
    """Other people's datasets have the same names for their files."""
    try:
        with (folder / RECORDS).open("rb") as records:
            first = records.readline()
        our_records = not first or {"episode", "context", "messages"} <= set(json.loads(first))
        images = os.listdir(folder / IMAGES)
    except (OSError, ValueError, TypeError):
        return False
    return our_records and all(re.fullmatch(r"[0-9a-f]{20}\.png", name) for name in images)


def records_of(run: RunResult, episode: EpisodeResult, folder: Path, copied: set[str]) -> Iterator[Json]:
    if episode.damaged:
        raise DamagedLog(str(episode.cause))
    private = private_places(run, episode)

    def url_of(picture: Picture) -> str:
        name = f"{IMAGES}/{picture.digest}.png"
        if name not in copied:
            png = read_picture(source, picture.path)
            if png is None or digest(png) != picture.digest:
                raise DamagedLog(f"{picture.path[:80]} is missing, linked or altered")
            (folder / name).write_bytes(png)
            copied.add(name)
        return name

    source, model = episode.folder.resolve(), run.config.model
    for number, context in enumerate(contexts_of(episode, run.config.agent.reasoning)):
        messages = messages_of(context, url_of)
        blocks = [block for message in messages for block in message["content"]]
        record = {
            "name": run.record.name,
            "arm": run.record.arm or "",
            "benchmark": run.record.benchmark,
            "game": episode.task.game,
            "episode": episode.folder.name,
            "player": context.role,
            "context": number,
            "provider": model.provider,
            "model": PureWindowsPath(name).name if is_a_path(name := model.name or "") else name,
            "metric": run.scoring.metric,
            "score": score_of(episode),
            "end": episode.end,
            "messages": messages,
            # As text, since Arrow would merge the tools' schemas into one.
            "tools": json.dumps([{"type": "function", "function": tool} for tool in context.tools]),
            "file_names": [block["image_url"]["url"] for block in blocks if "image_url" in block],
        }
        yield without(private, record)


def messages_of(context: PastContext, url_of: ImageUrl) -> list[Json]:
    """Every `content` is a list, since a column of Arrow has one type."""
    messages: list[Json] = [{"role": "system", "content": content([context.system], url_of)}]
    own = set(context.own)
    for turn in context.turns:
        if isinstance(turn, ModelTurn):
            messages.append(assistant_message(turn, turn in own, url_of))
        else:
            answers, following = user_messages(turn, url_of)
            messages += [each | {"content": content([each["content"]], url_of)} for each in answers] + following
    return messages


def assistant_message(turn: ModelTurn, own: bool, url_of: ImageUrl) -> Json:
    """A `weight` of 0 tells a trainer not to learn from it."""
    whole = turn.reply.stop == "done"
    message: Json = {"role": "assistant", "content": content(filter(None, [turn.text]), url_of)}
    # Always there, since `datasets` drops a key that its first records lack.
    message["reasoning_content"] = turn.reply.thinking if whole and not turn.carried else ""
    if turn.calls:
        message["tool_calls"] = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.tool, "arguments": as_sent_back(call.arguments)},
            }
            for call in turn.calls
        ]
    readable = all(as_object(call.arguments or "{}") is not None for call in turn.calls)
    return message | {"weight": int(own and whole and readable)}


def is_a_path(text: Any) -> bool:
    return isinstance(text, str) and (PurePosixPath(text).is_absolute() or PureWindowsPath(text).is_absolute())


def private_places(run: RunResult, episode: EpisodeResult) -> re.Pattern[str]:
    """The folders and addresses of the machine that ran it, which a user's own prompt or tool may have named."""
    settings = flatten(episode.start.config if episode.start else run.record.config).values()
    values = [item for value in settings for item in (value if isinstance(value, list) else [value])]
    folders = [*filter(is_a_path, values), str(run.folder.resolve()), str(Path.home() / "_")]
    places = {re.sub(r"[/\\][^/\\]*$", "", folder) for folder in folders}
    places |= {found[0] for value in values if (found := re.match(r"\w+://[^/]+", str(value)))}
    known = sorted(filter(None, places), key=len, reverse=True)
    return re.compile("|".join(rf"(?:(?<![\w/])|(?<=://)){re.escape(place)}(?!\w)" for place in known) or "(?!)")


def without(private: re.Pattern[str], value: Any) -> Any:
    if isinstance(value, dict):
        return {key: without(private, item) for key, item in value.items()}
    if isinstance(value, list):
        return [without(private, item) for item in value]
    return private.sub("[private]", redact_for_sharing(value)) if isinstance(value, str) else value
