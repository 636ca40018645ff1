"""Everything that the player is told beyond the tools' own words. No strategy, and no game, is named."""

from vista_cli.config.schema import AgentConfig
from vista_cli.environments.base import Role

NO_CALL = "You called no tool. Call `play` to take an action."
SEVERAL_PLAYS = "Call `play` once in a reply, and see its result before the next."
SPOILED = {
    "cut": "Your reply reached the output limit and was discarded. Nothing was played. Think more briefly.",
    "refused": "Your reply was not delivered. Nothing was played. This is a video game; please carry on.",
    "empty": "Your reply was empty. Nothing was played. Call `play` to take an action.",
}
CHECKPOINT = (
    "This context is about to end. Call `save_checkpoint` now; other tools are refused until you do. You will carry on "
    "with only your two notes, a summary of your attempts and the current frame, so put in all that you need."
)
DROPPED = "Earlier turns have been dropped. The conversation resumes here."
WITHHELD = "Its {count} images do not fit in this context and were left out. Ask again later, or for fewer."
NO_ROOM = "The answer does not fit in this context and was left out. Ask again later."


def system_prompt(role: Role, settings: AgentConfig) -> str:
    text = settings.observation == "text"
    lines = [
        role.briefing,
        "`play` is the only tool that changes the game"
        + ("; the others are free." if settings.notes or settings.history or settings.frames != "off" else ".")
        + " Turn 0 is the opening, and turn n the result of the n-th action. "
        + (
            "A frame is rows of colour numbers; x is the column and y the row"
            if text
            else "Coordinates are pixels of the frame as shown"
        )
        + ", counted from 0 at the top left.",
        "Keep a compact model of how the game works, and revise it as evidence comes in. Before each action, predict "
        "its effect in a few words. After it, note every visible change.",
    ]
    if settings.frames == "on":
        lines.append(
            "An action can produce several frames, counted from 0, and you may not be shown them all. Every frame is "
            "stored for good: look at any of them again, closely, rather than trusting your memory."
        )
    elif settings.frames == "current":
        lines.append("You can look closely at the latest frame.")
    if settings.changes:
        lines.append(
            "In a result, `changed` lists the regions that differ from just before your last action, each as `x,y WxH`."
        )
    if settings.search:
        lines.append("Where a turn or frame is optional, the default is the latest.")
    if settings.plans:
        lines.append(
            "When you are sure of several actions, play them in one call, with expectations to catch a surprise."
        )
    if settings.notes:
        lines.append(
            "Your context will be reset from time to time, and two notes outlast it. Keep in GUIDE.md what carries "
            "across levels, and in WORKING.md where you stand in the current one."
        )
    return "\n\n".join(lines)
