# Keyless: a script that knows the rules plays. It scores 100 only if stored frames come back right.
benchmark: visual-memory
model:
  provider: reference
arms: # the first arm is the one that the others are compared with
  frames-off: {agent: {frames: off}}
  frames-on: {}
