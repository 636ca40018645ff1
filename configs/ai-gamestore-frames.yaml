# Frame memory off against on.
benchmark: ai-gamestore
model:
  provider: openai
  name: gpt-5.6-sol
  effort: max
limits:
  usd: 600
arms: # the first arm is the one that the others are compared with
  frames-off: {agent: {frames: off}}
  frames-on: {}
