"""Scripted players for the loopback model server. Like a model, they see only the request."""

import io
import json
import random
import re
import threading

from PIL import Image

from tests.support.protocols import Answer
from vista_cli.models.keyless.moves import candidate_moves

PADS = {"ACTION1": (256, 136), "ACTION2": (256, 376), "ACTION3": (136, 256), "ACTION4": (376, 256)}


def call(tool, **arguments):
    return Answer([(tool, arguments)])


def play(action, **arguments):
    return Answer([("play", {"action": action, **arguments})], f"I expect {action} to change something.")


def look(*views):
    return call("inspect", question="What happened?", views=[{"label": "view", **view} for view in views])


def picture(png):
    return Image.open(io.BytesIO(png)).convert("RGB")


def asked_for_checkpoint(view):
    return "Call `save_checkpoint` now" in view.text


def scripted(script, checkpoints=True):
    """A player from a generator, which yields answers and is sent the view that each one leads to.

    A retried request gets the same answer. After the script's end, the player never acts again.
    """
    running, answers, held = None, {}, None

    def next_answer(view):
        nonlocal running
        try:
            if running is None:
                running = script(view)
                return next(running)
            return running.send(view)
        except StopIteration:
            return Answer(text="I am done.")

    def player(view):
        nonlocal held
        if view.digest not in answers:
            answer, held = held or next_answer(view), None
            if checkpoints and asked_for_checkpoint(view):
                held, answer = answer, call("save_checkpoint", working=f"Carry on. {len(answers)}")
            answers[view.digest] = answer
        return answers[view.digest]

    return player


def in_order(*answers, **options):
    return scripted(lambda _: (answer for answer in answers), **options)


def flash(view):
    """Wins the practice game whose clue is in the middle of an animation, by inspecting it."""
    yield call("write_guide", content="ACTION5 flashes the pads to press, in the middle of its animation.")
    while True:
        status = (yield play("ACTION5")).status
        animation = look(*({"turn": status["turn"], "frame": index} for index in range(status["frames"])))
        while not (view := (yield animation)).images:  # they did not fit, and a hand-off has made room
            pass
        images = [picture(png) for png in view.images]
        sequence = [
            pad for image in images for pad, (x, y) in PADS.items() if image.getpixel((x + 4, y + 4)) == (255,) * 3
        ]
        yield call("write_working", content=f"Press {', '.join(sequence)}.")
        for pad in sequence:
            yield play(pad)


def available(view):
    """The actions last listed, since a brief result lists them only when they change."""
    texts = (block.data for block in reversed(view.blocks) if block.kind == "text" and block.role == "user")
    listed = (found[-1] for text in texts if (found := re.findall(r'"available":(\[.*?\])', text)))
    return json.loads(next(listed, "null"))


def chaotic(view):
    """Plays any game with keys, and uses every tool. Its choice hangs on every byte of the request, so two runs
    agree only if all their requests do."""
    rng = random.Random(view.digest)
    tools = {tool["name"]: tool["parameters"] for tool in view.tools}
    if asked_for_checkpoint(view) and rng.random() < 0.7:
        return call("save_checkpoint", working=view.digest)
    status = view.status
    offered = available(view)
    keys = {"available": [name for name in offered if "x,y" not in name]} if offered else {}
    moves = candidate_moves(tools["play"], keys, None)
    seen = {"label": "then", "turn": rng.randint(0, status["turn"])}
    others = [
        look(seen | {"region": {"x": rng.randrange(50), "y": 9, "width": 60, "height": 40}}),
        call("read_pixels", question="Which colours?", views=[seen | {"rows": 5, "columns": rng.randint(1, 9)}]),
        call("history", view=rng.choice(["events", "attempts"]), limit=3),
        call(rng.choice(["write_guide", "write_working"]), content=view.digest),
        Answer([("read_guide", {}), ("play", '{"action": ')]),
        Answer(text="Let me think."),
    ]
    if rng.random() < 0.35:
        return rng.choice(others)
    if "actions" in tools["play"]["properties"]:
        entries = rng.choices(moves, k=rng.randint(1, 4))
        return call("play", actions=[entry | {"repeat": rng.choice([1, 1, 3])} for entry in entries])
    return Answer([("play", rng.choice(moves)), ("read_working", {})][: rng.randint(1, 2)], "Trying this.")


class Held:
    """Plays ACTION5, but at one turn keeps its answer until the test releases it."""

    def __init__(self, turn=0):
        self.turn, self.arrived, self.release = turn, threading.Event(), threading.Event()

    def __call__(self, view):
        if view.status["turn"] == self.turn:
            self.arrived.set()
            self.release.wait(60)
        return play("ACTION5")
