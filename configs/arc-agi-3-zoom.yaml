# `current` can zoom but not look back, which separates memory from zoom.
benchmark: arc-agi-3
model:
  provider: openai
  name: gpt-5.6-sol
  effort: max
limits:
  usd: 4500
arms:
  frames-off: {agent: {frames: off}}
  frames-current: {agent: {frames: current}}
  frames-on: {}
