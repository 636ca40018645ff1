# Keyless: it checks the ablation pipeline, and is no evidence about frames.
benchmark: practice
repeats: 2
model:
  provider: explorer
arms: # the first arm is the one that the others are compared with
  frames-off: {agent: {frames: off}}
  frames-on: {}
