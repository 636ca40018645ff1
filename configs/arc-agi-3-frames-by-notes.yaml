# Frames by notes, two by two.
benchmark: arc-agi-3
model:
  provider: openai
  name: gpt-5.6-sol
  effort: max
limits:
  usd: 6000
arms:
  neither: {agent: {frames: off, notes: off}}
  notes: {agent: {frames: off}}
  frames: {agent: {notes: off}}
  both: {}
