# The VISTA agent on the 170 tasks. Needs ANTHROPIC_API_KEY and Chromium; run `vista check` first.
benchmark: gameworld
jobs: 8
clock: virtual
model:
  provider: anthropic
  name: claude-opus-5
  effort: xhigh
agent:
  preset: vista
limits:
  usd: 1500 # the run pauses here; raise it to continue
