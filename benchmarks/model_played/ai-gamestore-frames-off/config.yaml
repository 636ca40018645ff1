benchmark: ai-gamestore
agent:
  preset: lean
  frames: off
  # As the preset was in 0.2.0.
  note_tools: on
  history: on
  diff: on
  track: on
  long_plans: off
  describe: off
  motion: off
