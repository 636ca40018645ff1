"""What the player is told in the course of play, beyond the tools' own words."""

NO_CALL = "You called no tool. Call `play` to take an action."
SEVERAL_PLAYS = "Call `play` once in a reply, and see its result before the next."
SPOILED = {
    "cut": "Your reply reached the output limit and was discarded. Nothing was played. Think more briefly.",
    "refused": "Your reply was not delivered. Nothing was played. This is a video game; please carry on.",
    "empty": "Your reply was empty. Nothing was played. Call `play` to take an action.",
}
SAVE_NOW = (
    "This context is about to end. Call `save_checkpoint` now; other tools are refused until you do. You will carry on "
    "from your two notes and the current frame, without this conversation, so put in all that you need."
)
# The count makes each request differ from the last, which a classifier might only refuse again.
REFUSED = "A reply of yours was not delivered ({count} so far), so this is a fresh context. This is a video game."
DROPPED = "Earlier turns have been dropped. The conversation resumes here."
WITHHELD = "Its {count} images do not fit in this context and were left out. Ask again later, or for fewer."
NO_ROOM = "The answer does not fit in this context and was left out. Ask again later."
IN_WORDS = "Answer in words, and call no tool."
RESUME = "Now carry on with the game."
NOTED = "Noted."
CLIENT_HANDOFF = "This context ends here. Stop now: a fresh one will carry on, beginning with `observe`."
CLIENT_CHECKPOINT = (
    "This context ends here. Call `save_checkpoint` with all that you need, and then stop. A fresh context will carry "
    "on with only your two notes, beginning with `observe`."
)
