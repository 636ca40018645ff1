# The VISTA agent on the 170 tasks. Needs OPENAI_API_KEY and Chromium; run `vista check` first.
benchmark: gameworld
jobs: 8
clock: virtual
model:
  provider: openai
  name: gpt-5.6-sol
  effort: max
agent:
  preset: vista
limits:
  usd: 1500 # the run pauses here; raise it to continue
