# The keyless explorer plays the three practice games. Needs no network.
benchmark: practice
model:
  provider: explorer
