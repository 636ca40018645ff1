benchmark: ai-gamestore
games: [game1, game7, game8, game9]
agent:
  preset: lean
  # As the preset was in 0.2.0.
  note_tools: on
  history: on
  diff: on
  track: on
  long_plans: off
  describe: off
  motion: off
