# Whether a model can use frame memory, in minutes and for a few dollars.
benchmark: visual-memory
model:
  provider: anthropic
  name: claude-opus-5
  effort: medium
  cache: 5m # an episode's calls come seconds apart
  max_output_tokens: 16000 # four calls at once set aside about $2 of the cap
limits:
  usd: 10
arms: # the first arm is the one that the others are compared with
  frames-off: {agent: {frames: off}}
  frames-on: {}
