# The VISTA agent on the ten public games. Needs OPENAI_API_KEY and Chromium; run `vista check` first.
benchmark: ai-gamestore
jobs: 5
clock: virtual
model:
  provider: openai
  name: gpt-5.6-sol
  effort: max
agent:
  preset: vista
limits:
  usd: 400 # the run pauses here; raise it to continue
